"""System E's combiner: one hidden layer corrects the paper's score of each candidate pitch."""

import io
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np

from descant_engine.arrays import Float32s, Floats
from descant_engine.compiled import kernel
from descant_engine.errors import DescantError
from descant_engine.model.blending import normalise

DAMAGED = "The model's weights are damaged. Train it again."


class Network(NamedTuple):
    from_scene: Float32s
    """[value, unit]. Every scene has the same number of classes set, so no bias is needed."""
    from_cues: Float32s
    to_score: Float32s
    direct: Float32s
    """Straight from each cue to the score."""
    centre: float
    """The mean pitch of the training melodies."""
    habits: Float32s
    outline: Floats

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        np.savez(packed, **self._asdict())
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Network":
        try:
            arrays = dict(np.load(io.BytesIO(packed), allow_pickle=False))
            return cls(centre=float(arrays.pop("centre")), **arrays)
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise DescantError(DAMAGED) from error


NO_HABITS = np.empty((0, 0, 0), np.float32)


def untrained(centre: float = 0.0, habits: Float32s = NO_HABITS) -> Network:
    """A network with no units, which leaves the paper's combination as it is."""
    matrix, vector = np.empty((0, 0), np.float32), np.empty(0, np.float32)
    return Network(matrix, matrix, vector, vector, centre, habits, np.empty((0, 0)))


@kernel
def judge(
    network: Network, scene: Float32s, cues: Float32s, units: Float32s, log_p: Floats
) -> None:
    """Correct `log_p` by a note's scene and cues. `units` is two rows of working space."""
    shared, hidden = units[0], units[1]
    for unit in range(len(shared)):
        shared[unit] = 0
    _spread(scene, network.from_scene, shared)
    for row in range(len(log_p)):
        for unit in range(len(shared)):
            hidden[unit] = shared[unit]
        _spread(cues[row], network.from_cues, hidden)
        score = np.float32(0)
        for unit in range(len(hidden)):
            score += max(hidden[unit], np.float32(0)) * network.to_score[unit]
        for at in range(len(network.direct)):
            score += cues[row, at] * network.direct[at]
        log_p[row] += score
    normalise(log_p)


@kernel
def _spread(inputs: Float32s, weights: Float32s, units: Float32s) -> None:
    for at in range(len(inputs)):
        value = inputs[at]
        if value:
            for unit in range(len(units)):
                units[unit] += value * weights[at, unit]
