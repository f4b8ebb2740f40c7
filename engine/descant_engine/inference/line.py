"""One line out of a part: the upper voice of a shared staff, and the top note of each chord."""

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.music import Part, ticks

SPREAD = 0.07
"""Quarter notes within which a hand's notes count as one chord."""
OVERLAP = 0.5
"""The share of a note that a higher one may cover, and still be only a late release."""
LEGATO = 0.55
"""Quarter notes that a note may overlap the next, in a part with no chords."""
NEIGHBOURS = 8


def top_line(part: Part, performed: bool, verbatim: bool = False) -> Part:
    """Durations are left alone, so a note may still overlap the next."""
    return part.take(top_notes(part, performed, verbatim))


def top_notes(part: Part, performed: bool, verbatim: bool = False) -> Ints:
    """The indices of the top line's notes."""
    notes = np.arange(len(part))
    if part.upper is not None and part.upper.any():
        notes, part = notes[part.upper], part.take(part.upper)
    times = ticks(part.onsets)
    if (ticks(part.onsets + part.durations)[:-1] <= times[1:]).all() and np.diff(times).all():
        return notes
    # Notes that are close together but do not sound together are a fast run, not a chord.
    gaps = np.diff(part.onsets)
    together = (
        (gaps < SPREAD) & (gaps < part.durations[:-1] / 2) if performed else np.diff(times) == 0
    )
    chords = np.concatenate([[0], np.cumsum(~together)])
    line = np.lexsort((-part.pitches, chords))[np.flatnonzero(np.diff(chords, prepend=-1))]
    if not verbatim:
        line = line[_uncovered(part.take(line), performed, len(line) / len(part))]
    if performed and len(line) < 0.9 * len(part):
        line = line[~_accompaniment(part.take(line))]
    return notes[line]


def _uncovered(tops: Part, performed: bool, unchorded: float) -> Bools:
    """False for the notes that move beneath a held one."""
    heard = np.ones(len(tops), dtype=bool)
    held_pitch, held_until = -1, 0.0
    legato = LEGATO if unchorded > 0.95 else 0
    spans = np.minimum(tops.durations, np.diff(tops.onsets, append=np.inf))
    notes = tops.onsets.tolist(), tops.durations.tolist(), spans.tolist(), tops.pitches.tolist()
    for index, (onset, duration, span, pitch) in enumerate(zip(*notes, strict=True)):
        # A finger or the pedal often holds a melody note over its neighbour.
        leeway = max(legato, span * (1.5 if held_pitch - pitch <= 4 else OVERLAP))
        if pitch < held_pitch and held_until - onset > (leeway if performed else 1e-6):
            heard[index] = False
        else:
            held_pitch, held_until = pitch, onset + duration
    return heard


def _accompaniment(line: Part) -> Bools:
    """The other hand's notes, which come to the top whenever the tune rests."""
    level = neighbourhoods(line.pitches, NEIGHBOURS)[:, NEIGHBOURS + NEIGHBOURS // 4]
    return np.asarray(line.pitches < level - 12)


def neighbourhoods(values: Floats | Ints, reach: int) -> Floats:
    """For each note, the values of the notes within reach, in rising order."""
    padded = np.pad(values.astype(float), reach, mode="symmetric")
    return np.sort(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1))
