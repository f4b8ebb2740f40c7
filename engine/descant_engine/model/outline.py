"""System E's sense of a whole melody: its range, its spread and its last note.

A model that goes note by note wanders, which is the paper's own complaint. Logistic regression
between the corpus and the model's random walks gives the log ratio of their densities. Adding
that to the sampler's target corrects the model by as much as it errs, and no more.
"""

from collections.abc import Sequence

import numpy as np

from descant_engine.arrays import Float32s, Floats, Ints
from descant_engine.model.facts import TO_END
from descant_engine.music import Key

OUTLINE = 11
"""Three centres, three scales and five weights."""
RIDGE = 2.0
FURTHEST = 3
"""In standard deviations. The fit says nothing about melodies beyond this."""


def _measures(pitches: Ints, key: Key, habits: Float32s) -> Floats:
    closure = habits[TO_END, 0, (pitches[-1] - key.tonic) % 12 + 12 * key.minor]
    offsets = pitches - pitches.sum() / len(pitches)
    spread = (offsets @ offsets / len(pitches)) ** 0.5
    return np.array([pitches.max() - pitches.min(), spread, closure])


def _terms(measures: Floats, centres: Floats, scales: Floats) -> Floats:
    scores = np.minimum(np.maximum((measures - centres) / scales, -FURTHEST), FURTHEST)
    return np.concatenate([scores, scores[..., :2] ** 2 / 2], axis=-1)


def fit_outline(
    real: Sequence[tuple[Ints, Key]], walked: Sequence[tuple[Ints, Key]], habits: Float32s
) -> Floats:
    """The measures' centres and scales, then the weights of their terms."""
    measures = np.array([_measures(*melody, habits) for melody in [*real, *walked]])
    centres, scales = measures.mean(axis=0), measures.std(axis=0) + 0.1
    terms = np.column_stack([_terms(measures, centres, scales), np.ones(len(measures))])
    is_real, weights = np.arange(len(terms)) < len(real), np.zeros(terms.shape[1])
    ridge = np.diag([RIDGE] * (len(weights) - 1) + [1e-3])
    for _ in range(10):  # Newton's method.
        belief = 1 / (1 + np.exp(-terms @ weights))
        curvature = (terms.T * belief * (1 - belief)) @ terms + ridge
        weights += np.linalg.solve(curvature, terms.T @ (is_real - belief) - ridge @ weights)
    return np.concatenate([centres, scales, weights[:-1]])


def outline_term(outline: Floats, habits: Float32s, key: Key, pitches: Ints) -> float:
    return float(_terms(_measures(pitches, key, habits), outline[:3], outline[3:6]) @ outline[6:])
