"""What a frozen long-term memory has said at each note, for a sampler that will ask it again.

Soon after a changed note, a melody is back in the states that it was in before. So most of a
proposal's long-term predictions have been made already.
"""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.compiled import kernel, unsigned
from descant_engine.model.ppm.automaton import NONE, Records
from descant_engine.model.ppm.combination import new_terms

ENTRIES = 2**13
"""More would be slower, as they would not fit in the processor's own cache."""
SPARE = 0
"""The entry for a prediction that is not to be kept."""

# In `state`, with these `references`, the prediction had this `weight` (0 until it is made), and
# `stem` led to the `next` state.
ENTRY = np.dtype(
    [("references", "i8"), ("state", "i4"), ("stem", "i4"), ("next", "i8"), ("weight", "f8")]
)


class PredictionCache(NamedTuple):
    entries: Records
    terms: Floats
    """[entry, term]: its prediction."""
    notes: int
    ways: int
    """Each note has so many entries for each link, so a long melody cannot crowd itself out."""


def new_cache(links: int, notes: int, pitches: int) -> PredictionCache:
    ways = 1 << (ENTRIES // (2 * links * notes)).bit_length() if notes else 0
    entries = np.zeros(1 + links * notes * ways, ENTRY)
    entries["state"] = NONE
    return PredictionCache(entries, new_terms(entries.shape, pitches), notes, ways)


@kernel
def look_up(
    cache: PredictionCache, keeping: bool, link: int, note: int, state: int, references: int
) -> int:
    """Which entry to use. If it does not hold this very prediction, it is made blank."""
    way = ((references * 0x85EBCA77 + state) * 0x9E3779B1 >> 32) & (cache.ways - 1)
    at: int = unsigned(1 + (link * cache.notes + note) * cache.ways + way if keeping else SPARE)
    entry = cache.entries[at]
    if not keeping or (entry.state != state) | (entry.references != references):
        entry.state, entry.references, entry.stem, entry.weight = state, references, NONE, 0
    return at
