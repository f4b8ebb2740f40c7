"""Random orders of presentation in which no two neighbours share a system or a base."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from descant_engine.arrays import Bools, Ints

StimulusLabels = Sequence[tuple[str, str]]
"""Each stimulus's system and base. An empty label is shared with nothing."""

PATIENCE = 400
"""Moves without an improvement after which the search gives up."""


def shuffle(labels: StimulusLabels, random: np.random.Generator) -> list[int]:
    """A random order with no clashing neighbours or, failing that, the fewest that were found."""
    groups = _groups(labels)
    # A stimulus that clashes with nothing closes the order into a ring, so its ends can move too.
    ring = np.append(len(labels), random.permutation(len(labels)))
    unavoidable = max(0, *(2 * size - len(labels) - 1 for size in _largest(groups)))
    fewest, stalled = len(ring), 0
    while stalled < PATIENCE:
        here = groups[ring]
        after = np.roll(here, -1, axis=0)
        clashing = _share(here, after)
        count = int(clashing.sum())
        if count <= unavoidable:
            break
        fewest, stalled = (count, 0) if count < fewest else (fewest, stalled + 1)
        # Reversing the stretch between two joins changes only those two. Moves that gain
        # nothing are taken as well: they lead out of dead ends.
        join = random.integers(len(ring)) if stalled % 2 else random.choice(clashing.nonzero()[0])
        made = _share(here, here[join]).astype(int) + _share(after, after[join])
        gain = clashing.astype(int) + clashing[join] - made
        gain[join] = -1
        if gain.max() >= 0:
            first, last = sorted((join, random.choice(np.flatnonzero(gain == gain.max()))))
            ring[first + 1 : last + 1] = ring[last:first:-1].copy()
    return [int(stimulus) for stimulus in ring[1:]]


def shortfall(labels: StimulusLabels, order: Sequence[int]) -> str | None:
    """A sentence on how an order misses the constraint, if it does."""
    groups = _groups(labels)[list(order)]
    clashes = np.count_nonzero(_share(groups[:-1], groups[1:]))
    alike = [
        kind
        for kind, column in zip(("system", "base"), zip(*labels, strict=True), strict=True)
        if len(set(column)) == 1 and column[0] and len(column) > 1
    ]
    if clashes:
        return (
            "No order was found that keeps every system and base apart: in the best,"
            f" {clashes} of the {len(order) - 1} pairs of neighbours share one."
            " More systems or bases, evenly filled, would allow it."
        )
    if alike:
        return f"All the melodies have the same {' and '.join(alike)}, so neighbours share it."
    return None


def _groups(labels: StimulusLabels) -> Ints:
    """Labels as numbers, with a last row for the ring. 0 stands for those that constrain nothing:
    the empty label, and one that every stimulus has.
    """
    groups = np.zeros((len(labels) + 1, 2), dtype=np.int64)
    for factor, column in enumerate(zip(*labels, strict=True)):
        if len(set(column)) > 1:
            groups[:-1, factor] = np.unique(["", *column], return_inverse=True)[1][1:]
    return groups


def _largest(groups: Ints) -> list[int]:
    return [max(Counter(column[column > 0]).values(), default=0) for column in groups.T]


def _share(these: Ints, those: Ints) -> Bools:
    return np.asarray(((these == those) & (these > 0)).any(axis=-1))
