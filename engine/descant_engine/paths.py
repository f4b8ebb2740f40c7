"""Paths as users type them."""

import os
from pathlib import Path
from unicodedata import normalize

from descant_engine.errors import DescantError


def located(typed: Path | str) -> Path:
    """With `~` expanded, and each accented name in the Unicode form that it has on the disk.

    `~Music` is a folder of that name if there is no such user, as it is to a shell.
    """
    if "\0" in (text := os.fspath(typed)):
        raise DescantError(f"{text!r} cannot be the name of a file.")
    path = Path(os.path.expanduser(text))  # noqa: PTH111
    if str(path).startswith("~"):
        path = path.absolute()
    if text.isascii():
        return path
    found = Path()
    for part in path.parts:
        forms = (found / form for form in (part, normalize("NFC", part), normalize("NFD", part)))
        found = next(filter(os.path.lexists, forms), found / part)
    return found
