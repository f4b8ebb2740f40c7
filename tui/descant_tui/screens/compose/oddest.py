"""A melody's three oddest notes: where, why, and what the style would do there."""

from collections.abc import Callable, Sequence
from textwrap import wrap
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from descant_engine.music import Melody
from descant_tui import narration
from descant_tui.dialogs import Dialog
from descant_tui.screens.compose.drawing import lines

if TYPE_CHECKING:
    from descant_engine.model.explanation import Alternative, Suggestion


class Oddest(Dialog[int]):
    """Answers with the note to go to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("space", "hear(False)", "Hear it as written"),
        Binding("a", "hear(True)", "Hear what the style would do"),
        Binding("enter", "go", "Go to the note"),
        Binding("w", "back_out", show=False),
    ]
    DEFAULT_CSS = """
    Oddest {
        align-vertical: bottom; background: $background 0%;
        & > #box { width: 100%; max-width: 120; margin-bottom: 1; }
    }
    """

    def __init__(
        self,
        melody: Melody,
        odd: Sequence["Suggestion"],
        point: Callable[[int], None],
        hear: Callable[[int, int], None],
    ) -> None:
        keys = "↑↓ choose · space as written · a in style · enter go there · esc close"
        super().__init__(f"The oddest notes of {melody.name}", keys)
        self._melody, self._notes, self._hear, self._index = melody, odd, hear, 0
        self._point, self._text = point, Static()

    def body(self) -> ComposeResult:
        yield self._text

    def on_mount(self) -> None:
        self.action_move(0)

    def action_move(self, by: int) -> None:
        self._index = (self._index + by) % len(self._notes)
        self._point(self._notes[self._index].note)
        self._text.update(lines([self._entry(odd) for odd in self._notes]))

    def action_hear(self, in_style: bool) -> None:
        odd = self._notes[self._index]
        self._hear(odd.note, (odd.alternatives[0] if in_style else odd.written).pitch)

    def action_go(self) -> None:
        self.dismiss(self._notes[self._index].note)

    def _entry(self, odd: "Suggestion") -> Content:
        chosen = odd is self._notes[self._index]
        place = narration.place(self._melody, odd.note).capitalize()
        heading = f"{'▸' if chosen else ' '} {place} (note {odd.note + 1})"
        return lines(
            [
                Content.styled(heading, "bold $accent" if chosen else "bold"),
                self._choice("Written", odd.note, odd.written),
                self._choice("In style", odd.note, odd.alternatives[0]),
            ]
        )

    def _choice(self, label: str, note: int, choice: "Alternative") -> Content:
        pitch = self._melody.spell(note, choice.pitch)
        figures = f"{pitch!s:<3} {narration.percent(choice.probability):>5} "
        head = Content.assemble((f"  {label:<9}", "$foreground 65%"), (figures, "bold"))
        why = wrap(choice.why, max(20, min(self.app.size.width, 120) - 4 - len(head)))
        return head + ("\n" + " " * len(head)).join(why)
