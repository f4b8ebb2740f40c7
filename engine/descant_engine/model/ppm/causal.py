"""PPM that knows nothing of the notes to come, not even which pitches and values they use."""

from itertools import pairwise

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import kernel, wide
from descant_engine.model.note_table import NoteTable
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import Memory
from descant_engine.model.ppm.encoded_corpus import EncodedCorpus
from descant_engine.model.ppm.encoding import Encoding
from descant_engine.model.ppm.online import observe, predict_next
from descant_engine.model.ppm.predictor_state import PredictorState, new_predictor_state
from descant_engine.model.prediction import IMPOSSIBLE, Prediction
from descant_engine.music import Melody


def predict_causally(
    corpus: EncodedCorpus, memory: Memory, melody: Melody, rhythm_known: bool
) -> Prediction:
    """The alphabets are the corpus's, and each new pitch or value joins them when it comes."""

    def encoded(notes: NoteTable) -> Encoding:
        vocabulary = corpus.vocabulary.copy()
        vocabulary.rhythm_known = rhythm_known
        return vocabulary.encode(notes, causal=True)

    actual = encoded(notes := NoteTable([melody]))
    expected = actual if rhythm_known else encoded(notes.unforeseen())
    if learns := corpus.system.memory.endswith("+"):
        memory = automaton.new_memory(len(memory.sizes), corpus.room + len(melody) + 1, memory)
    observer = new_predictor_state(corpus.system, actual, memory, len(melody), learns, cached=False)

    pitches, firsts = np.unique(melody.pitches, return_index=True)
    arrivals = firsts[~np.isin(pitches, corpus.vocabulary.pitches)].tolist()
    log_ps = np.full((len(melody), len(actual.alphabet)), IMPOSSIBLE)
    for first, stop in pairwise(sorted({0, *arrivals, len(melody)})):
        alphabet = np.union1d(corpus.vocabulary.pitches, melody.pitches[:stop])
        predictor = new_predictor_state(
            corpus.system, expected._replace(alphabet=alphabet), memory, 0, learns, cached=False
        )._replace(short=observer.short, reached=observer.reached)
        stretch = np.empty((stop - first, len(alphabet)))
        _predict_stretch(predictor, observer, melody.pitches, first, stretch)
        log_ps[first:stop, actual.alphabet.searchsorted(alphabet)] = stretch
    return Prediction(melody, actual.alphabet, log_ps)


@kernel
def _predict_stretch(
    predictor: PredictorState, observer: PredictorState, pitches: Ints, first: int, log_ps: Floats
) -> None:
    """The two share their memories. One has each note as expected, the other as it came."""
    for row in range(len(log_ps)):
        predict_next(predictor, pitches, first + row, wide(0), log_ps[row])
        observe(observer, pitches, first + row)
