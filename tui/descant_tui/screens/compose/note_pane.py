"""What the model would put at the cursor."""

from dataclasses import dataclass
from functools import partial
from textwrap import wrap
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from descant_engine.music import Melody
from descant_sessions.studio.advice import Opinion
from descant_tui import narration
from descant_tui.latest_task import LatestTask, after_painting
from descant_tui.screens.compose.drawing import bar, hints, lines
from descant_tui.screens.compose.state import ComposeState

if TYPE_CHECKING:
    from descant_engine.model.explanation import Suggestion

MOST_LISTED = 16
ROOM_FOR_ODDEST = 30
FIRST_TIME = "The first time, it has to be compiled and trained. You can play and edit meanwhile."
NO_MODEL = "No model is loaded. Press m to choose one."


class NotePane(Widget, can_focus=True):
    HELP = """
    **The note at the cursor.** Every pitch that could go here, the likeliest first, given the
    notes before it. The reason counts the passages of the corpus that led up to the same choice.
    The top line names the chord there, and `j` offers others.
    Just after a step, this is the distribution that the proposal was drawn from.
    """
    ALLOW_SELECT = False
    DEFAULT_CSS = "NotePane { text-wrap: nowrap; text-overflow: ellipsis; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", "Hear a likelier pitch", show=False),
        Binding("down", "move(1)", "Hear a less likely pitch", show=False),
        Binding("space", "choose(False)", "Hear", tooltip="Hear that pitch in its passage"),
        Binding("enter", "choose(True)", "Take it", tooltip="Put that pitch in the melody"),
    ]

    @dataclass
    class Pointed(Message):
        pitch: int

    @dataclass
    class Chosen(Message):
        pitch: int
        taken: bool

    def __init__(self, state: ComposeState) -> None:
        super().__init__(classes="pane")
        self.pitch = 0
        self._state = state
        self._melody: Melody
        """The one that `_note` is in. A run that varies the rhythm may have moved on."""
        self._note = 0
        self._ranked: list[tuple[int, float]] = []
        self._tags: dict[int, str] = {}
        self._suggestion: Suggestion | None = None
        self._explanations = LatestTask(state.app)
        self._explained: tuple[Opinion | None, int] = None, 0
        self._seconds_loading = 0
        state.observe(self._sync)

    def _sync(self) -> None:
        state = self._state
        melody, note, prediction, step = state.melody, state.note, state.prediction, state.step
        written = int(melody.pitches[note])
        known = prediction and len(prediction.melody) == len(melody)
        before = self._note, self._tags
        self._melody, self._note, self._tags = melody, note, {written: "now"}
        self._ranked = prediction.alternatives(note) if known and prediction else []
        heading = f"Note {note + 1} · {narration.place(melody, note)}"
        if len(heading) > self.size.width - 4:
            heading = heading.partition(",")[0]
        if step:
            self._ranked = sorted(step.offered.items(), key=lambda offer: -offer[1])
            self._tags = {step.old[0]: "was", step.proposed[0]: "drawn"}
            written, heading = step.proposed[0], f"Offered at note {note + 1}"
        if before != (note, self._tags):
            self.pitch = written
        if before[0] != note:
            self._suggestion = None
        self.border_title = Content(heading)
        self.refresh()
        self._explain()

    def _explain(self) -> None:
        state, (opinion, note) = self._state, self._explained

        def explained(found: "list[Suggestion]") -> None:
            if found[0].note == self._note:
                self._suggestion = found[0]
                self.refresh()

        stale = opinion is not state.opinion or note != state.note
        if stale and state.opinion and not state.studio.sampler.running:
            self._explained = state.opinion, state.note
            work = partial(state.studio.advice.explain, state.sketch, [state.note])
            self._explanations.request("Explaining", after_painting(work), explained)

    def on_mount(self) -> None:
        self.on_blur()
        self.set_interval(1, self._count_second)

    def _count_second(self) -> None:
        loading = not (self._state.prediction or self._state.model_failed)
        self._seconds_loading = self._seconds_loading + 1 if loading else 0
        if loading:
            self.refresh()

    def on_focus(self) -> None:
        self.border_subtitle = hints("↑↓ hear", "enter take")

    def on_blur(self) -> None:
        # On a narrow screen, the footer has no room to name the edits.
        narrow = self.size.width < ROOM_FOR_ODDEST
        self.border_subtitle = hints("tab try", "E edit bars" if narrow else "w oddest")

    def on_resize(self) -> None:
        if not self.has_focus:
            self.on_blur()

    def action_move(self, by: int) -> None:
        if pitches := [pitch for pitch, _ in self._ranked]:
            at = pitches.index(self.pitch) + by if self.pitch in pitches else 0
            self.pitch = pitches[max(0, min(at, len(pitches) - 1))]
            self.post_message(self.Pointed(self.pitch))
            self.refresh()

    def action_choose(self, taken: bool) -> None:
        if self._ranked:
            self.post_message(self.Chosen(self.pitch, taken))

    def render(self) -> Content:
        width, height = self.size
        if not self._ranked:
            seconds = self._seconds_loading
            waiting = "Loading the model…" + f" {seconds} s. {FIRST_TIME}" * (seconds >= 3)
            text = NO_MODEL if self._state.model_failed else waiting
            chord = self._chord() if self._state.ready else []
            return lines([*chord, *_wrapped(text, width, "$foreground 70%")])
        reasons, chord = self._reasons(width), self._chord()
        room = max(3, min(MOST_LISTED, height - len(chord) - (4 if height < 16 else 9)))
        # The pitches that are spoken of always have a row, however unlikely they are.
        named = {self.pitch, *self._tags}
        others = [pitch for pitch, _ in self._ranked if pitch not in named][: room - len(named)]
        rows = [self._row(*offer) for offer in self._ranked if offer[0] in {*named, *others}]
        rows = [*chord, *rows]
        return lines([*rows, *[""] * (len(rows) + len(reasons) < height), *reasons])

    def _chord(self) -> list[Content]:
        """The chord at the cursor, and what the pitch that is pointed at would be in it."""
        melody = self._melody
        if not (chord := melody.timeline.chord_at(melody.onsets[self._note])).tones:
            return []
        pitch, role = melody.spell(self._note, self.pitch), chord.role(self.pitch)
        part = f" · {pitch} is {f'its {role}' if role else 'not in it'}"
        return [Content.assemble((f" {chord}", "bold"), (part, "$foreground 70%"))]

    def _row(self, pitch: int, chance: float) -> Content:
        pointed, tag = pitch == self.pitch and self.has_focus, self._tags.get(pitch, "")
        colour = "$accent" if tag in ("now", "drawn") else "$primary 70%"
        row = Content.assemble(
            (
                f"{'▸' if pointed else ' '}{self._melody.spell(self._note, pitch)!s:<4}",
                "bold" if tag else "",
            ),
            (bar(chance / self._ranked[0][1], max(1, self.size.width - 17)), colour),
            f" {narration.percent(chance):>5} ",
            (f"{tag:<5}", "bold $accent"),
        )
        return row.stylize("on $primary 25%") if pointed else row

    def _reasons(self, width: int) -> list[Content]:
        if not self._suggestion:
            return []
        why = next((a.why for a in self._suggestion.alternatives if a.pitch == self.pitch), "")
        reasons, context = _wrapped(why, width), self._suggestion.context
        if self.size.height >= 16:
            reasons += [Content(""), *_wrapped(context, width, "$foreground 65%")]
        return reasons


def _wrapped(text: str, width: int, style: str = "") -> list[Content]:
    return [Content.styled(f" {line}", style) for line in wrap(text, max(8, width - 1))]
