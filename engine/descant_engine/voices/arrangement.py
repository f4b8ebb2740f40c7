"""Putting a variant in its base's place among the other voices, to see whether it still leads."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from descant_engine.arrays import Bools, Ints
from descant_engine.errors import DescantError
from descant_engine.music import Melody, Part, Score
from descant_engine.voices.analysis import VoiceAnalysis
from descant_engine.voices.notes import TopNotes

SLACK = 0.26
"""Quarter notes by which import may have moved a note, in putting it on a grid."""
OPENING = 8
"""A melody's first note is sought among this many at the start of each part."""


class Standing(NamedTuple):
    """Shares of the foreground, by time, while the melody lasts."""

    method: str
    variant: float
    base: float
    rival: str
    rival_share: float

    @property
    def leads(self) -> bool:
        return self.variant > self.rival_share


@dataclass(frozen=True)
class Arrangement:
    score: Score
    """With the variant as its first part."""
    standings: tuple[Standing, ...]

    @classmethod
    def of(
        cls, score: Score, base: Melody, variant: Melody, measure: str, window: float, shift: float
    ) -> Self:
        """`shift` is a guess at how much later the base is in the score than by its own onsets."""
        notes = TopNotes.of(score)
        seat, shift = _seat(notes, base, shift)
        others = [
            part.take(~taken) for part, taken in zip(score.parts, notes.by_part(seat), strict=True)
        ]
        if not any(others):
            raise DescantError(f"'{score.name}' has no other voices to set the melody among.")
        new, old = (_arranged(score, melody, shift, others) for melody in (variant, base))
        standings = []
        for method in "learned", "entropy":
            now, before = (
                _shares(VoiceAnalysis.of(n, method, measure, window)) for n in (new, old)
            )
            rival = 1 + int(np.argmax(now[1:]))
            standings.append(Standing(method, now[0], before[0], new.names[rival], now[rival]))
        return cls(new.score, tuple(standings))

    @property
    def verdict(self) -> str:
        return " ".join(
            f"By the {one.method} method it {'leads' if one.leads else f'is behind {one.rival}'},"
            f" with {one.variant:.0%} of the foreground (the base: {one.base:.0%})."
            for one in self.standings
        )


def _seat(notes: TopNotes, base: Melody, guess: float) -> tuple[Bools, float]:
    """The notes of the score that the base was taken from, and how far they are shifted."""
    opening = np.concatenate([np.r_[voice][:OPENING] for voice in notes.voices]).astype(np.int64)
    candidates = notes.onsets[opening[notes.pitches[opening] == base.pitches[0]]] - base.onsets[0]
    fits = {shift: _matches(notes, base, shift) for shift in [guess, *np.unique(candidates)]}
    shift = max(fits, key=lambda one: (fits[one] >= 0).any(axis=0).sum())
    # Of the parts that share a note, the base is from the one that shares the most.
    found = fits[shift][np.argsort(-(fits[shift] >= 0).sum(axis=1), kind="stable")]
    seat = found[(found >= 0).argmax(axis=0), np.arange(len(base))]
    if (seat >= 0).mean() < 0.5:
        raise DescantError(f"The notes of '{base.name}' are no longer in '{notes.score.name}'.")
    return np.isin(np.arange(len(notes)), seat), float(shift)


def _matches(notes: TopNotes, base: Melody, shift: float) -> Ints:
    """For each part and each note of the base, the part's note that matches it, or -1."""
    found, onsets = np.full((len(notes.voices), len(base)), -1), base.onsets + shift
    for row, voice in zip(found, notes.voices, strict=True):
        if len(own := notes.onsets[voice]):
            near = voice.start + np.searchsorted((own[1:] + own[:-1]) / 2, onsets)
            same = (np.abs(notes.onsets[near] - onsets) < SLACK) & (
                notes.pitches[near] == base.pitches
            )
            row[same] = near[same]
    return found


def _arranged(score: Score, melody: Melody, shift: float, others: list[Part]) -> TopNotes:
    onsets = np.maximum(melody.onsets + shift, 0)
    line = Part(melody.name, onsets, melody.durations, melody.pitches)
    name = f"{melody.name} in {score.name}"
    return TopNotes.of(replace(score, name=name, parts=(line, *filter(None, others))))


def _shares(analysis: VoiceAnalysis) -> list[float]:
    notes = analysis.notes
    own = notes.voices[0]
    during = (notes.stops > notes.starts[own][0]) & (notes.starts < notes.stops[own][-1])
    return list(replace(analysis, foreground=analysis.foreground & during).shares.tolist())
