"""Repeat signs and ending brackets as they are written, read as a player would read them."""

import math
import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field

from descant_engine.music import Ending, Repeat
from descant_engine.music.repeats import MOST_TIMES, times_through

LONGER_BY = 2
"""Bars by which a last ending may outlast the one before, and not be taken as left unclosed."""


@dataclass
class RepeatSigns:
    opens: set[float] = field(default_factory=set)
    closes: dict[float, int] = field(default_factory=dict)
    """With how many times the section is played."""
    brackets: dict[float, tuple[int, ...]] = field(default_factory=dict)
    bracket_ends: set[float] = field(default_factory=set)
    double_bars: set[float] = field(default_factory=set)
    """They close a bracket too. After the first repeat, one stands for a missing opening sign."""
    parts: set[float] = field(default_factory=set)
    """Where a labelled part starts, which always stands for a missing opening sign."""

    def __bool__(self) -> bool:
        return bool(self.closes or self.brackets)

    @property
    def onsets(self) -> set[float]:
        return {*self.opens, *self.closes, *self.brackets, *self.bracket_ends}

    def bracket(self, onset: float, label: str) -> None:
        """Open an ending with a label such as `1`, `1, 3` or `1-3`."""
        ranges = re.findall(r"(\d{1,3})(?:\.? *- *(\d{1,3}))?", label)
        passes = {n for low, high in ranges for n in range(int(low), int(high or low) + 1)}
        if passes := passes & set(range(1, MOST_TIMES + 1)):
            self.brackets[onset] = tuple(sorted(passes))

    def resolve(self, barlines: list[float]) -> tuple[list[Repeat], list[Ending]]:
        """`barlines` run from the start of the music to its end."""
        endings = self._endings(barlines)
        ending_at = {ending.end: ending for ending in endings}
        passes = times_through(endings)
        repeats: list[Repeat] = []
        start, opened = 0.0, False
        for now in sorted({*self.opens, *self.closes, *self.double_bars, *self.parts, *ending_at}):
            ending = ending_at.get(now)
            if now in self.closes and start < now <= barlines[-1]:
                times = max(self.closes[now], passes[ending] if ending else 0)
                # A closing sign after the last pass has nowhere to send the player.
                if not ending or min(ending.passes) < times:
                    repeats.append(Repeat(start, now, min(times, MOST_TIMES)))
            implied = not opened and (repeats or now in self.parts)
            if now in self.brackets:
                opened = True
            elif now in self.opens or now in self.closes or ending or implied:
                start, opened = now, now in self.opens
        return repeats, endings

    def _endings(self, barlines: list[float]) -> list[Ending]:
        signs = sorted({*self.opens, *self.closes, *self.brackets, math.inf})
        stops = sorted({*signs, *self.bracket_ends, *self.double_bars, *self.parts, barlines[-1]})
        endings: list[Ending] = []
        for start, passes in sorted(self.brackets.items()):
            if start >= barlines[-1]:
                break
            sign, end = signs[bisect_right(signs, start)], stops[bisect_right(stops, start)]
            before = endings[-1] if endings and endings[-1].end == start else None
            if sign in self.closes and (sign in self.brackets or not before):
                end = sign  # A bracket is often drawn over only the first of its bars.
            elif before and end not in self.bracket_ends:
                first, here, last = (bisect_left(barlines, t) for t in (before.start, start, end))
                if last - here > here - first + LONGER_BY:
                    end = barlines[here + max(here - first, 1)]
            endings.append(Ending(start, end, passes))
        return endings
