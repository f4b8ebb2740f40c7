"""The chords that could go at the cursor, the likeliest first."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from descant_engine.harmony.chord_editing import beat_of
from descant_engine.music import Chord
from descant_tui import narration
from descant_tui.dialogs import Dialog
from descant_tui.latest_task import LatestTask
from descant_tui.screens.compose.drawing import bar
from descant_tui.screens.compose.state import ComposeState
from descant_tui.widgets.rows import Rows

MOST_LISTED = 24
KEYS = "↑↓ hear · space passage · enter take · del remove · ←→ note · esc close"


class ChordPicker(Dialog[None]):
    """`hear` is given an onset, a chord, and whether to play the passage around it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", "Hear a likelier chord"),
        Binding("down", "move(1)", "Hear a less likely chord"),
        Binding("left", "travel(-1)", "The note before"),
        Binding("right", "travel(1)", "The note after"),
        Binding("space", "hear(True)", "Hear that chord in its passage"),
        Binding("enter", "take", "Put that chord here, until the next"),
        Binding("delete,backspace", "remove", "Remove the chord that sounds here"),
        Binding("j", "back_out", show=False),
    ]
    DEFAULT_CSS = """
    ChordPicker {
        align-vertical: bottom; background: $background 0%;
        & > #box { width: 100%; margin-bottom: 1; }
        & Rows { height: 28vh; min-height: 7; background: $surface; }
        & Rows > .rows--cursor { background: $primary 30%; text-style: bold; }
    }
    """

    def __init__(self, state: ComposeState, hear: Callable[[float, Chord, bool], None]) -> None:
        super().__init__("Chords", KEYS)
        self._state, self._hear = state, hear
        self._rankings = LatestTask(state.app)
        self._onset = 0.0
        self._chords: list[Chord] = []
        self._rows = Rows(empty="Listening…")
        self._rows.can_focus = False

    def body(self) -> ComposeResult:
        yield self._rows

    def on_mount(self) -> None:
        self.action_travel(0)

    def action_travel(self, notes: int) -> None:
        self._state.select(self._state.note + notes)
        sketch, note = self._state.sketch, self._state.note
        self._onset, self._chords = beat_of(sketch.melody, note), []
        rank = partial(self.app.session.harmony.ranked, sketch.melody, self._onset, sketch.model)
        self._rankings.request("Ranking chords", rank, lambda found: self._fill(note, *found))

    def action_move(self, step: int) -> None:
        self._rows.action_move(step)
        self.action_hear(False)

    def action_hear(self, passage: bool) -> None:
        if self._chords:
            self._hear(self._onset, self._chords[self._rows.cursor], passage)

    def action_take(self) -> None:
        if self._chords:
            self._state.studio.chords.put(self._onset, self._chords[self._rows.cursor])
            self._state.reload()
            self.dismiss(None)

    def action_remove(self) -> None:
        self._state.studio.chords.remove(self._onset)
        self._state.reload()
        self.action_travel(0)

    def on_rows_chosen(self) -> None:
        self.action_take()

    def _fill(self, note: int, style: str, ranked: list[tuple[Chord, float]]) -> None:
        if note != self._state.note or not self.is_attached:
            return
        melody = self._state.sketch.melody
        now, pitch = melody.timeline.chord_at(self._onset), int(melody.pitches[note])
        chances = dict(ranked[:MOST_LISTED])
        # An inversion or an extended chord is not among those that are ranked.
        offers = [*chances, *[now] * (now.root is not None and now not in chances)]
        rows = [
            (
                str(chord),
                bar(chances.get(chord, 0) / ranked[0][1], 16),
                narration.percent(chances[chord]).rjust(5) if chord in chances else "",
                "now" * (chord == now),
                f"{melody.spell(note, pitch)} is its {role}" if (role := chord.role(pitch)) else "",
            )
            for chord in offers
        ]
        self._chords = offers
        self._rows.show(rows, rows[0][0])
        heading = f"Chords for {narration.place(melody, note)} · {style}"
        self.query_one("#box").border_title = Content(heading + f" · now {now}" * bool(now.tones))
