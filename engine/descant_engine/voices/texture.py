"""Ways to set a note beside its neighbours: in its own voice, and in the others at that time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Floats, Ints
from descant_engine.voices.chords import covered
from descant_engine.voices.top_notes import TopNotes


class Groups:
    """The notes that agree in every given way. Each method gives a value for each note."""

    def __init__(self, *ways: ArrayLike) -> None:
        hashed = np.zeros(np.shape(ways[0]), dtype=np.int64)
        for way in ways:
            hashed = hashed * 1_000_003 + np.asarray(way).astype(np.int64)
        _, self.ids, self._sizes = np.unique(hashed, return_inverse=True, return_counts=True)

    @cached_property
    def size(self) -> Floats:
        return self._sizes.astype(np.float64)[self.ids]

    def sum(self, values: ArrayLike) -> Floats:
        return np.asarray(np.bincount(self.ids, values)[self.ids], dtype=np.float64)

    def mean(self, values: ArrayLike) -> Floats:
        return self.sum(values) / self.size

    def max(self, values: ArrayLike) -> Floats:
        best = np.full(len(self._sizes), -np.inf)
        np.maximum.at(best, self.ids, np.asarray(values, dtype=np.float64))
        return best[self.ids]

    def distinct(self, way: ArrayLike) -> Floats:
        return self.sum(1 / Groups(self.ids, way).size)


class Texture:
    """A grid has a row for each part and a column for each moment at which some note starts."""

    def __init__(self, notes: TopNotes) -> None:
        self.notes = notes
        self.times, self.moments = np.unique(notes.starts, return_inverse=True)
        self._cells = notes.parts * len(self.times) + self.moments

    @cached_property
    def sounding(self) -> Floats:
        return self.held(self.notes.pitches)

    def held(self, values: Ints | Floats) -> Floats:
        """The grid of the value of each note for as long as it sounds, with NaN for rests."""
        notes = self.notes
        held, moments = covered(self.moments, np.searchsorted(self.times, notes.stops))
        grid = np.full((len(notes.voices), len(self.times)), np.nan)
        np.fmax.at(grid, (notes.parts[held], moments), values[held].astype(np.float64))
        return grid

    def at_notes(self, grid: Ints | Floats) -> Floats:
        return np.asarray(grid.take(self._cells), dtype=np.float64)

    def neighbour(self, values: ArrayLike, step: int, edge: float = 0) -> Floats:
        """The value of the note so many places on in the same part, or `edge` if there is none."""
        parts = self.notes.parts
        other = np.arange(len(parts)) + step
        there = (other >= 0) & (other < len(parts)) & (parts.take(other, mode="clip") == parts)
        return np.where(there, np.asarray(values).take(other, mode="clip"), edge)

    def against_others(self, grid: Floats) -> Iterator[Floats]:
        """Each note's value on a grid, then its lead over the best part's and over the mean."""
        own, present = self.at_notes(grid), ~np.isnan(grid)
        yield own
        yield own - np.fmax.reduce(grid, axis=0)[self.moments]
        yield own - (grid.sum(axis=0, where=present) / present.sum(axis=0))[self.moments]


class Neighbourhood:
    """For each cell of the grid, the notes of that part which start around that moment."""

    def __init__(self, texture: Texture, before: int, after: int) -> None:
        lines = [texture.notes.starts[voice] for voice in texture.notes.voices]
        offsets = np.array([[voice.start] for voice in texture.notes.voices])
        self._firsts, self._afters = (
            offsets + np.array([np.searchsorted(line, texture.times + reach) for line in lines])
            for reach in (-before, after + 1)
        )
        self.count: Floats = np.where(
            self._afters > self._firsts, self._afters - self._firsts, np.nan
        )

    def mean(self, values: ArrayLike) -> Floats:
        sums = np.concatenate([[0.0], np.cumsum(values)])
        return np.asarray((sums.take(self._afters) - sums.take(self._firsts)) / self.count)
