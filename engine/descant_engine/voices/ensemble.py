"""Small neural networks as plain arrays, so that using them needs no training library."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from descant_engine.arrays import Float32s, Floats, Ints
from descant_engine.neural import weights

Singles = Float32s

# fmt: off
INPUTS = {
    "line": 9, "role": 14, "line and role nearby": 92, "part means": 13, "part leads": 5,
    "phrase means": 5, "density": 12, "entries": 10, "newcomers": 8, "themes": 49,
    "complexity": 18, "standing": 6, "detail": 10, "compass": 17, "changes": 26, "texture": 2,
}
"""The blocks of features, in the order that `features.py` gives them."""
# fmt: on

FAR = 4
"""Standard deviations. A feature further out than this is no stronger for it."""


class Networks(NamedTuple):
    """Each has one hidden layer, and answers two questions about a note.

    Is its part the one that a listener would name? And does it carry the tune, if only as a
    doubling? The last row of a layer is its bias.
    """

    centres: Float32s
    spreads: Float32s
    hidden: Float32s
    """Indexed by network, feature and unit."""
    output: Float32s
    """Indexed by network, unit and question."""

    @classmethod
    def load(cls, path: Path) -> Self:
        count = sum(INPUTS.values())
        shapes: weights.Shapes = {
            "centres": (count,),
            "spreads": (count,),
            "hidden": ("networks", count + 1, "units"),
            "output": ("networks", "units and bias", 2),
        }
        return cls(**weights.from_bytes(path.read_bytes(), INPUTS, shapes))

    def save(self, path: Path) -> None:
        path.write_bytes(weights.to_bytes(self._asdict(), INPUTS))

    def probabilities(self, table: Float32s, moments: Ints) -> Floats:
        """The networks' mean, with a row for each question and a column for each note."""
        inputs = standardised(table, self.centres, self.spreads)
        layers = zip(self.hidden, self.output, strict=True)
        return np.asarray(np.mean([forward(inputs, moments, *pair)[1] for pair in layers], axis=0))


def standardised(table: Float32s, centres: Float32s, spreads: Float32s) -> Float32s:
    """A row for each note, from a table that has a row for each feature."""
    inputs = table.T - centres
    inputs /= spreads
    return np.clip(inputs, -FAR, FAR, out=inputs)


def forward(
    inputs: Float32s, moments: Ints, hidden: Float32s, output: Float32s
) -> tuple[Float32s, Floats]:
    """One network's hidden units, and its answers."""
    units = np.maximum(inputs @ hidden[:-1] + hidden[-1], 0)
    named, carried = np.exp(np.clip(units @ output[:-1] + output[-1], -30, 30).T, dtype=np.float64)
    # Of the notes that start together, at most one is named.
    totals = np.bincount(moments, named)[moments]
    return units, np.array([named / (1 + totals), carried / (1 + carried)])
