"""PPM that knows nothing of the notes to come, not even which pitches and values they use."""

from itertools import pairwise

import numpy as np

from descant_engine.model.note_table import NoteTable
from descant_engine.model.ppm.automaton import Memory
from descant_engine.model.ppm.combination import combine, new_pool
from descant_engine.model.ppm.encoded_corpus import EncodedCorpus
from descant_engine.model.ppm.encoding import Encoding
from descant_engine.model.ppm.online import hear_spans
from descant_engine.model.ppm.predictor_state import new_predictor_state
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
    learns = corpus.system.memory.endswith("+")
    whole = new_predictor_state(corpus.system, expected, memory, len(melody), learns)

    # Each stretch between new pitches has a predictor of its own, and all share their memories.
    pitches, firsts = np.unique(melody.pitches, return_index=True)
    arrivals = firsts[~np.isin(pitches, corpus.vocabulary.pitches)].tolist()
    stretches = []
    for first, stop in pairwise(sorted({0, *arrivals, len(melody)})):
        alphabet = np.union1d(corpus.vocabulary.pitches, melody.pitches[:stop])
        predictor = new_predictor_state(
            corpus.system, expected._replace(alphabet=alphabet), memory, stop - first, learns
        )._replace(short=whole.short, reached=whole.reached)
        stretches.append((predictor, first, stop, new_pool(stop - first, len(alphabet))))

    for link, long in enumerate(whole.long_term(len(melody))):
        for predictor, first, stop, pool in stretches:
            span = np.array([[first, stop]])
            hear_spans(predictor, actual, link, long, melody.pitches, span, pool, first > 0)

    log_ps = np.full((len(melody), len(actual.alphabet)), IMPOSSIBLE)
    for predictor, first, stop, pool in stretches:
        alphabet = predictor.encoding.alphabet
        stretch = np.empty((stop - first, len(alphabet)))
        combine(pool, predictor.options.memory_bias, stretch)
        log_ps[first:stop, actual.alphabet.searchsorted(alphabet)] = stretch
    return Prediction(melody, actual.alphabet, log_ps)
