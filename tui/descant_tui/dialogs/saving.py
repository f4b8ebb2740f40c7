"""Asking where to write a file, and before writing over one."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from descant_engine.formats.output import check_output
from descant_tui.dialogs.base import Confirm
from descant_tui.dialogs.files import FilePicker

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

Saver = Callable[[Path, bool], object]
"""Takes the path, and whether it may be overwritten."""


def ask_where(app: "DescantApp", title: str, name: str, save: Saver) -> None:
    """Suggests `name`."""
    picker = FilePicker(title, [Path(name).suffix], save_as=name)
    app.ask(picker, lambda path: confirm_overwrite(app, save, path))


def confirm_overwrite(app: "DescantApp", save: Saver, path: Path) -> None:
    check_output(path, force=True)
    if path.exists():
        app.ask(Confirm(f"Replace {path.name}?"), lambda _: save(path, True))
    else:
        save(path, False)
