"""The one way to write a file for the user: whole or not at all, and never over their work."""

import os
import re
import secrets
from pathlib import Path

from descant_engine.errors import DescantError

SESSION_HEADER = re.compile(rb"SQLite format 3\0.{52}Dsct", re.DOTALL)
"""How every session file starts. The last four bytes are its application id."""


def check_output(path: Path, force: bool = False) -> None:
    """Refuse now what `write_output` would refuse, before any long work."""
    if path.is_dir():
        raise DescantError(f"{path} is a folder. Give the name of a file.")
    if path.is_file() and _is_session(path):
        raise DescantError(f"{path} is a Descant session, and is never replaced. Use another name.")
    if path.exists() and not force:
        raise DescantError(f"{path} already exists. Choose another name, or add --force.")


def write_output(path: Path, content: str | bytes, force: bool = False) -> None:
    """Write a file, making its folder if need be. Text is written as UTF-8."""
    check_output(path, force)
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or a device must be written to, not replaced.
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise DescantError(f"{path} was not written: {error.strerror}.") from error


def _is_session(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(SESSION_HEADER.match(file.read(100)))
    except OSError as error:
        raise DescantError(f"{path} was not written: {error.strerror}.") from error


def _replace(target: Path, data: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".descant-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
