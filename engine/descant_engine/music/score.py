"""A piece in parts, as every reader gives it."""

from dataclasses import dataclass, field

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.music.bars import Bars
from descant_engine.music.key import Key
from descant_engine.music.melody import DEFAULT_TEMPO


@dataclass(frozen=True, eq=False)
class Part:
    """Every pitched note of one part, chords included, by onset and then from the top down."""

    name: str
    onsets: Floats
    durations: Floats
    pitches: Ints
    phrase_ends: Bools | None = None
    """None where the file does not mark phrases."""


@dataclass(frozen=True, eq=False)
class Score:
    name: str
    parts: tuple[Part, ...]
    key: Key | None = None
    """None unless the file states both tonic and mode."""
    bars: Bars = field(default_factory=Bars)
    tempos: tuple[tuple[float, float], ...] = ((0.0, DEFAULT_TEMPO),)
    """Each tempo's onset and its quarter notes a minute, the first at 0."""

    def seconds(self, quarters: Floats) -> Floats:
        """Clock times for score times."""
        starts, tempos = np.array(self.tempos).T
        elapsed = np.concatenate([[0], np.cumsum(np.diff(starts) * 60 / tempos[:-1])])
        section = np.searchsorted(starts, quarters, side="right") - 1
        return np.asarray(elapsed[section] + (quarters - starts[section]) * 60 / tempos[section])
