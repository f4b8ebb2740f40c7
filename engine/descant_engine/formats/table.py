"""The note table: CSV with a row for each note. It is taken exactly as given."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import TypeVar
from unicodedata import normalize

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError
from descant_engine.formats.limits import MAX_QUARTERS, check_notes
from descant_engine.formats.spreadsheet import Row, format_sheet, parse_sheet
from descant_engine.music import (
    DEFAULT_TEMPO,
    TICKS,
    Bars,
    Key,
    Melody,
    Meter,
    Part,
    Score,
    Timeline,
    parse_pitch,
    snap,
    ticks,
)

T = TypeVar("T")

COLUMNS = ["melody", "onset", "duration", "pitch", "key", "meter", "phrase_end"]
ALIASES = {"metre": "meter", "time_signature": "meter", "phraseend": "phrase_end"}
ALIASES |= {"pitch_(midi)": "pitch", "midi_pitch": "pitch"} | {
    f"{column}_({unit})": column
    for column in ("onset", "duration")
    for unit in ("beats", "quarters", "quarter_notes")
}
RESTS = ("r", "rest")


def read(data: bytes, name: str) -> list[Score]:
    check_notes(data.count(b"\n") - 1)
    sheet = parse_sheet(data, ["onset", "duration", "pitch"], ALIASES)
    melodies: dict[str, list[Row]] = {}
    for row in sheet.rows:
        if not _continues(row, name, melodies.get(name, [])):
            name = row.text("melody")
        if row.text("pitch").casefold() not in RESTS:
            melodies.setdefault(name, []).append(row)
    return [_score(title, rows) for title, rows in melodies.items()]


def write(melodies: Sequence[Melody]) -> str:
    """A `tempo` column is added only if some melody's tempo is not the default."""
    timed = any(melody.tempo != DEFAULT_TEMPO for melody in melodies)
    rows = (row[: len(COLUMNS) + timed] for melody in melodies for row in _rows(melody))
    return format_sheet(COLUMNS + ["tempo"] * timed, rows)


def _continues(row: Row, name: str, before: list[Row]) -> bool:
    """People name only a melody's first row, or type its name a little differently."""
    if (label := row.text("melody")) in ("", name):
        return True
    alike = len({normalize("NFKC", text).casefold().rstrip(".") for text in (label, name)}) == 1
    return alike and bool(before) and row.number("onset") > before[-1].number("onset")


def _rows(melody: Melody) -> Iterator[tuple[object, ...]]:
    key, meters = str(melody.key), [str(meter) for _, meter in melody.bars.changes]
    notes = melody.onsets, melody.durations, melody.pitches, melody.phrase_ends
    for onset, duration, pitch, ends, section in zip(
        *(column.tolist() for column in (*notes, melody.bars.sections(melody.onsets))), strict=True
    ):
        times = _decimal(onset), _decimal(duration)
        yield melody.name, *times, pitch, key, meters[section], int(ends), _decimal(melody.tempo)


def _decimal(number: float) -> str:
    return f"{number:.6f}".rstrip("0").rstrip(".")


def _score(name: str, rows: list[Row]) -> Score:
    onsets, durations = _times(rows, "onset", -64), _times(rows, "duration", 1 / TICKS)
    if len(back := np.flatnonzero(np.diff(onsets) < 0)):
        if len(np.unique(onsets)) < len(onsets):
            raise rows[back[0] + 1].error(
                "the onsets start again. Give each melody its own name in a 'melody' column."
            )
        return _score(name, [rows[index] for index in np.argsort(onsets)])
    meters = [_cell(row, "meter", _meter) for row in rows]
    first = next(filter(None, meters), None)
    if onsets[0] < 0:  # A pickup counted back from the first downbeat.
        bar = (first or Meter()).bar
        onsets = snap(onsets - onsets[0] // bar * bar)
    pitches = np.array([_cell(row, "pitch", _pitch) for row in rows])
    if pitches.dtype == object:
        raise next(row for row in rows if not row.text("pitch")).error("no pitch.")
    ends = None
    if any(row.text("phrase_end") for row in rows):
        ends = np.array([row.flag("phrase_end") for row in rows])
    keys = list(dict.fromkeys(filter(None, (_cell(row, "key", _key) for row in rows))))
    bars = _bars(onsets, first, meters) if first else Bars()
    score = Score(
        name,
        (Part(name, onsets, durations, pitches, ends).in_order(),),
        Timeline.of(bars.opening_at(onsets[0]), keys[0] if keys else Key()),
        keyed=bool(keys),
        metered=first is not None,
        verbatim=True,
        remarks=("The key changes; the first is used.",) if len(keys) > 1 else (),
    )
    if not rows[0].text("tempo"):
        return score
    if not 1 <= (tempo := rows[0].number("tempo")) <= 2000:
        raise rows[0].error("tempo must be from 1 to 2,000 quarter notes a minute.")
    return replace(score, timeline=replace(score.timeline, tempos=((0.0, tempo),)))


def _times(rows: list[Row], column: str, least: float) -> Floats:
    times = np.array([row.number(column) for row in rows])
    if len(wrong := np.flatnonzero((times < least) | (times > MAX_QUARTERS))):
        row = rows[wrong[0]]
        raise row.error(f"{column} '{row.text(column)}' is out of range. Use quarter notes.")
    # A spreadsheet may show a triplet with as few as two decimals.
    twelfths = np.rint(times * 12) / 12
    rounded = (np.abs(times - twelfths) < 0.0035) & (np.abs(times * TICKS - ticks(times)) > 0.02)
    return snap(np.where(rounded & (twelfths > 0), twelfths, times))


def _bars(onsets: Floats, first: Meter, meters: list[Meter | None]) -> Bars:
    changes = [(0.0, first)]
    for meter, run in groupby((i for i, m in enumerate(meters) if m), meters.__getitem__):
        note, (start, old) = next(run), changes[-1]
        if meter and meter != old and onsets[note] > start:
            barline = float(snap(start + ticks(onsets[note] - start) // ticks(old.bar) * old.bar))
            changes.append((barline if barline > onsets[note - 1] else float(onsets[note]), meter))
    return Bars(tuple(changes))


def _cell(row: Row, column: str, parse: Callable[[str], T]) -> T | None:
    try:
        return parse(text) if (text := row.text(column)) else None
    except DescantError as error:
        raise row.error(str(error)) from error


_key = lru_cache(maxsize=64)(Key.parse)


@lru_cache(maxsize=512)
def _pitch(text: str) -> int:
    text = re.sub(r"(?<=^[A-Ga-g])-(?=[2-9]$)", "b", text)  # Music21 writes E flat as E-4.
    return parse_pitch(re.sub(r"^(\d+)[.,]0+$", r"\1", text))


@lru_cache(maxsize=64)
def _meter(text: str) -> Meter:
    if re.fullmatch(r"\d+[-. ]+[A-Za-z]{3,}|[A-Za-z]{3}[-. ]\d+|\d+([-/.])\d+\1\d+.*", text):
        raise DescantError(f"the metre has become a date, '{text}'. Format that column as text.")
    return Meter.parse(text)
