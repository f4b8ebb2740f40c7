"""The small networks behind keys, barlines and phrases. `training/inference.py` fits them."""

from functools import cache
from pathlib import Path

import numpy as np

from descant_engine.arrays import Floats

WEIGHTS = Path(__file__).with_name("weights.npz")


def logits(name: str, features: Floats) -> Floats:
    """A network's outputs, with a row for each row of features."""
    hidden, output = layers()[name]
    units = np.maximum(features @ hidden[:-1] + hidden[-1], 0)
    return np.asarray(units @ output[:-1] + output[-1])


def chances(name: str, features: Floats) -> Floats:
    """The probabilities from a network with one output."""
    return np.asarray(1 / (1 + np.exp(-logits(name, features)[:, 0].clip(-30, 30))))


@cache
def layers() -> dict[str, tuple[Floats, Floats]]:
    """Each layer's last row is its bias."""
    with np.load(WEIGHTS) as file:
        names = {entry.partition(".")[0] for entry in file}
        return {
            name: (file[f"{name}.hidden"].astype(float), file[f"{name}.output"].astype(float))
            for name in names
        }
