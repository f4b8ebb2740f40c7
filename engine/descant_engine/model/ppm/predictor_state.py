"""Everything that the compiled code reads and writes as it predicts a melody."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import Automaton, Memory
from descant_engine.model.ppm.cache import PredictionCache, new_cache
from descant_engine.model.ppm.combination import new_terms
from descant_engine.model.ppm.encoding import Encoding
from descant_engine.model.ppm.inverse_map import InverseMap, new_inverse_map
from descant_engine.model.ppm.smoothing import UNBOUNDED, Smoothing, Tally, new_tally
from descant_engine.model.systems import ESCAPES, System

LONG, SHORT = 0, 1


class Options(NamedTuple):
    long: Smoothing
    short: Smoothing
    first_memory: int
    last_memory: int
    """The memories in use."""
    learns: bool
    """Whether the long-term memory does. The short-term one always does."""
    viewpoint_bias: float
    memory_bias: float


class Scratch(NamedTuple):
    """Working space."""

    tally: Tally
    mass: Floats
    references: Ints
    stems: Ints


class PredictorState(NamedTuple):
    encoding: Encoding
    long: Memory
    short: Memory
    options: Options
    reached: Ints
    """[memory, link]: the state that the melody so far has reached."""
    inverse: InverseMap
    scratch: Scratch
    cache: PredictionCache

    def long_term(self, symbols: int) -> Iterable[Automaton]:
        """Each link's automaton in turn or, if that is to learn `symbols`, a copy of it."""
        return self.long.extensible(symbols) if self.options.learns else self.long.automata()

    def with_cache(self) -> "PredictorState":
        """For hearing the encoding's one rhythm many times, with a frozen memory."""
        links, notes = self.encoding.tails.shape
        return self._replace(cache=new_cache(links, notes, len(self.encoding.alphabet)))


def new_predictor_state(
    system: System, encoding: Encoding, long: Memory, longest: int, learns: bool
) -> PredictorState:
    """For melodies of up to `longest` notes."""
    links, pitches = len(encoding.parts), len(encoding.alphabet)
    bound = UNBOUNDED if system.order_bound is None else system.order_bound
    options = Options(
        Smoothing(ESCAPES.index(system.ltm_escape), False, bound),
        Smoothing(ESCAPES.index(system.stm_escape), True, bound),
        SHORT if system.memory == "stm" else LONG,
        LONG if system.memory.startswith("ltm") else SHORT,
        learns,
        float(system.viewpoint_bias),
        float(system.memory_bias),
    )
    return PredictorState(
        encoding,
        long,
        automaton.new_memory(links, longest),
        options,
        np.zeros((2, links), np.int64),
        new_inverse_map(encoding),
        Scratch(new_tally(pitches), new_terms((), pitches), *np.zeros((2, longest), np.int64)),
        new_cache(links, 0, pitches),
    )
