"""A few labelled questions at once, or just one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Label, Static

from descant_engine.errors import DescantError
from descant_engine.plain_text import plain
from descant_tui.dialogs.base import Dialog
from descant_tui.dialogs.choose import Choose

T = TypeVar("T")
Answers = dict[str, Any]


@dataclass(frozen=True)
class Field:
    """Answered with a bool if `value` is one, else with one of `choices`, else with typed text."""

    name: str
    label: str
    value: str | bool = ""
    choices: Sequence[str] = ()
    hint: str = ""
    """Shown beneath the form while the field has the focus."""

    def number(self, answers: Answers) -> float | None:
        """The answer as a number, or None if it was left empty."""
        text = answers[self.name]
        try:
            return float(text) if text else None
        except ValueError:
            raise DescantError(f"{self.label}: '{text}' is not a number.") from None

    def count(self, answers: Answers) -> int | None:
        """The answer as a whole number, or None if it was left empty."""
        if (number := self.number(answers)) is not None and not number.is_integer():
            raise DescantError(f"{self.label}: {number:g} is not a whole number.")
        return None if number is None else int(number)


class Picker(Widget, can_focus=True):
    """One of a few values, on one line. Enter is left free to accept the form."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", show=False),
        Binding("right", "turn(1)", show=False),
        Binding("space", "list", show=False),
    ]
    DEFAULT_CSS = """
    Picker {
        height: 1; background: $panel; text-wrap: nowrap; text-overflow: ellipsis;
        &:focus { background: $primary 25%; text-style: bold; }
    }
    """

    def __init__(self, field: Field) -> None:
        super().__init__()
        self._label = field.label
        self._choices = (False, True) if isinstance(field.value, bool) else tuple(field.choices)
        self.value: str | bool = field.value if field.value in self._choices else self._choices[0]

    def render(self) -> Content:
        if isinstance(self.value, bool):
            return Content("[x] yes" if self.value else "[ ] no")
        return Content(f"‹ {self.value} ›")

    def action_turn(self, step: int) -> None:
        self._set(self._choices[(self._choices.index(self.value) + step) % len(self._choices)])

    def action_list(self) -> None:
        if isinstance(self.value, bool):
            self._set(not self.value)
        else:
            self.app.push_screen(
                Choose(self._label, map(str, self._choices), self.value), self._set
            )

    def on_click(self) -> None:
        self.action_list()

    def _set(self, value: str | bool | None) -> None:
        if value is not None:
            self.value = value
            self.refresh()


class Form(Dialog[T]):
    """Answers with what `read` makes of the values, by field name; pass `dict` to have them all.

    If `read` raises a `DescantError`, the form shows it and stays open with nothing lost.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "Accept", show=False, priority=True),
        Binding("down", "app.focus_next", "Next field", show=False),
        Binding("up", "app.focus_previous", "Previous field", show=False),
    ]
    DEFAULT_CSS = """
    Form {
        & > #box { padding: 1 2 0 2; overflow-y: auto; }
        & Horizontal { height: 1; }
        & Label.-current { text-style: bold; color: $primary; }
        & Input, & Picker { width: 1fr; }
        & #hint { margin-top: 1; min-height: 2; color: $foreground 65%; }
    }
    """

    def __init__(self, title: str, fields: Sequence[Field], read: Callable[[Answers], T]) -> None:
        moves = "↑↓ field · ←→ change · " * (len(fields) > 1)
        super().__init__(title, f"{moves}enter accept · esc cancel")
        self._read = read
        self._fields: dict[Input | Picker, Field] = {
            Picker(field)
            if field.choices or isinstance(field.value, bool)
            else Input(plain(field.value), compact=True): field
            for field in fields
        }

    def body(self) -> ComposeResult:
        width = max(len(field.label) for field in self._fields.values())
        for control, field in self._fields.items():
            label = Label(field.label.ljust(width + 2) * bool(width), markup=False)
            yield Horizontal(label, control)
        yield Static(id="hint", markup=False)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for label in self.query(Label):
            label.set_class(label.parent is event.widget.parent, "-current")
        if isinstance(event.widget, Input | Picker):
            self.query_one("#hint", Static).update(self._fields[event.widget].hint)

    def action_accept(self) -> None:
        answers = {
            field.name: plain(control.value).strip()
            if isinstance(control, Input)
            else control.value
            for control, field in self._fields.items()
        }
        try:
            self.dismiss(self._read(answers))
        except DescantError as error:
            self.object_to(str(error))


class Ask(Form[str]):
    """Answers with a line of text, which may be empty."""

    def __init__(self, title: str, value: str = "", hint: str = "") -> None:
        super().__init__(title, [Field("text", "", value, hint=hint)], lambda got: got["text"])
