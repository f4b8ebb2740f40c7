"""Telling when two melodies are settings of one tune, however ornamented or transposed.

They are when they share a third of their runs of seven moves: from beat to beat, or note to note.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from descant_engine.arrays import Ints
from descant_engine.music import Melody, ticks

Hashes = NDArray[np.uint32]
RUN, SAMPLE, FEWEST_SHARED = 7, 18, 4
BLANK = 2**32 - 1
MIXERS = np.array(
    [0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x27D4EB2F, 0x165667B1, 0xD3A2646D, 0xFD7046C5], np.int64
)


def runs(melody: Melody) -> tuple[Hashes, Hashes]:
    """The hashes, in rising order, of its runs from beat to beat and from note to note."""
    on_beat = ticks(melody.onsets) % ticks(min(melody.meter.beat, 1)) == 0
    return _hashed(melody.pitches[on_beat]), _hashed(melody.pitches)


def _hashed(pitches: Ints) -> Hashes:
    moves = (steps := np.diff(pitches))[steps != 0]
    sums = np.convolve(moves, MIXERS, "valid") if len(moves) >= RUN else moves[:0]
    return np.unique(((sums ^ sums >> 15) * 0x2C1B3C6D >> 13).astype(np.uint32))


def tune_families(melodies: Sequence[Melody]) -> Ints:
    """For each melody, the first that shares a third of its runs from beat to beat."""
    on_beats = [runs(melody)[0].tolist() for melody in melodies]
    families, holders = np.arange(len(melodies)), defaultdict[object, list[int]](list)
    for index, own in enumerate(on_beats):
        for other, shared in Counter(other for run in own for other in holders[run]).items():
            if 3 * shared >= max(len(own), len(on_beats[other])):
                joined = families[[index, other]]
                families[np.isin(families, joined)] = joined.min()
        for run in own:
            holders[run].append(index)
    return families


class Fingerprints:
    """A few hashes from each of many tunes (a min-hash sketch), from which no tune can be had."""

    def __init__(self, samples: Hashes) -> None:
        self.samples = samples
        """[tune, kind of run, hash]"""

    @classmethod
    def of(cls, melodies: Sequence[Melody]) -> "Fingerprints":
        samples = np.full((len(melodies), 2, SAMPLE), BLANK, np.uint32)
        for sample, melody in zip(samples, melodies, strict=True):
            for row, hashes in zip(sample, runs(melody), strict=True):
                row[: len(hashes)] = hashes[:SAMPLE]
        return cls(samples)

    @cached_property
    def _index(self) -> tuple[Hashes, Ints, Ints]:
        order = self.samples.argsort(axis=None)
        return (
            self.samples.ravel()[order],
            order // SAMPLE,
            (self.samples != BLANK).sum(axis=2).ravel(),
        )

    def settings_of(self, melody: Melody) -> Ints:
        """Which of the tunes this melody is a setting of."""
        hashes, rows, sizes = self._index
        found = []
        for kind, own in enumerate(runs(melody)):
            spans = zip(hashes.searchsorted(own), hashes.searchsorted(own, "right"), strict=True)
            hits = np.concatenate([rows[:0], *(rows[a:b] for a, b in spans if a < b)])
            hit, shared = np.unique(hits[hits % 2 == kind], return_counts=True)
            found.append(hit[(3 * shared >= sizes[hit]) & (shared >= FEWEST_SHARED)] // 2)
        return np.union1d(*found)
