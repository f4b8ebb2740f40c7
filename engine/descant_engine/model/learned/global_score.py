"""System E's score for a whole melody: its compass, its phrases' sweep, its turns, its last note.

A model that goes note by note wanders, which is the paper's own complaint. Logistic regression
between the corpus and the model's random walks gives the log ratio of their densities. Adding
that to the sampler's target corrects the model by as much as it errs, and no more.
"""

from collections.abc import Callable, Sequence

import numpy as np

from descant_engine.arrays import Float32s, Floats, Ints
from descant_engine.model.learned.rhythm_features import POSITIONS
from descant_engine.model.note_table import MODE_ORDER, TONAL_DEGREES
from descant_engine.music import Melody

MEASURES = 5
GLOBAL_SHAPE = 4, MEASURES
"""For each measure: its centre, its scale, and the weights of its score and its square."""
RIDGE = 4.0
FURTHEST = 3
"""In standard deviations. The fit says nothing about melodies beyond this."""


def _measurer(melody: Melody, position_priors: Float32s) -> Callable[[Ints], Floats]:
    starts, key = np.flatnonzero(melody.phrase_starts), melody.timeline.key_at(melody.onsets[-1])
    at_last_note = position_priors[list(POSITIONS).index("notes to end"), 0]
    tonic, closures = (
        key.tonic,
        at_last_note[TONAL_DEGREES[MODE_ORDER.index(key.mode)] + 12 * key.minor],
    )

    def measure(pitches: Ints) -> Floats:
        highs, lows = np.maximum.reduceat(pitches, starts), np.minimum.reduceat(pitches, starts)
        offsets, moves = pitches - pitches.sum() / len(pitches), pitches[1:] - pitches[:-1]
        rising = moves[moves != 0] > 0
        return np.array(
            [
                highs.max() - lows.min(),
                (offsets @ offsets / len(pitches)) ** 0.5,
                (highs - lows).sum() / len(starts),
                10 * np.count_nonzero(rising[1:] != rising[:-1]) / (len(rising) + 1),
                closures[(pitches[-1] - tonic) % 12],
            ]
        )

    return measure


def _terms(measures: Floats, centres: Floats | Float32s, scales: Floats | Float32s) -> Floats:
    scores = np.minimum(np.maximum((measures - centres) / scales, -FURTHEST), FURTHEST)
    return np.concatenate([scores, scores**2 / 2], axis=-1)


def fit_global_score(
    real: Sequence[Melody], walked: Sequence[Melody], position_priors: Float32s
) -> Float32s:
    measures = np.array(
        [_measurer(each, position_priors)(each.pitches) for each in [*real, *walked]]
    )
    centres, scales = measures.mean(axis=0), measures.std(axis=0) + 0.1
    terms = np.column_stack([_terms(measures, centres, scales), np.ones(len(measures))])
    is_real, weights = np.arange(len(terms)) < len(real), np.zeros(terms.shape[1])
    ridge = np.diag([RIDGE] * (len(weights) - 1) + [1e-3])
    for _ in range(10):  # Newton's method.
        p_real = 1 / (1 + np.exp(-terms @ weights))
        curvature = (terms.T * p_real * (1 - p_real)) @ terms + ridge
        weights += np.linalg.solve(curvature, terms.T @ (is_real - p_real) - ridge @ weights)
    return np.concatenate([centres, scales, weights[:-1]], dtype=np.float32).reshape(GLOBAL_SHAPE)


def global_score(
    fitted: Float32s, position_priors: Float32s, base: Melody
) -> Callable[[Ints], float]:
    """From pitches on the base's rhythm to a further term of the sampler's log target."""
    measure, weights = _measurer(base, position_priors), fitted[2:].ravel()
    return lambda pitches: float(_terms(measure(pitches), fitted[0], fitted[1]) @ weights)
