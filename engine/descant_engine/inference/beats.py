"""Following the beat of a player who had no click.

A beam search over written positions. Each guess carries its own idea of the tempo and of when the
latest note was due, and corrects both by a fixed share of each error.
"""

from math import gcd

import numpy as np

from descant_engine.arrays import Floats

BEAM = 24
STEPS = 24
"""Positions to the quarter note."""
GRIDS = np.array([24, 12, 12, 6, 6, 8, 4, 3])
NUDGES = np.array([0, -0.5, 0.5, -0.5, 0.5, 0, 0, 0])
"""The positions tried for a note: the nearest on each grid, or the two on either side."""
DIVISION_COSTS = {1: 0.0, 2: 0.5, 4: 2.2, 3: 3.2, 6: 4.5}
PLACE_COSTS = np.array([DIVISION_COSTS.get(STEPS // gcd(at, STEPS), 6.5) for at in range(STEPS)])
"""How unlikely a note is at each place in the beat."""
JITTER, RUBATO = 0.12, 0.08
"""Timing error in common note values: a fixed part, and a part that grows with the wait."""
PHASE_GAIN, TEMPO_GAIN = 0.9, 0.12
CHANGE_COST = 1.0
MIXING_COST = 5.0
"""For a step from a triplet to a plain division of the beat, or back."""


def follow_beat(played: Floats) -> tuple[Floats, float]:
    """Written onsets, and the tempo as a multiple of the one that `played` is measured in."""
    common = _commonest(np.diff(played))
    times = (played - played[0]) / common
    # The commonest value is taken for an eighth note, and halved or doubled at the end.
    places = np.repeat([0, 6, 12, 18], 3)
    periods = np.tile([0.92, 1.0, 1.08], 4) / (STEPS // 2)
    costs, due, gaps = PLACE_COSTS[places], np.zeros(len(places)), np.zeros_like(places)
    history = [(np.arange(len(places)), places)]
    for time, wait in zip(times[1:].tolist(), np.diff(times).tolist(), strict=True):
        heard = places + (time - due) / periods
        tried = np.rint(heard[:, None] / GRIDS + NUDGES).astype(np.int64) * GRIDS
        tried = np.maximum(tried, (places[:, None] // GRIDS + 1) * GRIDS)
        errors = (heard[:, None] - tried) * periods[:, None]
        steps = tried - places[:, None]
        totals = (
            costs[:, None] + PLACE_COSTS[tried % STEPS] + CHANGE_COST * (steps != gaps[:, None])
        )
        totals += MIXING_COST * (np.gcd(steps, 12) < 3)
        totals += 4 * np.log1p(errors**2 / (7 * (JITTER**2 + (RUBATO * wait) ** 2)))
        # Of the guesses that agree on this place and step, only the best goes on.
        order = totals.argsort(axis=None)
        states = (tried * 1024 + steps).ravel()[order]
        best = order[np.sort(np.unique(states, return_index=True)[1])[:BEAM]]
        parents, error = best // len(GRIDS), errors.ravel()[best]
        places, gaps, costs = tried.ravel()[best], steps.ravel()[best], totals.ravel()[best]
        due = time - (1 - PHASE_GAIN) * error
        periods = periods[parents] * np.exp(TEMPO_GAIN * error.clip(-0.5, 0.5) / max(wait, 1))
        history.append((parents, places))
    path, guess = [], 0
    for parents, places in reversed(history):
        path.append(places[guess])
        guess = parents[guess]
    written = np.array(path[::-1]) / STEPS
    speed = float((written[-1] - written[0]) / (played[-1] - played[0]))
    scale = 2.0 ** -round(np.log2(speed))
    return written * scale, speed * scale


def _commonest(gaps: Floats) -> float:
    sizes = np.log(gaps[:400])
    alike = np.abs(sizes[:, None] - sizes) < 0.2
    return float(np.exp(sizes[alike[alike.sum(axis=1).argmax()]].mean()))
