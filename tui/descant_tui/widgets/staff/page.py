"""The systems of a melody that are in view."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from math import inf

from descant_engine.music import Melody
from descant_tui.widgets.staff.passage import Passage, passage_starts, write_out
from descant_tui.widgets.staff.spacing import SIZES, StaffSize, systems
from descant_tui.widgets.staff.system import System

WIDE = 150
"""From this many columns, a page is to show 32 bars, and not 16."""


class Page:
    """Its place is a time, so that it stays put when the melody or its size is changed."""

    def __init__(
        self, melody: Melody, width: int, height: int, size: StaffSize | None, top: float = 0
    ) -> None:
        self.melody, self.width, self.height, self.top = melody, width, height, top
        self._starts = passage_starts(melody)
        self._passages: dict[int, Passage] = {}
        self._systems: dict[tuple[int, StaffSize], list[System]] = {}
        self.size = size or next((each for each in SIZES if self._shows_enough(each)), SIZES[-1])

    def visible(self) -> list[tuple[int, System]]:
        """Each with its first row. The last may be cut off."""
        whole = self._fitting(self._onwards(self.top, self.size))
        spare = self.height - sum(system.height for system in whole)
        gap = int(spare >= len(whole) - 1)
        placed, row = [], 0
        for system in islice(self._onwards(self.top, self.size), len(whole) + 1):
            placed.append((row, system))
            row += system.height + gap
        return [(row, system) for row, system in placed if row < self.height]

    def reveal(self, time: float, turn: bool = False) -> None:
        """Scroll to a time: just enough or, with `turn`, to put it at the top."""
        shown = self._fitting(self._onwards(self.top, self.size))
        if time < shown[0].start or (turn and time >= shown[-1].stop - 1e-6):
            self.top = time
        elif time >= shown[-1].stop - 1e-6:
            self.top = self._fitting(self._backwards(time))[-1].start
        self._fill()

    def scroll(self, forwards: bool) -> None:
        following = self._onwards(self.top, self.size) if forwards else self._backwards(self.top)
        self.top = list(islice(following, 2))[-1].start
        self._fill()

    def _fill(self) -> None:
        """At the end of the piece, spare room goes to earlier systems."""
        if self._fitting(self._onwards(self.top, self.size))[-1].bars[-1].bar.last:
            self.top = self._fitting(self._backwards(inf))[-1].start

    def _shows_enough(self, size: StaffSize) -> bool:
        shown = self._fitting(self._onwards(0, size))
        bars = [spaced.bar for system in shown for spaced in system.bars]
        count = sum(bar.signs.start == bar.signs.barline and not bar.broken for bar in bars)
        enough = bars[-1].last or count >= (32 if self.width >= WIDE else 16)
        return enough and shown[0].height <= self.height

    def _fitting(self, candidates: Iterator[System]) -> list[System]:
        """At least one."""
        fitting, room = list[System](), self.height
        for system in candidates:
            if (room := room - system.height) < 0 and fitting:
                break
            fitting.append(system)
        return fitting

    def _onwards(self, time: float, size: StaffSize) -> Iterator[System]:
        passage, index = self._place(time, size)
        yield from self._broken(passage, size)[index:]
        for later in range(passage + 1, len(self._starts)):
            yield from self._broken(later, size)

    def _backwards(self, time: float) -> Iterator[System]:
        passage, index = self._place(time, self.size)
        yield from self._broken(passage, self.size)[index::-1]
        for earlier in reversed(range(passage)):
            yield from reversed(self._broken(earlier, self.size))

    def _place(self, time: float, size: StaffSize) -> tuple[int, int]:
        passage = max(bisect_right(self._starts, time + 1e-6) - 1, 0)
        starts = [system.start for system in self._broken(passage, size)]
        return passage, max(bisect_right(starts, time + 1e-6) - 1, 0)

    def _broken(self, index: int, size: StaffSize) -> list[System]:
        if index not in self._passages:
            self._passages[index] = write_out(self.melody, *[*self._starts, inf][index : index + 2])
        if (index, size) not in self._systems:
            passage = self._passages[index]
            self._systems[index, size] = [
                System(bars, passage.clefs, size, self.width)
                for bars in systems(passage.bars, self.width, size)
            ]
        return self._systems[index, size]
