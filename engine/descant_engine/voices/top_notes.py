"""A score as the analysis hears it: one line for each voice, with a chord as its top note."""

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
from descant_engine.voices.chords import chords_of
from descant_engine.voices.separation import Separation


@dataclass(frozen=True, eq=False)
class TopNotes:
    """By voice and then by onset. A foreground, or a set of marks, is a mask over these.

    Here a part is one of `score`, which has a part for each voice. `separation` has the file's.
    """

    separation: Separation
    parts: Ints
    onsets: Floats
    durations: Floats
    pitches: Ints
    chord_sizes: Ints
    places: Ints
    """Where each is among all the score's notes, counted through one part after another."""

    @classmethod
    def of(cls, score: Score) -> Self:
        """With each part as one voice."""
        return cls.by_voice(Separation.none(score))

    @classmethod
    def by_voice(cls, separation: Separation) -> Self:
        score = separation.score
        if not any(score.parts):
            raise DescantError(f"'{score.name}' has no notes.")
        columns, earlier = [], 0
        for number, part in enumerate(score.parts):
            chords, depths = chords_of(part, score.timeline)
            tops, sizes = np.flatnonzero(depths == 0), np.bincount(chords)
            lines = part.onsets[tops], part.durations[tops], part.pitches[tops]
            columns.append((np.full(len(tops), number), *lines, sizes, earlier + tops))
            earlier += len(part)
        return cls(separation, *map(np.concatenate, zip(*columns, strict=True)))

    def __len__(self) -> int:
        return len(self.parts)

    @property
    def score(self) -> Score:
        return self.separation.score

    @property
    def names(self) -> list[str]:
        return self.separation.names

    @cached_property
    def depths(self) -> Ints:
        """How many notes of the file's part are struck with each, and lie above it."""
        return self.separation.depths[self.places]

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

    def above(self, chosen: Bools) -> Bools:
        """The top notes above any of the score's notes."""
        firsts = np.cumsum(self.chord_sizes) - self.chord_sizes
        return np.asarray(np.logical_or.reduceat(chosen, firsts))

    def struck_with(self, chosen: Bools) -> Bools:
        """The chosen notes, and those of other voices in the same chords of the file's parts."""
        chords = self.separation.chords[self.places]
        return np.isin(chords, chords[chosen])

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
        return _masks(self.score, self.places[chosen])

    def without(self, chosen: Bools) -> list[Part]:
        """The file's own parts, less the chosen notes."""
        whole = self.separation.whole
        masks = _masks(whole, self.separation.places[self.places[chosen]])
        return [part.take(~own) for part, own in zip(whole.parts, masks, strict=True)]

    def line(self, chosen: Bools, name: str) -> Part:
        """The chosen notes as one part, with their words and marks."""
        every = replace(reduce(Part.joined, self.score.parts), upper=None, voices=None)
        return Part(name, **every.take(self.places[self.in_order(chosen)]).columns)


def _masks(score: Score, places: Ints) -> list[Bools]:
    sizes = np.cumsum([len(part) for part in score.parts])
    return np.split(np.isin(np.arange(sizes[-1]), places), sizes[:-1])
