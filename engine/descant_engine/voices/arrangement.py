"""Putting a variant in its base's place among the other voices, to see whether it still leads."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.music import Accompaniment, Melody, Notes, Part, Score, ticks
from descant_engine.voices.analysis import VoiceAnalysis
from descant_engine.voices.top_notes import TopNotes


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
    def of(cls, variant: Melody, base: Melody, measure: str, window: float) -> Self:
        """Among the base's voices. As its own base, a variant is set against the original tune."""
        others = base.accompaniment
        if not (others and others.parts):
            raise DescantError(
                f"'{base.name}' has no other voices. To borrow those of the piece that it came"
                f" from, name that too: foreground check '{variant.name}' --base MELODY"
            )
        score = replace(base.score(accompanied=True), name=f"{variant.name} in {others.score.name}")
        lines = variant, _original(variant, others) if base is variant else base
        new, old = (_arranged(score, line) for line in lines)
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


def _original(variant: Melody, others: Accompaniment) -> Notes:
    """The tune that the accompaniment came with, on the variant's grid."""
    on_grid = np.diff(ticks(others.written), append=-1) != 0
    tune, onsets = others.tune.take(on_grid), others.written[on_grid]
    if np.array_equal(ticks(onsets), ticks(variant.onsets)):
        return variant.with_pitches(tune.pitches)
    starts, ends = others.in_melody(np.array([tune.onsets, tune.onsets + tune.durations]))
    return replace(tune, onsets=onsets, durations=ends - starts)


def _arranged(score: Score, line: Notes) -> TopNotes:
    return TopNotes.of(replace(score, parts=(Part(line.name, **line.columns), *score.parts[1:])))


def _shares(analysis: VoiceAnalysis) -> list[float]:
    notes = analysis.notes
    own = notes.voices[0]
    during = (notes.stops > notes.starts[own][0]) & (notes.starts < notes.stops[own][-1])
    return list(replace(analysis, foreground=analysis.foreground & during).shares.tolist())
