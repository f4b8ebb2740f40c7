"""A table of notes with named columns, some of them optional."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.music.bars import snap, ticks

Syllables = NDArray[np.object_]
"""[note, verse]. `A-` goes on to the next syllable of its word, and `_` holds the one before."""


@dataclass(frozen=True, eq=False)
class Notes:
    """A column is None where the source does not have it. Treat the arrays as read-only."""

    name: str
    onsets: Floats
    durations: Floats
    pitches: Ints
    phrase_ends: Bools | None = None
    _: KW_ONLY
    fermatas: Bools | None = None
    syllables: Syllables | None = None
    velocities: Ints | None = None
    upper: Bools | None = None
    """Which notes are the upper voice of a shared staff."""
    voices: Ints | None = None
    """The file's voices on a shared staff, from 1 in no special order. An unprinted note has 0."""

    def __len__(self) -> int:
        return len(self.pitches)

    @property
    def columns(self) -> dict[str, Any]:
        """Those that are there, by name."""
        return {name: column for name in COLUMNS if (column := getattr(self, name)) is not None}

    @property
    def end(self) -> float:
        return float((self.onsets + self.durations).max(initial=0))

    def take(self, notes: Ints | Bools) -> Self:
        """The notes at these indices, or under this mask."""
        return replace(self, **{name: column[notes] for name, column in self.columns.items()})

    def in_order(self) -> Self:
        """By onset, and then from the top down."""
        return self.take(np.lexsort((-self.pitches, ticks(self.onsets))))

    def joined(self, other: "Notes") -> Self:
        """With more notes after these. A column that one side lacks is left blank there."""
        columns: dict[str, Any] = {}
        for name in self.columns | other.columns:
            sides = [(len(side), getattr(side, name)) for side in (self, other)]
            like = max((each for _, each in sides if each is not None), key=lambda c: c.shape[1:])
            column = np.full(
                (len(self) + len(other), *like.shape[1:]), BLANKS.get(name, 0), like.dtype
            )
            for start, (length, own) in zip((0, len(self)), sides, strict=True):
                if own is not None:
                    column[slice(start, start + length), *map(slice, own.shape[1:])] = own
            columns[name] = column
        return replace(self, **columns)

    def spliced(self, spans: list[tuple[float, float]]) -> Self:
        """These stretches end to end, from time 0. A note is not held over a jump."""
        starts, ends = np.array(spans).T
        firsts, stops = np.searchsorted(ticks(self.onsets), ticks([starts, ends]))
        span = np.repeat(np.arange(len(spans)), stops - firsts)
        notes = self.take(np.concatenate(list(map(np.arange, firsts, stops))))
        shifts = np.cumsum(ends - starts) - ends
        durations = np.minimum(notes.durations, ends[span] - notes.onsets)
        notes = replace(notes, onsets=snap(notes.onsets + shifts[span]), durations=snap(durations))
        if notes.syllables is None:
            return notes
        return replace(notes, syllables=_verse_by_verse(notes.syllables, firsts, stops))


def _verse_by_verse(syllables: Syllables, firsts: Ints, stops: Ints) -> Syllables:
    """Each time that a note comes round, its next verse is put first, if it has one."""
    heard, rows = np.zeros(stops.max(), np.int64), []
    for first, stop in zip(firsts, stops, strict=True):
        rows.append(heard[first:stop].copy())
        heard[first:stop] += 1
    verses = syllables.shape[1]
    turned = np.take_along_axis(
        syllables, (np.concatenate(rows)[:, None] + np.arange(verses)) % verses, axis=1
    )
    refrain = (syllables[:, 1:] == "").all(axis=1)
    return np.where(refrain[:, None], syllables, turned)


COLUMNS = tuple(field.name for field in fields(Notes))[1:]
BLANKS = {"syllables": "", "velocities": 80}
"""What stands in a column for a note that has nothing to put there, if not 0."""
