"""The two networks as one file, and the two such files that come with Descant."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Float32s
from descant_engine.model.general.corpus_counts import CorpusCounts
from descant_engine.model.general.network import Network
from descant_engine.model.general.pitch_inputs import PITCH
from descant_engine.model.general.place import STYLES
from descant_engine.model.general.residual import SHAPE
from descant_engine.model.general.rhythm import RHYTHM
from descant_engine.model.kinship import Fingerprints
from descant_engine.neural import weights

SHIPPED = Path(__file__).with_name("shipped")
STAGES = ("general", "foundation")
"""The general weights learned everything. They began as the foundation, which has never met a
chorale, a hymn or a lead sheet, and so can be measured on those."""

_ARCHITECTURES = {"pitch": PITCH, "rhythm": RHYTHM}
_INPUTS = {
    f"{network}.{side}.{name}": size
    for network, each in _ARCHITECTURES.items()
    for side, inputs in (("context", each.context), ("candidate", each.candidate))
    for name, size in inputs.sizes.items()
}


class Weights(NamedTuple):
    pitch: Network
    rhythm: Network
    style: int = 0
    """Which of the networks' styles they are set to."""
    residual: Float32s = np.zeros(SHAPE, np.float32)
    counts: CorpusCounts = CorpusCounts()
    """These two are a trained style's."""

    @classmethod
    def untrained(cls) -> "Weights":
        random = np.random.default_rng(0)
        return cls(PITCH.untrained(random), RHYTHM.untrained(random))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Weights":
        shapes = {
            f"{n}.{part}": s for n, a in _ARCHITECTURES.items() for part, s in a.shapes.items()
        }
        shapes |= {name: each.shape for name, each in CorpusCounts()._asdict().items()}
        arrays = weights.from_bytes(data, _INPUTS, shapes | {"style": (), "residual": SHAPE})
        pitch, rhythm = (
            Network(*(arrays[f"{n}.{part}"] for part in Network._fields)) for n in _ARCHITECTURES
        )
        style = int(arrays["style"].clip(0, len(STYLES) - 1))
        counts = CorpusCounts(*(arrays[name] for name in CorpusCounts._fields))
        return cls(pitch, rhythm, style, arrays["residual"], counts)

    def to_bytes(self) -> bytes:
        arrays = {
            f"{name}.{part}": array
            for name, network in zip(_ARCHITECTURES, (self.pitch, self.rhythm), strict=True)
            for part, array in network._asdict().items()
        }
        arrays |= self.counts._asdict() | {"residual": self.residual}
        return weights.to_bytes(arrays | {"style": self.style}, _INPUTS, half=True)


@cache
def shipped(stage: str = STAGES[0]) -> Weights:
    return Weights.from_bytes((SHIPPED / f"{stage}.npz").read_bytes())


@cache
def learned_from(stage: str = STAGES[0]) -> Fingerprints:
    with np.load(SHIPPED / "fingerprints.npz") as stored:
        return Fingerprints(
            np.concatenate([stored[name] for name in STAGES[STAGES.index(stage) :]])
        )
