"""A corpus as a long-term memory: every note, sorted by the intervals that led up to it.

The notes whose pasts are most like a melody's are then neighbours, found by one binary search.
Each note is there twice if it is on a pulse: the second time with only the pulses before it,
which ornaments do not disturb.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.compiled import inlined, kernel, wide
from descant_engine.model.general.frame import Line, latest, value_class
from descant_engine.music import Melody, in_force, ticks

ORDER, BITS = 11, 5
"""A past is the last note's degree, and then so many intervals of so many bits, latest first."""
NEIGHBOURS = 24
EVERY_NOTE = 1
"""As a pulse, in ticks."""


class CorpusIndex(NamedTuple):
    """A row for each note of the corpus, in the order of their pasts."""

    pasts: Ints
    intervals: Ints
    """From the last note of the past."""
    values: Ints
    melodies: Ints


def memorise(melodies: Sequence[Melody]) -> CorpusIndex:
    tables = [np.empty((0, 4), np.int64)]
    for index, melody in enumerate(melodies):
        keys = melody.timeline.keys
        tonics = np.array([key.tonic for _, key in keys])[in_force(keys, melody.onsets)]
        table = np.full((2 * len(melody), 4), index)
        tables.append(
            table[: _tabulate(Line.of(melody), tonics, int(ticks(melody.meter.pulse)), table)]
        )
    rows = np.vstack(tables)
    return CorpusIndex(*rows[rows[:, 0].argsort(kind="stable")].T.copy())


@kernel
def _tabulate(line: Line, tonics: Ints, pulse: int, table: Ints) -> int:
    row = 0
    for note in range(1, len(line.pitches)):
        for grid in (EVERY_NOTE, pulse):
            packed, last = past(line, note, tonics[note], grid)
            if line.onsets[note] % grid == 0 and packed >= 0:
                table[row, 0], table[row, 1] = packed, line.pitches[note] - last
                table[row, 2], row = value_class(line.durations[note]), row + 1
    return row


@inlined
def past(line: Line, note: int, tonic: int, grid: int) -> tuple[int, int]:
    """The notes on a grid before this one, packed, or -1 if there are none; and the last pitch."""
    packed, last, later, intervals = -1, -1, -1, 0
    for earlier in range(note - 1, max(note - 65, -1), -1):
        pitch = line.pitches[earlier]
        if line.onsets[earlier] % grid or intervals == ORDER:
            continue
        if packed < 0:
            packed, last = (pitch - tonic) % 12 + 12 * (grid != EVERY_NOTE), pitch
        elif pitch != later or grid == EVERY_NOTE:
            packed, intervals = (
                packed << BITS | min(max(later - pitch, -15), 15) + 16,
                intervals + 1,
            )
        later = pitch
    return wide(packed << BITS * (ORDER - intervals) if packed >= 0 else -1), wide(last)


@inlined
def shared_order(one: int, other: int) -> int:
    """How many notes two pasts have in common."""
    order = 0
    while order <= ORDER and (one ^ other) >> BITS * (ORDER - order) == 0:
        order += 1
    return order


@inlined
def neighbours(memory: CorpusIndex, packed: int) -> tuple[int, int]:
    at = latest(memory.pasts, packed)
    return max(at - NEIGHBOURS, 0), min(at + NEIGHBOURS, len(memory.pasts))


def like_passages(
    memory: CorpusIndex, line: Line, note: int, tonic: int, enough: int
) -> tuple[int, Ints]:
    """The most notes before this one that `enough` passages share, and how those went on."""
    packed = past(line, note, tonic, EVERY_NOTE)[0]
    for order in range(min(note, ORDER + 1), 0, -1):
        size = 1 << BITS * (ORDER + 1 - order)
        first, stop = memory.pasts.searchsorted(
            [packed // size * size, packed // size * size + size]
        )
        if stop - first >= enough:
            break
    return order, memory.intervals[first:stop]
