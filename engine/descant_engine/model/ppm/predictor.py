"""PPM attending to one melody."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.model.note_table import NoteTable
from descant_engine.model.ppm.automaton import Memory
from descant_engine.model.ppm.encoded_corpus import EncodedCorpus
from descant_engine.model.ppm.online import predict_melodies
from descant_engine.model.ppm.predictor_state import new_predictor_state
from descant_engine.model.prediction import Prediction
from descant_engine.music import Melody


class Predictor:
    """Ready to hear any pitches on the melody's rhythm.

    A melody in a key or register that the corpus lacks is heard `shift` semitones away. Only
    `state` works at that pitch: everything that a predictor takes and gives is as written.
    """

    def __init__(
        self,
        corpus: EncodedCorpus,
        memory: Memory,
        melody: Melody,
        extra: Sequence[int],
        transposes: bool,
        learns: bool,
    ) -> None:
        self.melody = melody
        self.shift = _best_shift(corpus, melody, extra) if transposes else 0
        timeline = melody.timeline.transposed(self.shift)
        heard = replace(melody, pitches=melody.pitches + self.shift, timeline=timeline)
        notes = NoteTable([heard])

        vocabulary = corpus.vocabulary.copy()
        pitches = np.union1d(vocabulary.pitches, np.array(extra, np.int64) + self.shift)
        playable = np.minimum(pitches, pitches - self.shift) >= 0
        vocabulary.pitches = pitches[playable & (np.maximum(pitches, pitches - self.shift) <= 127)]
        encoding = vocabulary.encode(notes)
        self.alphabet: Ints = encoding.alphabet - self.shift

        self.state = new_predictor_state(corpus.system, encoding, memory, len(melody), learns)

    def predict(self, pitches: Ints | None = None) -> Prediction:
        melody = self.melody if pitches is None else self.melody.with_pitches(pitches)
        log_ps = np.empty((len(melody), len(self.alphabet)))
        predict_melodies(
            self.state,
            melody.pitches + self.shift,
            np.array([[0, len(melody)]]),
            log_ps,
        )
        return Prediction(melody, self.alphabet, log_ps)


def _best_shift(corpus: EncodedCorpus, melody: Melody, wanted: Sequence[int]) -> int:
    """The transposition that suits the corpus: none, if the melody is at home as it is."""
    vocabulary, key = corpus.vocabulary, melody.key
    tonics = set(np.unique(corpus.notes.tonic[corpus.notes.minor == key.minor]).tolist())
    # Where a range is asked for, the melody will move there, so that is what has to fit.
    pitches = np.array(wanted) if len(wanted) else melody.pitches
    low, high = min([melody.pitches.min(), *wanted]), max([melody.pitches.max(), *wanted])
    away = vocabulary.register.centre - pitches.mean()
    in_key = not tonics or key.tonic in tonics
    if in_key and abs(away) <= max(2 * vocabulary.register.spread, 6):
        return 0
    shifts = [s for s in range(-low, 128 - high) if not tonics or (key.tonic + s) % 12 in tonics]
    return min(shifts, key=lambda shift: abs(shift - away), default=0)
