"""The contexts of some sequences and their counts, as a suffix automaton.

A state stands for all the contexts that end at the same places, so they share their counts, and
its link leads to the longest shorter context that does not. The automaton is linear in the corpus.

A symbol is a *stem*, which is what is being predicted, and a *tail*, which is summed over.

A sequence is forgotten by counting it out. Its states stay, as finer divisions of the same
contexts, and an edge that leads to a count of 0 is as if it were not there.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from descant_engine.arrays import Ints
from descant_engine.compiled import kernel, unsigned, wide

Records = NDArray[Any]

ROOT, NONE = 0, -1
END = 0
"""The stem that closes a training sequence. It is in no alphabet."""
STATES_A_SYMBOL, EDGES_A_SYMBOL = 2, 6

# A state's edges are `choices` in a row from `first`. `count` is how often its contexts occur,
# and `variety` after how many different symbols.
STATE = np.dtype(
    [(name, "i4") for name in ("link", "order", "first", "choices", "count", "variety")]
)
EDGE = np.dtype([(name, "u4") for name in ("stem", "tail", "target")])
"""Being unsigned, like a state that is known to be `>= ROOT`, these make for quicker indices."""


class Automaton(NamedTuple):
    states: Records
    edges: Records
    size: Ints
    """The states and the edges in use."""


class Memory(NamedTuple):
    """Automata side by side, one for each link."""

    states: Records
    edges: Records
    sizes: Ints

    def automata(self) -> list[Automaton]:
        return [*map(Automaton, *self)]

    def extensible(self, symbols: int) -> Iterator[Automaton]:
        """A copy of each in turn, with room for more symbols. Each overwrites the last."""
        states = np.empty(self.states.shape[1] + STATES_A_SYMBOL * symbols, STATE)
        edges = np.empty(self.edges.shape[1] + EDGES_A_SYMBOL * symbols, EDGE)
        for each in self.automata():
            _copy(each.states[: each.size[0]], states)
            _copy(each.edges[: each.size[1]], edges)
            yield Automaton(states, edges, each.size.copy())

    def recountable(self) -> Iterator[Automaton]:
        """Likewise, but only to forget sequences and learn them again, which changes no edge."""
        states = np.empty_like(self.states[0])
        for each in self.automata():
            _copy(each.states[: each.size[0]], states)
            yield each._replace(states=states)


def _copy(records: Records, to: Records) -> None:
    to[: len(records)].view(np.uint8)[:] = records.view(np.uint8)  # Faster than field by field.


def new_memory(automata: int, symbols: int) -> Memory:
    """An empty memory with room for `symbols` in each automaton."""
    memory = Memory(
        np.empty((automata, STATES_A_SYMBOL * symbols + 1), STATE),
        np.empty((automata, EDGES_A_SYMBOL * symbols + 1), EDGE),
        np.empty((automata, 16), np.int64),  # Threads must not write to one cache line.
    )
    for each in memory.automata():
        clear(each)
    return memory


@kernel
def automaton_of(memory: Memory, link: int) -> Automaton:
    return Automaton(memory.states[link], memory.edges[link], memory.sizes[link])


@kernel
def clear(automaton: Automaton) -> None:
    states, _, size = automaton
    size[0] = size[1] = 0
    _add_state(states, size, wide(0))


@kernel
def _add_state(states: Records, size: Ints, order: int) -> int:
    state = states[size[0]]
    state.link, state.order, state.variety = NONE, order, 1
    state.first = state.choices = state.count = 0
    size[0] += 1
    return wide(size[0] - 1)


@kernel
def _move_edges(edges: Records, size: Ints, state: Any, needed: int) -> None:
    """Copy a state's edges to a new row, whose length is a power of two."""
    for at in range(state.choices):
        edges[size[1] + at] = edges[state.first + at]
    room = 1
    while room < needed:
        room *= 2
    state.first = size[1]
    size[1] += room


@kernel
def _find(edges: Records, state: Any, stem: int, tail: int) -> int:
    for at in range(unsigned(state.first), unsigned(state.first + state.choices)):
        if (edges[at].stem == stem) & (edges[at].tail == tail):
            return wide(at)
    return NONE


@kernel
def follow(states: Records, edges: Records, state: int, stem: int, tail: int) -> int:
    """The state of the longest known context, after one more symbol."""
    while state >= ROOT:
        edge = _find(edges, states[state], stem, tail)
        if edge != NONE:
            return wide(edges[edge].target)
        state = states[state].link
    return ROOT


@kernel
def learn(states: Records, edges: Records, size: Ints, state: int, stem: int, tail: int) -> int:
    """Add a symbol to the sequence that has reached `state`, and return its new state."""
    state = extend(states, edges, size, state, stem, tail)
    count(states, state, wide(1))
    return state


@kernel
def count(states: Records, state: int, times: int) -> None:
    """Count occurrences of a state's contexts, and so of every shorter one."""
    while state >= ROOT:
        states[state].count += times
        state = states[state].link


@kernel
def extend(states: Records, edges: Records, size: Ints, state: int, stem: int, tail: int) -> int:
    """Like `learn`, without counting. It changes nothing if the sequence is there already."""
    edge, new = _find(edges, states[state], stem, tail), NONE
    if edge == NONE:
        new = _add_state(states, size, states[state].order + 1)
    while edge == NONE and state >= ROOT:
        source = states[state]
        if source.choices & (source.choices - 1) == 0:
            _move_edges(edges, size, source, source.choices + 1)
        added = edges[source.first + source.choices]
        added.stem, added.tail, added.target = stem, tail, new
        source.choices += 1
        state = source.link
        if state >= ROOT:
            edge = _find(edges, states[state], stem, tail)
    known = ROOT if edge == NONE else _split(states, edges, size, state, edge)
    if new == NONE:
        return known
    states[new].link = known
    states[known].variety += 1
    return new


@kernel
def _split(states: Records, edges: Records, size: Ints, source: int, edge: int) -> int:
    """The state whose longest context is the source's plus the edge's symbol, made if need be."""
    stem, tail = wide(edges[edge].stem), wide(edges[edge].tail)
    old, order = wide(edges[edge].target), states[source].order + 1
    if states[old].order == order:
        return old
    new = _add_state(states, size, order)
    states[new] = states[old]
    states[new].order, states[new].variety, states[old].link = order, 1, new
    _move_edges(edges, size, states[new], wide(states[new].choices))
    while edges[edge].target == old:
        edges[edge].target = new
        source = states[source].link
        if source < ROOT:
            break
        edge = _find(edges, states[source], stem, tail)
    return new
