"""System E's combiner: one hidden layer corrects the paper's score of each candidate pitch."""

from functools import cache
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Float32s, Floats
from descant_engine.compiled import kernel
from descant_engine.model.learned.candidate_features import CANDIDATE
from descant_engine.model.learned.context_features import CONTEXT
from descant_engine.model.learned.global_score import GLOBAL_SHAPE
from descant_engine.model.learned.inputs import InputList
from descant_engine.model.learned.position_priors import PRIORS_SHAPE
from descant_engine.model.ppm.combination import normalise
from descant_engine.model.systems import System
from descant_engine.model.viewpoints import link_name
from descant_engine.neural import weights


class Combiner(NamedTuple):
    """With no units, as by default, it leaves the paper's combination as it is."""

    from_context: Float32s = np.empty((0, 0), np.float32)
    """[input, unit]. Every context has the same number of classes set, so no bias is needed."""
    from_candidate: Float32s = np.empty((0, 0), np.float32)
    to_score: Float32s = np.empty(0, np.float32)
    direct: Float32s = np.empty(0, np.float32)
    """Straight from each of a candidate's inputs to its score."""
    centre: Float32s = np.zeros(1, np.float32)
    """The mean pitch of the training melodies."""
    position_priors: Float32s = np.empty((0, 0, 0), np.float32)
    global_weights: Float32s = np.empty((0, 0), np.float32)

    def to_bytes(self, system: System) -> bytes:
        return weights.to_bytes(self._asdict(), _input_sizes(system))

    @classmethod
    def from_bytes(cls, data: bytes, system: System) -> "Combiner":
        context, candidate = inputs_of(system)
        shapes: weights.Shapes = {
            "from_context": (context.width, "units"),
            "from_candidate": (candidate.width, "units"),
            "to_score": ("units",),
            "direct": (candidate.width,),
            "centre": (1,),
            "position_priors": PRIORS_SHAPE,
            "global_weights": GLOBAL_SHAPE,
        }
        return cls(**weights.from_bytes(data, _input_sizes(system), shapes))


@cache
def inputs_of(system: System) -> tuple[InputList, InputList]:
    """Those of a note's context, and those of each candidate pitch."""
    links = [link_name(link) for link in system.links]
    return (
        CONTEXT.with_viewpoints("certainty", 1, links),
        CANDIDATE.with_viewpoints("prediction", 2, links),
    )


def _input_sizes(system: System) -> weights.Inputs:
    return {each.name: each.size for inputs in inputs_of(system) for each in inputs}


@kernel
def rescore(
    combiner: Combiner, context: Float32s, candidates: Float32s, units: Float32s, log_p: Floats
) -> None:
    """Correct `log_p` by the network's scores. `units` is two rows of working space."""
    shared, hidden = units[0], units[1]
    for unit in range(len(shared)):
        shared[unit] = 0
    _spread(context, combiner.from_context, shared)
    for row in range(len(log_p)):
        for unit in range(len(shared)):
            hidden[unit] = shared[unit]
        _spread(candidates[row], combiner.from_candidate, hidden)
        score = np.float32(0)
        for unit in range(len(hidden)):
            score += max(hidden[unit], np.float32(0)) * combiner.to_score[unit]
        for at in range(len(combiner.direct)):
            score += candidates[row, at] * combiner.direct[at]
        log_p[row] += score
    normalise(log_p)


@kernel
def _spread(inputs: Float32s, weights: Float32s, units: Float32s) -> None:
    for at in range(len(inputs)):
        value = inputs[at]
        if value:
            for unit in range(len(units)):
                units[unit] += value * weights[at, unit]
