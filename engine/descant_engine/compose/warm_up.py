"""Getting the compiled code ready, so that the wait has a name and stays out of timings."""

import numpy as np

from descant_engine.compose.chain import Chain
from descant_engine.compose.settings import Settings
from descant_engine.model.model import Model
from descant_engine.model.systems import SHIPPED, SYSTEMS
from descant_engine.music import Melody
from descant_engine.progress import Progress

TASK = "Starting the engine (slow the first time only)"
ITERATIONS = 4
"""Enough for each kind of proposal to come up."""
_ready: set[tuple[bool, str | None]] = set()


def warm_up(learned: bool, progress: Progress, vary: str | None = None) -> None:
    """For the networks, or else for PPM: to predict or, with `vary`, to sample as well."""
    if (learned, vary) in _ready:
        return
    times, ends = np.arange(3.0), np.zeros(3, np.bool_)
    scale = Melody("scale", times, np.ones(3), np.array([60, 62, 64]), ends)
    progress(TASK, 0, 3)
    model = Model(SHIPPED["hymn"]) if learned else Model(SYSTEMS["A"], [scale])
    model.advise(scale)
    if vary:
        progress(TASK, 1, 3)
        chain = Chain(model, scale, Settings(vary=vary if learned else "pitch"))
        progress(TASK, 2, 3)
        chain.run(ITERATIONS)
    _ready.add((learned, vary))
