"""Reading and writing files: a module for each format, loaded when it is first needed."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from descant_engine.errors import DescantError
from descant_engine.formats.cleaning import cleaned
from descant_engine.formats.limits import MAX_FILE, MEGABYTE, read_bytes
from descant_engine.formats.spreadsheet import naming
from descant_engine.music import Melody, Score

READERS = {
    **dict.fromkeys([".mid", ".midi", ".kar", ".rmi", ".smf"], "midi"),
    **dict.fromkeys([".musicxml", ".mxl", ".xml"], "musicxml"),
    **dict.fromkeys([".csv", ".tsv"], "table"),
    ".krn": "kern",
    ".kern": "kern",
    ".abc": "abc",
    ".mei": "mei",
}
"""Each module has `read(data, name) -> list[Score]`."""

WRITERS = {
    ".mid": "midi_writer",
    ".midi": "midi_writer",
    ".musicxml": "musicxml_writer",
    ".xml": "musicxml_writer",
    ".abc": "abc_writer",
    ".krn": "kern_writer",
    ".csv": "table_writer",
    ".svg": "engraving",
}
"""Each module has `write(score)`, or `write(scores)` if a file of its kind holds many."""
COLLECTIONS = (".abc", ".csv")

SIZE_LIMITS = {"midi": 6 * MEGABYTE, "abc": 10 * MEGABYTE, "kern": 10 * MEGABYTE}
"""Compact formats reach the limit on notes long before the general limit on size."""


def read(path: Path | str) -> list[Score]:
    """The pieces in a file: one, or many from ABC or a note table. Each has at least one note."""
    path = Path(path)
    with naming(path):
        if path.suffix.lower() not in READERS:
            if not path.exists():
                raise DescantError("No such file or directory.")
            raise DescantError(f"not a kind of file that Descant reads: {' '.join(READERS)}")
        module = READERS[path.suffix.lower()]
        data = read_bytes(path, SIZE_LIMITS.get(module, MAX_FILE))
        name = path.stem.encode(errors="replace").decode()
        scores: list[Score] = import_module(f"{__name__}.{module}").read(data, name)
        if not (scores := [cleaned(score) for score in scores if any(score.parts)]):
            raise DescantError("it has no pitched notes.")
        return scores


def render(pieces: Sequence[Melody | Score], suffix: str) -> str | bytes:
    """The content of a file with this suffix."""
    if (suffix := suffix.lower()) not in WRITERS:
        raise DescantError(f"Descant cannot write '{suffix}'. Choose from: {' '.join(WRITERS)}")
    if suffix not in COLLECTIONS and len(pieces) != 1:
        raise DescantError(
            f"A {suffix} file holds one melody, not {len(pieces)}. Write"
            f" {' or '.join(COLLECTIONS)}, or give a folder and --format."
        )
    write = import_module(f"{__name__}.{WRITERS[suffix]}").write
    scores = [piece.score() if isinstance(piece, Melody) else piece for piece in pieces]
    content: str | bytes = write(scores if suffix in COLLECTIONS else scores[0])
    return content
