"""The rule for names that users give to corpora and saved melodies."""

from descant_engine.errors import DescantError


def check_name(name: str) -> None:
    if not name.strip() or name != name.strip() or "/" in name or not name.isprintable():
        raise DescantError(f"{name!r} cannot be a name. Use plain text, with no slash in it.")
