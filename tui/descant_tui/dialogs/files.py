"""Picking a file to open or a name to save under."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType

from descant_engine.paths import located
from descant_engine.plain_text import plain
from descant_tui.commands.shell import explain
from descant_tui.dialogs.base import type_into
from descant_tui.dialogs.choose import TypedList

HERE, PARENT = f".{os.sep}", f"..{os.sep}"


class FilePicker(TypedList[Path]):
    """The line holds a path: typed, pasted, or built up by choosing from the list.

    It lists the files with one of `suffixes`, or all. With `folders`, a folder may be the answer.
    With `save_as`, the line starts with that name and the file need not exist.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete the name", show=False, priority=True)
    ]
    DEFAULT_CSS = "FilePicker > #box { width: 76; }"

    last_folder: ClassVar[Path | None] = None

    def __init__(
        self,
        title: str,
        suffixes: Collection[str] = (),
        *,
        folders: bool = False,
        save_as: str | None = None,
        start: Path | None = None,
    ) -> None:
        super().__init__(title, "↑↓ move · tab complete · enter choose · esc cancel")
        self._suffixes = tuple(suffix.lower() for suffix in suffixes)
        self._folders, self._save_as = folders, save_as
        self._start = start or FilePicker.last_folder or Path.cwd()

    def on_mount(self) -> None:
        self._go(self._start, self._save_as or "")

    def on_input_changed(self) -> None:
        folder, typed = self._typed()
        try:
            with os.scandir(folder) as entries:
                found = [entry.name + os.sep * entry.is_dir() for entry in entries]
            self.rows.empty = "Nothing fits."
        except OSError as error:
            found, self.rows.empty = [], explain(error)
        rows = [(name, "") for name in sorted(found, key=_order) if self._fits(name, typed)]
        if not typed:
            rows = [(HERE, "this whole folder")] * self._folders + [(PARENT, ""), *rows]
        elif self._save_as is not None and typed + os.sep not in found:
            note = "exists" if typed in found else "new file"
            rows = [(typed, note), *(row for row in rows if row[0] != typed)]
        elif typed in found or typed + os.sep in found:
            exact = typed if typed in found else typed + os.sep
            rows = [(exact, ""), *(row for row in rows if row[0] != exact)]
        self.rows.show(rows)
        self.rows.move_to(0)

    def on_input_submitted(self) -> None:
        self.rows.action_choose()

    def on_rows_chosen(self) -> None:
        name = self.rows.current or ""
        path = located(self._typed()[0] / name)
        if name.endswith(os.sep) and name != HERE:
            self._go(path, self._save_as or "")
        else:
            FilePicker.last_folder = path.parent
            self.dismiss(path)

    def action_complete(self) -> None:
        if name := self.rows.current:
            folder = self._typed()[0]
            self._go(*((folder / name, "") if name.endswith(os.sep) else (folder, name)))

    def _go(self, folder: Path, name: str) -> None:
        type_into(self.line, str(folder.resolve()).rstrip(os.sep) + os.sep + name)

    def _typed(self) -> tuple[Path, str]:
        """The folder on the line, and what follows it. `//` or `/~` starts afresh."""
        text = self.line.value.strip().replace(os.sep + "'", os.sep).removesuffix("'")
        for restart in (os.sep, "~" + os.sep):
            if os.sep + restart in text:
                text = restart + text.rpartition(os.sep + restart)[2]
        folder, name = os.path.split(os.path.expanduser(text))  # noqa: PTH111
        return located(folder), name

    def _fits(self, name: str, typed: str) -> bool:
        if name.startswith(".") and not typed.startswith("."):
            return False
        wanted = not self._suffixes or name.lower().endswith((os.sep, *self._suffixes))
        return wanted and plain(typed).casefold() in plain(name).casefold()


def _order(name: str) -> tuple[bool, str]:
    return not name.endswith(os.sep), name.casefold()
