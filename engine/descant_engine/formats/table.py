"""The note table: CSV with a row for each note. It is taken exactly as given."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import compress, groupby
from typing import TypeVar
from unicodedata import normalize

import numpy as np

from descant_engine.arrays import Bools, Floats
from descant_engine.errors import DescantError
from descant_engine.formats.limits import MAX_QUARTERS, check_notes
from descant_engine.formats.spreadsheet import Row, parse_sheet
from descant_engine.formats.table_chords import ChordColumn, unread
from descant_engine.formats.table_writer import verse_columns, write
from descant_engine.music import (
    TICKS,
    Bars,
    Changes,
    Key,
    Meter,
    Part,
    Score,
    Timeline,
    parse_pitch,
    snap,
    ticks,
)
from descant_engine.music.timeline import without_restatements

__all__ = ["read", "write"]

T = TypeVar("T")

ALIASES = {"metre": "meter", "time_signature": "meter", "phraseend": "phrase_end"}
ALIASES |= {"pitch_(midi)": "pitch", "midi_pitch": "pitch"} | {
    f"{column}_({unit})": column
    for column in ("onset", "duration")
    for unit in ("beats", "quarters", "quarter_notes")
}
ALIASES |= dict.fromkeys(["chords", "chord_symbol"], "chord") | {"fermatas": "fermata"}
ALIASES |= {
    f"{word}{number}": column
    for word in ("syllable", "syllables", "lyric", "lyrics", "words", "verse")
    for verse, column in enumerate(verse_columns(99), 1)
    for number in (f"_{verse}", verse, *[""] * (verse == 1))
    if f"{word}{number}" not in (column, "verse")
}
VERSE = re.compile(r"syllable(?:_([1-9]\d?))?")
RESTS = ("r", "rest")


def read(data: bytes, name: str) -> list[Score]:
    check_notes(data.count(b"\n") - 1)
    sheet = parse_sheet(data, ["onset", "duration", "pitch"], ALIASES)
    numbers = [int(found[1] or 1) for column in sheet.columns if (found := VERSE.fullmatch(column))]
    melodies: dict[str, list[Row]] = {}
    for row in sheet.rows:
        if not _continues(row, name, melodies.get(name, [])):
            name = row.text("melody")
        melodies.setdefault(name, []).append(row)
    verses, chords = verse_columns(max(numbers, default=0)), ChordColumn(sheet.rows)
    return [
        _score(title, rows, verses, chords)
        for title, rows in melodies.items()
        if any(map(_is_note, rows))
    ]


def _is_note(row: Row) -> bool:
    """A row with no pitch only changes the chord, or with no duration the key or tempo."""
    if pitch := row.text("pitch"):
        return pitch.casefold() not in RESTS
    changes = not row.text("duration") and (row.text("key") or row.text("tempo"))
    if not (row.text("chord") or changes):
        raise row.error("no pitch.")
    return False


def _continues(row: Row, name: str, before: list[Row]) -> bool:
    """People name only a melody's first row, or type its name a little differently."""
    if (label := row.text("melody")) in ("", name):
        return True
    alike = len({normalize("NFKC", text).casefold().rstrip(".") for text in (label, name)}) == 1
    return alike and bool(before) and row.number("onset") > before[-1].number("onset")


def _score(name: str, rows: list[Row], verses: list[str], chords: ChordColumn) -> Score:
    rows = [row for row in rows if _is_note(row) or row.text("onset") or row.text("chord")]
    times, is_note = _times(rows, "onset", -64), np.array([_is_note(row) for row in rows])
    notes, onsets = list(compress(rows, is_note)), times[is_note]
    if len(back := np.flatnonzero(np.diff(onsets) < 0)) and len(np.unique(onsets)) < len(onsets):
        raise notes[back[0] + 1].error(
            "the onsets start again. Give each melody its own name in a 'melody' column."
        )
    if (np.diff(times) < 0).any():
        return _score(
            name, [rows[index] for index in np.argsort(times, kind="stable")], verses, chords
        )
    meters = [_cell(row, "meter", _meter) for row in notes]
    first = next(filter(None, meters), None)
    if times[0] < 0:  # A pickup counted back from the first downbeat.
        bar = (first or Meter()).bar
        times = snap(times - times[0] // bar * bar)
        onsets = times[is_note]
    syllables = np.array([[row.text(verse) for verse in verses] for row in notes], dtype=object)
    sung = np.flatnonzero((syllables != "").any(axis=0))
    fermatas = _flags(notes, "fermata")
    part = Part(
        name,
        onsets,
        _times(notes, "duration", 1 / TICKS),
        np.array([_cell(row, "pitch", _pitch) for row in notes]),
        _flags(notes, "phrase_end"),
        fermatas=fermatas if fermatas is not None and fermatas.any() else None,
        syllables=syllables[:, : sung[-1] + 1] if len(sung) else None,
    )
    timed = list(zip(times.tolist(), rows, strict=True))
    keys = _changes((at, _cell(row, "key", _key)) for at, row in timed)
    opening = next(at for at, row in timed if row.text("pitch"))  # A rest counts.
    timeline = Timeline(
        (_bars(onsets, first, meters) if first else Bars()).opening_at(opening),
        keys or Timeline().keys,
        _changes((at, _tempo(row)) for at, row in timed) or Timeline().tempos,
        chords.changes(timed),
    )
    return Score(
        name,
        (part.in_order(),),
        timeline,
        keyed=bool(keys),
        metered=bool(first),
        verbatim=True,
        remarks=unread(timeline.chords),
    )


def _flags(rows: list[Row], column: str) -> Bools | None:
    given = any(row.text(column) for row in rows)
    return np.array([row.flag(column) for row in rows]) if given else None


def _changes(cells: Iterable[tuple[float, T | None]]) -> Changes[T]:
    """An empty cell changes nothing, and the first value holds from the start."""
    changes = without_restatements(tuple({at: v for at, v in cells if v is not None}.items()))
    return ((0.0, changes[0][1]), *changes[1:]) if changes else ()


def _tempo(row: Row) -> float | None:
    if not row.text("tempo"):
        return None
    if not 1 <= (tempo := row.number("tempo")) <= 2000:
        raise row.error("tempo must be from 1 to 2,000 quarter notes a minute.")
    return tempo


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
