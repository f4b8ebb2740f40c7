"""Accompaniment that comes to the top of a played part only because the tune rests or is let go."""

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.music import Part

NEIGHBOURS = 8
NEARBY = 10
"""Chords, on either side of a note, in which the accompaniment must be seen to move by itself."""
SMALLEST_DIP = 3
"""Semitones. A note that is nearer than this to the tune around it is part of the tune."""
VOICING = 6
"""The least difference in velocity that shows the player bringing out the tune."""
ENOUGH = 1.45
"""Evidence, in which the accompaniment's own pitch counts 1, as does its loudness."""
BRUSHED = 0.1
"""A key that goes down with under this share of the usual velocity was touched by accident."""
SUSTAIN = 64


def leaks(part: Part, chords: Ints, tops: Ints, uncovered: Bools) -> Bools:
    """Which of the `uncovered` notes accompany. `tops` has the highest note of each chord."""
    line = tops[uncovered]
    found = _other_hand(part.pitches[line])
    if part.velocities is not None:
        found |= part.velocities[line] < BRUSHED * np.median(part.velocities[line])
    if not uncovered.all():
        found |= _figuration(part, np.bincount(chords), tops, uncovered)
    return found


def _other_hand(pitches: Ints) -> Bools:
    """Notes far below the tune, unless it went down to them by small intervals."""
    level = neighbourhoods(pitches, NEIGHBOURS)[:, NEIGHBOURS + NEIGHBOURS // 4]
    low = pitches < level - 12
    leapt = np.abs(np.diff(pitches, prepend=127)) > 7
    runs = np.cumsum(~low)
    entries = low & ~np.append(False, low[:-1])
    return np.asarray(low & np.isin(runs, runs[entries & leapt]))


def _figuration(part: Part, sizes: Ints, tops: Ints, uncovered: Bools) -> Bools:
    """Notes that are more like the covered ones around them than like the tune."""
    line, covered = np.flatnonzero(uncovered), np.flatnonzero(~uncovered)
    near = covered[
        (np.searchsorted(covered, line)[:, None] + np.arange(-3, 3)).clip(0, len(covered) - 1)
    ]
    pitches = part.pitches[tops]
    tune = _envelope(pitches[line], 3)
    dip = tune - pitches[line]
    likeness = (dip / np.maximum(tune - pitches[near].max(axis=1), 5)).clip(0, 1)
    softness = np.full(len(line), 0.2)
    if part.velocities is not None:
        loudness = part.velocities[tops]
        if np.quantile(loudness[line], 0.75) - np.quantile(loudness[covered], 0.75) >= VOICING:
            tune = _envelope(loudness[line], 3)
            gap = np.maximum(tune - np.median(loudness[near], axis=1), 2 * VOICING)
            softness = ((tune - loudness[line]) / gap).clip(0, 1.2)
    # The tune would have added a note to what the accompaniment plays.
    thin = sizes[line] <= np.median(sizes[near], axis=1)
    since = line - near[:, 2]
    goes_on = (since > 0) & (since <= 2)
    evidence = likeness + softness + 0.3 * thin + 0.2 * goes_on
    onsets, durations = part.onsets[tops[line]], part.durations[tops[line]]
    overlapped = np.append(False, durations[:-1] - np.diff(onsets) > durations[1:] / 8)
    evidence += 0.3 * (overlapped | _pedalled(part, onsets))
    seen = np.abs(near - line[:, None]).min(axis=1) <= NEARBY
    found = seen & (dip >= SMALLEST_DIP) & (evidence > ENOUGH)
    # A note that the tune reaches by step is the tune's, however soft.
    found[1:] &= found[:-1] | (np.abs(np.diff(pitches[line])) >= SMALLEST_DIP)
    return np.asarray(found)


def _envelope(values: Ints, reach: int) -> Ints:
    """The values with their dips filled in: the lower of the peaks on either side."""
    # A tune may well open with a low upbeat, but what trails after its end is not part of it.
    padded = np.pad(np.pad(values, (reach, 0), "edge"), (0, reach), "reflect")
    peaks = np.lib.stride_tricks.sliding_window_view(padded, reach + 1).max(axis=1)
    return np.asarray(np.minimum(peaks[:-reach], peaks[reach:]))


def _pedalled(part: Part, times: Floats) -> Bools:
    moves = [
        (onset, message[2])
        for onset, message in part.instrument.events
        if message[0] >> 4 == 0xB and message[1:2] == bytes([SUSTAIN]) and message[2:]
    ]
    onsets, depths = np.array([(-np.inf, 0), *moves]).T
    return np.asarray(depths[np.searchsorted(onsets, times, side="right") - 1] >= 64)


def neighbourhoods(values: Floats | Ints, reach: int) -> Floats:
    """For each note, the values of the notes within reach, in rising order."""
    padded = np.pad(values.astype(float), reach, mode="symmetric")
    return np.sort(np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1))
