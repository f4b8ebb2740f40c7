"""Which notes are struck together, and which sound together."""

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music import Part, Timeline

PLAYED_TOGETHER = 0.03
"""Seconds. A hand does not strike the notes of a chord at quite the same time."""


def struck_together(starts: Floats, stops: Floats, spread: float = PLAYED_TOGETHER) -> Ints:
    """The number of each note's chord, from 0. Times are in seconds, and in order."""
    begins = np.ones(len(starts), dtype=bool)
    # A quick run is no chord: each of its notes has ended by the time the next is under way.
    begins[1:] = np.diff(starts) > np.minimum(spread, (stops - starts)[:-1] / 4)
    return np.asarray(np.cumsum(begins) - 1)


def chords_of(part: Part, timeline: Timeline) -> tuple[Ints, Ints]:
    """For each note, the number of its chord, and how many notes lie above it there."""
    ends = part.onsets + part.durations
    chords = struck_together(timeline.seconds(part.onsets), timeline.seconds(ends))
    depths = np.empty_like(chords)
    from_the_top = np.lexsort((-part.durations, -part.pitches, chords))
    depths[from_the_top] = np.arange(len(part)) - np.searchsorted(chords, chords)
    return chords, depths


def covered(firsts: Ints, afters: Ints) -> tuple[Ints, Ints]:
    """Pair each note with every step from its first up to, but not including, its `after`."""
    counts = afters - firsts
    notes = np.repeat(np.arange(len(counts)), counts)
    return notes, np.arange(len(notes)) + (firsts - np.cumsum(counts) + counts)[notes]
