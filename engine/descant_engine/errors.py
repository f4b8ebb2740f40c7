"""The errors that a user can cause. Each front end shows them as one line."""

from collections.abc import Iterable
from difflib import get_close_matches

from descant_engine.plain_text import printable


class DescantError(Exception):
    """Something the user can put right; the message says how."""

    def __str__(self) -> str:
        return printable(super().__str__())  # It may quote a file, or a file's name.


class Cancelled(DescantError):
    """Raised by a progress callback to abandon the work that called it."""

    def __init__(self, message: str = "Cancelled.") -> None:
        super().__init__(message)


def unknown(kind: str, name: str, choices: Iterable[str]) -> DescantError:
    """An error that names the valid choices nearest to `name`."""
    folded = {choice.casefold(): choice for choice in choices}
    if not folded:
        return DescantError(f"Unknown {kind} '{name}': there are none yet.")
    nearest = get_close_matches(name.casefold(), folded, n=5, cutoff=0.6) or get_close_matches(
        name.casefold(), folded, n=5, cutoff=0
    )
    return DescantError(
        f"Unknown {kind} '{name}'. Nearest: {', '.join(folded[near] for near in nearest)}."
    )
