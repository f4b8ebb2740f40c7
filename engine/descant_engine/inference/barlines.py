"""The metre and the pickup, from the tune's rhythm and from the accents of all the parts."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.inference.barline_features import barline_features, shifts
from descant_engine.inference.classifiers import logits
from descant_engine.music import TICKS, Meter, Part, ticks

FEWEST_NOTES = 6
PASSAGE = 8
"""Bars. Over so many, the mean accent of the downbeats is about their log odds."""
CLEAR = 1.5
"""Log odds by which a passage must prefer other barlines, to be called displaced."""
HOPELESS = -4.0
"""Log odds below which one way of barring a tune is as bad as another."""
TUNE_ALONE = 0.3
"""What the tune's own evidence still counts for, beside that of a full texture."""


class Ensemble(NamedTuple):
    """The attacks of all the parts."""

    onsets: Floats
    accents: Floats
    """[attack, downbeat or beat]"""
    weight: float
    """From 0 to 1: how much they know that the tune does not."""


class Barlines(NamedTuple):
    meter: Meter
    shift: float = 0.0
    """How much later the notes belong."""
    margin: float = np.inf
    """Log odds over the next best barlines, which are in the metre `rival`."""
    rival: Meter | None = None
    displaced: float | None = None
    """Where the first long stretch starts that would have its barlines elsewhere."""


def find_barlines(
    line: Part, ensemble: Ensemble | None, meters: Mapping[Meter, float], trust: float
) -> Barlines:
    """Each metre comes with the log odds against it, and `trust` is those against any shift."""
    if len(line) < FEWEST_NOTES:
        return Barlines(min(meters, key=meters.__getitem__))
    caution = 1 + FEWEST_NOTES / len(line)  # A few notes fit other barlines by chance.
    options, scores, passages = [], [], {}
    for meter, against in meters.items():
        moves = shifts(line, meter)
        odds = logits("barlines", barline_features(line, meter, moves))[:, 0]
        odds = np.logaddexp(odds, HOPELESS)
        if np.ptp(np.diff(line.onsets, append=line.end)) < 1e-6:  # A scale, say, has no rhythm.
            odds *= TUNE_ALONE
        if ensemble and ensemble.weight:
            _, accents = passages[meter] = _accents_by_passage(ensemble, meter, moves)
            # Passages repeat one another, so their evidence grows as the root of their number.
            count = min(np.ptp(ensemble.onsets), len(ensemble.onsets)) / (4 * PASSAGE)
            together = TUNE_ALONE * odds + accents.mean(axis=0) * np.sqrt(count)
            odds += ensemble.weight * (together - odds)
        options += [(meter, move / TICKS) for move in moves.tolist()]
        scores.append(odds - caution * (against + np.where(moves > 0, trust, 0)))
    totals = np.concatenate(scores)
    best, *others = np.argsort(-totals).tolist()
    meter, shift = options[best]
    found = Barlines(meter, shift)
    if others:
        found = found._replace(margin=totals[best] - totals[others[0]], rival=options[others[0]][0])
    if meter in passages and trust < np.inf:
        starts, accents = passages[meter]
        elsewhere = accents.max(axis=1) - accents[:, best - options.index((meter, 0))] > CLEAR
        if (twice := elsewhere[:-1] & elsewhere[1:]).any():
            found = found._replace(displaced=float(starts[twice.argmax()]))
    return found


def _accents_by_passage(ensemble: Ensemble, meter: Meter, moves: Ints) -> tuple[Floats, Floats]:
    """Each passage's onset, and [passage, move]: how much its strong places stand out."""
    bar, pulse, step = ticks([meter.bar, meter.pulse, 1 / 4]).tolist()
    times = ticks(ensemble.onsets)
    length = PASSAGE * bar
    numbers, passage = np.unique((times - times[0]) // length, return_inverse=True)
    # Each attack counts for the nearest sixteenth note.
    cells = -(-bar // step)
    index = passage * cells + (times + step // 2) % bar // step
    bars = min(PASSAGE, np.ptp(times) / bar + 1)
    downbeat, beat = (
        np.bincount(index, accents, len(numbers) * cells).reshape(-1, cells) / bars
        for accents in ensemble.accents.T
    )
    places = (np.arange(cells)[:, None] * step + moves) % bar
    on_beat = places % pulse == 0
    strong = 1.0 * (places == 0)
    if bar == 4 * pulse:
        strong += 0.5 * (places == bar // 2) - on_beat / 8
    accents = downbeat @ strong + beat @ on_beat * pulse / bar
    return (times[0] + numbers * length) / TICKS, accents
