"""System E's sense of a whole melody: its compass, its phrases' sweep, its turns, its last note.

A model that goes note by note wanders, which is the paper's own complaint. Logistic regression
between the corpus and the model's random walks gives the log ratio of their densities. Adding
that to the sampler's target corrects the model by as much as it errs, and no more.
"""

from collections.abc import Callable, Sequence

import numpy as np

from descant_engine.arrays import Float32s, Floats, Ints
from descant_engine.model.facts import TO_END
from descant_engine.music import Melody

MEASURES = 5
OUTLINE = 4, MEASURES
"""For each measure: its centre, its scale, and the weights of its score and its square."""
RIDGE = 4.0
FURTHEST = 3
"""In standard deviations. The fit says nothing about melodies beyond this."""


def _measurer(melody: Melody, habits: Float32s) -> Callable[[Ints], Floats]:
    starts, tonic = np.flatnonzero(melody.phrase_starts), melody.key.tonic
    closures = habits[TO_END, 0, 12 * melody.key.minor :]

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


def _terms(measures: Floats, centres: Floats, scales: Floats) -> Floats:
    scores = np.minimum(np.maximum((measures - centres) / scales, -FURTHEST), FURTHEST)
    return np.concatenate([scores, scores**2 / 2], axis=-1)


def fit_outline(real: Sequence[Melody], walked: Sequence[Melody], habits: Float32s) -> Floats:
    measures = np.array([_measurer(each, habits)(each.pitches) for each in [*real, *walked]])
    centres, scales = measures.mean(axis=0), measures.std(axis=0) + 0.1
    terms = np.column_stack([_terms(measures, centres, scales), np.ones(len(measures))])
    is_real, weights = np.arange(len(terms)) < len(real), np.zeros(terms.shape[1])
    ridge = np.diag([RIDGE] * (len(weights) - 1) + [1e-3])
    for _ in range(10):  # Newton's method.
        belief = 1 / (1 + np.exp(-terms @ weights))
        curvature = (terms.T * belief * (1 - belief)) @ terms + ridge
        weights += np.linalg.solve(curvature, terms.T @ (is_real - belief) - ridge @ weights)
    return np.concatenate([centres, scales, weights[:-1]]).reshape(OUTLINE)


def outline_term(outline: Floats, habits: Float32s, base: Melody) -> Callable[[Ints], float]:
    """From pitches on the base's rhythm to a further term of the sampler's log target."""
    measure, weights = _measurer(base, habits), outline[2:].ravel()
    return lambda pitches: float(_terms(measure(pitches), outline[0], outline[1]) @ weights)
