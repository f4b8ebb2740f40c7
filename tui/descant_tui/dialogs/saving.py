"""Asking where to write a file, and before writing over one."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from descant_tui.dialogs.base import Confirm
from descant_tui.dialogs.files import FilePicker

if TYPE_CHECKING:
    from descant_tui.app import DescantApp


def ask_where(
    app: "DescantApp", title: str, name: str, save: Callable[[Path, bool], object]
) -> None:
    """Suggests `name`. `save` gets the path, and whether it may be overwritten."""

    def chosen(path: Path) -> None:
        if path.exists():
            app.ask(Confirm(f"Replace {path.name}?"), lambda _: save(path, True))
        else:
            save(path, False)

    app.ask(FilePicker(title, [Path(name).suffix], save_as=name), chosen)
