"""The panes, and keeping them in step with the studio."""

import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.app import ComposeResult
from textual.containers import Grid
from textual.content import Content

from descant_engine.compose.step import Step
from descant_engine.model.prediction import Prediction
from descant_engine.music import Melody, editing
from descant_sessions.studio.advice import Opinion
from descant_sessions.studio.chain_runner import ChainState
from descant_sessions.studio.sketch import Sketch
from descant_tui import narration
from descant_tui.screens.base import DescantScreen
from descant_tui.screens.compose.chain_pane import ChainPane
from descant_tui.screens.compose.drawing import hints
from descant_tui.screens.compose.errand import Errand, after_painting
from descant_tui.screens.compose.melody_pane import MelodyPane
from descant_tui.screens.compose.note_pane import NotePane
from descant_tui.screens.compose.style_pane import StylePane
from descant_tui.screens.compose.variants_pane import Listing, VariantsPane

T = TypeVar("T")

FRAME_SECONDS = 1 / 30
INVITATION = "Press v for variants of this melody, or s to watch the sampler take one step."
AUDITION = "Space plays this variant, and a swaps it with the original. [ and ] go to the others."
LESSON = "Press s for one step of Metropolis, and b to take it back. r runs it slowly."


class Desk(DescantScreen):
    """What the groups of keys share. The studio holds the work; this holds only its picture."""

    sketch: Sketch
    original: Melody
    ready = False
    """Whether there is a sketch yet. On a first run, the chorales have to be read."""

    def __init__(self) -> None:
        super().__init__()
        self.studio = self.session.studio
        self.roll, self.choices, self.chain = MelodyPane(), NotePane(), ChainPane()
        self.family, self.style_pane = VariantsPane(), StylePane()
        self.opinion: Opinion | None = None
        self.moment: ChainState | None = None
        self.pinned: Melody | None = None
        """The variant that stands in for the original in A/B listening."""
        self._consulting = Errand(self.app, self._no_opinion)
        self._explaining, self._appraising, self._listing = (Errand(self.app) for _ in range(3))
        self._loading_since: float | None = None

    @property
    def reference(self) -> Melody:
        return self.pinned or self.original

    @property
    def teaching(self) -> bool:
        return self.has_class("-teaching")

    def body(self) -> ComposeResult:
        yield Grid(self.roll, self.choices, self.chain, self.style_pane, self.family)

    def on_mount(self) -> None:
        self.set_interval(FRAME_SECONDS, self._frame)

    def perform(
        self, title: str, work: Callable[[], T], then: Callable[[T], object] | None = None
    ) -> None:
        """Do something to the studio in a thread, and then show how things stand."""

        def done(result: T) -> None:
            self.catch_up()
            if then:
                then(result)

        self.app.run_task(title, work, done, failed=self.catch_up)

    def catch_up(self, relist: bool = True) -> None:
        """Show the studio's sketch at once, and the model's opinion of it when that comes."""
        if not (sketch := self.studio.book.current()):
            return
        original = self.studio.variants.original(sketch)
        same_tree = self.ready and original.same_notes(self.original)
        same_model = self.ready and sketch.model == self.sketch.model
        moved = not self.ready or sketch.variant != self.sketch.variant
        if not (same_tree and same_model and len(sketch.melody) == len(self.sketch.melody)):
            self.opinion = None
        self.sketch, self.original = sketch, original
        self.moment = self.moment if sketch.chain and self.opinion else None
        self.roll.show(sketch.melody, keep_view=same_tree)
        if same_tree:
            self.roll.go(self.roll.note, self.roll.selection)
        else:
            self.pinned = None
            self.roll.go(0)
        if not self.ready:
            self.ready = True
            self.refresh_bindings()
        self.roll.mark(locked=sketch.settings.locks, highlighted=())
        self.draw()
        if not self.studio.sampler.running:
            self._consult(sketch)
        if relist or (moved and not self.family.point_at(sketch.variant)):
            self.list_variants()

    def draw(self) -> None:
        sketch, moment, prediction = self.sketch, self.moment, self.prediction
        live = self.studio.sampler.running and moment
        melody = moment.melody if moment and live else sketch.melody
        bits = f" · {prediction.bits_per_note:.2f} bits" if prediction else ""
        wishes = Content(" · ".join(narration.constraints(sketch)))
        self.roll.present(
            melody,
            prediction,
            ghosts(self.step) or editing.differences(melody, self.reference),
            self.heading(narration.title(sketch) + bits),
            wishes or hints("←→ note", "↑↓ pitch", "shift+←→ select"),
        )
        self.choices.show(melody, min(self.roll.note, len(melody) - 1), prediction, self.step)
        if moment:
            self.chain.show(moment)
        else:
            copied = [narration.quoted(self.opinion.quotation)] if self.opinion else []
            guide = INVITATION if melody.same_notes(self.original) or not sketch.kept else AUDITION
            self.chain.rest(LESSON if self.teaching else guide, "", *copied)

    def heading(self, title: str) -> Content:
        return Content(title)

    @property
    def prediction(self) -> Prediction | None:
        source = self.moment or self.opinion
        return source.prediction if source else None

    @property
    def step(self) -> Step | None:
        """The latest step, while the cursor is on it."""
        step = self.moment.step if self.moment else None
        return step if step and step.note == self.roll.note else None

    def list_variants(self) -> None:
        variants, sketch, order = self.studio.variants, self.sketch, self.family.order

        def listed(found: Listing) -> None:
            self.family.fill(found)
            self.family.point_at(self.sketch.variant)

        work = partial(variants.ranked, sketch, order) if order else partial(variants.tree, sketch)
        self._listing.request("Listing the variants", lambda: Listing.of(work()), listed)

    def on_melody_pane_moved(self) -> None:
        if self.ready:
            self.draw()
            self._explain()

    def on_resize(self) -> None:
        self.call_after_refresh(self._appraise)

    def _frame(self) -> None:
        if (live := self.studio.sampler.live) and live is not self.moment and self.ready:
            self.moment = live
            self.draw()
        if self._loading_since:
            seconds = int(time.monotonic() - self._loading_since)
            waiting = "Loading the model…" + (
                f" {seconds} s. The first time, it has to be compiled and trained. You can play"
                " and edit meanwhile."
            ) * (seconds >= 3)
            if waiting != self.choices.waiting:
                self.choices.waiting = waiting
                self.choices.refresh()

    def _consult(self, sketch: Sketch) -> None:
        def heard(opinion: Opinion) -> None:
            if sketch.number != self.sketch.number or self.studio.sampler.running:
                return
            self.opinion, self.moment, self._loading_since = opinion, opinion.moment, None
            self.app.model = f"{opinion.corpus} · {opinion.model}"
            self.draw()
            self._explain()
            self._appraise()

        if not self.opinion:
            self._loading_since = self._loading_since or time.monotonic()
        title = "Listening" if self.opinion else "Loading the model"
        work = after_painting(partial(self.studio.advice.opinion, sketch))
        self._consulting.request(title, work, heard)

    def _no_opinion(self) -> None:
        self.opinion = self.moment = self._loading_since = None
        self.choices.waiting = "No model is loaded. Press m to choose one."
        self.draw()

    def _explain(self) -> None:
        if self.opinion and not self.studio.sampler.running:
            work = after_painting(
                partial(self.studio.advice.explain, self.sketch, [self.roll.note])
            )
            self._explaining.request("Explaining", work, lambda got: self.choices.explain(got[0]))

    def _appraise(self) -> None:
        if self.opinion and self.style_pane.display:
            work = partial(self.studio.advice.appraise, self.sketch)
            self._appraising.request("Describing", work, self.style_pane.show)


def ghosts(step: Step | None) -> dict[int, int]:
    """The side of a step that is not in the melody: the old notes, or the rejected ones."""
    if step is None:
        return {}
    other = step.old if step.outcome == "accepted" else step.proposed
    return dict(enumerate(other, step.note))
