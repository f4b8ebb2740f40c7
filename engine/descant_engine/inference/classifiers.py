"""The small networks behind keys, barlines and phrases. `training/inference.py` fits them."""

from functools import cache
from pathlib import Path

import numpy as np

from descant_engine.arrays import Float32s, Floats
from descant_engine.neural import weights

WEIGHTS = Path(__file__).with_name("weights.npz")

# fmt: off
_KEY = {
    "durations by degree": 48, "downbeats": 12, "extremes": 24, "first and last notes": 72,
    "moves from each degree": 96, "degrees used": 12, "style": 2,
}
_BARLINES = {
    "traits at each place": 126, "places filled": 6, "syncopation": 2, "triads": 3,
    "repetition by lag": 12, "metre": 3, "brevity": 1,
}
_PHRASE = {
    "lengths": 12, "rests": 4, "intervals": 17, "degree": 12, "next degree": 3, "height": 1,
    "beat": 5, "next beat": 5, "bars elapsed": 4, "bars left": 2, "notes from each end": 2,
    "likeness to each end": 2, "style": 7,
}
_NEIGHBOURS = {
    "first chance": 2, "chances by lag": 12, "nearest ends": 24, "ends within reach": 10,
    "chances at like notes": 6, "mean chance": 1,
}
# fmt: on
INPUTS = {"key": _KEY, "barlines": _BARLINES, "phrase": _PHRASE, "phrasing": _PHRASE | _NEIGHBOURS}
"""Each network's blocks of features, in the order that its module gives them."""
OUTPUTS = {"key": 3, "barlines": 1, "phrase": 1, "phrasing": 1}
_BLOCKS = {f"{name}: {block}": size for name in INPUTS for block, size in INPUTS[name].items()}


def logits(name: str, features: Floats) -> Floats:
    """A network's outputs, with a row for each row of features."""
    return np.asarray(forward(layers(), name, features)[1], np.float64)


def forward(
    arrays: dict[str, Float32s], name: str, features: Floats | Float32s
) -> tuple[Floats, Floats]:
    """A network's hidden units, and its outputs."""
    hidden, output = arrays[f"{name}.hidden"], arrays[f"{name}.output"]
    units = np.maximum(features @ hidden[:-1] + hidden[-1], 0)
    return units, units @ output[:-1] + output[-1]


def chances(name: str, features: Floats) -> Floats:
    """The probabilities from a network with one output."""
    return np.asarray(1 / (1 + np.exp(-logits(name, features)[:, 0].clip(-30, 30))))


@cache
def layers() -> dict[str, Float32s]:
    """Each layer's last row is its bias."""
    shapes: dict[str, tuple[int | str, ...]] = {}
    for name, blocks in INPUTS.items():
        shapes[f"{name}.hidden"] = sum(blocks.values()) + 1, f"{name} units"
        shapes[f"{name}.output"] = f"{name} units and bias", OUTPUTS[name]
    return weights.from_bytes(WEIGHTS.read_bytes(), _BLOCKS, shapes)


def save(arrays: dict[str, Float32s]) -> None:
    WEIGHTS.write_bytes(weights.to_bytes(arrays, _BLOCKS, half=True))
    layers.cache_clear()
