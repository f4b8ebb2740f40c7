"""Everything that the compiled code reads and writes as it predicts a melody."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import Memory, Smoothing, Tally
from descant_engine.model.ppm.encoding import Encoding
from descant_engine.model.ppm.inverse_map import LANES, InverseMap, new_inverse_map
from descant_engine.model.systems import ESCAPES, System

LONG, SHORT = 0, 1
CACHE_SIZE = 2**15


class MemoryOptions(NamedTuple):
    long: Smoothing
    short: Smoothing
    uses_long: bool
    uses_short: bool
    learns: bool


class PredictionCache(NamedTuple):
    """A frozen memory's recent distributions and entropies, by a hash of state and references."""

    keys: Ints
    values: Floats


class Scratch(NamedTuple):
    """Working space."""

    tally: Tally
    mass: Floats
    by_memory: Floats
    memory_entropies: Floats


class Intermediates(NamedTuple):
    """What predictions were made from. Each array keeps as many recent notes as it has rows."""

    distributions: Floats
    """[note, memory, link, pitch]: each viewpoint's log probabilities."""
    entropies: Floats


class PredictorState(NamedTuple):
    encoding: Encoding
    long: Memory
    short: Memory
    options: MemoryOptions
    biases: Floats
    reached: Ints
    """[memory, link]: the state that the melody so far has reached."""
    intermediates: Intermediates
    inverse: InverseMap
    scratch: Scratch
    cache: PredictionCache


def new_predictor_state(
    system: System,
    encoding: Encoding,
    long: Memory,
    longest: int,
    learns: bool,
    kept: int = 1,
    cached: bool = True,
) -> PredictorState:
    """For melodies of up to `longest` notes. It keeps the intermediates of `kept` notes."""
    links, pitches = len(encoding.parts), len(encoding.alphabet)
    bound = automaton.UNBOUNDED if system.order_bound is None else system.order_bound
    options = MemoryOptions(
        Smoothing(ESCAPES.index(system.ltm_escape), False, bound),
        Smoothing(ESCAPES.index(system.stm_escape), True, bound),
        system.memory != "stm",
        not system.memory.startswith("ltm"),
        learns,
    )
    intermediates = Intermediates(np.zeros((kept, 2, links, pitches)), np.zeros((kept, 2, links)))
    scratch = Scratch(
        automaton.new_tally(pitches, encoding.tail_masks.shape[1]),
        np.empty(pitches + LANES),
        np.empty((2, pitches)),
        np.empty(2),
    )
    entries = CACHE_SIZE if cached and not learns else 0
    return PredictorState(
        encoding,
        long,
        automaton.new_memory(links, longest),
        options,
        np.array([system.viewpoint_bias, system.memory_bias], np.float64),
        np.zeros((2, links), np.int64),
        intermediates,
        new_inverse_map(encoding),
        scratch,
        PredictionCache(np.full((entries, 2), -1), np.empty((entries, pitches + 1))),
    )
