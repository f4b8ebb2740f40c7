"""From a viewpoint's symbols back to pitches. Several pitches may share one stem."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Int32s, Ints
from descant_engine.compiled import kernel, unsigned
from descant_engine.model.ppm.elementary import log, whole_vectors
from descant_engine.model.ppm.encoding import PITCH_BITS, UNISON, Encoding


class InverseMap(NamedTuple):
    """For each link, the stems that the next note could have. Each has a slot, from 1."""

    references: Ints
    """The pitches that the link was last measured from, packed into one number."""
    used: Ints
    slots: Int32s
    """[link, stem]"""
    stems: Int32s
    """[link, pitch of the alphabet]"""
    sharers: Floats
    """[link, slot]: how many pitches give that stem."""


def new_inverse_map(encoding: Encoding) -> InverseMap:
    links, pitches = len(encoding.parts), len(encoding.alphabet)
    stems = encoding.stems.max(axis=2).sum(axis=1).max()
    return InverseMap(
        np.full(links, -1),
        np.zeros(links, np.int64),
        np.zeros((links, stems + 1), np.int32),
        np.zeros((links, pitches), np.int32),
        np.ones((links, whole_vectors(pitches + 1))),
    )


@kernel
def invert(inverse: InverseMap, encoding: Encoding, link: int, references: int) -> None:
    if references == inverse.references[link]:
        return
    stems, slots, sharers = inverse.stems[link], inverse.slots[link], inverse.sharers[link]
    for at in range(len(stems)):
        slots[unsigned(stems[at])] = stems[at] = 0
    for part, row in enumerate(encoding.parts[link]):
        if row >= 0:
            reference = references >> PITCH_BITS * part & 2**PITCH_BITS - 1
            digits = encoding.stems[link, part, UNISON - reference :]
            for at in range(len(stems)):
                stems[at] += digits[unsigned(encoding.alphabet[at])]
    used = 0
    for stem in stems:
        if slots[unsigned(stem)]:
            sharers[slots[unsigned(stem)]] += 1
        else:
            used += 1
            slots[unsigned(stem)], sharers[unsigned(used)] = used, 1
    inverse.references[link], inverse.used[link] = references, used


@kernel
def to_pitches(inverse: InverseMap, link: int, mass: Floats, floor: float, terms: Floats) -> float:
    """Share each slot's probability equally among its pitches, as terms, and return the entropy."""
    stems, slots, sharers = inverse.stems[link], inverse.slots[link], inverse.sharers[link]
    used, total, entropy_sum = inverse.used[link], 0.0, 0.0
    for slot in range(whole_vectors(used + 1)):
        chance = mass[slot] + floor
        mass[slot] = log(chance / sharers[slot])
        chance *= unsigned(slot - 1) < unsigned(used)  # Slots count from 1.
        total += chance
        entropy_sum -= chance * mass[slot]
    for at in range(len(stems)):
        terms[at] = mass[unsigned(slots[unsigned(stems[at])])]
    terms[-1] = 1
    return entropy_sum / total + log(total)
