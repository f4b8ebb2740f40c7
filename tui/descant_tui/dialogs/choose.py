"""Picking one thing from a list that typing narrows."""

from collections.abc import Iterable, Mapping
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from descant_engine.plain_text import plain
from descant_tui.dialogs.base import Dialog
from descant_tui.widgets.rows import Rows

T = TypeVar("T")


class TypedList(Dialog[T]):
    """A line to type in, above rows that the arrow keys move through."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
    ]
    DEFAULT_CSS = """
    TypedList Rows {
        height: 55vh; margin-top: 1; background: $surface;
        & > .rows--cursor { background: $primary 30%; text-style: bold; }
    }
    """

    def __init__(self, title: str, keys: str) -> None:
        super().__init__(title, keys)
        self.line = Input(
            placeholder="Type to narrow the list", compact=True, select_on_focus=False
        )
        self.rows = Rows(empty="Nothing fits.")
        self.rows.can_focus = False

    def body(self) -> ComposeResult:
        yield self.line
        yield self.rows

    def action_move(self, step: int) -> None:
        self.rows.action_move(step)


class Choose(TypedList[str]):
    """Answers with one of `options`. A mapping gives each a description."""

    def __init__(
        self, title: str, options: Iterable[str] | Mapping[str, str], current: str | None = None
    ) -> None:
        super().__init__(title, "↑↓ move · enter choose · esc cancel")
        described = options if isinstance(options, Mapping) else dict.fromkeys(options, "")
        self._options = list(described.items())
        self._current = current

    def on_mount(self) -> None:
        self.rows.show(self._options, self._current)

    def on_input_changed(self, event: Input.Changed) -> None:
        typed = plain(event.value).casefold()
        fitting = self._options
        for word in typed.split():
            fitting = [row for row in fitting if word in " ".join(row).casefold()]
        exact = next((name for name, _ in fitting if name.casefold() == typed), None)
        self.rows.show(fitting, exact or (fitting[0][0] if typed and fitting else None))

    def on_input_submitted(self) -> None:
        self.rows.action_choose()

    def on_rows_chosen(self) -> None:
        self.dismiss(self.rows.current)
