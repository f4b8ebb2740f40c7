"""Giving notes new lengths: at their neighbours' expense, or by pushing later notes along."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from descant_engine.music.bars import TICKS, snap, ticks
from descant_engine.music.melody import Melody
from descant_engine.music.selection import only, runs


def with_lengths(melody: Melody, lengths: Mapping[int, float], push: bool) -> Melody:
    if push:
        return _pushed(melody, lengths)
    for run in reversed(runs(lengths)):
        melody = _fitted(_pushed(melody, {note: lengths[note] for note in run}), melody, run.stop)
    return melody


def _pushed(melody: Melody, lengths: Mapping[int, float]) -> Melody:
    onsets, durations = ticks(melody.onsets), ticks(melody.durations)
    for note, length in lengths.items():
        wanted = int(ticks(length))
        if note + 1 < len(melody):
            room = onsets[note + 1] - onsets[note]
            longer = wanted > durations[note]
            growth = max(0, wanted - room) if longer else wanted - min(durations[note], room)
            onsets[note + 1 :] += growth
        durations[note] = wanted
    return replace(melody, onsets=onsets / TICKS, durations=durations / TICKS)


def _fitted(pushed: Melody, before: Melody, neighbour: int) -> Melody:
    """With the notes from `neighbour` on ending where they did. Any left with no time go."""
    if neighbour == len(before):
        return pushed
    end = pushed.onsets[neighbour - 1] + pushed.durations[neighbour - 1]
    ends, later = before.onsets + before.durations, np.arange(len(before)) >= neighbour
    onsets = np.where(later, before.onsets.clip(end), pushed.onsets)
    # Time that is given up before a rest, a barline or a new phrase becomes a rest.
    joined = ticks(ends[neighbour - 1]) == ticks(before.onsets[neighbour])
    if joined and before.bars.locate(before.onsets[neighbour])[1]:
        onsets[neighbour] = onsets[neighbour] if before.phrase_ends[neighbour - 1] else end
    durations = np.where(later, ends - onsets, pushed.durations)
    fitted = replace(pushed, onsets=snap(onsets), durations=snap(durations))
    return only(fitted, np.flatnonzero(ticks(durations) > 0))
