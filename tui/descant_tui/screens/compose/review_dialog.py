"""What might be mended in a melody, bar by bar, and then its descriptors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from descant_tui.dialogs import Dialog
from descant_tui.screens.compose.drawing import lines
from descant_tui.screens.compose.style_pane import MEANING, descriptors

if TYPE_CHECKING:
    from descant_engine.compose.review import Remark
    from descant_sessions.studies.taste import Appraisal

NOTHING = "Nothing stands out: no clash, awkward leap, monotone or long quotation."


class Review(Dialog[range]):
    """Answers with the notes to go to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False, priority=True),
        Binding("down", "move(1)", show=False, priority=True),
        Binding("enter", "go", "Go to those notes"),
        Binding("d,q", "back_out", show=False),
    ]
    DEFAULT_CSS = """
    Review {
        & > #box { width: 98%; max-width: 100; }
        & VerticalScroll { height: auto; max-height: 85vh; }
        & .-current { background: $primary 30%; }
        & #figures { margin-top: 1; }
    }
    """

    def __init__(
        self, title: str, remarks: Sequence["Remark"], appraisal: "Appraisal", copying: str
    ) -> None:
        super().__init__(title, "↑↓ move · " + "enter go there · " * bool(remarks) + "esc close")
        self._remarks, self._index = remarks, 0
        self._rows = [
            Static(Content.assemble((f"{each.place}: ", "bold"), each.text)) for each in remarks
        ]
        self._figures = Static(lines([descriptors(appraisal), copying, "", MEANING]), id="figures")

    def body(self) -> ComposeResult:
        yield VerticalScroll(*self._rows or [Static(NOTHING)], self._figures)

    def on_mount(self) -> None:
        self.action_move(0)

    def action_move(self, by: int) -> None:
        """Past the last remark, it scrolls on through the figures."""
        if not 0 <= self._index + by < len(self._rows):
            self.query_one(VerticalScroll).scroll_relative(y=by, animate=False)
            return
        self._rows[self._index].remove_class("-current")
        self._index += by
        self._rows[self._index].add_class("-current").scroll_visible(animate=False)

    def action_go(self) -> None:
        self.dismiss(self._remarks[self._index].notes if self._remarks else None)
