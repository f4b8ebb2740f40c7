"""PPM* (Cleary and Teahan, 1997) with interpolated smoothing, on a suffix automaton.

A state stands for all the contexts that end at the same places, so they share their counts, and
its link leads to the longest shorter context that does not. The automaton is linear in the corpus.
Only one order of each state can add probability, so a prediction visits states, not orders.

A symbol is a *stem*, which is what is being predicted, and a *tail*, which is summed over.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from descant_engine.arrays import Bools, Floats, Int32s, Ints
from descant_engine.compiled import kernel

Records = NDArray[Any]

ROOT, NONE = 0, -1
END = 0
"""The stem that closes a training sequence. It is in no alphabet."""
UNBOUNDED = 2**30
A, B, C, D, X = range(5)

# `count` is how often the state's contexts occur; `variety`, after how many different symbols.
STATE = np.dtype([(name, np.int32) for name in ("link", "order", "first", "count", "variety")])
EDGE = np.dtype([(name, np.int32) for name in ("stem", "tail", "target", "next")])


class Memory(NamedTuple):
    """Automata side by side, one for each viewpoint."""

    states: Records
    edges: Records
    sizes: Ints
    """For each automaton, the states and the edges in use."""


class Smoothing(NamedTuple):
    escape: int
    update_exclusion: bool
    order_bound: int


class Tally(NamedTuple):
    """Working space for `predict`."""

    slots: Int32s
    """For each stem, its place in the distribution, from 1; or 0 outside the alphabet."""
    seen: Ints
    """For each slot and tail, the prediction that last met it. [0, 0] numbers the predictions."""
    found: Int32s
    counts: Floats


def new_memory(automata: int, symbols: int, like: Memory | None = None) -> Memory:
    """A memory with room for `symbols` in each automaton: empty, or a copy of `like`."""
    memory = Memory(
        np.empty((automata, 2 * symbols + 1), STATE),
        np.empty((automata, 3 * symbols + 1), EDGE),
        np.empty((automata, 2), np.int64),
    )
    if like is None:
        forget(memory)
    else:
        states, edges = like.sizes.max(axis=0)
        memory.states.view(np.int32)[:, : 5 * states] = like.states.view(np.int32)[:, : 5 * states]
        memory.edges.view(np.int32)[:, : 4 * edges] = like.edges.view(np.int32)[:, : 4 * edges]
        memory.sizes[:] = like.sizes
    return memory


def new_tally(stems: int, slots: int, tails: int) -> Tally:
    return Tally(
        np.zeros(stems + 1, np.int32),
        np.zeros((slots + 1, tails), np.int64),
        np.empty(slots * tails, np.int32),
        np.empty(slots * tails),
    )


@kernel
def forget(memory: Memory) -> None:
    for automaton in range(len(memory.sizes)):
        size = memory.sizes[automaton]
        size[0] = size[1] = 0
        _add_state(memory.states[automaton], size, np.int64(NONE), np.int64(0), np.int64(0))


@kernel
def _add_state(states: Records, size: Ints, link: Any, order: Any, count: Any) -> int:
    state = states[size[0]]
    state.link, state.order, state.first, state.count, state.variety = link, order, NONE, count, 1
    size[0] += 1
    return size[0] - 1


@kernel
def _add_edge(
    states: Records, edges: Records, size: Ints, source: int, stem: int, tail: int, target: int
) -> None:
    edge = edges[size[1]]
    edge.stem, edge.tail, edge.target, edge.next = stem, tail, target, states[source].first
    states[source].first = size[1]
    size[1] += 1


@kernel
def _find(states: Records, edges: Records, state: int, stem: int, tail: int) -> int:
    edge = states[state].first
    while edge != NONE and (edges[edge].stem != stem or edges[edge].tail != tail):
        edge = edges[edge].next
    return np.int64(edge)


@kernel
def follow(states: Records, edges: Records, state: int, stem: int, tail: int) -> int:
    """The state of the longest known context, after one more symbol."""
    while state != NONE:
        edge = _find(states, edges, state, stem, tail)
        if edge != NONE:
            return edges[edge].target
        state = states[state].link
    return ROOT


@kernel
def learn(states: Records, edges: Records, size: Ints, state: int, stem: int, tail: int) -> int:
    """Add a symbol to the sequence that has reached `state`, and return its new state."""
    edge, new = _find(states, edges, state, stem, tail), NONE
    if edge == NONE:
        new = _add_state(states, size, np.int64(ROOT), states[state].order + 1, np.int64(0))
        while edge == NONE and state != NONE:
            _add_edge(states, edges, size, state, stem, tail, new)
            state = states[state].link
            if state != NONE:
                edge = _find(states, edges, state, stem, tail)
    known = ROOT if edge == NONE else _split(states, edges, size, state, edge)
    if new == NONE:
        new = known
    else:
        states[new].link = known
        states[known].variety += 1
    state = new
    while state != NONE:
        states[state].count += 1
        state = states[state].link
    return new


@kernel
def _split(states: Records, edges: Records, size: Ints, source: int, edge: int) -> int:
    """The state whose longest context is the source's plus the edge's symbol, made if need be."""
    stem, tail = np.int64(edges[edge].stem), np.int64(edges[edge].tail)
    old, order = np.int64(edges[edge].target), states[source].order + 1
    if states[old].order == order:
        return old
    new = _add_state(states, size, np.int64(states[old].link), order, np.int64(states[old].count))
    states[old].link = new
    other = states[old].first
    while other != NONE:
        e = edges[other]
        _add_edge(states, edges, size, new, np.int64(e.stem), np.int64(e.tail), np.int64(e.target))
        other = e.next
    while edges[edge].target == old:
        edges[edge].target = new
        source = states[source].link
        if source == NONE:
            break
        edge = _find(states, edges, source, stem, tail)
    return new


@kernel
def _starting_context(states: Records, edges: Records, state: int, bound: int) -> tuple[int, bool]:
    """Where a prediction starts, and whether that is short of the longest context known."""
    while state != ROOT and states[state].first == NONE:
        state = states[state].link
    if bound != UNBOUNDED:
        while state != ROOT and states[states[state].link].order >= bound:
            state = states[state].link
        return state, states[state].order >= bound
    longest = states[state].order
    if state == ROOT or edges[states[state].first].next != NONE:
        return state, False
    # PPM* prefers the shortest context that has only ever had one continuation.
    link = states[state].link
    while link != ROOT and edges[states[link].first].next == NONE:
        state, link = link, states[link].link
    return state, states[link].order + 1 < longest


@kernel
def predict(
    states: Records,
    edges: Records,
    state: int,
    smoothing: Smoothing,
    tally: Tally,
    tails: Bools,
    alphabet_size: int,
    mass: Floats,
) -> float:
    """Add each slot's probability to `mass`, and return the share that every symbol also gets.

    The alphabet is each stem that has a slot, with each tail that is marked in `tails`.
    """
    slots, seen, found, counts = tally
    seen[0, 0] += 1
    escape, this = smoothing.escape, seen[0, 0]
    discount = 1.0 if escape == B else 0.5 if escape == D else 0.0
    state, full_counts = _starting_context(states, edges, state, smoothing.order_bound)
    escaped, symbols = 1.0, 0
    while state != NONE:
        excluding = smoothing.update_exclusion and not full_counts
        unseen, symbols, singletons = 0.0, 0, 0
        at = states[state].first
        while at != NONE:
            edge = edges[at]
            at, slot = edge.next, slots[edge.stem]
            if slot and tails[edge.tail]:
                target = states[edge.target]
                count = target.count
                if excluding:
                    count = target.variety if target.order == states[state].order + 1 else 1
                found[symbols], counts[symbols] = slot, count - discount
                unseen += counts[symbols] * (seen[slot, edge.tail] != this)
                seen[slot, edge.tail] = this
                singletons += count == 1
                symbols += 1
        if unseen > 0:
            novel = 1.0 if escape == A else singletons + 1.0 if escape == X else symbols
            novel *= 0.5 if escape == D else 1.0
            escaped /= unseen + novel
            for index in range(symbols):
                mass[found[index]] += escaped * counts[index]
            escaped *= novel
        state, full_counts = states[state].link, False
    return escaped / (alphabet_size + 1 - symbols)
