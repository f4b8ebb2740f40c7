"""Telling versions of a tune apart at a glance."""

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.music.bars import TICKS, ticks
from descant_engine.music.melody import Melody


def contour(melody: Melody, points: int) -> Floats:
    """The mean pitch in each of so many equal stretches of time. A note holds through a rest."""
    times = np.append(melody.onsets, melody.end)
    area = np.concatenate([[0], np.cumsum(np.diff(times) * melody.pitches)])
    edges = np.linspace(times[0], times[-1], points + 1)
    return np.asarray(np.diff(np.interp(edges, times, area)) / np.diff(edges))


def contour_bars(melody: Melody, points: int) -> list[int]:
    """The bar in the middle of each of those stretches."""
    return _bars(melody, np.linspace(melody.onsets[0], melody.end, 2 * points + 1)[1::2])


def changed_bars(melody: Melody, before: Melody) -> list[int]:
    """The bars whose notes or chords differ."""
    onsets = np.array([event[0] for event in _events(melody) ^ _events(before)]) / TICKS
    return sorted(set(_bars(max(melody, before, key=lambda each: each.end), onsets)))


def _bars(melody: Melody, onsets: Floats) -> list[int]:
    """A pickup counts with bar 1."""
    return [max(1, bar) for bar in melody.bars.numbers(onsets).tolist()]


def _events(melody: Melody) -> set[tuple[object, ...]]:
    columns = ticks(melody.onsets), ticks(melody.durations), melody.pitches
    notes = zip(*(column.tolist() for column in columns), strict=True)
    return {*notes, *((round(onset * TICKS), chord) for onset, chord in melody.timeline.chords)}
