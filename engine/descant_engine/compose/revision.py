"""The sampler's inner loop: redraw a passage, and rescore from the first note that changed."""

import math
from typing import NamedTuple

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import kernel
from descant_engine.compose.moves import UNCHANGED
from descant_engine.compose.plan import LEADS, Plan
from descant_engine.model.ppm.combination import pick
from descant_engine.model.ppm.encoding import place
from descant_engine.model.ppm.online import observe, predict_next, reset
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


@kernel
def revise(
    predictor: PredictorState,
    plan: Plan,
    old: PitchState,
    new: PitchState,
    first: int,
    stop: int,
    draws: Floats,
    floor: float,
) -> tuple[int, float, float, float]:
    """Redraw the free notes from `first` up to `stop` into `new`, which starts as a copy of `old`.

    Returns the first note that changed, and the logarithms of three ratios: the tempered model's,
    new over old; the weights', likewise; and the proposal's, old over new. Gives up, with a
    model ratio of -inf, as soon as their sum is sure to end below `floor`.
    """
    alphabet, chances, length = (
        predictor.encoding.alphabet,
        predictor.scratch.by_memory[0],
        len(old.pitches),
    )
    changed = UNCHANGED
    model = weight = proposal = 0.0
    for note in range(first, length):
        log_p = old.log_ps[note]
        if changed != UNCHANGED:
            log_p = new.log_ps[note]
            predict_next(predictor, new.pitches, note, note, log_p)
        elif note >= stop:
            break

        if plan.leaders[note] != LEADS:
            leading = new.pitches[plan.leaders[note]]
            new.pitches[note] = leading + plan.offsets[note, place(alphabet, leading)]
        elif note < stop and plan.free[note] and draws[note] != KEEP:
            proposal_distribution(plan, note, log_p, chances)
            drawn = pick(chances, draws[note])
            new.pitches[note] = alphabet[drawn]
            proposal -= math.log(chances[drawn])
            proposal_distribution(plan, note, old.log_ps[note], chances)
            proposal += math.log(chances[place(alphabet, old.pitches[note])])

        if changed == UNCHANGED:
            if new.pitches[note] == old.pitches[note]:
                continue
            changed = note
            reset(predictor)
            for earlier in range(note):
                observe(predictor, new.pitches, earlier)
            for later in range(note, length):
                was = place(alphabet, old.pitches[later])
                model -= old.log_ps[later, was] * plan.exponents[later]
                weight -= plan.log_weights[later, was]

        now = place(alphabet, new.pitches[note])
        model += log_p[now] * plan.exponents[note]
        weight += plan.log_weights[note, now]
        # Past the passage every term is a log probability or a penalty, so the sum only falls.
        if note + 1 >= stop and model + weight + proposal < floor:
            return changed, -math.inf, weight, proposal
        observe(predictor, new.pitches, note)
    return changed, model, weight, proposal
