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
from descant_engine.compiled import kernel, unsigned, wide

Records = NDArray[Any]

ROOT, NONE = 0, -1
END = 0
"""The stem that closes a training sequence. It is in no alphabet."""
UNBOUNDED = 2**30
A, B, C, D, X = range(5)

# A state's edges are `choices` in a row from `first`. `count` is how often its contexts occur,
# and `variety` after how many different symbols.
STATE = np.dtype(
    [(name, "i4") for name in ("link", "order", "first", "choices", "count", "variety")]
)
EDGE = np.dtype([(name, "i4") for name in ("stem", "tail", "target")])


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

    seen: Ints
    """For each slot and tail, the prediction that last met it. The last row numbers them."""
    found: Int32s
    counts: Int32s


def new_memory(automata: int, symbols: int, like: Memory | None = None) -> Memory:
    """A memory with room for `symbols` in each automaton: empty, or a copy of `like`."""
    memory = Memory(
        np.empty((automata, 2 * symbols + 1), STATE),
        np.empty((automata, 6 * symbols + 1), EDGE),
        np.empty((automata, 2), np.int64),
    )
    if like is None:
        forget(memory)
    else:
        for copy, original, used in zip(memory, like, like.sizes.max(axis=0), strict=False):
            size = used * copy.itemsize
            copy.view(np.uint8)[:, :size] = original.view(np.uint8)[:, :size]
        memory.sizes[:] = like.sizes
    return memory


def new_tally(slots: int, tails: int) -> Tally:
    return Tally(
        np.zeros((slots + 2, tails), np.int64), *np.empty((2, slots * tails + 1), np.int32)
    )


@kernel
def forget(memory: Memory) -> None:
    for automaton in range(len(memory.sizes)):
        size = memory.sizes[automaton]
        size[0] = size[1] = 0
        _add_state(memory.states[automaton], size, wide(0))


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
    for at in range(state.first, state.first + state.choices):
        if (edges[at].stem == stem) & (edges[at].tail == tail):
            return at
    return NONE


@kernel
def follow(states: Records, edges: Records, state: int, stem: int, tail: int) -> int:
    """The state of the longest known context, after one more symbol."""
    while state != NONE:
        edge = _find(edges, states[state], stem, tail)
        if edge != NONE:
            return wide(edges[edge].target)
        state = states[state].link
    return ROOT


@kernel
def learn(states: Records, edges: Records, size: Ints, state: int, stem: int, tail: int) -> int:
    """Add a symbol to the sequence that has reached `state`, and return its new state."""
    edge, new = _find(edges, states[state], stem, tail), NONE
    if edge == NONE:
        new = _add_state(states, size, states[state].order + 1)
    while edge == NONE and state != NONE:
        source = states[state]
        if source.choices & (source.choices - 1) == 0:
            _move_edges(edges, size, source, source.choices + 1)
        added = edges[source.first + source.choices]
        added.stem, added.tail, added.target = stem, tail, new
        source.choices += 1
        state = source.link
        if state != NONE:
            edge = _find(edges, states[state], stem, tail)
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
        if source == NONE:
            break
        edge = _find(edges, states[source], stem, tail)
    return new


@kernel
def _starting_context(states: Records, state: int, bound: int) -> tuple[int, bool]:
    """Where a prediction starts, and whether that is short of the longest context known."""
    while state != ROOT and states[state].choices == 0:
        state = states[state].link
    if bound != UNBOUNDED:
        while state != ROOT and states[states[state].link].order >= bound:
            state = states[state].link
        return state, states[state].order >= bound
    longest = states[state].order
    if state == ROOT or states[state].choices > 1:
        return state, False
    # PPM* prefers the shortest context that has only ever had one continuation.
    link = states[state].link
    while link != ROOT and states[link].choices == 1:
        state, link = link, states[link].link
    return state, states[link].order + 1 < longest


@kernel
def predict(
    states: Records,
    edges: Records,
    state: int,
    smoothing: Smoothing,
    slots: Int32s,
    tails: Bools,
    alphabet_size: int,
    tally: Tally,
    mass: Floats,
) -> float:
    """Add each slot's probability to `mass`, and return the share that every symbol also gets.

    `slots` gives each stem its place in `mass`, from 1, or 0 if it is outside the alphabet. The
    alphabet is each stem that has a place, with each tail that is marked in `tails`.
    """
    seen, found, counts = tally
    seen[-1, 0] += 1
    escape, this = smoothing.escape, seen[-1, 0]
    discount = 1.0 if escape == B else 0.5 if escape == D else 0.0
    state, full_counts = _starting_context(states, state, smoothing.order_bound)
    escaped, symbols = 1.0, 0
    while state != NONE:
        context, excluding = states[state], smoothing.update_exclusion and not full_counts
        above, symbols, singletons, fresh = symbols, 0, 0, 0
        # Written without branches: a symbol outside the alphabet counts 0, and is overwritten.
        for edge in edges[context.first : context.first + context.choices]:
            tail, target = unsigned(edge.tail), states[unsigned(edge.target)]
            slot = slots[unsigned(edge.stem)] * tails[tail]
            count = target.count
            if excluding:
                count = target.variety if target.order == context.order + 1 else 1
            count *= slot > 0
            found[unsigned(symbols)], counts[unsigned(symbols)] = slot, count
            fresh += count * (seen[unsigned(slot), tail] != this)
            seen[unsigned(slot), tail] = this
            singletons += count == 1
            symbols += slot > 0
        # Only the symbols that the order above lacks count towards the total.
        total = fresh - discount * (symbols - above)
        if total > 0:
            novel = 1.0 if escape == A else singletons + 1.0 if escape == X else float(symbols)
            novel *= 0.5 if escape == D else 1.0
            escaped /= total + novel
            for at in range(symbols):
                mass[unsigned(found[at])] += escaped * (counts[at] - discount)
            escaped *= novel
        state, full_counts = context.link, False
    return escaped / (alphabet_size + 1 - symbols)
