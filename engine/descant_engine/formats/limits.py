"""How much Descant will read. A long symphony has a tenth of any of these, or less."""

from pathlib import Path

from descant_engine.errors import DescantError

MEGABYTE = 1_000_000
MAX_FILE = 200 * MEGABYTE
"""Also the most that a compressed file may unpack to."""
MAX_NOTES = 1_000_000
MAX_QUARTERS = 1_000_000
MAX_VERSES = 100
MAX_ELEMENTS = 5_000_000


def read_bytes(path: Path, limit: int = MAX_FILE) -> bytes:
    """A file's content. Errors leave the file's name to the caller."""
    try:
        if path.exists() and not path.is_file():
            raise DescantError("it is not a file.")
        check_size(path.stat().st_size, limit)
        data = path.read_bytes()
    except OSError as error:
        raise DescantError(f"{error.strerror}.") from error
    if not data or data.isspace():
        raise DescantError("the file is empty.")
    return data


def check_size(size: int, limit: int = MAX_FILE) -> None:
    if size > limit:
        raise DescantError(
            f"it holds {size / MEGABYTE:,.0f} MB, and the limit is {limit // MEGABYTE} MB."
        )


def check_length(quarters: float) -> None:
    if quarters > MAX_QUARTERS:
        raise DescantError(f"it lasts more than {MAX_QUARTERS:,} quarter notes, the limit.")


def check_verses(count: int) -> None:
    if count > MAX_VERSES:
        raise DescantError(f"it has more than {MAX_VERSES} verses under its notes, the limit.")


def check_elements(count: int, notes: int) -> None:
    """A score has some twenty XML elements to a note, so one with far more is padding."""
    if count > (limit := min(MAX_ELEMENTS, 200_000 + 100 * notes)):
        raise DescantError(
            f"it has more than {limit:,} XML elements, the limit for {notes:,} notes."
        )


def check_bars(bars: int, notes: int) -> None:
    """Bars count once for each staff. Even empty ones take time and memory."""
    if bars > (limit := 20_000 + 10 * notes):
        raise DescantError(
            f"it has {bars:,} bars over all its staves, and the limit for {notes:,} notes"
            f" is {limit:,}."
        )


def check_notes(count: int) -> None:
    if count > MAX_NOTES:
        raise DescantError(f"it has more than {MAX_NOTES:,} notes, which is the limit.")
