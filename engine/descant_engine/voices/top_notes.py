"""A score as the analysis hears it: one line for each part, with a chord as its top note."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.music import TICKS, Part, Score, ticks
from descant_engine.music.selection import select_notes

PLAYED_TOGETHER = 0.03
"""Seconds. A hand does not strike the notes of a chord at quite the same time."""


@dataclass(frozen=True, eq=False)
class TopNotes:
    """By part and then by onset. A foreground, or a set of marks, is a mask over these."""

    score: Score
    parts: Ints
    onsets: Floats
    durations: Floats
    pitches: Ints
    chord_sizes: Ints
    places: Ints
    """Where each is among all the score's notes, counted through one part after another."""

    @classmethod
    def of(cls, score: Score) -> Self:
        if not any(score.parts):
            raise DescantError(f"'{score.name}' has no notes.")
        columns, earlier = [], 0
        for number, part in enumerate(score.parts):
            tops, sizes = _chords(score, part)
            lines = part.onsets[tops], part.durations[tops], part.pitches[tops]
            columns.append((np.full(len(tops), number), *lines, sizes, earlier + tops))
            earlier += len(part)
        return cls(score, *map(np.concatenate, zip(*columns, strict=True)))

    def __len__(self) -> int:
        return len(self.parts)

    @cached_property
    def voices(self) -> list[slice]:
        """Where each part's notes lie."""
        edges = np.searchsorted(self.parts, np.arange(len(self.score.parts) + 1))
        return [slice(*span) for span in pairwise(edges.tolist())]

    @cached_property
    def ends(self) -> Floats:
        return np.asarray(ticks(self.onsets + self.durations) / TICKS)

    @cached_property
    def seconds(self) -> Floats:
        """Each note's length by the clock."""
        lengths = self.score.timeline.seconds(self.ends) - self.score.timeline.seconds(self.onsets)
        return np.clip(lengths, 1e-3, 1e6)

    @cached_property
    def starts(self) -> Ints:
        """In whole milliseconds, so that times compare exactly."""
        return self.milliseconds(self.onsets)

    @cached_property
    def stops(self) -> Ints:
        return np.maximum(self.milliseconds(self.ends), self.starts + 1)

    def milliseconds(self, quarters: ArrayLike) -> Ints:
        seconds = self.score.timeline.seconds(ticks(quarters) / TICKS)
        return np.asarray(np.rint(1000 * seconds), dtype=np.int64)

    @cached_property
    def names(self) -> list[str]:
        return [part.name or f"Part {n}" for n, part in enumerate(self.score.parts, 1)]

    @cached_property
    def moments(self) -> Floats:
        """Every onset, once."""
        return np.unique(ticks(self.onsets)) / TICKS

    @cached_property
    def barlines(self) -> Floats:
        return self.score.bars.lines(self.ends.max())

    def bars(self, quarters: ArrayLike) -> Ints:
        """The number of the bar at each time."""
        return self.score.bars.numbers(quarters)

    def sounding(self, part: int, quarters: float) -> int | None:
        """The note that a part began most recently, unless it has ended."""
        voice, now = self.voices[part], ticks(quarters)
        note = voice.start + int(np.searchsorted(ticks(self.onsets[voice]), now, side="right")) - 1
        return note if note >= voice.start and ticks(self.ends[note]) > now else None

    def chord_of(self, place: int) -> int:
        """The top note above any note of the score."""
        return int(np.searchsorted(np.cumsum(self.chord_sizes), place, side="right"))

    def select(self, among: Bools, text: str, name: str) -> Bools:
        """Those of some notes that text such as `1-4,12` or `bars 1-2` names."""
        order = self.in_order(among)
        if not len(order):
            raise DescantError(f"'{name}' has no notes.")
        chosen = select_notes(text, self.bars(self.onsets[order]), name)
        return np.isin(np.arange(len(self)), order[list(chosen)])

    def among(self, parts: Ints, onsets: Floats) -> Bools:
        """The notes that start at these onsets in these parts."""
        count = len(self.voices)
        return np.isin(ticks(self.onsets) * count + self.parts, ticks(onsets) * count + parts)

    def in_order(self, chosen: Bools) -> Ints:
        """The indices of the chosen notes, by onset and then from the top down."""
        indices = np.flatnonzero(chosen)
        return indices[np.lexsort((-self.pitches[indices], ticks(self.onsets[indices])))]

    def by_part(self, chosen: Bools) -> list[Bools]:
        """The chosen notes as a mask over each part of the score."""
        sizes = np.cumsum([len(part) for part in self.score.parts])
        return np.split(np.isin(np.arange(sizes[-1]), self.places[chosen]), sizes[:-1])

    def line(self, chosen: Bools, name: str) -> Part:
        """The chosen notes as one part, with their words and marks."""
        every = replace(reduce(Part.joined, self.score.parts), upper=None)
        return Part(name, **every.take(self.places[self.in_order(chosen)]).columns)


def _chords(score: Score, part: Part) -> tuple[Ints, Ints]:
    """The index of each chord's top note, and the number of notes in it."""
    starts, stops = (
        score.timeline.seconds(part.onsets),
        score.timeline.seconds(part.onsets + part.durations),
    )
    begins = np.ones(len(starts), dtype=bool)
    # A quick run is no chord: each of its notes has ended by the time the next is under way.
    begins[1:] = np.diff(starts) > np.minimum(PLAYED_TOGETHER, (stops - starts)[:-1] / 4)
    firsts = np.flatnonzero(begins)
    from_the_top = np.lexsort((-part.durations, -part.pitches, np.cumsum(begins)))
    return from_the_top[firsts], np.diff(firsts, append=len(starts))


def covered(firsts: Ints, afters: Ints) -> tuple[Ints, Ints]:
    """Pair each note with every step from its first up to, but not including, its `after`."""
    counts = afters - firsts
    notes = np.repeat(np.arange(len(counts)), counts)
    return notes, np.arange(len(notes)) + (firsts - np.cumsum(counts) + counts)[notes]
