"""Played times, rounded to rhythms that can be read."""

from dataclasses import replace

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music import TICKS, Meter, Part, snap, ticks

COSTS = {2: 0.0, 4: 0.025, 3: 0.04, 6: 0.07, 8: 0.075}
"""Divisions of a quarter note, each with the mean error that it must save to be worth reading."""
LEGATO = 0.3
"""The share of its length by which a note may miss the next, and still be written to meet it."""


def is_played(part: Part) -> bool:
    """Whether more times are off the usual grids than a few odd tuplets would explain."""
    times = ticks([part.onsets, part.onsets + part.durations])
    return bool(((times % (TICKS // 16) > 0) & (times % (TICKS // 12) > 0)).mean() > 0.1)


def rounded(part: Part, meter: Meter) -> Part:
    """Each quarter note gets the simplest division that fits the onsets in it."""
    choices = np.array([each for each in COSTS if each % 3 or meter.unit < 8])
    ends, beats = part.onsets + part.durations, part.onsets.astype(np.int64)
    count = int(ends.max()) + 3
    errors = np.array(
        [np.bincount(beats, abs(_to(part.onsets, each) - part.onsets), count) for each in choices]
    ) / np.bincount(beats, minlength=count).clip(1)
    costs = np.array([COSTS[each] for each in choices])[:, None]
    divisions = choices[(errors + costs - (errors < 1e-4)).argmin(axis=0)]
    onsets = _to(part.onsets, divisions[beats])

    order = np.argsort(part.onsets)
    after = np.searchsorted(part.onsets[order], ends).clip(max=len(part) - 1)
    sides = order[np.stack([(after - 1).clip(0), after])]
    misses = np.where(onsets[sides] > onsets, abs(part.onsets[sides] - ends), np.inf)
    nearest = sides[misses.argmin(axis=0), np.arange(len(part))]
    meets = misses.min(axis=0) <= np.clip(LEGATO * part.durations, 0.2, 0.45)
    ends = np.where(meets, onsets[nearest], _to(ends, divisions[ends.astype(np.int64)]))
    ends = np.maximum(ends, onsets + 1 / divisions[(onsets + 1e-6).astype(np.int64)])
    # The fingers of one chord do not leave together.
    _, chord = np.unique(ticks(onsets), return_inverse=True)
    longest = np.zeros(len(part))
    np.maximum.at(longest, chord, ends)
    together = longest[chord] - ends <= LEGATO * (longest[chord] - onsets)
    durations = np.where(together, longest[chord], ends) - onsets
    return replace(part, onsets=snap(onsets), durations=snap(durations)).in_order()


def _to(times: Floats, divisions: Ints) -> Floats:
    return np.asarray(np.rint(times * divisions) / divisions)
