"""PPM* (Cleary and Teahan, 1997) with interpolated smoothing, on a suffix automaton.

Only one order of each state can add probability, so a prediction visits states, not orders.
"""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Int32s, Ints
from descant_engine.compiled import kernel, unsigned, wide
from descant_engine.model.ppm.automaton import ROOT, Records
from descant_engine.model.ppm.elementary import whole_vectors

UNBOUNDED = 2**30
A, B, C, D, X = range(5)


class Smoothing(NamedTuple):
    escape: int
    update_exclusion: bool
    order_bound: int


Tally = Ints
"""Working space for `predict`. Each slot has its count above `COUNT_SHIFT` and, below that, how
many symbols share the count, so that an edge takes one addition."""
COUNT_SHIFT = 32


def new_tally(slots: int) -> Tally:
    return np.zeros(whole_vectors(slots + 1), np.int64)


@kernel
def _continuations(states: Records, edges: Records, state: int) -> int:
    """How many different symbols have followed a state: 0, 1, or 2 for several."""
    found, context = 0, states[unsigned(state)]
    for at in range(unsigned(context.first), unsigned(context.first + context.choices)):
        found += states[edges[at].target].count > 0
        if found == 2:
            break
    return found


@kernel
def _starting_context(states: Records, edges: Records, state: int, bound: int) -> tuple[int, bool]:
    """Where a prediction starts, and whether that is short of the longest context known."""
    choices = _continuations(states, edges, state)
    while state != ROOT and choices == 0:
        state = wide(states[state].link)
        choices = _continuations(states, edges, state)
    if bound != UNBOUNDED:
        while state != ROOT and states[states[state].link].order >= bound:
            state = states[state].link
        return state, states[state].order >= bound
    longest = states[state].order
    if state == ROOT or choices > 1:
        return state, False
    # PPM* prefers the shortest context that has only ever had one continuation.
    link = states[state].link
    while link != ROOT and _continuations(states, edges, wide(link)) == 1:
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
    escape = smoothing.escape
    discount = 1.0 if escape == B else 0.5 if escape == D else 0.0
    state, full_counts = _starting_context(states, edges, state, smoothing.order_bound)
    escaped, symbols, repeated = 1.0, 0, 0
    while state >= ROOT:
        whole, singletons, repeated_below = _tally(
            states, edges, state, smoothing, full_counts, slots, tails, tally
        )
        above, (total, symbols) = symbols, _unpack(whole)
        # Only the symbols that the order above lacks count towards the total.
        fresh, share = total - repeated - discount * (symbols - above), 0.0
        if fresh > 0:
            novel = 1.0 if escape == A else singletons + 1.0 if escape == X else float(symbols)
            novel *= 0.5 if escape == D else 1.0
            share = escaped / (fresh + novel)
            escaped = share * novel
        for slot in range(len(mass)):
            occurrences, sharing = _unpack(tally[slot])
            mass[slot] += share * (occurrences - discount * sharing)
            tally[slot] = 0
        state, full_counts, repeated = wide(states[state].link), False, repeated_below
    return escaped / (alphabet_size + 1 - symbols)


@kernel
def _tally(
    states: Records,
    edges: Records,
    state: int,
    smoothing: Smoothing,
    full_counts: bool,
    slots: Int32s,
    tails: Bools,
    tally: Tally,
) -> tuple[int, int, int]:
    """Tally a state's symbols by slot. Those outside the alphabet go to slot 0.

    Of the others, it returns their whole tally, how many have a count of 1 (if the escape method
    needs that), and what they count for in the next shorter context.
    """
    context, excluding = states[state], smoothing.update_exclusion
    order, order_below = context.order + 1, states[max(context.link, ROOT)].order + 1
    first, whole, singletons, repeated_below = unsigned(context.first), 0, 0, 0
    # Most of the model's time is spent here, so no branch depends on the edge.
    for edge in edges[first : first + unsigned(context.choices)]:
        target = states[edge.target]
        slot = slots[edge.stem] * tails[edge.tail]
        occurrences = target.count
        if excluding and not full_counts:
            occurrences = _if_level(target.order - order, target.variety, wide(1))
        part = (occurrences << COUNT_SHIFT) + (occurrences != 0)
        tally[unsigned(slot)] += part
        whole += part
        if smoothing.escape == X:
            singletons += occurrences * min(slot, 1) == 1
        if state != ROOT:
            # From the shorter context, the symbol leads to the target's link, or else the target.
            link = states[unsigned(target.link)]
            if excluding:
                below = _if_level(order_below - link.order, link.variety, wide(1))
            else:
                below = _if_level(order_below - link.order, link.count, wide(target.count))
            repeated_below += below * min(occurrences, slot, 1)
    return whole - tally[0], singletons, repeated_below


@kernel
def _if_level(gap: int, greater: int, lesser: int) -> int:
    """The greater of two counts if a gap between orders is 0, or else the lesser."""
    return max(greater - (gap << COUNT_SHIFT), lesser)


@kernel
def _unpack(tallied: int) -> tuple[int, int]:
    return tallied >> COUNT_SHIFT, tallied & (1 << COUNT_SHIFT) - 1
