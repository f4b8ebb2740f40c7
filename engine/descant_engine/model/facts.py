"""What System E is told about each note's rhythm and phrasing. None of it depends on pitch.

With the rhythm unknown, every fact comes from the notes before: a note is taken to start where
the last one ended.
"""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Int32s, Ints
from descant_engine.model.notes import NoteTable
from descant_engine.model.systems import System
from descant_engine.music import TICKS

CLASSES = 6
KINDS = 14
TO_END = 12
"""The kind whose class 0 is a melody's last note."""


class Facts(NamedTuple):
    classes: Int32s
    """[note, kind]: a number below CLASSES."""
    opening: Ints
    phrase_opening: Ints
    tonic: Ints
    minor: Ints
    duration: Ints
    accent: Ints
    since_phrase: Ints
    """Ticks from the start of the phrase."""
    until_cadence: Ints
    """Ticks to the phrase's last note; unused if the rhythm is unknown."""
    closing: Ints
    """The index of the melody's last note."""
    rhythm_known: bool


NO_FACTS = Facts._make([np.empty((0, KINDS), np.int32), *np.empty((9, 0), np.int64), False])


def gather(notes: NoteTable, system: System) -> Facts:
    """The facts that a system needs."""
    if not system.learned:
        return NO_FACTS
    rhythm_known = system.rhythm == "known"
    index, opening = notes.index, notes.opening
    closing = notes.spread(notes.bounds[1:] - 1)
    phrase_opening = np.maximum.accumulate(np.where(notes.starts_phrase, index, 0))
    phrase = np.cumsum(notes.starts_phrase)

    def neighbour(values: Ints, distance: int) -> Ints:
        return np.asarray(values[np.clip(index + distance, opening, closing)])

    def length(durations: Ints) -> Ints:
        return np.digitize(durations / TICKS, [0.3, 0.7, 1.2, 1.7, 2.5])

    onset = notes.onset
    if not rhythm_known:
        onset = np.where(notes.starts_piece, 0, neighbour(onset + notes.duration, -1))
    accent = notes.accents(onset)
    kinds = [
        accent,
        np.where(notes.starts_piece, 0, length(neighbour(notes.duration, -1))),
        np.where(notes.starts_piece, 0, neighbour(accent, -1)),
        index - phrase_opening,
        phrase - phrase[opening],
        np.digitize(index - opening, [1, 4, 10, 20, 35]),
        np.digitize((onset - onset[phrase_opening]) / notes.bar, [0.5, 1, 1.25, 1.5, 2]),
    ]
    cadence = index
    if rhythm_known:
        cadence = notes.cadence
        kinds += [
            length(notes.duration),
            length(neighbour(notes.duration, 1)),
            cadence - index,
            np.digitize((onset[cadence] - onset) / TICKS, [0.1, 1.1, 2.1, 3.1, 4.1]),
            phrase[closing] - phrase,
            np.digitize(closing - index, [1, 2, 3, 5, 9]),
            CLASSES * (index - opening) // (closing - opening + 1),
        ]
    classes = np.zeros((len(index), KINDS), np.int32)
    classes[:, : len(kinds)] = np.minimum(np.transpose(kinds), CLASSES - 1)
    return Facts(
        classes,
        opening,
        phrase_opening,
        notes.tonic,
        notes.minor,
        notes.duration,
        accent,
        onset - onset[phrase_opening],
        onset[cadence] - onset,
        closing,
        rhythm_known,
    )
