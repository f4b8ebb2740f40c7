"""Notes that someone marked as melody, and how well a foreground agrees with them."""

import gzip
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from descant_engine.arrays import Bools, Floats
from descant_engine.errors import DescantError
from descant_engine.formats.cleaning import cleaned
from descant_engine.formats.limits import (
    MAX_FILE,
    MAX_QUARTERS,
    check_notes,
    check_size,
    read_bytes,
)
from descant_engine.formats.spreadsheet import Row, format_sheet, naming, parse_sheet
from descant_engine.music import DEFAULT_TEMPO, TICKS, Part, Score, Timeline, parse_pitch, ticks
from descant_engine.voices.parameters import PAPER_WINDOWS
from descant_engine.voices.prominence import Prominence
from descant_engine.voices.separation import Separation
from descant_engine.voices.top_notes import TopNotes

REQUIRED = ("part", "onset_q", "duration_q", "pitch", "is_melody")
ALIASES = {"onset": "onset_q", "duration": "duration_q"}


class Accuracy(NamedTuple):
    precision: float
    recall: float
    f: float

    @classmethod
    def of(cls, precision: float, recall: float) -> Self:
        f = 2 * precision * recall / (precision + recall or 1)
        return cls(float(precision), float(recall), float(f))

    def __str__(self) -> str:
        return f"P {self.precision:.2f}  R {self.recall:.2f}  F {self.f:.2f}"


@dataclass(frozen=True, eq=False)
class Labels:
    notes: TopNotes
    melody: Bools
    doubles: Bools
    """Notes that play the melody too, in unison or octaves, but were not the ones marked."""
    complete: bool = True
    """False while marking is under way: then only the stretch with marks in it is judged."""

    @classmethod
    def blank(cls, notes: TopNotes) -> Self:
        return cls(notes, np.zeros(len(notes), bool), np.zeros(len(notes), bool), complete=False)

    @property
    def judged(self) -> Bools:
        onsets = ticks(self.notes.onsets)
        if self.complete or not self.melody.any():
            return np.ones(len(onsets), dtype=bool)
        return np.asarray(
            (onsets >= onsets[self.melody].min()) & (onsets <= onsets[self.melody].max())
        )

    @property
    def extent(self) -> str:
        """What a foreground is judged against, in words."""
        count = int(self.melody.sum())
        if self.complete or not count:
            return f"{count:,} label" + "s" * (count != 1)
        bars = self.notes.bars(self.notes.onsets[self.melody])
        span = f"bars {bars.min()}-{bars.max()}" if np.ptp(bars) else f"bar {bars[0]}"
        return f"{count:,} mark{'s' * (count > 1)} in {span}"

    def strict(self, foreground: Bools) -> Accuracy:
        foreground = foreground & self.judged
        right = (foreground & self.melody).sum()
        return Accuracy.of(right / max(foreground.sum(), 1), right / max(self.melody.sum(), 1))

    def tolerant(self, foreground: Bools) -> Accuracy:
        """A doubling is right too, and recall counts the melody's onsets, not its notes."""
        foreground = foreground & self.judged
        right, onsets = foreground & (self.melody | self.doubles), ticks(self.notes.onsets)
        found = np.isin(np.unique(onsets[self.melody]), onsets[right])
        return Accuracy.of(right.sum() / max(foreground.sum(), 1), found.sum() / max(len(found), 1))

    def table(self, measures: Sequence[str]) -> dict[tuple[float, str], Accuracy]:
        """The paper's Table 2: strict accuracy by window and measure."""
        return {
            (window, measure): self.strict(Prominence.of(self.notes, measure, window).foreground)
            for window in PAPER_WINDOWS
            for measure in measures
        }

    def as_csv(self) -> str:
        """The table that `read_labels` reads."""
        notes, score, voices = self.notes, self.notes.score, self.notes.separation
        columns = {
            "part": voices.parts[notes.parts] + 1,
            "part_name": np.array(voices.part_names)[voices.parts[notes.parts]],
            "onset_q": notes.onsets.round(6),
            "duration_q": notes.durations.round(6),
            "onset_s": score.timeline.seconds(notes.onsets).round(6),
            "pitch": notes.pitches,
            "is_melody": self.melody.astype(int),
            "doubles_melody": self.doubles.astype(int),
        }
        if voices.ranks.any():
            columns["voice"] = voices.ranks[notes.parts] + 1
        cells = (column.tolist() for column in columns.values())
        return format_sheet(list(columns), zip(*cells, strict=True))


def is_labelled(path: Path) -> bool:
    """Whether a file is a labelled table, and not a score or a plain note table."""
    if path.suffix.casefold() not in (".csv", ".tsv") or not path.is_file():
        return path.suffix.casefold() == ".gz"
    with path.open("rb") as file:
        return bool(re.search(rb"(?i)is[\s_-]+melody", file.read(65536)))


def read_labels(path: Path, by_voice: bool = False) -> Labels:
    """A CSV file, gzipped or not, with a row for each note. Unless `by_voice`, parts stay whole."""
    with naming(path):
        sheet = parse_sheet(_unpacked(path), REQUIRED, ALIASES)
        if not sheet.rows:
            raise DescantError("it has no notes.")
        check_notes(len(sheet.rows))
        table = np.array([_note(row, "onset_s" in sheet.columns) for row in sheet.rows])
    titles = dict(zip(table[:, 0], (row.text("part_name") for row in sheet.rows), strict=True))
    # A voice may have a number or a name. One left blank is 0.
    voices = np.unique(["", *(row.text("voice") for row in sheet.rows)], return_inverse=True)[1][1:]
    order = np.lexsort((-table[:, 3], table[:, 1], table[:, 0]))
    table, voices = table[order], voices[order]
    numbers, onsets, durations, pitches, seconds, melody, doubles = table.T
    parts = []
    for number in np.unique(numbers):
        own = numbers == number
        columns = onsets[own], durations[own], pitches[own].astype(np.int64)
        parts.append(Part(titles[number], *columns, voices=voices[own] if voices.any() else None))
    name = Path(path.name.removesuffix(".gz")).stem
    score = cleaned(Score(name, tuple(parts), Timeline(tempos=_tempos(onsets, seconds))))
    notes = TopNotes.by_voice(Separation.of(score) if by_voice else Separation.none(score))
    owners = notes.separation.owners
    marked, doubling = (notes.among(owners[on], onsets[on]) for on in (melody > 0, doubles > 0))
    return Labels(notes, marked, doubling)


def _unpacked(path: Path) -> bytes:
    data = read_bytes(path)
    if path.suffix.casefold() != ".gz":
        return data
    try:
        data = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_FILE + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise DescantError("it is not a whole gzip file.") from error
    check_size(len(data))
    return data


def _note(row: Row, timed: bool) -> tuple[float, ...]:
    onset, duration = row.number("onset_q"), row.number("duration_q")
    if not 0 <= onset < onset + duration <= MAX_QUARTERS:
        raise row.error(f"a note must have a length, and lie within 0 to {MAX_QUARTERS:,}.")
    try:
        pitch = parse_pitch(row.text("pitch").removesuffix(".0"))
    except DescantError as error:
        raise row.error(str(error)) from error
    seconds = row.number("onset_s") if timed else onset * 60 / DEFAULT_TEMPO
    flags = row.flag("is_melody"), row.flag("doubles_melody")
    return row.number("part"), onset, duration, pitch, seconds, *flags


def _tempos(onsets: Floats, seconds: Floats) -> tuple[tuple[float, float], ...]:
    """The tempo from each onset to the next. Changes under 1% are the table's rounding."""
    times, firsts = np.unique(np.r_[0, ticks(onsets)], return_index=True)
    paces = np.clip(np.diff(np.r_[0, seconds][firsts]) / np.diff(times / TICKS), 0.05, 8)
    tempos: list[tuple[float, float]] = []
    for time, tempo in zip(times.tolist(), (60 / paces).tolist(), strict=False):
        if not tempos or abs(tempos[-1][1] / tempo - 1) > 0.01:
            tempos.append((time / TICKS, tempo))
    return tuple(tempos) or ((0.0, DEFAULT_TEMPO),)
