"""The beats at which a chord may change, and what sounds in each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music import TICKS, Bars, Meter, ticks

DOWNBEAT, STRONG, WEAK = range(3)
"""A strong beat starts the second half of a bar, or a later group of a longer bar."""


def beat_length(meter: Meter) -> float:
    """Quarter notes, even in 2/2 and 6/4, but dotted ones in 6/8."""
    return 1.0 if meter.unit <= 4 else meter.pulse


def group_length(meter: Meter) -> float:
    """From one strong beat to the next: half of 4/4 or 6/8, a third of 9/8, and all of 3/4."""
    pulses = round(meter.bar / meter.pulse)
    if pulses % 2 == 0:
        return meter.bar / (3 if pulses == 6 else 2)
    if pulses > 3:
        return (pulses // 2 + 1) * meter.pulse
    return meter.pulse if meter.pulse > 1 else meter.bar


@dataclass(frozen=True, eq=False)
class Beats:
    """Every beat of some whole bars, from time 0."""

    edges: Floats
    """Their onsets, and then the end of the last."""
    bars: Ints
    """Counted from 0."""
    places: Ints
    """In the bar, from 0. A short bar that is an upbeat has only the last places."""
    accents: Ints
    """`DOWNBEAT`, `STRONG` or `WEAK`."""

    @classmethod
    def of(cls, bars: Bars, end: float) -> Self:
        lines = ticks(bars.lines(end + max(meter.bar for _, meter in bars.changes) + 1))
        lines = lines[: np.searchsorted(lines, ticks(end).clip(1)) + 1]
        units = ticks([(m.bar, beat_length(m), group_length(m)) for _, m in bars.changes])
        full, beat, group = units[bars.sections(lines[:-1] / TICKS)].T
        lengths = np.diff(lines)
        upbeat = (2 * lengths < full) | (lengths + np.append(0, lengths[:-1]) == full)
        upbeat &= np.append(lengths[1:], 0) + lengths != full
        skipped = np.where(upbeat, full - lengths, 0)
        bar, places = ranges(skipped // beat, -(-(skipped + lengths) // beat))
        offsets = np.maximum(places * beat[bar], skipped[bar])
        accents = np.where(offsets % group[bar] == 0, np.where(offsets, STRONG, DOWNBEAT), WEAK)
        edges = np.append((lines[:-1] - skipped)[bar] + offsets, lines[-1]) / TICKS
        return cls(edges, bar, places, accents)

    def __len__(self) -> int:
        return len(self.bars)

    @property
    def onsets(self) -> Floats:
        return self.edges[:-1]

    @property
    def lengths(self) -> Floats:
        return np.diff(self.edges)

    @property
    def middles(self) -> Floats:
        """Where to ask for a beat's chord: after one that is a little late, before an offbeat's."""
        return self.onsets + 0.4 * self.lengths

    def during(self, start: float, end: float) -> slice:
        """The beats that this stretch of time touches."""
        return slice(int(self.containing(start)), int(self.containing(end - 1 / TICKS)) + 1)

    def containing(self, times: Floats | float) -> Ints:
        found = np.searchsorted(ticks(self.onsets), ticks(times), side="right") - 1
        return np.asarray(found.clip(0))

    def overlaps(self, onsets: Floats, ends: Floats) -> tuple[Ints, Ints, Floats]:
        """For each note in each beat: the note, the beat, and the share of the beat it fills."""
        stops = np.searchsorted(ticks(self.onsets), ticks(ends))
        note, beat = ranges(np.searchsorted(ticks(self.edges[1:]), ticks(onsets), "right"), stops)
        heard = np.minimum(ends[note], self.edges[beat + 1])
        heard -= np.maximum(onsets[note], self.edges[beat])
        return note, beat, heard / self.lengths[beat]


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Many ranges end to end: which range each value is in, and the value."""
    counts = (stops - starts).clip(0)
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + (starts - np.cumsum(counts) + counts)[which]


def totals(rows: Ints, pitches: Ints, weights: Floats, count: int) -> Floats:
    """[row, pitch class]: the sum of the weights."""
    sums = np.bincount(rows * 12 + pitches % 12, weights, count * 12)
    return sums.reshape(count, 12).astype(float)
