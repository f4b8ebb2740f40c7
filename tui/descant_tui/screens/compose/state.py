"""What the Compose screen shows. The studio holds the work; this is the latest look at it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from descant_engine.compose.step import Step
from descant_engine.model.prediction import Prediction
from descant_engine.music import Melody
from descant_sessions.stored_models import NO_CORPUS
from descant_sessions.studio.advice import Opinion
from descant_sessions.studio.chain_runner import ChainState
from descant_sessions.studio.sketch import Sketch
from descant_tui.latest_task import LatestTask, after_painting

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

T = TypeVar("T")

FRAME_SECONDS = 1 / 30


class ComposeState:
    """Observers hear of every change, and each redraws only if its own part is different."""

    sketch: Sketch
    original: Melody
    """The root of the sketch's tree of variants: the same object for as long as that tree is."""

    def __init__(self, app: "DescantApp") -> None:
        self.app, self.studio = app, app.session.studio
        self.ready = False
        """Whether there is a sketch yet. On a first run, the chorales have to be read."""
        self.note, self.selection = 0, range(0)
        self.opinion: Opinion | None = None
        self.model_failed = False
        self.chain: ChainState | None = None
        self.pinned: Melody | None = None
        """The variant that stands in for the original in A/B listening."""
        self.hearing_reference = False
        self.muted = False
        """Whether the melody has other parts or chords, which are not to sound."""
        self.variants_revision = 0
        """Goes up whenever the saved variants may have changed."""
        self._observers: list[Callable[[], None]] = []
        self._opinions = LatestTask(app, self._no_opinion)

    @property
    def melody(self) -> Melody:
        """The sketch's or, while the sampler runs, the chain's."""
        return (
            self.chain.melody if self.chain and self.studio.sampler.running else self.sketch.melody
        )

    @property
    def has_backing(self) -> bool:
        return bool(self.sketch.melody.accompaniment) or self.sketch.melody.timeline.has_chords

    @property
    def reference(self) -> Melody:
        return self.pinned or self.original

    @property
    def chosen(self) -> Sequence[int]:
        return self.selection or [self.note]

    @property
    def prediction(self) -> Prediction | None:
        source = self.chain or self.opinion
        return source.prediction if source else None

    @property
    def step(self) -> Step | None:
        """The latest step, while the cursor is on it."""
        step = self.chain.step if self.chain else None
        return step if step and step.note == self.note else None

    def observe(self, observer: Callable[[], None]) -> None:
        self._observers.append(observer)

    def publish(self) -> None:
        for observer in self._observers if self.ready else ():
            observer()

    def select(self, note: int, selection: range = range(0)) -> None:
        count = len(self.sketch.melody)
        self.note = max(0, min(note, count - 1))
        self.selection = range(selection.start, min(selection.stop, count))
        self.publish()

    def perform(
        self, title: str, work: Callable[[], T], then: Callable[[T], object] | None = None
    ) -> None:
        """Do something to the studio in a thread, and then show how things stand."""

        def done(result: T) -> None:
            self.reload(variants=True)
            if then:
                then(result)

        self.app.run_task(title, work, done, failed=partial(self.reload, variants=True))

    def reload(self, variants: bool = False) -> None:
        """Show the studio's sketch at once, and the model's opinion of it when that comes."""
        if not (sketch := self.studio.book.current()):
            return
        original = self.studio.variants.original(sketch)
        if not (self.ready and _same_piece(original, self.original)):
            self.original, self.pinned, self.opinion = original, None, None
            self.note, self.selection = 0, range(0)
        elif sketch.model != self.sketch.model or len(sketch.melody) != len(self.sketch.melody):
            self.opinion = None
        self.sketch, self.ready, self.model_failed = sketch, True, False
        self.chain = self.chain if sketch.chain and self.opinion else None
        self.muted = self.has_backing and not self.app.session.sound.accompanied
        self.variants_revision += variants
        self.select(self.note, self.selection)
        if not self.studio.sampler.running:
            title = "Listening" if self.opinion else "Loading the model"
            work = after_painting(partial(self.studio.advice.opinion, sketch))
            self._opinions.request(title, work, partial(self._take_opinion, sketch))

    def follow_chain(self) -> None:
        if (live := self.studio.sampler.live) and live is not self.chain:
            self.chain = live
            self.publish()

    def _take_opinion(self, sketch: Sketch, opinion: Opinion) -> None:
        if sketch.number == self.sketch.number and not self.studio.sampler.running:
            self.opinion, self.chain, self.model_failed = opinion, opinion.moment, False
            self.app.model = _model_label(opinion)
            self.publish()

    def _no_opinion(self) -> None:
        self.opinion, self.chain, self.model_failed = None, None, True
        self.publish()


def _model_label(opinion: Opinion) -> str:
    """With its corpus, if that says something more."""
    plain = opinion.corpus in (opinion.model, NO_CORPUS, "")
    return opinion.model if plain else f"{opinion.corpus} · {opinion.model}"


def _same_piece(one: Melody, other: Melody) -> bool:
    return one.same_notes(other) and (one.name, one.timeline) == (other.name, other.timeline)
