"""Finding the melodies of a corpus that would give a melody away, in any key."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from descant_engine.model.kinship import FEWEST_SHARED, runs
from descant_engine.music import Melody, ticks

OPENING_NOTES = 8
NOTES_TO_A_SLIP = 6
"""A copy may have one wrong note in so many."""


class NearCopies:
    """Copies with wrong notes, other settings of the tune, and what it is an excerpt of."""

    def __init__(self, melodies: Sequence[Melody]) -> None:
        self._melodies = melodies
        self._by_rhythm = defaultdict[bytes, list[int]](list)
        self._by_opening = defaultdict[bytes, list[int]](list)
        hashed = [runs(melody) for melody in melodies]
        self._runs = []
        for kind in zip(*hashed, strict=True):
            hashes, sizes = np.concatenate(kind), [*map(len, kind)]
            order = hashes.argsort()
            self._runs.append((hashes[order], np.repeat(range(len(kind)), sizes)[order], sizes))
        for index, melody in enumerate(melodies):
            self._by_rhythm[_rhythm(melody)].append(index)
            if len(melody) >= OPENING_NOTES:
                self._by_opening[_opening(melody)].append(index)

    def of(self, melody: Melody) -> set[int]:
        """A melody that opens as this one does counts too, with its own near copies.

        So a stimulus that departs from a known tune is heard by the same model as that tune.
        """
        found = self._like(melody)
        for index in self._by_opening.get(_opening(melody), ()):
            found |= self._like(self._melodies[index])
        return found

    def _like(self, melody: Melody) -> set[int]:
        return self._with_slips(melody) | self._sharing_runs(melody)

    def _with_slips(self, melody: Melody) -> set[int]:
        """One slip spoils every run of a short melody, so these are compared note by note."""
        alike = self._by_rhythm.get(_rhythm(melody))
        if not alike:
            return set()
        gaps = np.array([self._melodies[index].pitches for index in alike]) - melody.pitches
        slips = (gaps != np.median(gaps, axis=1, keepdims=True)).sum(axis=1)
        return set(np.array(alike)[slips <= len(melody) // NOTES_TO_A_SLIP].tolist())

    def _sharing_runs(self, melody: Melody) -> set[int]:
        """Those that share a third of the runs of both, or half of the shorter one's."""
        found = set()
        for own, (hashes, holders, sizes) in zip(runs(melody), self._runs, strict=False):
            spans = zip(hashes.searchsorted(own), hashes.searchsorted(own, "right"), strict=True)
            hits = Counter(index for a, b in spans if a < b for index in holders[a:b].tolist())
            for index, shared in hits.items():
                fewer, more = sorted((len(own), sizes[index]))
                if shared >= FEWEST_SHARED and (3 * shared >= more or 2 * shared >= fewer):
                    found.add(index)
        return found


def _rhythm(melody: Melody) -> bytes:
    return np.diff(ticks(melody.onsets)).tobytes()


def _opening(melody: Melody) -> bytes:
    notes = melody.pitches[:OPENING_NOTES], ticks(melody.onsets[:OPENING_NOTES])
    return np.diff(notes).tobytes()
