"""The box that every dialog sits in, and the two simplest."""

from typing import TYPE_CHECKING, ClassVar, TypeVar

from rich.console import RenderableType
from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from descant_engine.plain_text import plain, printable

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """A titled box around `body`. Escape dismisses it with None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back_out", "Close", show=False),
        Binding("ctrl+c", "app.quit", show=False),
    ]
    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 60%;
        & > #box {
            width: 70; max-width: 100%; height: auto; max-height: 100%; padding: 0 1;
            background: $surface; border: round $primary;
            border-title-style: bold; border-subtitle-color: $foreground 70%;
        }
        & Input { background: $panel; &:focus { background: $primary 25%; } }
        & #problem { display: none; color: $error; }
    }
    """

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    def __init__(self, title: str, keys: str = "enter accept · esc cancel") -> None:
        super().__init__()
        self._heading, self._keys = title, keys

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title, box.border_subtitle = (
                Content(plain(self._heading)),
                Content(self._keys),
            )
            yield from self.body()
            yield Static(id="problem", markup=False)

    def body(self) -> ComposeResult:
        yield from ()

    def object_to(self, problem: str) -> None:
        """Say what is wrong with the answer, and stay open."""
        line = self.query_one("#problem", Static)
        line.update(f"✗ {problem}")
        line.display = True

    def action_back_out(self) -> None:
        self.dismiss(None)


class Confirm(Dialog[bool]):
    """Answers True for `y`. Enter does nothing, so that a habit cannot delete anything."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "dismiss(True)", "Yes"),
        Binding("n", "back_out", "No"),
    ]
    DEFAULT_CSS = "Confirm > #box { width: 56; padding: 1 2; border: round $warning; }"

    def __init__(self, question: str, title: str = "Are you sure?") -> None:
        super().__init__(title, "y yes · n no")
        self._question = question

    def body(self) -> ComposeResult:
        yield Static(plain(self._question), markup=False)


class Report(Dialog[None]):
    """Something to read."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,q", "back_out", show=False)]
    DEFAULT_CSS = """
    Report > #box { width: 98%; max-width: 120; }
    Report VerticalScroll { height: auto; max-height: 80vh; }
    """

    def __init__(self, title: str, text: RenderableType) -> None:
        super().__init__(title, "↑↓ scroll · esc close")
        self._text = plain(text) if isinstance(text, str) else text

    def body(self) -> ComposeResult:
        yield VerticalScroll(Static(self._text, markup=False))


def type_into(line: Input, text: str) -> None:
    """Replace a line's text, with the cursor at its end and in view."""
    line.value = text = printable(text)  # A file's name may hold anything.
    line.cursor_position = len(text)
    line.call_after_refresh(line.scroll_to, line.content_width, animate=False, force=True)
