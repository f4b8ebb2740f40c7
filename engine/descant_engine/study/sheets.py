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


def _ratings(rows: Sequence[Row]) -> list[Rating]:
    spellings: dict[tuple[str, str], str] = {}
    labels: dict[tuple[str, str], tuple[str, int]] = {}

    def name(row: Row, column: str) -> str:
        """As it was first spelled."""
        return spellings.setdefault(
            (column, _key(row, column)), row.text(column).translate(CONTROLS)
        )

    def label(row: Row, column: str, owner: str) -> None:
        if row.text(column) not in ("", "NA"):
            text = name(row, column)
            first, line = labels.setdefault((column, owner), (text, row.line))
            if text != first:
                raise row.error(f"{owner} has {column} '{text}', but '{first}' in row {line}.")

    found: dict[tuple[str, str], tuple[int, Row]] = {}
    for row in rows:
        if _missing(row, "rating"):
            continue
        judge, stimulus, rating = name(row, "judge"), name(row, "stimulus"), _point(row)
        label(row, "order_group", judge)
        label(row, "system", stimulus)
        label(row, "base", stimulus)
        first, earlier = found.setdefault((judge, stimulus), (rating, row))
        if rating != first:
            raise row.error(f"{judge} gave {stimulus} another rating in row {earlier.line}.")
    known = {key: text for key, (text, _) in labels.items()}
    return [
        Rating(
            judge,
            stimulus,
            rating,
            known.get(("system", stimulus), ""),
            known.get(("base", stimulus), ""),
            known.get(("order_group", judge), ""),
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
