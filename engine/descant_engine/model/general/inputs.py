"""How a network's inputs are declared: each is a small whole number with a name.

Each also says what must be known for it to be given. The rest is hidden, in training too, so the
same weights serve a composer who knows the whole plan and a listener who knows only the past.
"""

from collections.abc import Sequence
from enum import IntFlag, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from descant_engine.arrays import Int32s
from descant_engine.compiled import inlined

Int16s = NDArray[np.int16]
Records = NDArray[Any]
ABSENT = -(2**15)
"""The value of an input that does not apply, such as the interval before a first note."""
REACH = 256
"""No input looks further back than so many notes, which bounds what a change can affect."""
LOOKAHEAD = 8
"""Nor further ahead, in the rhythm, than this."""


class Known(IntFlag):
    """What may be known besides the notes so far."""

    PAST = 0
    METER = auto()
    KEY = auto()
    STYLE = auto()
    CORPUS = auto()
    PHRASE_STARTS = auto()
    """Where phrases have begun, up to the note in hand."""
    ENDS = auto()
    """Where the phrase and the piece are going to end."""
    RHYTHM = auto()
    """The timing of the note in hand, and of those after it."""
    CHORDS = auto()
    MEANS = auto()
    """The mean pitch and pace of the whole melody."""
    FORM = auto()
    """Which bars return, how phrases close and where the climax is. It gives pitches away."""


EVERYTHING = ~Known.PAST
SO_FAR = Known.METER | Known.KEY | Known.STYLE | Known.CORPUS | Known.PHRASE_STARTS
AHEAD = Known.RHYTHM | Known.ENDS
AS_WRITTEN = SO_FAR | AHEAD | Known.CHORDS
"""All that a score shows, apart from the pitches to come."""


class Input(NamedTuple):
    """Values beyond `low` and `high` count as those."""

    name: str
    low: int
    high: int
    needs: Known = Known.PAST
    times: int = 1


class Codes(NamedTuple):
    """For each value in a record: its bounds, its first row of weights, and what it needs."""

    lows: Int32s
    highs: Int32s
    offsets: Int32s
    needs: Int32s


class Inputs:
    def __init__(self, *inputs: Input) -> None:
        self.record = np.dtype([(i.name, "i2", (i.times,) * (i.times > 1)) for i in inputs])
        self.sizes = {i.name: i.times * (i.high - i.low + 2) for i in inputs}
        """The rows of weights for each name. Each input has one more, for being absent."""
        self.rows = sum(self.sizes.values())
        flat: Sequence[Input] = [each for each in inputs for _ in range(each.times)]
        lows, highs, needs = np.array([(i.low, i.high, i.needs) for i in flat], np.int32).T.copy()
        sizes = highs - lows + 2
        self.codes = Codes(lows, highs, np.cumsum(sizes, dtype=np.int32) - sizes, needs)
        self.width = len(flat)
        self._names = [each.name for each in flat]

    def column(self, name: str) -> int:
        """Where an input, or the first of a repeated one, is in a record."""
        return self._names.index(name)


@inlined
def encode(codes: Codes, known: int, values: Int16s, rows: Int16s) -> None:
    """Turn records, as plain numbers, into rows of weights, and blank them for the next note."""
    lows, highs, offsets, needs = codes
    for record in range(len(values)):
        for at in range(len(lows)):
            value = values[record, at]
            given = (value != ABSENT) & (needs[at] & ~known == 0)
            rows[record, at] = offsets[at] + given * (
                min(max(value, lows[at]), highs[at]) - lows[at] + 1
            )
            values[record, at] = ABSENT


@inlined
def magnitude(count: float) -> int:
    """A count on a scale that coarsens: 0, 1, 2, 3, 4-5, 6-8, 9-12 and so on."""
    step, edge = 0, 1.0
    while count >= edge and step < 16:
        step, edge = step + 1, max(edge + 1, edge * 1.45)
    return step
