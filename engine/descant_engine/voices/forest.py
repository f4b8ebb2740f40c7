"""Boosted decision trees as plain arrays, so that using them needs no training library."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from descant_engine.arrays import Floats
from descant_engine.compiled import compiled
from descant_engine.voices.features import Table

BLOCK = 256
"""Notes that walk a tree side by side, so that the processor need not wait for any one."""


class Forest(NamedTuple):
    """Indexed by question, tree and node. The children of node n are 2n + 1 and 2n + 2."""

    features: NDArray[np.uint8]
    thresholds: NDArray[np.float32]
    leaves: NDArray[np.float32]
    """Log odds, to be summed over the trees."""

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **self._asdict())

    def probabilities(self, table: Table) -> Floats:
        """A row for each question and a column for each note."""
        depth = self.leaves.shape[-1].bit_length() - 1
        trees = zip(self.features, self.thresholds, self.leaves, strict=True)
        odds = np.array([_log_odds(table, *question, depth) for question in trees])
        return np.asarray(1 / (1 + np.exp(-odds)))


@compiled
def _log_odds(
    table: Table, features: NDArray[np.uint8], thresholds: Table, leaves: Table, depth: int
) -> Floats:
    odds, nodes = np.zeros(table.shape[1]), np.empty(BLOCK, np.uint32)
    for first in range(0, len(odds), BLOCK):
        size = min(BLOCK, len(odds) - first)
        block = table[:, first : first + size].copy()
        for tree in range(len(leaves)):
            nodes[:] = 0
            for _ in range(depth):
                for note in range(size):
                    node = nodes[note]
                    right = block[features[tree, node], note] > thresholds[tree, node]
                    nodes[note] = 2 * node + 1 + right
            for note in range(size):
                odds[first + note] += leaves[tree, nodes[note] - features.shape[1]]
    return odds
