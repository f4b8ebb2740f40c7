"""In imitative counterpoint the ear goes to each entry of the subject, however low it lies.

Symphonies hold too few fugues for the networks to learn this, so it is a rule.
"""

import numpy as np

from descant_engine.arrays import Bools, Floats
from descant_engine.voices.features import BREATH, NoteFeatures
from descant_engine.voices.texture import Groups

HEAD = 5
"""The notes by which a subject is known."""
STEPWISE = 0.45, 0.63
"""The shares of steps among all voices' intervals at which the rule begins, and is in full."""
PULL = 3.0
"""What a second of a fresh entry is worth, in notes that are surely melody."""
# In milliseconds.
ANSWERED, FADING = 20_000, 5000


def pull_of_entries(features: NoteFeatures) -> Floats:
    """What each note gains by belonging to the latest entry."""
    notes, entries = features.notes, _entries(features)
    times = np.r_[-np.inf, np.sort(notes.starts[entries])]
    latest = times[np.searchsorted(times, notes.starts, side="right") - 1]
    entered = features.phrase.max(np.where(entries, notes.starts, -1)) == latest
    # An accompaniment repeats notes and spreads chords. In counterpoint every voice sings.
    counterpoint = np.interp(features.line["step"].mean(), STEPWISE, (0, 1))
    fresh = entered * np.exp((latest - notes.starts) / FADING)
    return np.asarray(PULL * counterpoint * fresh * np.minimum(notes.seconds, 2))


def _entries(features: NoteFeatures) -> Bools:
    """Where a line comes in alone, with a figure that another part has nearby at another pitch."""
    notes, moments = features.notes, features.texture.moments
    neighbour, after_rest = features.texture.neighbour, features.rest > BREATH
    # An answer may alter an interval, and the length of the first note.
    contour = np.sign(features.interval) * np.where(np.abs(features.interval) > 2, 2, 1)
    moves = [neighbour(contour, step) for step in range(1, HEAD)]
    rhythm = [neighbour(features.pace, step) for step in range(1, HEAD - 1)]
    imitated = np.zeros(len(notes), dtype=bool)
    for offset in 0, ANSWERED // 2:
        head = Groups(*moves, *rhythm, (notes.starts + offset) // ANSWERED, after_rest)
        uses = [head.distinct(way) for way in (moments, notes.parts, notes.pitches)]
        imitated |= np.min(uses, axis=0) > 1.5
    alone = Groups(moments, after_rest).distinct(notes.pitches % 12) < 1.5
    return np.asarray(after_rest & alone & imitated & np.any(moves, axis=0))
