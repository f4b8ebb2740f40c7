"""PPM over plain whole-number symbols, for sequences other than a melody's pitches."""

import numpy as np

from descant_engine.arrays import Bools, Floats, Int32s, Ints
from descant_engine.compiled import compiled, wide
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import ROOT, Memory
from descant_engine.model.ppm.smoothing import UNBOUNDED, C, Smoothing, Tally, X, new_tally, predict

LONG_TERM = Smoothing(C, False, UNBOUNDED)
SHORT_TERM = Smoothing(X, True, UNBOUNDED)


def short_term_bits(symbols: Ints, alphabet_size: int) -> Floats:
    """Each symbol's information content, given only those before it. Symbols count from 0."""
    tally, slots = (new_tally(alphabet_size), np.arange(alphabet_size + 1, dtype=np.int32))
    memory = automaton.new_memory(1, len(symbols))
    return _short_term_bits(memory, tally, slots, np.ones(1, np.bool_), symbols + 1, SHORT_TERM)


@compiled
def _short_term_bits(
    memory: Memory, tally: Tally, slots: Int32s, tails: Bools, stems: Ints, smoothing: Smoothing
) -> Floats:
    states, edges, size = memory.states[0], memory.edges[0], memory.sizes[0]
    bits, mass, state = np.empty(len(stems)), np.empty(len(slots)), wide(ROOT)
    for at, stem in enumerate(stems):
        mass[:] = 0
        floor = predict(states, edges, state, smoothing, slots, tails, len(mass) - 1, tally, mass)
        bits[at] = np.log2((mass.sum() + floor * (len(mass) - 1)) / (mass[stem] + floor))
        state = automaton.learn(states, edges, size, state, stem, wide(0))
    return bits
