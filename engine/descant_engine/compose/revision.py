"""The sampler's inner loop: redraw a passage, and rescore from the first note that changed."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from numba import typeof

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import kernel, wide
from descant_engine.compose.moves import UNCHANGED
from descant_engine.compose.plan import LEADS, Plan
from descant_engine.model.ppm.automaton import automaton_of
from descant_engine.model.ppm.combination import combine, new_pool, pick
from descant_engine.model.ppm.encoding import place
from descant_engine.model.ppm.online import hear, reset
from descant_engine.model.ppm.predictor_state import PredictorState

KEEP = -1.0
"""In place of a draw: take the pitch that the new state already has."""


class PitchState(NamedTuple):
    """Pitches as the model hears them, and the model's distribution at each."""

    pitches: Ints
    log_ps: Floats


@kernel
def proposal_distribution(plan: Plan, note: int, log_p: Floats, chances: Floats) -> None:
    """Fill `chances` with the proposal distribution: the model's, tempered and constrained."""
    top, total = -math.inf, 0.0
    for at in range(len(log_p)):
        chances[at] = log_p[at] * plan.exponents[note] + plan.log_weights[note, at]
        top = max(top, chances[at])
    for at in range(len(log_p)):
        chances[at] = math.exp(chances[at] - top)
        total += chances[at]
    for at in range(len(log_p)):
        chances[at] /= total


def reviser(
    predictor: PredictorState, plan: Plan, old: PitchState, new: PitchState, draws: Floats
) -> Callable[[int, int], tuple[int, float, float, float]]:
    """`_revise` for these arrays, wanting only `first` and `stop`."""
    notes, pitches = old.log_ps.shape
    scratch = new_pool(notes, pitches), np.empty(pitches)
    given = predictor.with_cache(), plan, old, new, draws, *scratch
    # Numba would otherwise work out the types of some forty arrays at every call.
    return partial(cast(Any, _revise).compile(typeof((*given, 0, 0)).types), *given)


@kernel
def _revise(
    predictor: PredictorState,
    plan: Plan,
    old: PitchState,
    new: PitchState,
    draws: Floats,
    pool: Floats,
    chances: Floats,
    first: int,
    stop: int,
) -> tuple[int, float, float, float]:
    """Redraw the free notes from `first` up to `stop` into `new`, which starts as a copy of `old`.

    Returns the first note that changed, and the logarithms of three ratios: the tempered model's,
    new over old; the weights', likewise; and the proposal's, old over new.
    """
    alphabet, length = predictor.encoding.alphabet, len(old.pitches)
    changed, heard = UNCHANGED, wide(0)
    model = weight = proposal = 0.0
    for note in range(first, length):
        log_p = old.log_ps[note]
        if changed != UNCHANGED:
            log_p = new.log_ps[note]
            if note <= stop:
                # Nothing is drawn past the passage, so all the rest can be predicted at once.
                until = note + 1 if note < stop else length
                _follow_leaders(plan, alphabet, new.pitches, note, until)
                _predict_until(predictor, new, heard, until, pool[: until - note])
                heard = note
        elif note == stop:
            break

        if note < stop and plan.free[note] and draws[note] != KEEP:
            proposal_distribution(plan, note, log_p, chances)
            drawn = pick(chances, draws[note])
            new.pitches[note] = alphabet[drawn]
            proposal -= math.log(chances[drawn])
            proposal_distribution(plan, note, old.log_ps[note], chances)
            proposal += math.log(chances[place(alphabet, old.pitches[note])])

        if changed == UNCHANGED and new.pitches[note] != old.pitches[note]:
            changed = note
        was, now = place(alphabet, old.pitches[note]), place(alphabet, new.pitches[note])
        model += (log_p[now] - old.log_ps[note, was]) * plan.exponents[note]
        weight += plan.log_weights[note, now] - plan.log_weights[note, was]
    return changed, model, weight, proposal


@kernel
def _follow_leaders(plan: Plan, alphabet: Ints, pitches: Ints, first: int, stop: int) -> None:
    for note in range(first, stop):
        if plan.leaders[note] != LEADS:
            leading = pitches[plan.leaders[note]]
            pitches[note] = leading + plan.offsets[note, place(alphabet, leading)]


@kernel
def _predict_until(
    predictor: PredictorState, new: PitchState, heard: int, stop: int, pool: Floats
) -> None:
    """Hear the notes from `heard` on, but for the last, and predict as many as `pool` has rows."""
    encoding, known = predictor.encoding, new.pitches[: stop - 1]
    for link in range(len(encoding.parts)):
        if not heard:
            reset(predictor, link)
        long = automaton_of(predictor.long, link)
        hear(predictor, encoding, link, long, known, heard, stop, pool)
    combine(pool, predictor.options.memory_bias, new.log_ps[stop - len(pool) : stop])
