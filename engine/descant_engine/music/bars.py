"""Metres, and where the barlines fall. Time 0 is a barline, so a pickup starts after it."""

import re
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError

TICKS = 10080
"""Ticks to the quarter note: whole for 128th notes and for tuplets of 3, 5, 7 and 9."""

T = TypeVar("T")
Changes = tuple[tuple[float, T], ...]
"""Values with their onsets, in order. Each holds until the next."""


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


def in_force(changes: Changes[object], onsets: ArrayLike) -> Ints:
    """For each onset, the index of the latest change at or before it, or -1."""
    starts = ticks([start for start, _ in changes])
    return np.asarray(np.searchsorted(starts, ticks(onsets), side="right") - 1)


@dataclass(frozen=True)
class Bars:
    changes: Changes[Meter] = ((0.0, Meter()),)
    """The first is at 0. A change starts a bar, so one of the same metre cuts a bar short."""
    start: float = 0.0
    """Where the written music starts. After 0, the first bar is a pickup, and is bar 0."""
    renumbered: Changes[int] = ()
    """The barlines at which the score's own numbers depart from counting on."""

    @classmethod
    def of(cls, meter: Meter, first_note: float = 0.0) -> Self:
        return cls(((0.0, meter),)).opening_at(first_note)

    def opening_at(self, first_note: float) -> Self:
        """For a source that draws no barlines: a first note inside the first bar is a pickup."""
        return replace(self, start=float(first_note) if 0 < first_note < self.meter.bar else 0.0)

    @property
    def meter(self) -> Meter:
        return self.changes[0][1]

    def sections(self, onsets: ArrayLike) -> Ints:
        """For each onset, the index of the change in force."""
        return in_force(self.changes, onsets)

    def meter_at(self, onset: float) -> Meter:
        return self.changes[int(self.sections(onset))][1]

    def numbers(self, onsets: ArrayLike) -> Ints:
        """The number that the score gives to the bar of each onset."""
        marks = ((0.0, int(not self.start)), *self.renumbered)
        starts, numbers = map(np.array, zip(*marks, strict=True))
        ahead = numbers - self.locate(starts)[0]
        return np.asarray(self.locate(onsets)[0] + ahead[in_force(marks, onsets)])

    def lines(self, end: float) -> Floats:
        """The onsets of the bars that start before `end`."""
        stops = [min(start, end) for start, _ in self.changes[1:]] + [end]
        spans = zip(self.changes, stops, strict=True)
        lines = [np.arange(*ticks([start, stop, meter.bar])) for (start, meter), stop in spans]
        return np.asarray(np.concatenate(lines) / TICKS)

    def locate(self, onsets: ArrayLike) -> tuple[Ints, Floats]:
        """Each onset's bar, counted from 0, and its distance from that bar's start."""
        lines = ticks(self.lines(np.max(onsets, initial=0) + 1))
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
