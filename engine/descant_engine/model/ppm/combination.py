"""The paper's way to combine distributions: a geometric mean that trusts the more certain ones.

A distribution's *terms* are the natural logarithms of its probabilities, which may all be out by
one constant, then padding, and last a 1. A *pool* is a weighted sum of terms for each
[note, memory], so it ends with the sum of the weights, and viewpoints can join it one at a time.
"""

import math

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.compiled import kernel
from descant_engine.model.ppm.elementary import exp, log, whole_vectors


def new_terms(shape: tuple[int, ...], pitches: int) -> Floats:
    return np.zeros((*shape, whole_vectors(pitches + 1)))


def new_pool(notes: int, pitches: int) -> Floats:
    return new_terms((notes, 2), pitches)


@kernel
def weight_of(entropy: float, choices: int, bias: float) -> float:
    """The entropy, relative to the greatest possible, to the power of minus the bias."""
    most = log(float(choices))
    certainty = most / max(entropy, 1e-12 * most) if choices > 1 else 1.0
    return certainty * certainty if bias == 2 else float(certainty**bias)


@kernel
def add_weighted(sums: Floats, terms: Floats, weight: float) -> None:
    for at in range(len(sums)):
        sums[at] += weight * terms[at]


@kernel
def _normalise(log_p: Floats, scale: float) -> float:
    """Scale `log_p`, shift it so that it sums to one, and return its entropy."""
    # A geometric mean of probabilities is no smaller than the least, so nothing underflows.
    total = entropy_sum = 0.0
    for at in range(len(log_p)):
        log_p[at] *= scale
        chance = exp(log_p[at])
        total += chance
        entropy_sum -= chance * log_p[at]
    log_total = math.log(total)
    for at in range(len(log_p)):
        log_p[at] -= log_total
    return entropy_sum / total + log_total


@kernel
def combine(pool: Floats, memory_bias: float, log_ps: Floats) -> None:
    """For each note, combine the viewpoints in each memory, and then the two. Empties the pool."""
    pitches = log_ps.shape[1]
    for note in range(len(log_ps)):
        log_p, total = log_ps[note], 0.0
        for at in range(pitches):
            log_p[at] = 0
        for memory in range(2):
            sums = pool[note, memory]
            if sums[-1]:
                weight = weight_of(_normalise(sums[:pitches], 1 / sums[-1]), pitches, memory_bias)
                add_weighted(log_p, sums, weight)
                total += weight
            for at in range(len(sums)):
                sums[at] = 0
        _normalise(log_p, 1 / total if total else 1.0)


@kernel
def pick(chances: Floats, draw: float) -> int:
    """The outcome that a uniform draw falls on."""
    chosen = 0
    for at in range(len(chances)):
        if chances[at] > 0 and draw >= 0:
            chosen = at
            draw -= chances[at]
    return chosen
