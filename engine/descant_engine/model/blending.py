"""The paper's way to combine distributions: a geometric mean that trusts the more certain ones.

Distributions are natural logarithms. Their doubt is entropy over the greatest entropy possible,
and is negative for a viewpoint that has nothing to say.
"""

import math

from descant_engine.arrays import Floats
from descant_engine.compiled import kernel

SILENT = -1.0


@kernel
def normalise(log_p: Floats) -> float:
    """Shift `log_p` so that it sums to one, and return its doubt."""
    top = log_p[0]
    for value in log_p:
        top = max(top, value)
    total = surprise = 0.0
    for value in log_p:
        weight = math.exp(value - top)
        total += weight
        surprise -= weight * (value - top)
    log_total = math.log(total)
    for at in range(len(log_p)):
        log_p[at] -= top + log_total
    return doubt(surprise / total + log_total, len(log_p))


@kernel
def doubt(entropy: float, choices: int) -> float:
    return max(entropy / math.log(choices), 1e-12) if choices > 1 else 1.0


@kernel
def blend(log_ps: Floats, doubts: Floats, bias: float, blended: Floats) -> float:
    """Write the weighted geometric mean of the rows into `blended`, and return its doubt."""
    for at in range(len(blended)):
        blended[at] = 0
    total = 0.0
    for row in range(len(doubts)):
        if doubts[row] != SILENT:
            weight = 1 / doubts[row] ** 2 if bias == 2 else doubts[row] ** -bias
            total += weight
            for at in range(len(blended)):
                blended[at] += weight * log_ps[row, at]
    if total:
        for at in range(len(blended)):
            blended[at] /= total
    blended_doubt = normalise(blended)
    return blended_doubt if total else SILENT


@kernel
def combine(
    views: Floats,
    doubts: Floats,
    biases: Floats,
    halves: Floats,
    half_doubts: Floats,
    log_p: Floats,
) -> None:
    """Blend the viewpoints within each memory, and then the two memories."""
    for memory in range(2):
        half_doubts[memory] = blend(views[memory], doubts[memory], biases[0], halves[memory])
    blend(halves, half_doubts, biases[1], log_p)


@kernel
def pick(chances: Floats, draw: float) -> int:
    """The outcome that a uniform draw falls on."""
    chosen = 0
    for at in range(len(chances)):
        if chances[at] > 0 and draw >= 0:
            chosen = at
            draw -= chances[at]
    return chosen
