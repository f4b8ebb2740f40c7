"""Predicting when the next note comes: the inter-onset interval (IOI), rests included."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.model.general.form import Form
from descant_engine.model.general.frame import VALUES, Line
from descant_engine.model.general.inputs import Known
from descant_engine.model.general.network import log_probabilities
from descant_engine.model.general.rhythm import REST, RHYTHM, record_events
from descant_engine.model.general.style import Style
from descant_engine.model.ppm.automaton import Memory
from descant_engine.model.ppm.causal import predict_causally
from descant_engine.model.ppm.encoded_corpus import EncodedCorpus
from descant_engine.model.prediction import entropies_of
from descant_engine.model.systems import System
from descant_engine.music import TICKS, Melody

VIEWPOINTS = "Pitch Interval Pitch*PosInBar*BarLength"
"""With IOIs in place of pitches, these are `ioi`, `ioi-ratio`, and `ioi` at each place in a bar."""
QUARTER, DOUBLING = 64, 12


@dataclass(frozen=True, eq=False)
class OnsetPrediction:
    """There is a row for each note but the first."""

    intervals: Floats
    """The IOIs that are told apart, in quarter notes."""
    log_ps: Floats
    actual: Ints
    """The index of each note's own IOI, or of the nearest."""

    @property
    def bits(self) -> Floats:
        return np.asarray(abs(self.log_ps[np.arange(len(self.actual)), self.actual]) / np.log(2))

    @property
    def entropies(self) -> Floats:
        return entropies_of(self.log_ps)


def onsets_by_network(style: Style, melody: Melody) -> OnsetPrediction:
    """Each note is held until the next, so that its value is the IOI."""
    line, scratch = Line.of(melody), RHYTHM.scratch(len(melody))
    line.durations[:-1] = np.diff(line.onsets).clip(1)
    frame = style.frame(melody, Form.phrased(melody), Known.METER | Known.STYLE)
    record_events(frame, line, scratch, 0)
    examples = scratch.examples.first(len(melody) - 1)
    log_ps = log_probabilities(style.weights.rhythm, examples)[:, :REST]
    log_ps -= np.log(np.exp(log_ps).sum(axis=1, keepdims=True))
    return OnsetPrediction(VALUES / TICKS, log_ps, examples.answers.astype(np.int64))


def encode_onsets(system: System, melodies: Sequence[Melody]) -> EncodedCorpus:
    """IOIs on a logarithmic scale are as pitches, whose intervals are their ratios."""
    system = replace(system, viewpoints=VIEWPOINTS, rhythm="known")
    return EncodedCorpus(system, [_as_pitches(melody) for melody in melodies])


def onsets_by_ppm(corpus: EncodedCorpus, memory: Memory, melody: Melody) -> OnsetPrediction:
    line, rows = _as_pitches(melody), len(melody) - 1
    heard = predict_causally(corpus, memory, line, rhythm_known=True)
    actual = heard.alphabet.searchsorted(line.pitches[:rows])
    return OnsetPrediction(_INTERVALS[heard.alphabet], heard.log_ps[:rows], actual)


def _as_pitches(melody: Melody) -> Melody:
    """Each note has the time until the next. A lone note has its own length."""
    if len(melody) == 1:
        return melody.with_pitches(_steps(melody.durations))
    return melody.take(np.arange(len(melody) - 1)).with_pitches(_steps(np.diff(melody.onsets)))


def _steps(quarters: Floats) -> Ints:
    steps = QUARTER + DOUBLING * np.log2(quarters.clip(1 / TICKS))
    return np.asarray(np.rint(steps).clip(0, 127), np.int64)


def _plainest(step: int) -> float:
    """The simplest note value that falls on a step."""
    exact = 2 ** ((step - QUARTER) / DOUBLING)
    values = (Fraction(round(exact * parts), parts) for parts in (1, 2, 4, 3, 8, 6, 16, 12, 24, 32))
    near = (v for v in values if v and abs(DOUBLING * np.log2(float(v) / exact)) < 0.5)
    return float(next(near, exact))


_INTERVALS = np.array([_plainest(step) for step in range(128)])
