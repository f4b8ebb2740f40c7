"""Passages shared with a corpus. A passage is its intervals, so any key or rhythm counts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.music import Melody

GAP = b"\xff"


class Quotation(NamedTuple):
    length: int
    note: int
    source: str
    source_note: int


class Quotations:
    def __init__(self, melodies: Sequence[Melody]) -> None:
        self._melodies = melodies
        # With a gap after each melody there is one byte a note.
        self._text = b"".join(_intervals(melody.pitches) + GAP for melody in melodies)
        self._starts = np.cumsum([0] + [len(melody) for melody in melodies])
        self._passages: dict[int, set[bytes]] = {}

    def longest(self, pitches: Ints) -> Quotation | None:
        """The longest passage that is also in the corpus, or None if no interval is."""
        intervals, size, found = _intervals(pitches), 0, None
        for note in range(len(intervals)):
            while note + size < len(intervals):
                at = self._text.find(intervals[note : note + size + 1])
                if at < 0:
                    break
                size, found = size + 1, (note, at)
        if found is None:
            return None
        note, at = found
        source = int(self._starts.searchsorted(at, side="right")) - 1
        return Quotation(
            size + 1, note, self._melodies[source].name, at - int(self._starts[source])
        )

    def excess(self, limit: int) -> Callable[[Ints], int]:
        """A function that counts the notes which take a quotation past `limit` notes."""
        if limit not in self._passages:
            text = self._text
            self._passages[limit] = {text[at : at + limit] for at in range(len(text) - limit)}
        passages = self._passages[limit]

        def count(pitches: Ints) -> int:
            text = _intervals(pitches)
            return sum(text[at : at + limit] in passages for at in range(len(text) - limit + 1))

        return count


def _intervals(pitches: Ints) -> bytes:
    return (pitches[1:] - pitches[:-1] + 127).astype(np.uint8).tobytes()
