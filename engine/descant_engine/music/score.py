"""A piece in parts, as every reader gives it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.music.bars import Bars, ticks
from descant_engine.music.key import Key
from descant_engine.music.melody import DEFAULT_TEMPO, Melody


@dataclass(frozen=True, eq=False)
class Part:
    """Every pitched note of one part, chords included, by onset and then from the top down."""

    name: str
    onsets: Floats
    durations: Floats
    pitches: Ints
    phrase_ends: Bools | None = None
    """None where the file does not mark phrases."""
    upper: Bools | None = None
    """Which notes are the upper voice of a shared staff. None where the file has no voices."""
    velocities: Ints | None = None

    def __len__(self) -> int:
        return len(self.pitches)

    def take(self, notes: Ints | Bools) -> Self:
        """The notes at these indices, or under this mask."""
        arrays: dict[str, Any] = {
            name: a[notes] for name, a in vars(self).items() if isinstance(a, np.ndarray)
        }
        return replace(self, **arrays)

    def in_order(self) -> Self:
        return self.take(np.lexsort((-self.pitches, ticks(self.onsets))))


@dataclass(frozen=True, eq=False)
class Score:
    name: str
    parts: tuple[Part, ...]
    """From the top down. A staff of rests or drums keeps its place, with no notes."""
    key: Key | None = None
    """None unless the file states both tonic and mode."""
    bars: Bars = field(default_factory=Bars)
    tempos: tuple[tuple[float, float], ...] = ((0.0, DEFAULT_TEMPO),)
    """Each tempo's onset and its quarter notes a minute, the first at 0."""
    signature: int | None = None
    """A hint at the key: the sharps of a signature that came with no mode."""
    likely_key: Key | None = None
    """Another hint: a key that may only be a program's or a format's default."""
    metered: bool = True
    """False where the file gives no metre, so that `bars` is only a default."""
    performed: bool = False
    """Times are as played, so they may be off any grid."""
    verbatim: bool = False
    """A note table, or a file that Descant wrote: nothing in it needs tidying."""
    remarks: tuple[str, ...] = ()
    """What the reader left out or repaired."""

    @classmethod
    def of(cls, melody: Melody, velocities: Ints | None = None) -> Self:
        notes = melody.onsets, melody.durations, melody.pitches, melody.phrase_ends
        part = Part(melody.name, *notes, velocities=velocities)
        tempos = ((0.0, melody.tempo),)
        return cls(melody.name, (part,), melody.key, melody.bars, tempos, verbatim=True)

    def seconds(self, quarters: Floats) -> Floats:
        """Clock times for score times."""
        starts, tempos = np.array(self.tempos).T
        elapsed = np.concatenate([[0], np.cumsum(np.diff(starts) * 60 / tempos[:-1])])
        section = np.searchsorted(starts, quarters, side="right") - 1
        return np.asarray(elapsed[section] + (quarters - starts[section]) * 60 / tempos[section])
