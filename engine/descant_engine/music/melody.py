"""One line of notes."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.music.bars import Bars, Meter, ticks
from descant_engine.music.key import Key

DEFAULT_TEMPO = 90.0


@dataclass(frozen=True, eq=False)
class Melody:
    """At least one note, in rising order of onset. Treat the arrays as read-only."""

    name: str
    onsets: Floats
    durations: Floats
    pitches: Ints
    phrase_ends: Bools
    key: Key = field(default_factory=Key)
    bars: Bars = field(default_factory=Bars)
    tempo: float = DEFAULT_TEMPO
    """Quarter notes a minute."""

    def __post_init__(self) -> None:
        if not len(self.pitches):
            raise DescantError(f"'{self.name}' has no notes.")

    def __len__(self) -> int:
        return len(self.pitches)

    @property
    def meter(self) -> Meter:
        return self.bars.meter

    @property
    def end(self) -> float:
        return float(self.onsets[-1] + self.durations[-1])

    @property
    def phrase_starts(self) -> Bools:
        return np.concatenate([[True], self.phrase_ends[:-1]])

    @property
    def phrases(self) -> list[range]:
        """The indices of each phrase's notes."""
        starts = np.flatnonzero(self.phrase_starts).tolist()
        return [range(*span) for span in zip(starts, [*starts[1:], len(self)], strict=True)]

    @property
    def first_bar(self) -> int:
        return self.bars.first_number(self.onsets[0])

    def place(self, note: int) -> tuple[int, float]:
        """A note's bar and beat, as a musician counts them."""
        bars, offsets = self.bars.locate(self.onsets[[note]])
        beat = self.bars.meter_at(self.onsets[note]).beat
        return int(bars[0]) + self.first_bar, 1 + float(offsets[0]) / beat

    def with_pitches(self, pitches: ArrayLike) -> Self:
        return replace(self, pitches=np.array(pitches, dtype=np.int64))

    def same_notes(self, other: "Melody") -> bool:
        """Whether the two have the same pitches in the same rhythm."""
        return (
            np.array_equal(self.pitches, other.pitches)
            and np.array_equal(ticks(self.onsets), ticks(other.onsets))
            and np.array_equal(ticks(self.durations), ticks(other.durations))
        )
