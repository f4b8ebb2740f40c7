"""Faults in four-part writing, counted from the notes alone, as an examiner would."""

from collections import Counter
from itertools import combinations

import numpy as np

from descant_engine.music import in_force

RANGES = [(60, 81), (55, 74), (48, 67), (40, 60)]


def sounding(score):
    """Every onset in any part, and [onset, part]: the pitch then, or 0 in a rest."""
    times = np.unique(np.concatenate([part.onsets for part in score.parts]).round(6))
    columns = []
    for part in score.parts:
        note = np.searchsorted(part.onsets, times + 1e-5) - 1
        heard = (note >= 0) & ((part.onsets + part.durations)[note] > times + 1e-5)
        columns.append(part.pitches[note] * heard)
    return times, np.column_stack(columns)


def faults(score):
    """With the number of bars, and of the sevenths and leading notes that could have resolved."""
    times, pitches = sounding(score)
    before, after = pitches[:-1], pitches[1:]
    moves, sung = after - before, (before > 0) & (after > 0)
    found = Counter(bars=len(score.bars.lines(score.end)) - bool(score.bars.start))
    for upper, lower in combinations(range(4), 2):
        was, now = (abs(each[:, upper] - each[:, lower]) % 12 for each in (before, after))
        together = sung[:, upper] & sung[:, lower] & (moves[:, upper] * moves[:, lower] > 0)
        found["parallels"] += int((together & (was == now) & np.isin(now, (0, 7))).sum())
    for part, (low, high) in list(zip(score.parts, RANGES, strict=True))[1:]:
        found["out of range"] += int(((part.pitches < low) | (part.pitches > high)).sum())
    found["crossings"] += int(((np.diff(pitches) > 0) & (pitches[:, :-1] > 0)).sum())

    chords, numbers = score.timeline.chords, in_force(score.timeline.chords, times)
    for at in np.flatnonzero((np.diff(numbers) > 0) & (numbers[:-1] >= 0)):
        old, new = chords[numbers[at]][1], chords[numbers[at + 1]][1]
        if old.root is None or new.root is None or old.root == new.root:
            continue
        tonic = score.timeline.key_at(times[at]).fifths
        closes = old.root - tonic in (1, 5) and new.root == tonic
        for voice in np.flatnonzero(sung[at, 1:]) + 1:
            if old.role(before[at, voice]) == "seventh":
                found["sevenths"] += 1
                found["sevenths resolved"] += -2 <= moves[at, voice] <= 0
            elif closes and (before[at, voice] + 1 - 7 * tonic) % 12 == 0:
                found["leading notes"] += 1
                found["leading notes resolved"] += moves[at, voice] == 1
    return found
