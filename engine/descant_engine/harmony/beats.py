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
    accents: Ints
    """`DOWNBEAT`, `STRONG` or `WEAK`."""

    @classmethod
    def of(cls, bars: Bars, end: float) -> Self:
        lines = bars.lines(end + max(meter.bar for _, meter in bars.changes) + 1)
        lines = ticks(lines[: np.searchsorted(ticks(lines), max(ticks(end), 1)) + 1])
        lengths = ticks([(beat_length(meter), group_length(meter)) for _, meter in bars.changes])
        beat, group = lengths[bars.sections(lines[:-1] / TICKS)].T
        bar, place = ranges(np.zeros_like(beat), -(-np.diff(lines) // beat))
        offsets = place * beat[bar]
        accents = np.where(offsets % group[bar] == 0, np.where(offsets, STRONG, DOWNBEAT), WEAK)
        return cls(np.append(lines[bar] + offsets, lines[-1]) / TICKS, bar, accents)

    def __len__(self) -> int:
        return len(self.bars)

    @property
    def onsets(self) -> Floats:
        return self.edges[:-1]

    @property
    def lengths(self) -> Floats:
        return np.diff(self.edges)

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
    return np.bincount(rows * 12 + pitches % 12, weights, count * 12).reshape(count, 12)
