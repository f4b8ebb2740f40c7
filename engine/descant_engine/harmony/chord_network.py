"""The network that turns beats' features into a conditional random field's potentials.

It has one hidden layer, of two kinds of unit. Tonal units see pitches from the tonic, and learn the
habits of a key. Root units are repeated for each of the twelve roots with shared weights, and see
pitches from that root, so what is learned of common chords carries over to rare ones and to modes.
"""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Float32s
from descant_engine.harmony.beat_features import PITCHED, PROFILES, WIDTH
from descant_engine.harmony.crf import Potentials
from descant_engine.harmony.vocabulary import KINDS, QUALITIES, ROOTS, STATES

Weights = dict[str, Float32s]

SHAPES: dict[str, tuple[int | str, ...]] = {
    "tonal": (WIDTH, "tonal units"),
    "tonal_bias": ("tonal units",),
    "tonal_out": ("tonal units", STATES + 1),
    "root": (WIDTH, "root units"),
    "root_bias": (12, "root units"),
    "root_out": ("root units", len(QUALITIES)),
    "bias": (STATES + 1,),
    "changes": (STATES, STATES),
    "root_changes": (12 * len(QUALITIES) ** 2,),
}

_FROM_ROOT = np.tile(np.arange(WIDTH)[:, None], 12)
_FROM_ROOT[:PITCHED] = (
    12 * np.arange(len(PROFILES))[:, None, None] + (np.arange(12)[:, None] - np.arange(12)) % 12
).reshape(PITCHED, 12)
"""[input, root]: the row of the shared weights that it meets."""
_TO_ROOT = np.argsort(_FROM_ROOT, axis=0)
_MOVES = ((ROOTS - ROOTS[:, None]) % 12 * len(QUALITIES) + KINDS[:, None]) * len(QUALITIES) + KINDS
"""[from, to]: the kind of change, whatever the key."""


class Activations(NamedTuple):
    features: Float32s
    tonal: Float32s
    root: Float32s


def initial_weights(tonal_units: int, root_units: int, random: np.random.Generator) -> Weights:
    sizes: dict[int | str, int] = {"tonal units": tonal_units, "root units": root_units}
    spreads = {"tonal": 0.1, "root": 0.1, "tonal_out": 0.05, "root_out": 0.1}
    return {
        name: spreads.get(name, 0)
        * random.standard_normal([sizes.get(size) or int(size) for size in shape], np.float32)
        for name, shape in SHAPES.items()
    }


def forward(weights: Weights, features: Float32s) -> tuple[Potentials, Activations]:
    """The features are [beat, sequence, input]."""
    rows = features.reshape(-1, WIDTH)
    tonal = np.maximum(rows @ weights["tonal"] + weights["tonal_bias"], 0)
    root = rows @ weights["root"][_FROM_ROOT].reshape(WIDTH, -1)
    root += weights["root_bias"].ravel()
    root = np.maximum(root, 0, out=root).reshape(12 * len(rows), -1)
    out = tonal @ weights["tonal_out"] + weights["bias"]
    states = out[:, :STATES] + (root @ weights["root_out"]).reshape(-1, STATES)
    shape = features.shape[:2]
    changes = weights["changes"] + weights["root_changes"][_MOVES]
    field = Potentials(states.reshape(*shape, STATES), out[:, STATES].reshape(shape), changes)
    return field, Activations(rows, tonal, root)


def backward(weights: Weights, seen: Activations, gradient: Potentials) -> Weights:
    """The gradients of the weights, given those of the potentials."""
    out = np.column_stack([gradient.states.reshape(-1, STATES), gradient.holds.ravel()])
    kinds = gradient.states.reshape(-1, len(QUALITIES))
    tonal = out @ weights["tonal_out"].T * (seen.tonal > 0)
    root = (kinds @ weights["root_out"].T * (seen.root > 0)).reshape(len(out), -1)
    by_root = (seen.features.T @ root).reshape(WIDTH, 12, -1)
    return {
        "tonal": seen.features.T @ tonal,
        "tonal_bias": tonal.sum(axis=0),
        "tonal_out": seen.tonal.T @ out,
        "root": by_root[_TO_ROOT, np.arange(12)].sum(axis=1),
        "root_bias": root.sum(axis=0).reshape(12, -1),
        "root_out": seen.root.T @ kinds,
        "bias": out.sum(axis=0),
        "changes": gradient.changes,
        "root_changes": np.bincount(_MOVES.ravel(), gradient.changes.ravel()).astype(np.float32),
    }
