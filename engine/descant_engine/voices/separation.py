"""The voices within each part: the file's own where it has them, and otherwise found."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.music import Part, Score, Timeline, ticks
from descant_engine.voices.chords import chords_of
from descant_engine.voices.polyphony import APART, INDEPENDENT, Polyphony
from descant_engine.voices.voice_search import COSTS, Costs, search_voices

SLIGHT = 0.05
"""A voice with less than this share of its part's notes joins the nearest in pitch."""
STEPWISE = 0.3
"""An inner voice with a smaller share of steps than this only fills in the harmony."""


@dataclass(frozen=True, eq=False)
class Separation:
    """Notes are counted through one part after another, and so are voices."""

    whole: Score
    voices: tuple[Ints, ...]
    """For each part, the voice of each note, from 0 at the top."""

    @classmethod
    def of(cls, score: Score) -> Self:
        return cls(score, tuple(separate(part, score.timeline) for part in score.parts))

    @classmethod
    def none(cls, score: Score) -> Self:
        """Each part as one voice."""
        return cls(score, tuple(np.zeros(len(part), np.int64) for part in score.parts))

    @cached_property
    def counts(self) -> list[int]:
        """The number of voices in each part. A silent part has one."""
        return [int(voices.max(initial=0)) + 1 for voices in self.voices]

    @cached_property
    def parts(self) -> Ints:
        """The index of each voice's part."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def ranks(self) -> Ints:
        """How many voices of its own part lie above each voice."""
        return np.concatenate([np.arange(count) for count in self.counts])

    @cached_property
    def numbers(self) -> list[str]:
        """As users see them: `3` for the whole of part 3, and `3.2` for its second voice."""
        return [
            f"{part + 1}.{rank + 1}" if self.counts[part] > 1 else str(part + 1)
            for part, rank in zip(self.parts, self.ranks, strict=True)
        ]

    @cached_property
    def part_names(self) -> list[str]:
        return [part.name or f"Part {n}" for n, part in enumerate(self.whole.parts, 1)]

    @cached_property
    def names(self) -> list[str]:
        return [
            self.part_names[part] + f", voice {rank + 1}" * (self.counts[part] > 1)
            for part, rank in zip(self.parts, self.ranks, strict=True)
        ]

    @cached_property
    def score(self) -> Score:
        """With a part for each voice."""
        lines = []
        for part, rank, name in zip(self.parts, self.ranks, self.names, strict=True):
            line = self.whole.parts[part]
            if self.counts[part] > 1:
                line = replace(line.take(self.voices[part] == rank), name=name)
            lines.append(line)
        return replace(self.whole, parts=tuple(lines))

    @cached_property
    def owners(self) -> Ints:
        """The voice of each note of `whole`."""
        firsts = np.flatnonzero(self.ranks == 0)
        return np.concatenate([first + own for first, own in zip(firsts, self.voices, strict=True)])

    @cached_property
    def places(self) -> Ints:
        """Where each note of `score` is in `whole`."""
        return np.argsort(self.owners, kind="stable")

    @cached_property
    def chords(self) -> Ints:
        """For each note of `score`, the chord of its part that it is struck in, across voices."""
        chords = [own * len(self.counts) + part for part, (own, _) in enumerate(self._chords)]
        return np.concatenate(chords)[self.places]

    @cached_property
    def depths(self) -> Ints:
        """And how many notes lie above it in that chord."""
        return np.concatenate([depths for _, depths in self._chords])[self.places]

    @cached_property
    def _chords(self) -> list[tuple[Ints, Ints]]:
        return [chords_of(part, self.whole.timeline) for part in self.whole.parts]


def separate(part: Part, timeline: Timeline, costs: Costs = COSTS) -> Ints:
    """The voice of each note, from 0 at the top."""
    labels = np.zeros(len(part), np.int64)
    if (ticks(part.onsets + part.durations)[:-1] <= ticks(part.onsets)[1:]).all():
        return labels
    if part.voices is not None and part.voices.any():
        return _tidied(part, part.voices)
    if (notes := Polyphony.of(part, timeline)).voice_count == 1:
        return labels
    labels[notes.order] = _joined(notes, search_voices(notes, costs))
    return _tidied(part, labels)


def _joined(notes: Polyphony, found: Ints) -> Ints:
    """Neighbours are one voice if they are only chords, block or broken. Labels are from 1."""
    _, voices = np.unique(found, return_inverse=True)
    lines = [voices == voice for voice in range(voices.max() + 1)]
    heights = [notes.pitches[line].mean() for line in lines]
    filling = [False, *(_steps(notes.pitches[line]) < STEPWISE for line in lines[1:-1]), False]
    begins = [True]
    for below in range(1, len(lines)):
        pair = lines[below - 1 : below + 1]
        if below == 1:  # A tune over detached chords need never sound against them.
            own = ~notes.in_step(*pair)
        else:
            own = notes.against(*sorted(pair, key=np.count_nonzero))
        independent = own.mean() >= INDEPENDENT or heights[below - 1] - heights[below] > APART
        begins.append(independent and not (filling[below - 1] and filling[below]))
    return np.cumsum(begins)[voices]


def _steps(pitches: Ints) -> float:
    return float(np.isin(np.abs(np.diff(pitches)), (1, 2)).sum() / len(pitches))


def _tidied(part: Part, labels: Ints) -> Ints:
    """Numbered from the top, without slight voices. Notes labelled 0 have no voice of their own."""
    names, voices, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    heights = np.bincount(voices, part.pitches) / sizes
    claims = sizes * (names != 0)
    kept = np.flatnonzero(claims >= min(SLIGHT * claims.sum(), claims.max()))
    # A second voice that is only written in high passages is still the lower.
    upper = np.zeros(len(names)) if part.upper is None else np.bincount(voices, part.upper) / sizes
    kept = kept[np.lexsort((-heights[kept], upper[kept] < 0.5))]
    homes = np.abs(heights[:, None] - heights[kept]).argmin(axis=1)
    homes[kept] = np.arange(len(kept))
    return np.asarray(homes[voices])
