"""A part's notes gathered into chords, and those that overlap dealt out to voices."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from descant_engine.music import Part, ticks

MOST_VOICES = 4
"""On one staff, as in the notation programs."""


class Stack(NamedTuple):
    """Notes that start and stop together, and so share a stem."""

    start: int
    stop: int
    notes: list[int]
    """Their indices in the part."""
    rank: tuple[bool, int]
    """The upper or sung voice comes first, and then the highest."""


def voices(part: Part, single: bool) -> list[list[Stack]]:
    """From the top down. In the last voice, or a `single` one, notes are cut to meet."""
    left, dealt = _stacks(part), list[list[Stack]]()
    while left and not single and len(dealt) < MOST_VOICES - 1:
        voice, others = list[Stack](), list[Stack]()
        for index, stack in enumerate(left):
            free = not voice or voice[-1].stop <= stack.start
            (voice if free and not _is_under(left, index) else others).append(stack)
        dealt.append(voice)
        left = others
    last: list[Stack] = []
    for start, group in groupby(left, lambda stack: stack.start):
        together = list(group)
        if last and last[-1].stop > start:
            last[-1] = last[-1]._replace(stop=start)
        last.append(together[0]._replace(notes=[note for each in together for note in each.notes]))
    return [*dealt, last] if last or not dealt else dealt


def _stacks(part: Part) -> list[Stack]:
    starts = ticks(part.onsets)
    stops = np.maximum(ticks(part.onsets + part.durations), starts + 1)
    upper = np.zeros(len(part), bool) if part.upper is None else part.upper
    sung = upper if part.syllables is None else upper | (part.syllables != "").any(axis=1)
    together = defaultdict(list)
    for note, key in enumerate(zip(starts.tolist(), stops.tolist(), upper.tolist(), strict=True)):
        together[key].append(note)
    ranks = list(zip(sung.tolist(), part.pitches.tolist(), strict=True))
    stacks = [
        Stack(start, stop, notes, max(ranks[note] for note in notes))
        for (start, stop, _), notes in together.items()
    ]
    return sorted(stacks, key=lambda stack: (-stack.start, stack.rank), reverse=True)


def _is_under(stacks: list[Stack], index: int) -> bool:
    """Whether something that outranks it starts while it sounds."""
    stack = stacks[index]
    for later in range(index + 1, len(stacks)):
        if stack.rank[0] or stacks[later].start >= stack.stop:
            break
        if stacks[later].rank > stack.rank:
            return True
    return False
