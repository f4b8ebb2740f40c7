"""Notes as a grid of terminal cells. A cell is two pixels tall, and a note ends half a cell short.

Nothing here knows of colours: each note has a role, and the stronger role wins a shared pixel.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Floats, Ints
from descant_engine.music import Melody, Notes, Score, Timeline

ZOOMS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 6, 8, 12, 16)
"""Columns to the quarter note."""
FEWEST_BARS = 4
QUADRANTS = " ▘▀▖▌▛▄▙█"


class Role(IntEnum):
    NONE = 0
    GHOST = 1
    DIMMED = 2
    PLAIN = 3
    LOCKED = 4
    SELECTED = 5
    MARKED = 6
    HIGHLIGHTED = 7
    CURSOR = 8
    SOUNDING = 9


@dataclass(frozen=True, eq=False)
class RollNotes:
    """A melody's notes, or a score's, one part after another."""

    onsets: Floats
    ends: Floats
    pitches: Ints
    timeline: Timeline
    melody: Melody | None

    @classmethod
    def of(cls, music: Melody | Score) -> Self:
        if isinstance(music, Melody):
            ends = music.onsets + music.durations
            return cls(music.onsets, ends, music.pitches, music.timeline, music)
        onsets = np.concatenate([part.onsets for part in music.parts])
        ends = onsets + np.concatenate([part.durations for part in music.parts])
        pitches = np.concatenate([part.pitches for part in music.parts])
        return cls(onsets, ends, pitches, music.timeline, None)

    @cached_property
    def chords(self) -> list[tuple[float, str]]:
        return [(onset, str(chord)) for onset, chord in self.timeline.chords] if self.melody else []

    @cached_property
    def words(self) -> list[tuple[float, str]]:
        """The first verse's syllables, with their onsets."""
        if not self.melody or self.melody.syllables is None:
            return []
        sung = zip(self.onsets.tolist(), self.melody.syllables[:, 0], strict=True)
        return [(onset, syllable) for onset, syllable in sung if syllable not in ("", "_")]

    @cached_property
    def cantus(self) -> Notes | None:
        """A descant's tune, which is drawn behind it."""
        return self.melody.tune if self.melody and self.melody.is_descant else None

    @cached_property
    def compass(self) -> tuple[int, int]:
        pitches = np.append(self.pitches, self.cantus.pitches) if self.cantus else self.pitches
        return int(pitches.min()), int(pitches.max())

    @cached_property
    def start(self) -> float:
        return float(self.onsets.min())

    @cached_property
    def end(self) -> float:
        return float(self.ends.max())

    @cached_property
    def barlines(self) -> Floats:
        return self.timeline.bars.lines(self.end)

    @cached_property
    def bar_numbers(self) -> Ints:
        return self.timeline.bars.numbers(self.barlines)

    def ladder(self, view: "View", ghosts: Mapping[int, int]) -> tuple[int, ...]:
        """Rows for a melody that cannot have one for each semitone: its scale's, or else its own
        pitches', or else those of the notes in view."""
        if not self.melody or view.high - view.low < view.height:
            return ()
        used, seen = set[int](), set[int]()
        for line in filter(None, (self.melody, self.cantus)):
            first, after = view.spans(line.onsets, line.onsets + line.durations)
            used |= set(line.pitches.tolist())
            seen |= set(line.pitches[(after > 0) & (first < view.width)].tolist())
        key, others = self.melody.key, set(ghosts.values())
        scale = {p for p in range(view.low, view.high + 1) if (p - key.tonic) % 12 in key.degrees}
        choices = used | others | scale, used | others, seen | others
        rungs = next((each for each in choices if len(each) <= view.height), seen)
        return tuple(sorted(rungs or used, reverse=True))

    def zoom_for(self, width: int) -> float:
        """Fill the width if the music is short enough; else the least at which all can be read."""
        lengths = np.diff(np.unique(self.onsets), append=self.end)
        short, brief, usual = np.maximum(np.percentile(lengths, [5, 25, 50]), 1e-3)
        least = max(1 / short, 2 / usual) if self.melody else 1 / usual
        for labels in (self.chords, self.words):
            if labels[1:]:
                gaps = np.diff([onset for onset, _ in labels]).clip(1e-3)
                widths = [len(text.rstrip("-")) + 1 for _, text in labels[:-1]]
                least = max(least, min(8, np.percentile(widths / gaps, 65)))
        legible = min((zoom for zoom in ZOOMS if zoom >= least - 1e-6), default=ZOOMS[-1])
        # Air, chords and words give way before a melody is cut to less than a phrase.
        while self.melody and FEWEST_BARS * self.timeline.bars.meter.bar * legible > width:
            narrower = ZOOMS[max(0, ZOOMS.index(legible) - 1)]
            if narrower == legible or narrower * brief < 1 - 1e-6:
                break
            legible = narrower
        fitting = [zoom for zoom in ZOOMS if zoom * (self.end - self.start) <= width]
        return max([legible, *fitting])


@dataclass(frozen=True)
class View:
    """Which columns and pitches fall in a grid of `width` by `height` cells."""

    width: int
    height: int
    left: int
    zoom: float
    low: int
    high: int
    ladder: tuple[int, ...] = ()
    """From the top down, the only pitches that have rows, where not every semitone can."""

    @cached_property
    def thickness(self) -> float:
        """Pixels to the pitch: under 1 only when the range cannot fit otherwise."""
        if self.ladder:
            return 2
        most = 2 * self.height / (self.high - self.low + 1)
        return next((pixels for pixels in (4, 2, 1) if pixels <= most), most)

    @cached_property
    def top(self) -> int:
        """The pitch at the top, which centres the range."""
        spare = int(2 * self.height / self.thickness + 1e-6) - (self.high - self.low + 1)
        return self.high + spare // 2

    def columns(self, times: ArrayLike) -> Ints:
        return np.asarray(np.floor(np.multiply(times, self.zoom) + 1e-6), np.int64) - self.left

    def time(self, column: float) -> float:
        return (column + self.left) / self.zoom

    def pixels(self, pitches: Ints) -> Ints:
        if not self.ladder:
            return np.asarray(np.floor((self.top - pitches) * self.thickness), np.int64)
        rungs, rows = np.arange(len(self.ladder)), np.full(128, -1)
        spare = self.height - len(rungs)
        rows[[*self.ladder]] = (
            rungs + spare // 2 if spare >= 0 else rungs * self.height // len(rungs)
        )
        return np.asarray(2 * rows[pitches])

    def spans(self, onsets: Floats, ends: Floats) -> tuple[Ints, Ints]:
        """Each note's first column, and the one after its last."""
        first = self.columns(onsets)
        return first, np.maximum(self.columns(ends), first + 1)

    def cover(self, onsets: Floats, ends: Floats) -> tuple[Ints, Ints, Ints]:
        """For each visible cell of each note: the note, the column, and the half cells filled."""
        first, after = self.spans(onsets, ends)
        start = np.maximum(first, 0)
        counts = np.maximum(np.minimum(after, self.width) - start, 0)
        notes = np.repeat(np.arange(len(onsets)), counts)
        columns = start[notes] + np.arange(len(notes)) - (np.cumsum(counts) - counts)[notes]
        return notes, columns, np.where(columns == after[notes] - 1, 1, 2)

    def paint(self, onsets: Floats, ends: Floats, pitches: Ints, roles: Ints) -> Ints:
        """Two rows of pixels for each row of cells. A pixel is 3 × role + the half cells filled."""
        grid = np.zeros((2 * self.height, self.width), np.int64)
        notes, columns, halves = self.cover(onsets, ends)
        for offset in range(max(1, int(self.thickness))):
            rows = self.pixels(pitches[notes]) + offset
            inside = (rows >= 0) & (rows < len(grid))
            np.maximum.at(
                grid, (rows[inside], columns[inside]), (3 * roles[notes] + halves)[inside]
            )
        return grid

    def pitches_in(self, row: int) -> list[int]:
        return list(np.flatnonzero(self._rows == row).tolist())

    @cached_property
    def _rows(self) -> Ints:
        return self.pixels(np.arange(128)) // 2


def glyph(upper: int, lower: int) -> tuple[str, Role, Role]:
    """The character, foreground and background that show two pixels."""
    (above, top), (below, bottom) = divmod(upper, 3), divmod(lower, 3)
    if above and below and above != below:
        return "▀", Role(above), Role(below)
    if max(above, below) == Role.GHOST:
        # A shape of its own, so that it is never taken for a note where there is no colour.
        return " ▔▁░"[above + 2 * below], Role.GHOST, Role.NONE
    return QUADRANTS[top + 3 * bottom], Role(above or below), Role.NONE
