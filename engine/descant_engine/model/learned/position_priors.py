"""Which scale degrees and intervals a corpus favours at each kind of place, such as a last note.

A context model only looks back, so it cannot aim at a cadence. These counts let the network aim.
"""

import numpy as np

from descant_engine.arrays import Float32s, Int32s, Ints
from descant_engine.compiled import kernel, wide
from descant_engine.model.learned.rhythm_features import CLASSES, POSITIONS, RhythmFeatures
from descant_engine.model.note_table import TONAL_DEGREES, NoteTable

DEGREES = 24
"""Twelve over a major third, then twelve over a minor third."""
WIDEST = 8
LEAPS = 2 * WIDEST + 1
PRIORS_SHAPE = len(POSITIONS), CLASSES, DEGREES + LEAPS
PSEUDOCOUNT = 8
"""The number of ordinary notes that each count is diluted with."""


@kernel
def degree_class(rhythm: RhythmFeatures, note: int, pitch: int) -> int:
    """Which of DEGREES a pitch is, in the key at a note."""
    degree = TONAL_DEGREES[rhythm.mode[note], (pitch - rhythm.tonic[note]) % 12]
    return wide(degree + 12 * rhythm.minor[note])


@kernel
def leap_class(semitones: int) -> int:
    """Intervals up to a fifth keep their size; larger ones keep their direction."""
    return min(max(semitones, -WIDEST), WIDEST) + WIDEST


def count_position_priors(notes: NoteTable, rhythm: RhythmFeatures, chosen: Ints) -> Float32s:
    """[position, class, degree and then leap]: the log of how much likelier it is than usual."""
    degrees = TONAL_DEGREES[notes.mode, (notes.pitch - notes.tonic) % 12] + 12 * notes.minor
    moving = chosen[~notes.starts_piece[chosen]]
    leaps = np.clip(notes.pitch[moving] - notes.pitch[moving - 1], -WIDEST, WIDEST) + WIDEST
    by_degree = _tabulate(rhythm.positions[chosen], degrees[chosen], DEGREES)
    lifts = []
    for counts in *np.split(by_degree, 2, 2), _tabulate(rhythm.positions[moving], leaps, LEAPS):
        usual = (counts[0].sum(axis=0) + 1) / (counts[0].sum() + counts.shape[2])
        here = (counts + PSEUDOCOUNT * usual) / (counts.sum(axis=2, keepdims=True) + PSEUDOCOUNT)
        lifts.append(np.log(here / usual))
    return np.concatenate(lifts, axis=2, dtype=np.float32)


def _tabulate(positions: Int32s, values: Ints, size: int) -> Ints:
    cells = (np.arange(len(POSITIONS)) * CLASSES + positions) * size + values[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(POSITIONS) * CLASSES * size)
    return counts.reshape(-1, CLASSES, size)
