"""Getting the compiled code ready, so that the wait has a name and stays out of timings."""

from threading import Event

import numpy as np

from descant_engine.compose.chain import Chain
from descant_engine.model.model import Model
from descant_engine.model.systems import SYSTEMS
from descant_engine.music import Melody
from descant_engine.progress import Progress

TASK = "Starting the engine (slow the first time only)"
_ready = Event()


def warm_up(progress: Progress) -> None:
    if _ready.is_set():
        return
    times, ends = np.arange(3.0), np.zeros(3, np.bool_)
    scale = Melody("scale", times, np.ones(3), np.array([60, 62, 64]), ends)
    progress(TASK, 0, 3)
    model = Model(SYSTEMS["A"], [scale])
    model.corpus.memory_of(model.known)
    progress(TASK, 1, 3)
    chain = Chain(model, scale)
    progress(TASK, 2, 3)
    chain.step()
    _ready.set()
