"""What the Library's lists have in common."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual import getters
from textual.binding import Binding, BindingType

from descant_tui.dialogs import Answers, Confirm, Field, Form
from descant_tui.widgets.rows import Rows

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

Renamer = Callable[[str, str], object]
Deleter = Callable[[str], object]


class NamedList(Rows):
    """Named things. The user's own can be renamed and deleted, and the keys show only then."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n,f2", "rename", "Rename"),
        Binding("d,delete", "delete", "Delete", tooltip="Delete, after asking"),
    ]
    KIND: ClassVar[str]
    LOSS: ClassVar[str] = "This cannot be undone."

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    def __init__(self, title: str, *headings: str) -> None:
        super().__init__(*headings, empty="Loading…", classes="pane")
        self.border_title = title
        self.wanted: str | None = None
        """The row to go to once the list is next loaded."""

    @property
    def subject(self) -> str | None:
        """The name of the thing at the cursor."""
        return self.current

    def renamer(self) -> Renamer | None:
        """The session's action for the current row, if that row allows it."""
        raise NotImplementedError

    def deleter(self) -> Deleter | None:
        raise NotImplementedError

    def fill(self, rows: Sequence[Sequence[str]]) -> None:
        self.show(rows, self.wanted)
        self.wanted = None

    def unloaded(self) -> None:
        self.empty = "Not loaded: ctrl+r tries again."
        self.refresh()

    def reload_at(self, name: str | None) -> None:
        self.wanted = name
        self.app.reload()

    def on_rows_moved(self) -> None:
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("rename", "delete"):
            return bool(self.rows and (self.renamer() if action == "rename" else self.deleter()))
        return True

    def action_rename(self) -> None:
        name, rename = self.subject, self.renamer()
        if not (name and rename):
            return

        def apply(answers: Answers) -> str:
            if answers["name"] != name:
                rename(name, answers["name"])
            return str(answers["name"])

        form = Form(f"Rename the {self.KIND}", [Field("name", "Name", name)], apply)
        self.app.ask(form, self.reload_at)

    def action_delete(self) -> None:
        name, delete = self.subject, self.deleter()
        if not (name and delete):
            return

        def apply(_: bool) -> None:
            self.app.run_task("Deleting", partial(delete, name), lambda _: self.app.reload())

        self.app.ask(Confirm(f"Delete the {self.KIND} '{name}'? {self.LOSS}"), apply)
