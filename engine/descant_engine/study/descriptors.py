"""The ten descriptors of Pearce and Wiggins (2007, section 4.1), and their Table 4.

Each grows as a melody leaves the corpus's habits or gets more complex. Tonality is judged in the
melody's own keys. The paper found a key from the notes instead, which `in_found_key` does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.music import Key, Melody, ticks
from descant_engine.music.bars import in_force

DESCRIPTORS = {
    "pitch_centre": "semitones between its mean pitch and the corpus's",
    "pitch_range": "semitones between its range and the corpus's mean range",
    "interval_size": "leaps wider than an octave",
    "interval_dissonance": "tritones and sevenths",
    "chromaticism": "notes outside the key",
    "harmonic_closure": "1 unless it ends on the tonic",
    "phrase_length": "1 unless its phrases are equally long",
    "rhythmic_density": "notes a beat",
    "rhythmic_variability": "standard deviation of log duration",
    "syncopation": "mean metrical level, the downbeat being 1",
}

TABLE_4 = {
    "pitch_centre": -0.21,
    "pitch_range": -0.29,
    "interval_dissonance": -0.70,
    "chromaticism": -0.27,
    "phrase_length": -0.53,
}
"""Rating points for each unit. The paper gives no intercept, so they yield only points lost."""

PAPER_WEIGHTS = np.array([TABLE_4.get(name, 0.0) for name in DESCRIPTORS])

# Temperley (1999), from the tonic upwards.
MAJOR_PROFILE = np.array([5, 2, 3.5, 2, 4.5, 4, 2, 4.5, 2, 3.5, 1.5, 4])
MINOR_PROFILE = np.array([5, 2, 3.5, 4.5, 2, 4, 2, 4.5, 3.5, 2, 1.5, 4])

_KEYS = [Key.of(tonic, mode) for mode in ("major", "minor") for tonic in range(12)]
# Standardised, so that the largest dot product is the best correlation.
_PROFILES = np.array(
    [
        np.roll((profile - profile.mean()) / profile.std(), tonic)
        for profile in (MAJOR_PROFILE, MINOR_PROFILE)
        for tonic in range(12)
    ]
)
# A tie goes to the key that the melody ends on, and not to rounding error.
_ENDING = 1e-6 * np.tile(np.eye(12), 2)
_DISSONANT = np.isin(np.arange(128) % 12, (6, 10, 11))


@dataclass(frozen=True)
class Norms:
    """What a corpus makes usual, in semitones."""

    mean_pitch: float
    mean_range: float

    @classmethod
    def of(cls, corpus: Sequence[Melody]) -> Self:
        return cls(
            float(np.concatenate([melody.pitches for melody in corpus]).mean()),
            float(np.mean([np.ptp(melody.pitches) for melody in corpus])),
        )


class Describer:
    """Describes any pitches set to one melody's rhythm, quickly enough to steer a sampler."""

    def __init__(self, rhythm: Melody, norms: Norms) -> None:
        self._norms, self._rhythmic = norms, _rhythmic(rhythm)
        keys = [key for _, key in rhythm.timeline.keys]
        written = in_force(rhythm.timeline.keys, rhythm.onsets)
        self._outside = np.array([_outside(key) for key in keys])[written]
        self._notes, self._tonic = np.arange(len(rhythm)), keys[written[-1]].tonic

    def __call__(self, pitches: Ints) -> Floats:
        """The descriptors, in the order of `DESCRIPTORS`."""
        classes = pitches % 12
        intervals = np.abs(pitches[1:] - pitches[:-1])
        return np.array(
            (
                abs(int(pitches.sum()) / len(pitches) - self._norms.mean_pitch),
                abs(int(pitches.max() - pitches.min()) - self._norms.mean_range),
                np.count_nonzero(intervals > 12),
                np.count_nonzero(_DISSONANT[intervals]),
                np.count_nonzero(self._outside[self._notes, classes]),
                int(classes[-1]) != self._tonic,
                *self._rhythmic,
            )
        )


def describe(melodies: Sequence[Melody], norms: Norms) -> Floats:
    """A row for each melody and a column for each descriptor."""
    rows = [Describer(melody, norms)(melody.pitches) for melody in melodies]
    return np.array(rows).reshape(len(melodies), len(DESCRIPTORS))


def points_lost(descriptors: Floats) -> Floats:
    """What each descriptor costs on the seven-point scale, by Table 4."""
    return np.asarray(descriptors * np.abs(PAPER_WEIGHTS))


def in_found_key(melody: Melody) -> Melody:
    """In the key whose profile correlates best with the time spent on each pitch class."""
    classes = melody.pitches % 12
    fits = _PROFILES.dot(np.bincount(classes, melody.durations, 12)) + _ENDING[classes[-1]]
    return melody.with_timeline(keys=((0.0, _KEYS[int(fits.argmax())]),))


@cache
def _outside(key: Key) -> Bools:
    """By pitch class."""
    return ~np.isin(np.arange(12), list(key.scale))


def _rhythmic(melody: Melody) -> tuple[float, float, float, float]:
    """Phrase length, rhythmic density, rhythmic variability and syncopation."""
    starts, ends = _beats(melody, melody.onsets), _beats(melody, melody.onsets + melody.durations)
    firsts = np.flatnonzero(melody.phrase_starts)
    spans = ticks(ends[np.append(firsts[1:], len(melody)) - 1] - starts[firsts])
    return (
        float(np.ptp(spans) > 0),
        len(melody) / float(ends[-1] - starts[0]),
        float(np.log(melody.durations).std()),
        float(melody.bars.levels(melody.onsets).mean()),
    )


def _beats(melody: Melody, times: Floats) -> Floats:
    """Times counted in beats, through any changes of metre."""
    changes, beats = np.array([(start, meter.beat) for start, meter in melody.bars.changes]).T
    before = np.concatenate([[0], np.cumsum(np.diff(changes) / beats[:-1])])
    section = melody.bars.sections(times)
    return np.asarray(before[section] + (times - changes[section]) / beats[section])
