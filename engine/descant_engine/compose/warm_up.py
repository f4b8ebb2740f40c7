"""Getting the compiled code ready, so that the wait has a name and stays out of timings."""

import numpy as np

from descant_engine.compose.chain import Chain
from descant_engine.model.model import Model
from descant_engine.model.systems import SHIPPED, SYSTEMS
from descant_engine.music import Melody
from descant_engine.progress import Progress

TASK = "Starting the engine (slow the first time only)"
_ready: set[bool] = set()


def warm_up(learned: bool, progress: Progress) -> None:
    """For the networks, or else for PPM."""
    if learned in _ready:
        return
    times, ends = np.arange(3.0), np.zeros(3, np.bool_)
    scale = Melody("scale", times, np.ones(3), np.array([60, 62, 64]), ends)
    progress(TASK, 0, 3)
    model = Model(SHIPPED["hymn"]) if learned else Model(SYSTEMS["A"], [scale])
    model.advise(scale)
    progress(TASK, 1, 3)
    chain = Chain(model, scale)
    progress(TASK, 2, 3)
    chain.step()
    _ready.add(learned)
