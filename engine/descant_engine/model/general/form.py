"""How a tune is built, apart from its notes: phrases, returning bars, cadences and climax."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from descant_engine.arrays import Bools, Ints
from descant_engine.model.general.inputs import REACH
from descant_engine.music import Melody, in_force, ticks

UNKNOWN = -1
FURTHEST_RETURN = 40
"""In bars."""


class Relation(IntEnum):
    """What a bar is to its source, an earlier bar, from the loosest to the closest."""

    UNKNOWN = UNKNOWN
    NEW = 0
    """No earlier bar has its pitches, though its source may have its rhythm."""
    SEQUENCE = 1
    """The same intervals and rhythm, from another pitch."""
    VARIED = 2
    """Half of its notes are the source's."""
    OPENING = 3
    """The first half is the source's, and then it goes its own way."""
    EXACT = 4


@dataclass(frozen=True, eq=False)
class Form:
    """Times are in ticks, and bars count from 0, which may be a pickup."""

    phrase_starts: Ints
    end: int
    closed: Ints
    """For each phrase: 1 if it ends on the tonic, 0 if not, or UNKNOWN."""
    sources: Ints
    """For each bar, or UNKNOWN."""
    relations: Ints
    same_rhythms: Bools
    climax: int = UNKNOWN
    """The bar that first reaches the highest note."""
    centre: int = 69
    """The mean pitch."""
    pace: int = UNKNOWN
    """The notes in eight pulses, on average."""

    @classmethod
    def phrased(cls, melody: Melody) -> Self:
        """Only the phrases: nothing that sums up the notes."""
        starts, bars = (
            ticks(melody.onsets[melody.phrase_starts]),
            len(melody.bars.lines(melody.end)),
        )
        sources, relations = np.full((2, bars), UNKNOWN)
        closed = np.full(len(starts), UNKNOWN)
        return cls(starts, int(ticks(melody.end)), closed, sources, relations, np.zeros(bars, bool))

    @classmethod
    def of(cls, melody: Melody) -> Self:
        keys, lasts = melody.timeline.keys, [phrase[-1] for phrase in melody.phrases]
        tonics = np.array([key.tonic for _, key in keys])[in_force(keys, melody.onsets[lasts])]
        bars = bar_contents(melody)
        found: list[tuple[int, int, bool]] = []
        for index in range(len(bars)):
            found.append(_relate(bars, index, found[-1][0] + 1 if found else UNKNOWN))
        sources, relations, same_rhythms = map(np.array, zip(*found, strict=True))
        return cls(
            ticks(melody.onsets[melody.phrase_starts]),
            int(ticks(melody.end)),
            (melody.pitches[lasts] % 12 == tonics).astype(np.int64),
            sources,
            relations,
            same_rhythms,
            int(melody.bars.locate(melody.onsets[melody.pitches.argmax()])[0]),
            round(melody.pitches.mean()),
            round(8 * len(melody) * melody.meter.pulse / (melody.end - melody.onsets[0])),
        )


@dataclass(frozen=True)
class _Bar:
    first_note: int
    rhythm: list[tuple[int, int]]
    pitches: list[int]
    notes: set[tuple[int, int]]
    opening: set[tuple[int, int]]


def bar_contents(melody: Melody) -> list[_Bar]:
    lines = melody.bars.lines(melody.end)
    bars, offsets = melody.bars.locate(melody.onsets)
    firsts = np.searchsorted(bars, np.arange(len(lines) + 1)).tolist()
    halves = ticks([meter.bar / 2 for _, meter in melody.bars.changes])[melody.bars.sections(lines)]
    times, lengths, pitches = (
        ticks(offsets).tolist(),
        ticks(melody.durations).tolist(),
        melody.pitches.tolist(),
    )
    made = []
    for first, stop, half in zip(firsts, firsts[1:], halves.tolist(), strict=False):
        own = slice(first, stop)
        notes = set(zip(times[own], pitches[own], strict=True))
        rhythm = list(zip(times[own], lengths[own], strict=True))
        made.append(_Bar(first, rhythm, pitches[own], notes, {n for n in notes if n[0] < half}))
    return made


def _relate(bars: list[_Bar], index: int, expected: int) -> tuple[int, int, bool]:
    """A bar's source, its relation to that, and whether they share a rhythm."""
    bar, best, found = bars[index], (0.0,), (UNKNOWN, int(Relation.NEW), False)
    for source in range(max(index - FURTHEST_RETURN, 0), index if bar.notes else 0):
        other = bars[source]
        if bar.first_note - other.first_note > REACH:
            continue
        shared = len(bar.notes & other.notes) / max(len(bar.notes), len(other.notes))
        timed, relation = bar.rhythm == other.rhythm, Relation.NEW
        if timed and shared == 1:
            relation = Relation.EXACT
        elif shared >= 0.5:
            relation = Relation.OPENING if bar.opening == other.opening else Relation.VARIED
        elif timed and len(bar.pitches) > 2:
            moves = [ours - theirs for ours, theirs in zip(bar.pitches, other.pitches, strict=True)]
            if 0 not in moves and max(moves) - min(moves) <= 1:
                relation = Relation.SEQUENCE
        if relation or timed:
            # A passage that is coming back is likelier to go on than to jump, and likelier to
            # be a square number of bars away.
            distance, follows = index - source, source == expected
            likeness = (
                min(relation, 2) + (relation == Relation.EXACT),
                bool(relation) * shared + 0.3 * follows,
            )
            rank = (1.0, *likeness, min(distance & -distance, 8), -distance)
            if rank > best:
                best, found = rank, (source, int(relation), timed)  # type: ignore[assignment]
    return found
