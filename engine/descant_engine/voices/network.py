"""Small neural networks as plain arrays, so that using them needs no training library."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from descant_engine.arrays import Floats, Ints

Singles = NDArray[np.float32]

FAR = 4
"""Standard deviations. A feature further out than this is no stronger for it."""


class Networks(NamedTuple):
    """Each has one hidden layer, and answers two questions about a note.

    Is its part the one that a listener would name? And does it carry the tune, if only as a
    doubling? The last row of a layer is its bias.
    """

    centres: Singles
    spreads: Singles
    hidden: Singles
    """Indexed by network, feature and unit."""
    output: Singles
    """Indexed by network, unit and question."""

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **self._asdict())

    def probabilities(self, table: Singles, moments: Ints) -> Floats:
        """The networks' mean, with a row for each question and a column for each note."""
        inputs = standardised(table, self.centres, self.spreads)
        layers = zip(self.hidden, self.output, strict=True)
        return np.asarray(np.mean([forward(inputs, moments, *pair)[1] for pair in layers], axis=0))


def standardised(table: Singles, centres: Singles, spreads: Singles) -> Singles:
    """A row for each note, from a table that has a row for each feature."""
    inputs = table.T - centres
    inputs /= spreads
    return np.clip(inputs, -FAR, FAR, out=inputs)


def forward(
    inputs: Singles, moments: Ints, hidden: Singles, output: Singles
) -> tuple[Singles, Floats]:
    """One network's hidden units, and its answers."""
    units = np.maximum(inputs @ hidden[:-1] + hidden[-1], 0)
    named, carried = np.exp(np.clip(units @ output[:-1] + output[-1], -30, 30).T, dtype=np.float64)
    # Of the notes that start together, at most one is named.
    rivals = np.bincount(moments, named)[moments]
    return units, np.array([named / (1 + rivals), carried / (1 + carried)])
