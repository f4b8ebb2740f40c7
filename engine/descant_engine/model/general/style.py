"""A style: the networks, and what they are told of the music that they are to write."""

import gzip
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from descant_engine.arrays import Float32s, Floats
from descant_engine.model.general.form import UNKNOWN, Form
from descant_engine.model.general.frame import Frame, Line, frame_of
from descant_engine.model.general.inputs import AS_WRITTEN, Known
from descant_engine.model.general.memory import CorpusIndex, memorise
from descant_engine.model.general.network import Examples, log_probabilities
from descant_engine.model.general.outline import Outline
from descant_engine.model.general.pitch import record_notes
from descant_engine.model.general.pitch_inputs import FAR, FAR_PITCHES, FIRST_PITCH, PITCH, WIDEST
from descant_engine.model.general.place import STYLES
from descant_engine.model.general.rhythm import RHYTHM, record_events
from descant_engine.model.general.weights import SHIPPED, Weights, shipped
from descant_engine.model.prediction import Prediction
from descant_engine.model.systems import TEMPOS
from descant_engine.music import DEFAULT_TEMPO, Key, Melody, Meter

PITCHES = np.arange(128)
MOST_OUTLINES = 400
OPENING_NOTES = 96
"""A melody's style is judged by so many."""


@dataclass(frozen=True, eq=False)
class Style:
    """A built-in one has a name and no melodies. A trained one has melodies, and no name."""

    weights: Weights
    melodies: Sequence[Melody] = ()
    name: str = ""

    @staticmethod
    @cache
    def built_in(name: str) -> "Style":
        """Any other name gives the networks with no style in mind."""
        return Style(
            shipped()._replace(style=STYLES.index(name) if name in STYLES else UNKNOWN), (), name
        )

    @cached_property
    def memory(self) -> CorpusIndex:
        return memorise(self.melodies)

    @cached_property
    def nearest(self) -> str:
        """The built-in style that fills any gaps in this one."""
        return (
            self.name if self.name in TEMPOS else suited(self.melodies) if self.melodies else "song"
        )

    @cached_property
    def outlines(self) -> list[Outline]:
        if not self.melodies:
            return [Outline.from_json(stored) for stored in _described()[self.nearest]["outlines"]]
        some = self.melodies[:: -(-len(self.melodies) // MOST_OUTLINES)]
        return [outline for outline in map(Outline.of, some) if outline] or Style.built_in(
            self.nearest
        ).outlines

    @cached_property
    def residual(self) -> Float32s:
        if self.melodies:
            return self.weights.residual
        return np.array(_described()[self.nearest]["residual"], np.float32)

    @cached_property
    def compass(self) -> tuple[int, int]:
        if not self.melodies:
            low, high = _described()[self.nearest]["compass"]
            return low, high
        pitches = np.concatenate([melody.pitches for melody in self.melodies])
        return int(pitches.min()), int(pitches.max())

    @property
    def key(self) -> Key:
        """The commonest, as is the metre."""
        counts = Counter(melody.key for melody in self.melodies)
        return (
            counts.most_common(1)[0][0] if counts else Key.parse(_described()[self.nearest]["key"])
        )

    @property
    def meter(self) -> Meter:
        return Counter(outline.meter for outline in self.outlines).most_common(1)[0][0]

    @property
    def tempo(self) -> float:
        """Files often give none, so a corpus of only the default tempo takes its style's."""
        stated = [melody.tempo for melody in self.melodies if melody.tempo != DEFAULT_TEMPO]
        return float(
            round(np.median(stated))
            if 2 * len(stated) > len(self.melodies)
            else TEMPOS[self.nearest]
        )

    def frame(self, melody: Melody, form: Form, known: Known) -> Frame:
        known = known if self.melodies else known & ~Known.CORPUS
        return frame_of(melody.timeline, form, self.weights.style, known)

    def predict(self, melody: Melody, known: Known) -> Prediction:
        """Over every MIDI pitch. What is known must not include the form or the register."""
        frame, scratch = self.frame(melody, Form.phrased(melody), known), PITCH.scratch(len(melody))
        record_notes(frame, self.memory, -1, Line.of(melody), np.arange(len(melody)), scratch, 0)
        return self._prediction(melody, scratch.examples)

    def predict_causally(self, melody: Melody, known: Known) -> Prediction:
        """With no sign of a rest before the note in hand, nor of phrase marks still to come."""
        frame, scratch = self.frame(melody, Form.phrased(melody), known), PITCH.scratch(len(melody))
        line, starts = Line.of(melody), np.flatnonzero(melody.phrase_starts).tolist()
        record_notes(frame, self.memory, -1, line, np.arange(len(melody)), scratch, 0)
        for phrase, note in enumerate(starts[1:], 1):
            expected = frame._replace(phrase_starts=frame.phrase_starts[: phrase + 1].copy())
            expected.phrase_starts[phrase] = line.onsets[note - 1] + line.durations[note - 1]
            record_notes(expected, self.memory, -1, line, np.array([note]), scratch, 0)
        # Until a phrase has ended, there is no telling whether this melody marks them.
        unphrased = frame._replace(known=frame.known & ~Known.PHRASE_STARTS.value)
        record_notes(unphrased, self.memory, -1, line, np.array(melody.phrases[0]), scratch, 0)
        return self._prediction(melody, scratch.examples)

    def _prediction(self, melody: Melody, examples: Examples) -> Prediction:
        log_ps, counts = log_probabilities(self.weights.pitch, examples), self.weights.counts
        if not self.melodies:
            return over_pitches(melody, log_ps)
        return over_pitches(melody, counts.temper(log_ps, examples), counts.by_pitch)

    def advise(self, melody: Melody) -> Prediction:
        """With the score in view, chords and all, over the pitches within an octave of it.

        A composer's register is their own choice, so the corpus's is taken out again."""
        near = slice(max(melody.pitches.min() - 12, 0), melody.pitches.max() + 13)
        log_weights = self.predict(melody, AS_WRITTEN).log_ps - self.weights.counts.by_pitch
        return Prediction.normalised(melody, PITCHES[near], log_weights[:, near])


def over_pitches(melody: Melody, log_weights: Floats, by_pitch: Float32s | float = 0) -> Prediction:
    """From the pitch network's candidates to every MIDI pitch."""
    log_weights[:, FAR] -= np.log(FAR_PITCHES)
    intervals = PITCHES - np.append(FIRST_PITCH, melody.pitches[:-1])[:, None]
    candidates = np.where(abs(intervals) <= WIDEST, intervals + WIDEST, FAR)
    return Prediction.normalised(
        melody, PITCHES, np.take_along_axis(log_weights, candidates, axis=1) + by_pitch
    )


def suited(melodies: Sequence[Melody]) -> str:
    """The built-in style under which these melodies, and their metres, are likeliest."""
    names = list(TEMPOS)
    logs = log_likelihoods(shipped(), [STYLES.index(name) for name in names], melodies)
    for at, name in enumerate(names):
        meters = _described()[name]["meters"]
        logs[at] += sum(
            np.log((meters.get(str(m.meter), 0) + 0.1) / sum(meters.values()))
            for m in _sample(melodies)
        )
    return names[int(logs.argmax())]


def log_likelihoods(weights: Weights, styles: Sequence[int], melodies: Sequence[Melody]) -> Floats:
    """Of the openings of some of the melodies, pitch and rhythm together, under each style."""
    logs, nothing = np.zeros(len(styles)), memorise([])
    for whole in _sample(melodies):
        melody = whole.take(np.arange(min(len(whole), OPENING_NOTES)))
        known = Known.METER | Known.KEY | Known.STYLE
        frame, line = frame_of(melody.timeline, Form.phrased(melody), 0, known), Line.of(melody)
        for at, style in enumerate(styles):
            pitches, rhythm = PITCH.scratch(len(melody)), RHYTHM.scratch(2 * len(melody))
            record_notes(
                frame._replace(style=style), nothing, -1, line, np.arange(len(melody)), pitches, 0
            )
            events = record_events(frame._replace(style=style), line, rhythm, 0)
            for network, examples in (
                (weights.pitch, pitches.examples),
                (weights.rhythm, rhythm.examples.first(events)),
            ):
                logs[at] += np.take_along_axis(
                    log_probabilities(network, examples), examples.answers[:, None], 1
                ).sum()
    return logs


def _sample(melodies: Sequence[Melody]) -> Sequence[Melody]:
    return melodies[:: -(-len(melodies) // 12)]


@cache
def _described() -> dict[str, Any]:
    return dict(json.loads(gzip.decompress((SHIPPED / "styles.json.gz").read_bytes())))
