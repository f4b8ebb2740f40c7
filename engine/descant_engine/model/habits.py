"""Which scale degrees and intervals a corpus favours at each kind of place, such as a last note.

A context model only looks back, so it cannot aim at a cadence. These counts let the network aim.
"""

import numpy as np

from descant_engine.arrays import Float32s, Int32s, Ints
from descant_engine.model.facts import CLASSES, KINDS, Facts
from descant_engine.model.notes import NoteTable

DEGREES = 24
"""Twelve in major, then twelve in minor."""
WIDEST = 8
LEAPS = 2 * WIDEST + 1
HABITS = KINDS, CLASSES, DEGREES + LEAPS
CAUTION = 8
"""The number of ordinary notes that each count is diluted with."""


def count_habits(notes: NoteTable, facts: Facts, chosen: Ints) -> Float32s:
    """[kind, class, degree and then leap]: the log of how much likelier it is there than usual."""
    degrees = ((notes.pitch - notes.tonic) % 12 + 12 * notes.minor)[chosen]
    moving = chosen[~notes.starts_piece[chosen]]
    leaps = np.clip(notes.pitch[moving] - notes.pitch[moving - 1], -WIDEST, WIDEST) + WIDEST
    by_degree = _tabulate(facts.classes[chosen], degrees, DEGREES)
    tables = (
        by_degree[..., :12],
        by_degree[..., 12:],
        _tabulate(facts.classes[moving], leaps, LEAPS),
    )
    lifts = []
    for counts in tables:
        usual = (counts[0].sum(axis=0) + 1) / (counts[0].sum() + counts.shape[2])
        here = (counts + CAUTION * usual) / (counts.sum(axis=2, keepdims=True) + CAUTION)
        lifts.append(np.log(here / usual))
    return np.concatenate(lifts, axis=2, dtype=np.float32)


def _tabulate(classes: Int32s, values: Ints, size: int) -> Ints:
    cells = (np.arange(KINDS) * CLASSES + classes) * size + values[:, None]
    return np.bincount(cells.ravel(), minlength=KINDS * CLASSES * size).reshape(
        KINDS, CLASSES, size
    )
