"""Ratings and descriptors from CSV files: one row for each rating, or for each stimulus."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError, unknown
from descant_engine.formats.spreadsheet import Row, Sheet, naming, read_sheet
from descant_engine.study.descriptors import DESCRIPTORS
from descant_engine.study.ratings import CONTROLS, HIGHEST, LOWEST, POINTS, Rating, Ratings

ALIASES = {
    "recognized": "recognised",
    "pitch_center": "pitch_centre",
    "melody": "stimulus",
    "rater": "judge",
    "participant": "judge",
}
MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "-", "."])
_POINTS = {str(point): point for point in POINTS}


def read_ratings(
    path: Path, descriptors: Path | None = None, scale: str | None = None, synthetic: bool = False
) -> tuple[Ratings, dict[str, Floats]]:
    """The ratings on one scale, with the descriptors in `descriptors` or else in the same file."""
    with naming(path):
        sheet = read_sheet(path, ["judge", "stimulus", "rating"], ALIASES)
        rows = _on_scale(sheet.rows, scale)
        synthetic |= "synthetic" in sheet.columns and any(row.flag("synthetic") for row in rows)
        ratings = Ratings(_ratings(rows), synthetic)
        if descriptors is None:
            return ratings, _descriptors(sheet, ratings.stimuli)
    with naming(descriptors):
        found = _descriptors(read_sheet(descriptors, ["stimulus"], ALIASES), ratings.stimuli)
        if not found:
            raise DescantError(f"no column is named for a descriptor: {', '.join(DESCRIPTORS)}.")
        if np.isnan([*found.values()]).all():
            raise DescantError(f"it describes no rated stimulus, such as '{ratings.stimuli[0]}'.")
    return ratings, found


def _on_scale(rows: list[Row], scale: str | None) -> list[Row]:
    """Without a choice, the scale of the first row."""
    scales = [row.text("scale").casefold() for row in rows]
    if scale and scale.casefold() not in scales:
        raise unknown("scale", scale, set(scales) - {""})
    wanted = scale.casefold() if scale else next(filter(None, scales), "")
    if wanted and "" in scales:
        raise rows[scales.index("")].error("no scale, though other rows have one.")
    return [row for row, its in zip(rows, scales, strict=True) if its == wanted]


class _Names:
    """Gives each name as it was first spelled, and holds each judge and stimulus to its labels."""

    def __init__(self) -> None:
        self._spellings: dict[tuple[str, str], str] = {}
        self._labels: dict[tuple[str, str], tuple[str, int]] = {}
        self._seen: dict[tuple[str | None, ...], str] = {}

    def read(self, row: Row, column: str, *labels: str) -> str:
        cells = (column, row.cells.get(column), *map(row.cells.get, labels))
        if cells not in self._seen:
            self._seen[cells] = name = self._spelling(row, column)
            for label in labels:
                if row.text(label) not in ("", "NA"):
                    text = self._spelling(row, label)
                    first, line = self._labels.setdefault((label, name), (text, row.line))
                    if text != first:
                        raise row.error(
                            f"{name} has {label} '{text}', but '{first}' in row {line}."
                        )
        return self._seen[cells]

    def label(self, label: str, name: str) -> str:
        return self._labels.get((label, name), ("",))[0]

    def _spelling(self, row: Row, column: str) -> str:
        text = row.text(column).translate(CONTROLS)
        return self._spellings.setdefault((column, _key(row, column)), text)


def _ratings(rows: Sequence[Row]) -> list[Rating]:
    names = _Names()
    found: dict[tuple[str, str], tuple[int, Row]] = {}
    for row in rows:
        if _missing(row, "rating"):
            continue
        judge = names.read(row, "judge", "order_group")
        stimulus, rating = names.read(row, "stimulus", "system", "base"), _point(row)
        first, earlier = found.setdefault((judge, stimulus), (rating, row))
        if rating != first:
            raise row.error(f"{judge} gave {stimulus} another rating in row {earlier.line}.")
    return [
        Rating(
            judge,
            stimulus,
            rating,
            names.label("system", stimulus),
            names.label("base", stimulus),
            names.label("order_group", judge),
            None if _missing(row, "position") else int(row.number("position")),
            None if _missing(row, "recognised") else row.flag("recognised"),
            row.text("comment"),
        )
        for (judge, stimulus), (rating, row) in found.items()
    ]


def _key(row: Row, column: str) -> str:
    if not (key := _folded(row.text(column))):
        raise row.error(f"no {column}.")
    return key


@lru_cache(maxsize=8192)
def _folded(name: str) -> str:
    """Names that look alike are one name, whatever their letter case and spacing."""
    return " ".join(normalize("NFKC", name).translate(CONTROLS).split()).casefold()


def _point(row: Row) -> int:
    rating = _POINTS.get(row.text("rating")) or row.number("rating")
    if rating not in POINTS:
        raise row.error(
            f"rating '{row.text('rating')}' is off the scale of whole numbers from {LOWEST} to"
            f" {HIGHEST}. Leave a missing rating empty."
        )
    return int(rating)


def _missing(row: Row, column: str) -> bool:
    return row.text(column).casefold() in MISSING


def _descriptors(sheet: Sheet, stimuli: Sequence[str]) -> dict[str, Floats]:
    names = [name for name in DESCRIPTORS if name in sheet.columns]
    if not names:
        return {}
    described: dict[str, Row] = {}
    for row in sheet.rows:
        first = described.setdefault(_key(row, "stimulus"), row)
        if any(row.text(name) != first.text(name) for name in names):
            raise row.error(f"{row.text('stimulus')} has other descriptors in row {first.line}.")
    rows = [described.get(_folded(stimulus)) for stimulus in stimuli]
    return {
        name: np.array([r.number(name) if r and not _missing(r, name) else np.nan for r in rows])
        for name in names
    }
