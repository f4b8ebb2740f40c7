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
    tune_share: float
    """Of the time, that the tune is the more complex."""

    @classmethod
    def of(cls, descant: Melody) -> Self:
        score = descant.score(accompanied=True)
        line, tune = replace(score.parts[0], name="Descant"), score.parts[1]
        above = line.pitches.mean() >= tune.pitches.mean()
        score = replace(score, parts=(line, tune) if above else (tune, line), unpitched=())
        shares = VoiceAnalysis.of(TopNotes.of(score), "entropy", MEASURE, WINDOW).shares
        return cls(score, float(shares[int(above)]))

    @property
    def verdict(self) -> str:
        outcome = "it stays in front" if self.tune_share > 0.5 else "the descant draws the ear"
        return (
            f"The tune is the more complex line for {self.tune_share:.0%} of the time: {outcome}."
        )
