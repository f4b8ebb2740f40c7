"""The rules for the names of corpora, models, studies and saved melodies."""

from descant_engine.errors import DescantError
from descant_engine.plain_text import plain, plain_line


def check_name(name: str) -> str:
    """Refuse a name that a user should not choose. Returns it as it is stored."""
    if not name.strip() or name != name.strip() or "/" in name or not name.isprintable():
        raise DescantError(f"{name!r} cannot be a name. Use plain text, with no slash in it.")
    return plain(name)


def name_from(title: str) -> str:
    """A saved melody's name, from whatever its file or a program called it."""
    return " ".join(plain_line(title).replace("/", "-").split()) or "melody"
