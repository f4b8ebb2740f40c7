"""Following the beat of a player who had no click.

A hidden Markov model whose states are the places in the bar. In the Viterbi search, the best path
to each place carries its own idea of the tempo, and corrects it by a share of each error. The
opening is read in every likely metre and note value, and the whole in the one that fits best.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.inference.rhythm_model import STEPS, RhythmModel, usual_rhythms
from descant_engine.music import Meter

OPENING = 240
LONG, STRETCH, LEAD_IN = 2000, 300, 32
"""A take of over `LONG` attacks is cut into stretches, which are followed side by side."""
COMMONEST_VALUES = np.array([1 / 8, 1 / 6, 1 / 4, 1 / 3, 1 / 2, 1, 3 / 2, 2, 4])
"""What the commonest wait may be, in quarter notes."""
USUAL_BEAT, BEAT_SPREAD = 0.5, 0.41
"""A quarter-note pulse in seconds, and the standard deviation of its logarithm."""
RHYTHM_WEIGHT, ACCENT_WEIGHT = 0.33, 1.0
"""A piece repeats itself, so its log likelihoods count only for this, over the root of its size."""
JITTER, RUBATO = 0.025, 0.11
"""Timing error: seconds, and a share of the wait."""
LINGERING = 1.4
"""How much further players stray by waiting than by hurrying."""
TEMPO_MEMORY, TEMPO_PULL = 2.5, 0.03
"""Seconds over which the tempo is measured, and the share by which it returns to the mean."""
GRACE, GRACE_COST = 0.09, 4.5
"""Seconds by which a grace note, or a note of a spread chord, comes early."""
SILENT_BAR_COST = 2.0
CLEAR_WIN = 2.0
"""Log odds by which the best note values must beat others, to be beyond doubt."""


class Beat(NamedTuple):
    onsets: Floats
    """In quarter notes from a barline. A grace note has the onset of the note that it leads to."""
    meter: Meter
    doubtful: bool
    """Whether other note values fit nearly as well."""


class _Trial(NamedTuple):
    cost: float
    meter: Meter
    quarter: float
    """In seconds."""
    path: Ints


def follow_beat(
    seconds: Floats, accents: Floats, meters: Mapping[Meter, float], quarter: float | None = None
) -> Beat:
    """`accents` are in standard deviations, and each metre comes with the log odds against it.

    `quarter` is how many seconds a quarter note was meant to last, if that is known.
    """
    waits = np.diff(seconds).clip(1e-3)
    trials = [
        trial._replace(cost=trial.cost + cost)
        for meter, cost in meters.items()
        for trial in _trials(waits[:OPENING], accents[: OPENING + 1], meter, quarter)
    ]
    best = min(trials, key=lambda trial: trial.cost)
    rivals = [t.cost for t in trials if abs(np.log(t.quarter / best.quarter)) > 0.5]
    model = usual_rhythms(best.meter).learned(best.path, accents[: OPENING + 1])
    if len(waits) > LONG:
        places = _in_stretches(waits, accents, model.narrowed(best.path), best.quarter)
    else:
        places = _search(waits[None], accents[None], model, np.array([best.quarter]))[0][0]
    return Beat(places / STEPS, best.meter, min(rivals, default=np.inf) < best.cost + CLEAR_WIN)


def _trials(waits: Floats, accents: Floats, meter: Meter, meant: float | None) -> list[_Trial]:
    model, usual = usual_rhythms(meter), meant or USUAL_BEAT / np.sqrt(meter.pulse)

    def oddness(quarters: Floats) -> Floats:
        return np.asarray((np.log(quarters / usual) / BEAT_SPREAD) ** 2 / 2)

    quarters = _commonest(waits) / COMMONEST_VALUES
    quarters = quarters[oddness(quarters) < oddness(quarters).min() + 8]
    rows = (len(quarters), 1)
    found = _search(np.tile(waits, rows), np.tile(accents, rows), model, quarters)
    trials = []
    for places, cost in zip(*found, strict=True):
        path = np.searchsorted(model.places, places % model.bar)
        expected = model.accents[path]
        rhythm = cost - np.sum(expected**2 / 2 - accents * expected)
        # Accents are measured from their mean, so shorter values must not gain by expecting less.
        expected -= expected.mean()
        accent = np.sum(expected**2 / 2 - accents * expected)
        quarter = waits.sum() / max(np.ptp(places), 1) * STEPS
        fit = (RHYTHM_WEIGHT * rhythm + ACCENT_WEIGHT * accent) / np.sqrt(len(waits))
        trials.append(_Trial(float(fit + oddness(quarter)), meter, quarter, path))
    return trials


def _in_stretches(waits: Floats, accents: Floats, model: RhythmModel, quarter: float) -> Ints:
    """Each stretch finds the beat during a lead-in, whose notes belong to the stretch before."""
    notes = np.arange(0, len(waits), STRETCH)[:, None] + np.arange(STRETCH + LEAD_IN + 1)
    stretches = waits.take(notes[:, :-1], mode="clip"), accents.take(notes, mode="clip")
    first, *others = _search(*stretches, model, np.full(len(notes), quarter))[0]
    pieces, pulse = [first], model.pulse
    for places in others:
        # Whole beats are added, so that a slip in one stretch does not displace all the rest.
        join, end = places[LEAD_IN:], pieces[-1][-1]
        beats = max(round((end - join[0]) / pulse), (end - join[1]) // pulse + 1)
        pieces.append(join[1:] + beats * pulse)
    return np.concatenate(pieces)[: len(waits) + 1]


def _search(
    waits: Floats, accents: Floats, model: RhythmModel, quarters: Floats
) -> tuple[Ints, Floats]:
    """For each row of waits, its attacks' places in steps, and the negative log likelihood."""
    rows, states = np.arange(len(waits))[:, None], np.arange(len(model.places))
    # The large tables are [row, next place, place].
    shortest, moves = np.float32(model.steps.T), np.float32(-np.log(model.transitions.T))
    mean = np.log(quarters / STEPS)[:, None]
    periods, early = np.tile(mean, len(states)), np.zeros((len(waits), len(states)))
    stress = model.accents**2 / 2 - accents.T[:, :, None] * model.accents
    totals, history = stress[0] - np.log(model.transitions.mean(axis=0)), []
    for wait, fit in zip(waits.T[:, :, None], stress[1:], strict=True):
        waited = wait + early
        heard = (waited / np.exp(periods)).astype(np.float32)[:, None]
        spread = np.sqrt(RUBATO**2 + (JITTER / waited) ** 2)
        bars = np.maximum(np.rint((heard - shortest) / model.bar), 0)
        steps = shortest + bars * model.bar
        errors = np.log(heard / steps)
        scaled = np.maximum(errors / LINGERING, -errors) / (2 * spread).astype(np.float32)[:, None]
        # Student's t with four degrees of freedom, so that a pause does not change the reading.
        costs = 2.5 * np.log(1 + scaled * scaled) + moves + SILENT_BAR_COST * np.minimum(bars, 2)
        least = totals.min(axis=1, keepdims=True)
        costs += (totals - least + np.log(spread / RUBATO)).astype(np.float32)[:, None]
        parents = costs.argmin(axis=2)
        chosen = rows, states, parents
        graced = totals + GRACE_COST + 4 * np.log(waited / GRACE).clip(0) ** 2
        totals = costs[chosen] + least + fit
        stays = graced < totals
        change = errors[chosen].clip(-0.3, 0.3) * np.minimum(wait / (wait + TEMPO_MEMORY), 0.35)
        periods = np.where(stays, periods, periods[rows, parents] + change)
        periods += TEMPO_PULL * (mean - periods)
        totals, early = np.minimum(totals, graced), waited * stays
        history.append((np.where(stays, states, parents), steps[chosen] * ~stays))
    state, path = totals.argmin(axis=1)[:, None], []
    for parents, steps in reversed(history):
        path.append(steps[rows, state])
        state = parents[rows, state]
    places = np.hstack([model.places[state], *path[::-1]]).astype(np.int64).cumsum(axis=1)
    return places, totals.min(axis=1)


def _commonest(waits: Floats) -> float:
    sizes = np.log(waits)
    alike = np.abs(sizes[:, None] - sizes) < 0.2
    # Weighted a little by length, or an ornament's many short notes would win.
    return float(np.exp(sizes[alike[(alike @ waits**0.25).argmax()]].mean()))
