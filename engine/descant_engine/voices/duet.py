"""A tune and its descant, and which of them a listener follows."""

from dataclasses import dataclass, replace
from typing import Self

from descant_engine.music import Melody, Score
from descant_engine.voices.analysis import VoiceAnalysis
from descant_engine.voices.parameters import MEASURE, WINDOW
from descant_engine.voices.top_notes import TopNotes


@dataclass(frozen=True)
class Duet:
    score: Score
    """The two lines alone, the higher first."""
    by_entropy: float
    by_learning: float
    """The tune's share of the foreground, by each method."""

    @classmethod
    def of(cls, descant: Melody) -> Self:
        score = descant.score(accompanied=True)
        line, tune = replace(score.parts[0], name="Descant"), score.parts[1]
        above = line.pitches.mean() >= tune.pitches.mean()
        score = replace(score, parts=(line, tune) if above else (tune, line), unpitched=())
        notes = TopNotes.of(score)
        analyses = (VoiceAnalysis.of(notes, how, MEASURE, WINDOW) for how in ("entropy", "learned"))
        return cls(score, *(float(analysis.shares[int(above)]) for analysis in analyses))

    @property
    def verdict(self) -> str:
        return (
            f"The tune is the more complex line for {self.by_entropy:.0%} of the time."
            f" The learned method follows it for {self.by_learning:.0%}."
        )
