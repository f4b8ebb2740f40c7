"""Metres, and where the barlines fall. Time 0 is a barline, so a pickup starts after it."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError

TICKS = 10080
"""Ticks to the quarter note: whole for 128th notes and for tuplets of 3, 5, 7 and 9."""


def ticks(quarters: ArrayLike) -> Ints:
    """Times as whole numbers, so that they can be compared exactly."""
    return np.asarray(np.rint(np.multiply(quarters, TICKS)), dtype=np.int64)


def snap(quarters: ArrayLike) -> Floats:
    """Times with rounding error removed, so that 0.333333 is exactly a third."""
    exact = ticks(quarters) / TICKS
    return np.where(np.abs(exact - np.asarray(quarters)) < 2e-6, exact, quarters)


@dataclass(frozen=True)
class Meter:
    beats: int = 4
    unit: int = 4

    def __post_init__(self) -> None:
        if not 1 <= self.beats <= 64 or self.unit not in (1, 2, 4, 8, 16, 32, 64):
            raise DescantError(f"{self} is not a metre: 1 to 64 beats, over 1, 2, 4 ... 64.")

    @classmethod
    def parse(cls, text: str) -> Self:
        plain = text.replace(" ", "").upper()
        found = re.fullmatch(r"(\d{1,3})/(\d{1,3})", {"C": "4/4", "C|": "2/2"}.get(plain, plain))
        if not found:
            raise DescantError(f"'{text}' is not a metre. Write it like 3/4.")
        return cls(int(found[1]), int(found[2]))

    @property
    def beat(self) -> float:
        return 4 / self.unit

    @property
    def bar(self) -> float:
        return self.beats * self.beat

    @property
    def pulse(self) -> float:
        """The beat that is felt: dotted in compound metres."""
        return self.beat * (3 if self.beats > 3 and self.beats % 3 == 0 else 1)

    def __str__(self) -> str:
        return f"{self.beats}/{self.unit}"


@dataclass(frozen=True)
class Bars:
    changes: tuple[tuple[float, Meter], ...] = ((0.0, Meter()),)
    """Each metre with its onset, the first at 0. A change starts a bar."""

    @classmethod
    def of(cls, meter: Meter) -> Self:
        return cls(((0.0, meter),))

    @property
    def meter(self) -> Meter:
        return self.changes[0][1]

    def first_number(self, start: float) -> int:
        """The number of the bar at time 0, in music that begins at `start`. A pickup is bar 0."""
        return 0 if 0 < start < self.meter.bar else 1

    def sections(self, onsets: ArrayLike) -> Ints:
        """For each onset, the index of the change in force."""
        starts = ticks([start for start, _ in self.changes])
        return np.asarray(np.searchsorted(starts, ticks(onsets), side="right") - 1)

    def meter_at(self, onset: float) -> Meter:
        return self.changes[int(self.sections(onset))][1]

    def lines(self, end: float) -> Floats:
        """The onsets of the bars that start before `end`."""
        stops = [min(start, end) for start, _ in self.changes[1:]] + [end]
        spans = zip(self.changes, stops, strict=True)
        lines = [np.arange(*ticks([start, stop, meter.bar])) for (start, meter), stop in spans]
        return np.asarray(np.concatenate(lines) / TICKS)

    def locate(self, onsets: Floats) -> tuple[Ints, Floats]:
        """Each onset's bar, counted from 0, and its distance from that bar's start."""
        lines = ticks(self.lines(onsets.max(initial=0) + 1))
        bars = np.searchsorted(lines, ticks(onsets), side="right") - 1
        return bars, (ticks(onsets) - lines[bars]) / TICKS

    def levels(self, onsets: Floats) -> Ints:
        """Each onset's metrical level: 1 on the downbeat, and one more for each finer grid."""
        offsets, sections = ticks(self.locate(onsets)[1]), self.sections(onsets)
        levels = np.ones(len(onsets), dtype=np.int64)
        for section, (_, meter) in enumerate(self.changes):
            here = sections == section
            levels[here] += (offsets[here, None] % _grids(meter) != 0).sum(axis=1)
        return levels


def _grids(meter: Meter) -> Ints:
    """The bar and its nested divisions, in ticks, down to an eighth of a beat."""
    grids = {meter.bar, meter.pulse, meter.beat, meter.beat / 2, meter.beat / 4, meter.beat / 8}
    if meter.bar % (4 * meter.pulse) == 0:
        grids.add(meter.bar / 2)
    return ticks(sorted(grids))
