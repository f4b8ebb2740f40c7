"""Correcting the barlines and note values of a doubtful reading, with the music in view."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static

from descant_engine.wording import counted
from descant_tui import narration
from descant_tui.dialogs import Dialog
from descant_tui.screens.compose.state import ComposeState


class BarlineDialog(Dialog[None]):
    """Each key is an edit of its own, which `u` undoes."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "shift(-1)", "Barlines a beat earlier"),
        Binding("right", "shift(1)", "Barlines a beat later"),
        Binding("shift+left", "shift(-0.5)", "Half a beat earlier"),
        Binding("shift+right", "shift(0.5)", "Half a beat later"),
        Binding("up", "scale(2)", "Double the note values"),
        Binding("down", "scale(0.5)", "Halve the note values"),
        Binding("enter,vertical_line", "back_out", show=False),
    ]
    DEFAULT_CSS = """
    BarlineDialog {
        align-vertical: bottom; background: $background 0%;
        & > #box { width: 100%; max-width: 120; }
    }
    """

    def __init__(self, state: ComposeState) -> None:
        keys = "←→ barlines (shift: half a beat) · ↑ double · ↓ halve · enter done"
        super().__init__("Barlines and note values", keys)
        self._state, self._text = state, Static(markup=False)

    def body(self) -> ComposeResult:
        self._describe()
        yield self._text

    def action_shift(self, beats: float) -> None:
        self._state.studio.bars.rebar(quarters=beats * self._state.melody.meter.beat)
        self._changed()

    def action_scale(self, factor: float) -> None:
        self._state.studio.bars.rebar(factor=factor)
        self._changed()

    def _changed(self) -> None:
        self._state.reload()
        self._describe()

    def _describe(self) -> None:
        melody = self._state.melody
        bars = counted(int(melody.bar_numbers[-1]), "bar")
        self._text.update(
            f"{bars} of {melody.meter} at ♩={melody.tempo:.0f}."
            f" First note: {narration.place(melody, 0)}."
        )
