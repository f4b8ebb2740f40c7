"""The melody's chords as a line of text, to be edited."""

import re
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Static, TextArea
from textual.widgets.text_area import Selection

from descant_engine.errors import DescantError
from descant_engine.harmony.chord_editing import line_of
from descant_engine.harmony.chord_line import WORD, bar_count
from descant_engine.music import Melody
from descant_engine.wording import counted
from descant_tui.dialogs import Dialog

HINT = (
    "As in G | Em | C D7 | G. A dot holds a chord for a beat, % repeats a bar, and 'none' clears."
)


class ChordLineDialog(Dialog[bool]):
    """Passes a changed line to `write`, and stays open if that refuses it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "Accept", show=False, priority=True),
        Binding("ctrl+a", "select_all", "Select the whole line", show=False, priority=True),
    ]
    DEFAULT_CSS = """
    ChordLineDialog {
        align-vertical: bottom; background: $background 0%;
        & > #box { width: 100%; margin-bottom: 1; min-height: 9; }
        & TextArea { height: auto; min-height: 2; max-height: 35vh; background: $primary 25%; }
        & #hint { color: $foreground 65%; }
    }
    """

    def __init__(self, melody: Melody, note: int, write: Callable[[str], object]) -> None:
        first, at, last = melody.bars.locate(
            [melody.bars.start, melody.onsets[note], melody.end - 1e-3]
        )[0].tolist()
        pickup = bool(melody.bars.start) and last > first
        length = counted(last - first + 1 - pickup, "bar") + " and a pickup" * pickup
        keys = "enter accept · ctrl+a select all · esc cancel"
        super().__init__(f"Chords for {melody.name}: {length}", keys)
        self._line, self._write = line_of(melody), write
        self._text = TextArea(self._line, compact=True, highlight_cursor_line=False)
        # Counted from the end, since the line may leave the pickup out.
        self._bar = max(0, bar_count(self._line) - 1 - (last - at))

    def body(self) -> ComposeResult:
        yield self._text
        yield Static(HINT, id="hint", markup=False)

    def on_mount(self) -> None:
        before = self._line.split(" | ")[: self._bar]
        self._text.move_cursor((0, sum(len(bar) + 3 for bar in before)))

    def action_select_all(self) -> None:
        self._text.select_all()

    def action_accept(self) -> None:
        try:
            if self._text.text != self._line:
                self._write(self._text.text)
        except DescantError as error:
            self.object_to(str(error))
            self._select_refused(str(error))
        else:
            self.dismiss(True)

    def _select_refused(self, problem: str) -> None:
        """So that typing replaces it."""
        for row, line in enumerate(self._text.text.splitlines()):
            for word in WORD.finditer(re.sub(r"[|:]", " ", line)):
                if f"'{word[0]}'" in problem:
                    self._text.selection = Selection((row, word.start()), (row, word.end()))
                    return
