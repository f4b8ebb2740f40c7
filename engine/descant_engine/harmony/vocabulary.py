"""The chords that the harmoniser chooses from: six qualities on each semitone above the tonic."""

from functools import lru_cache

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.harmony import crf
from descant_engine.harmony.spelling import spelled
from descant_engine.music import Chord, Key, Timeline, in_force

QUALITIES = ("", "7", "m", "m7", "dim", "m7b5")
"""Each triad, and then the same with a minor seventh."""
STATES = 12 * len(QUALITIES)
ROOTS, KINDS = np.divmod(np.arange(STATES), len(QUALITIES))
SAME_TRIAD = np.arange(STATES)[:, None] // 2 == np.arange(STATES) // 2
UNKNOWN = -1
_ON_C = np.array([np.isin(range(12), [*Chord(0, each).tones]) for each in QUALITIES], np.float32)
_ON_C[:, 10] /= 2
TONES = _ON_C[KINDS[:, None], (np.arange(12) - ROOTS[:, None]) % 12]
"""[state, semitones above the tonic]: 1 for the triad's notes, and a half for the seventh."""
RISK_WEIGHT = 10
"""In nats, what each beat that is expected to be right adds to a sequence's own score."""


def least_risky_path(field: crf.Potentials) -> Ints:
    """The likeliest sequence changes too seldom. Here, too, a triad and its seventh pool."""
    marginals = crf.expectations(field)[0].states
    gains = marginals @ SAME_TRIAD.astype(np.float32) + 0.3 * marginals
    return crf.best_path(field._replace(states=field.states + RISK_WEIGHT * gains))


def chord_of(state: int, key: Key) -> Chord:
    root, kind = divmod(state, len(QUALITIES))
    return spelled(key, (key.tonic + root) % 12, QUALITIES[kind])


@lru_cache(maxsize=4096)
def state_of(chord: Chord, key: Key) -> int:
    """The nearest in the vocabulary. A chord with no third is given the key's."""
    if chord.root is None:
        return UNKNOWN
    root, degrees = (7 * chord.root - key.tonic) % 12, set(chord.degrees)
    thirdless = not {(3, 0), (3, -1)} & degrees
    minor = (3, -1) in degrees or (thirdless and (root + 4) % 12 not in key.degrees)
    triad = minor + (minor and (5, -1) in degrees)
    return root * len(QUALITIES) + 2 * triad + ((7, -1) in degrees)


def states_at(timeline: Timeline, onsets: Floats) -> Ints:
    """The state of the chord in force at each onset."""
    states = [[state_of(chord, key) for _, chord in timeline.chords] for _, key in timeline.keys]
    table = np.array([[*row, UNKNOWN] for row in states])
    return np.asarray(table[in_force(timeline.keys, onsets), in_force(timeline.chords, onsets)])
