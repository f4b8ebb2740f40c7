"""The sampler's inner loop: redraw a passage, and rescore from the first note that changed."""

import math
from typing import NamedTuple

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import kernel
from descant_engine.compose.plan import LEADS, Plan
from descant_engine.model.blending import pick
from descant_engine.model.ear import Ear, begin, expect, hear
from descant_engine.model.reading import place

KEEP = -1.0
"""In place of a draw: take the pitch that the new draft already has."""
UNCHANGED = -1


class Draft(NamedTuple):
    """Pitches as the ear hears them, and the model's distribution at each."""

    pitches: Ints
    log_ps: Floats


@kernel
def offer(plan: Plan, note: int, log_p: Floats, chances: Floats) -> None:
    """Fill `chances` with the proposal distribution: the model's, tempered and constrained."""
    top, total = -math.inf, 0.0
    for at in range(len(log_p)):
        chances[at] = log_p[at] * plan.exponents[note] + plan.leanings[note, at]
        top = max(top, chances[at])
    for at in range(len(log_p)):
        chances[at] = math.exp(chances[at] - top)
        total += chances[at]
    for at in range(len(log_p)):
        chances[at] /= total


@kernel
def revise(
    ear: Ear, plan: Plan, old: Draft, new: Draft, first: int, stop: int, draws: Floats, floor: float
) -> tuple[int, float, float, float]:
    """Redraw the free notes from `first` up to `stop` into `new`, which starts as a copy of `old`.

    Returns the first note that changed, and the logarithms of three ratios: the tempered model's,
    new over old; the leanings', likewise; and the proposal's, old over new. Gives up, with a
    model ratio of -inf, as soon as their sum is sure to end below `floor`.
    """
    alphabet, chances, length = ear.reading.alphabet, ear.desk.halves[0], len(old.pitches)
    changed = UNCHANGED
    model = leaning = proposal = 0.0
    for note in range(first, length):
        log_p = old.log_ps[note]
        if changed != UNCHANGED:
            log_p = new.log_ps[note]
            expect(ear, new.pitches, note, note, log_p)
        elif note >= stop:
            break

        if plan.leaders[note] != LEADS:
            new.pitches[note] = new.pitches[plan.leaders[note]] + plan.offsets[note]
        elif note < stop and plan.free[note] and draws[note] != KEEP:
            offer(plan, note, log_p, chances)
            drawn = pick(chances, draws[note])
            new.pitches[note] = alphabet[drawn]
            proposal -= math.log(chances[drawn])
            offer(plan, note, old.log_ps[note], chances)
            proposal += math.log(chances[place(alphabet, old.pitches[note])])

        if changed == UNCHANGED:
            if new.pitches[note] == old.pitches[note]:
                continue
            changed = note
            begin(ear)
            for earlier in range(note):
                hear(ear, new.pitches, earlier)
            for later in range(note, length):
                was = place(alphabet, old.pitches[later])
                model -= old.log_ps[later, was] * plan.exponents[later]
                leaning -= plan.leanings[later, was]

        now = place(alphabet, new.pitches[note])
        model += log_p[now] * plan.exponents[note]
        leaning += plan.leanings[note, now]
        # Past the passage every term is a log probability or a penalty, so the sum only falls.
        if note + 1 >= stop and model + leaning + proposal < floor:
            return changed, -math.inf, leaning, proposal
        hear(ear, new.pitches, note)
    return changed, model, leaning, proposal
