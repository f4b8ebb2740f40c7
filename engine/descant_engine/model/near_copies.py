"""Finding the melodies of a corpus that would give a melody away, in any key."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.model.kinship import FEWEST_SHARED, runs
from descant_engine.music import Melody, ticks

OPENING_NOTES = 8
NOTES_TO_A_SLIP = 6
"""A copy may have one wrong note in so many."""
EXCERPT_NOTES = range(10, 41)
"""A shorter passage is found in many tunes by chance, and a longer one is found by its runs."""


class NearCopies:
    """Copies with wrong notes, other settings of the tune, and what it is an excerpt of."""

    def __init__(self, melodies: Sequence[Melody]) -> None:
        self._melodies = melodies
        self._by_rhythm = defaultdict[bytes, list[int]](list)
        self._by_opening = defaultdict[bytes, list[int]](list)
        self._moves = np.concatenate([_moves(melody) for melody in melodies])
        self._starts = np.cumsum([0, *map(len, melodies)])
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
        """A melody that opens as this one does, or holds it, brings its own near copies.

        So a stimulus that departs from a known tune is heard by the same model as that tune.
        """
        found = self._like(melody)
        for index in {*self._by_opening.get(_opening(melody), ()), *self._holding(melody)}:
            found |= self._like(self._melodies[index])
        return found

    def _like(self, melody: Melody) -> set[int]:
        return self._with_slips(melody) | self._sharing_runs(melody)

    def _holding(self, melody: Melody) -> list[int]:
        """Those that have it as a passage, but for one wrong note, which spoils two moves."""
        places = len(self._moves) - len(melody) + 1
        if len(melody) not in EXCERPT_NOTES or places < 1:
            return []
        own, spoiled = _moves(melody)[:-1], np.zeros(places, np.int8)
        for at, move in enumerate(own):
            spoiled += self._moves[at : at + places] != move
        found = []
        for place in np.flatnonzero(spoiled <= 2).tolist():
            index = int(self._starts.searchsorted(place, "right")) - 1
            first, other = place - self._starts[index], self._melodies[index]
            passage = other.take(np.arange(first, min(first + len(melody), len(other))))
            if _rhythm(passage) == _rhythm(melody) and _slips(passage.pitches, melody) <= 1:
                found.append(index)
        return found

    def _with_slips(self, melody: Melody) -> set[int]:
        """One slip spoils every run of a short melody, so these are compared note by note."""
        alike = self._by_rhythm.get(_rhythm(melody))
        if not alike:
            return set()
        slips = _slips(np.array([self._melodies[index].pitches for index in alike]), melody)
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


def same_moves(one: Melody, other: Melody) -> bool:
    return np.array_equal(_moves(one), _moves(other))


def _slips(pitches: Ints, melody: Melody) -> Ints:
    """How many notes of each row differ from the melody's, in the key that fits."""
    gaps = pitches - melody.pitches
    return np.asarray((gaps != np.median(gaps, axis=-1, keepdims=True)).sum(axis=-1))


def _moves(melody: Melody) -> Ints:
    """For each note, the time and the interval to the next, as one number."""
    return np.append(256 * np.diff(ticks(melody.onsets)) + np.diff(melody.pitches), 0)


def _rhythm(melody: Melody) -> bytes:
    return np.diff(ticks(melody.onsets)).tobytes()


def _opening(melody: Melody) -> bytes:
    notes = melody.pitches[:OPENING_NOTES], ticks(melody.onsets[:OPENING_NOTES])
    return np.diff(notes).tobytes()
