"""From a viewpoint's symbols back to pitches. Several pitches may share one stem."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Int32s, Ints
from descant_engine.compiled import kernel, unsigned
from descant_engine.model.ppm.combination import relative_entropy
from descant_engine.model.ppm.encoding import UNISON, Encoding, reference

LANES = 8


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
        np.ones((links, pitches + LANES)),
    )


@kernel
def invert(inverse: InverseMap, encoding: Encoding, link: int, pitches: Ints, note: int) -> None:
    references = 0
    for row in encoding.parts[link]:
        if row >= 0:
            references = references * 128 + reference(encoding, row, pitches, note)
    if references == inverse.references[link]:
        return
    stems, slots, sharers = inverse.stems[link], inverse.slots[link], inverse.sharers[link]
    for at in range(len(stems)):
        slots[unsigned(stems[at])] = stems[at] = 0
    for part, row in enumerate(encoding.parts[link]):
        if row >= 0:
            digits = encoding.stems[link, part, UNISON - reference(encoding, row, pitches, note) :]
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
def log(x: float) -> float:
    """The natural logarithm of a positive number, to 12 digits. Unlike libm's, it vectorises."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - 0x3FE6A09E667F3BCD) >> 52  # Leaves a mantissa between √½ and √2.
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    t = (mantissa - 1) / (mantissa + 1)
    s = t * t
    series = 1 + s * (1 / 3 + s * (1 / 5 + s * (1 / 7 + s * (1 / 9 + s * (1 / 11 + s / 13)))))
    return exponent * 0.6931471805599453 + 2 * t * series


@kernel
def to_pitches(inverse: InverseMap, link: int, mass: Floats, floor: float, log_p: Floats) -> float:
    """Share each slot's probability equally among its pitches, and return the relative entropy."""
    stems, slots, used = inverse.stems[link], inverse.slots[link], inverse.used[link]
    shares, sharers = mass[1:], inverse.sharers[link, 1:]
    whole_vectors = (used + LANES - 1) // LANES * LANES
    total, entropy = used * floor, 0.0
    for slot in range(whole_vectors):
        total += shares[slot]
    for slot in range(whole_vectors):
        p = (shares[slot] + floor) / total
        shares[slot] = log(p / sharers[slot])
        entropy -= p * shares[slot] * (slot < used)
    for at in range(len(stems)):
        log_p[at] = mass[unsigned(slots[unsigned(stems[at])])]
    return relative_entropy(entropy, len(log_p))
