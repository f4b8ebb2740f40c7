"""Some bars of a melody, as a user names or selects them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError
from descant_engine.music.bars import snap, ticks
from descant_engine.music.melody import Melody


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A whole number of bars. With an upbeat, it starts and ends that much before a barline."""

    melody: Melody
    start: float
    end: float

    @classmethod
    def of_bars(cls, melody: Melody, first: int, last: int) -> Self:
        """By the score's own numbers, in which a pickup is bar 0."""
        lines = barlines(melody)
        numbers = melody.bars.numbers(lines[:-1])
        within = np.flatnonzero((numbers >= first) & (numbers <= last))
        if not (len(within) and numbers.min() <= first and last <= numbers.max()):
            raise DescantError(
                f"There is no bar {'-'.join(map(str, dict.fromkeys([first, last])))}:"
                f" '{melody.name}' has bars {numbers.min()} to {numbers.max()}."
            )
        return cls(melody, float(lines[within[0]]), float(lines[within[-1] + 1]))

    @classmethod
    def parse(cls, text: str, melody: Melody) -> Self:
        """Read `5-8`, `bars 5-last` or `3`."""
        number = r"(\d{1,9}|last)"
        found = re.fullmatch(
            rf"(?:b(?:ars?)?)? *{number}(?: *[-–] *{number})?", text.lower().strip()
        )
        if not found:
            raise DescantError(f"'{text}' names no bars. Write 5, 5-8 or 9-last.")
        last = int(melody.bars.numbers(barlines(melody)[-2]))
        ends = found[1], found[2] or found[1]
        return cls.of_bars(melody, *(last if end == "last" else int(end) for end in ends))

    @classmethod
    def around(cls, melody: Melody, notes: Sequence[int]) -> Self:
        """The bars that these notes are in. A phrase that opens on an upbeat keeps it."""
        lines, times = barlines(melody), melody.onsets[[notes[0], notes[-1]]]
        first, last = melody.bars.locate(times)[0]
        upbeat = lines[first + 1] - times[0]
        if first < last and upbeat <= times[0] - lines[first]:
            fits = ticks(times[1]) < ticks(lines[last + 1] - upbeat)
            if fits and upbeat < lines[last + 1] - lines[last]:
                return cls(melody, float(times[0]), float(snap(lines[last + 1] - upbeat)))
        return cls(melody, float(lines[first]), float(lines[last + 1]))

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def lines(self) -> Floats:
        """The onsets of its bars."""
        lines = self.melody.bars.lines(self.end)
        return lines[ticks(lines) >= ticks(self.start)]

    @property
    def upbeat(self) -> float:
        return float(self.lines[0] - self.start)

    @property
    def numbers(self) -> tuple[int, int]:
        """Those of its first bar and its last."""
        first, last = self.melody.bars.numbers(self.lines[[0, -1]]).tolist()
        return first, last

    @property
    def notes(self) -> range:
        return range(*ticks(self.melody.onsets).searchsorted(ticks([self.start, self.end])))

    def __str__(self) -> str:
        return bars_named(*self.numbers)


def bars_named(first: int, last: int) -> str:
    return f"bars {first}-{last}" if first != last else f"bar {first}" if first else "the pickup"


def barlines(melody: Melody, beyond: int = 0) -> Floats:
    """Where each bar starts and the last one ends, and then so many more."""
    longest = max(meter.bar for _, meter in melody.bars.changes)
    lines = melody.bars.lines(melody.end + (beyond + 1) * longest)
    return lines[: ticks(lines).searchsorted(ticks(melody.end)) + beyond + 1]
