"""One line out of a part: the upper voice of a shared staff, and the top note of each chord."""

import numpy as np

from descant_engine.arrays import Bools, Ints
from descant_engine.inference.leaks import leaks
from descant_engine.music import Part, ticks

SPREAD = 0.07
"""Seconds by which a note of a played chord may follow the one before."""
WIDEST_SPREAD = 0.2
"""Quarter notes that a chord may take in all, and that one note may wait at any tempo."""
OVERLAP = 0.5
"""The share of a note that a higher one may cover, and still be only a late release."""
LEGATO = 0.55
"""Quarter notes that a note may overlap the next, in a part with no chords."""


def top_line(part: Part, performed: bool, verbatim: bool = False) -> Part:
    """Durations are left alone, so a note may still overlap the next."""
    return part.take(top_notes(part, performed, verbatim))


def top_notes(part: Part, performed: bool, verbatim: bool = False, tempo: float = 120) -> Ints:
    """The indices of the top line's notes."""
    notes = np.arange(len(part))
    if part.upper is not None and part.upper.any():
        notes, part = notes[part.upper], part.take(part.upper)
    times = ticks(part.onsets)
    if (ticks(part.onsets + part.durations)[:-1] <= times[1:]).all() and np.diff(times).all():
        return notes
    chords = chord_numbers(part, tempo) if performed else np.unique(times, return_inverse=True)[1]
    tops = np.lexsort((-part.pitches, chords))[np.flatnonzero(np.diff(chords, prepend=-1))]
    if verbatim:
        return notes[tops]
    uncovered = _uncovered(part.take(tops), performed, len(tops) / len(part))
    line = tops[uncovered]
    if performed and len(line) < 0.9 * len(part):
        line = line[~leaks(part, chords, tops, uncovered)]
    return notes[line]


def chord_numbers(part: Part, tempo: float) -> Ints:
    """For each played note, which chord it belongs to, counted from 0."""
    gaps = np.diff(part.onsets)
    # Notes that are close together but do not sound together are a fast run, not a chord.
    near = gaps < min(SPREAD * tempo / 60, WIDEST_SPREAD)
    lengths = part.durations[:-1].copy()
    lengths[1:] = np.maximum(lengths[1:], lengths[:-1] * (gaps[:-1] < SPREAD / 2))
    near &= gaps < lengths / 2
    # So are those that a sequencer has put on a grid.
    on_grid = np.abs(gaps * 24 - np.rint(gaps * 24)) < 0.1
    if on_grid.sum() > 0.9 * len(gaps):
        near &= gaps < SPREAD
    fresh = np.append(True, ~near)
    since = part.onsets - np.maximum.accumulate(np.where(fresh, part.onsets, -np.inf))
    fresh[1:] |= np.diff(since // (2 * WIDEST_SPREAD)) > 0
    return np.asarray(np.cumsum(fresh) - 1)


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
