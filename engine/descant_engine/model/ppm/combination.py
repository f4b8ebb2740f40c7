"""The paper's way to combine distributions: a geometric mean that trusts the more certain ones.

Distributions are natural logarithms. Entropies are relative to the greatest possible, and are
negative for a viewpoint that has nothing to say.
"""

import math

from descant_engine.arrays import Floats
from descant_engine.compiled import kernel

NO_PREDICTION = -1.0


@kernel
def normalise(log_p: Floats) -> float:
    """Shift `log_p` so that it sums to one, and return its relative entropy."""
    top = log_p[0]
    for value in log_p:
        top = max(top, value)
    total = entropy_sum = 0.0
    for value in log_p:
        weight = math.exp(value - top)
        total += weight
        entropy_sum -= weight * (value - top)
    log_total = math.log(total)
    for at in range(len(log_p)):
        log_p[at] -= top + log_total
    return relative_entropy(entropy_sum / total + log_total, len(log_p))


@kernel
def relative_entropy(entropy: float, choices: int) -> float:
    return max(entropy / math.log(choices), 1e-12) if choices > 1 else 1.0


@kernel
def geometric_mean(log_ps: Floats, entropies: Floats, bias: float, mean: Floats) -> float:
    """Write the weighted geometric mean of the rows into `mean`, and return its entropy."""
    for at in range(len(mean)):
        mean[at] = 0
    total = 0.0
    for row in range(len(entropies)):
        if entropies[row] != NO_PREDICTION:
            weight = 1 / entropies[row] ** 2 if bias == 2 else entropies[row] ** -bias
            total += weight
            for at in range(len(mean)):
                mean[at] += weight * log_ps[row, at]
    if total:
        for at in range(len(mean)):
            mean[at] /= total
    entropy = normalise(mean)
    return entropy if total else NO_PREDICTION


@kernel
def combine(
    distributions: Floats,
    entropies: Floats,
    biases: Floats,
    by_memory: Floats,
    memory_entropies: Floats,
    log_p: Floats,
) -> None:
    """Combine the viewpoints within each memory, and then the two memories."""
    for memory in range(2):
        memory_entropies[memory] = geometric_mean(
            distributions[memory], entropies[memory], biases[0], by_memory[memory]
        )
    geometric_mean(by_memory, memory_entropies, biases[1], log_p)


@kernel
def pick(chances: Floats, draw: float) -> int:
    """The outcome that a uniform draw falls on."""
    chosen = 0
    for at in range(len(chances)):
        if chances[at] > 0 and draw >= 0:
            chosen = at
            draw -= chances[at]
    return chosen
