"""A melody with no more around it than a listener may be told before its end."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.music import Bars, Melody, Timeline, snap


@dataclass(frozen=True)
class StatedMelody:
    """Whatever is inferred from a whole melody gives its later notes away."""

    melody: Melody
    metered: bool = True
    """If not, its bars are a default."""
    keyed: bool = True
    """If not, its key was inferred, and is only for the models that cannot do without one."""
    seconds: Floats | None = None
    """When each note starts, if it was played and so is not just where the tempo puts it."""

    @classmethod
    def of(
        cls,
        melody: Melody,
        metered: bool = True,
        keyed: bool = True,
        phrased: bool = True,
        shift: float = 0.0,
    ) -> Self:
        """With no chords and one key. Unless it is `phrased`, only fermatas end its phrases.

        `shift` is how much later than in its source the notes were put, to fit inferred barlines.
        """
        onsets, ends = snap(melody.onsets - shift).clip(0), melody.phrase_ends
        bars = melody.bars if metered else Bars()
        if shift or not metered:
            bars = bars.opening_at(onsets[0])
        if not phrased:
            ends = np.zeros(len(melody), np.bool_) if melody.fermatas is None else melody.fermatas
        timeline = melody.timeline.moved(lambda times: times - shift) if shift else melody.timeline
        timeline = Timeline(bars, ((0.0, melody.key),), timeline.tempos)
        bare = replace(melody, onsets=onsets, phrase_ends=ends, timeline=timeline)
        return cls(replace(bare, accompaniment=None), metered, keyed)
