"""Viterbi's algorithm, for steps that each have candidates of their own."""

from collections.abc import Iterable

import numpy as np

from descant_engine.arrays import Floats


def shortest_path(steps: Iterable[Floats]) -> list[int]:
    """The candidate to take at each step, given costs as [from, to]. The first has one row."""
    best, sources = np.zeros(1), []
    for costs in steps:
        totals = best[:, None] + costs
        sources.append(totals.argmin(axis=0))
        best = totals.min(axis=0)
    path = [int(best.argmin())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return path[-2::-1]
