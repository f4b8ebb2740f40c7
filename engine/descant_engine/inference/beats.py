"""Following the beat of a player who had no click.

A beam search over written positions. Each guess carries its own idea of the tempo and of when the
latest note was due, and corrects both by a fixed share of each error.
"""

from math import gcd

import numpy as np

from descant_engine.arrays import Floats, Ints

BEAM, NARROW_BEAM = 24, 6
LONG, STRETCH, LEAD_IN = 3000, 300, 24
"""A take of over `LONG` notes is cut into stretches, followed side by side with a narrow beam."""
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
MIXING_COSTS = 5.0 * (np.gcd(np.arange(STEPS), 12) < 3)
"""For a step from a triplet to a plain division of the beat, or back."""


def follow_beat(played: Floats) -> tuple[Floats, float]:
    """Written onsets, and the tempo as a multiple of the one that `played` is measured in."""
    # The commonest value is taken for an eighth note, and halved or doubled at the end.
    waits = np.diff(played) / _commonest(np.diff(played))
    places = _search(waits[None], BEAM)[0] if len(waits) <= LONG else _in_stretches(waits)
    written = places / STEPS
    speed = float((written[-1] - written[0]) / (played[-1] - played[0]))
    scale = 2.0 ** -round(np.log2(speed))
    return written * scale, speed * scale


def _in_stretches(waits: Floats) -> Ints:
    """Each stretch finds the beat during a lead-in, whose notes belong to the stretch before."""
    padded = np.pad(waits, (0, STRETCH + LEAD_IN), mode="edge")
    stretches = padded[np.arange(0, len(waits), STRETCH)[:, None] + np.arange(STRETCH + LEAD_IN)]
    first, *others = _search(stretches, NARROW_BEAM)
    pieces = [first]
    for places in others:
        # Whole beats are added, so that a slip in one stretch does not displace all the rest.
        join, end = places[LEAD_IN:], pieces[-1][-1]
        beats = max(round((end - join[0]) / STEPS), (end - join[1]) // STEPS + 1)
        pieces.append(join[1:] + beats * STEPS)
    return np.concatenate(pieces)[: len(waits) + 1]


def _search(waits: Floats, beam: int) -> Ints:
    """For each row of waits, its notes' places. The arrays' columns are the guesses."""
    rows = np.arange(len(waits))[:, None]
    places = np.tile(np.repeat([0, 6, 12, 18], 3), (len(waits), 1))
    periods = np.tile([0.92, 1.0, 1.08], (len(waits), 4)) / (STEPS // 2)
    costs, late, gaps = PLACE_COSTS[places], np.zeros(places.shape), np.zeros_like(places)
    history = [(np.zeros_like(places), places)]
    for wait in waits.T[:, :, None]:
        heard, before = (places + (wait + late) / periods)[..., None], places[..., None]
        tried = np.maximum(np.rint(heard / GRIDS + NUDGES), np.floor(before / GRIDS) + 1)
        tried = tried.astype(np.int64) * GRIDS
        errors, steps = (heard - tried) * periods[..., None], tried - before
        totals = costs[..., None] + PLACE_COSTS[tried % STEPS] + MIXING_COSTS[steps % STEPS]
        totals += CHANGE_COST * (steps != gaps[..., None])
        totals += 4 * np.log1p(errors**2 / (7 * (JITTER**2 + (RUBATO * wait[..., None]) ** 2)))
        tried, steps, totals, errors = (
            table.reshape(len(waits), -1) for table in (tried, steps, totals, errors)
        )
        # Of the guesses that agree on this place and step, only the best goes on.
        states = (tried - tried[:, :1]) * 1024 + steps
        order = (states * 1024 + (totals - costs[:, :1]).clip(0, 1023)).argsort()
        states, totals = states[rows, order], totals[rows, order]
        totals[:, 1:][states[:, 1:] == states[:, :-1]] += 1000
        ranks = totals.argsort()[:, :beam]
        best = order[rows, ranks]
        parents, error = best // len(GRIDS), errors[rows, best]
        places, gaps, costs = tried[rows, best], steps[rows, best], totals[rows, ranks]
        late = (1 - PHASE_GAIN) * error
        drift = TEMPO_GAIN * error.clip(-0.5, 0.5) / np.maximum(wait, 1)
        periods = periods[rows, parents] * np.exp(drift)
        history.append((parents, places))
    path, guess = [], np.zeros_like(rows)
    for parents, places in reversed(history):
        path.append(places[rows, guess])
        guess = parents[rows, guess]
    return np.hstack(path[::-1])


def _commonest(gaps: Floats) -> float:
    sizes = np.log(gaps[:400])
    alike = np.abs(sizes[:, None] - sizes) < 0.2
    return float(np.exp(sizes[alike[alike.sum(axis=1).argmax()]].mean()))
