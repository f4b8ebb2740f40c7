"""Closing the loop: predicting a melody's rating from its descriptors, and steering towards it.

The predictor is a ridge regression. A composer has rated tens of melodies, not hundreds, and on so
few, shrinking every weight predicts better than choosing among them as Table 4 does.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music import Melody
from descant_engine.study.descriptors import Describer, Norms
from descant_engine.study.ratings import HIGHEST, LOWEST

FEWEST_RATED = 10
FOLDS = 10
PENALTIES = np.logspace(-2, 4, 25)

STRENGTH = 4.0
"""Natural-log units of the sampler's target for each rating point."""


@dataclass(frozen=True, eq=False)
class RatingModel:
    intercept: float
    weights: Floats
    melodies: int
    error: float
    """Root mean square error in rating points, cross-validated with the choice of penalty."""
    baseline_error: float
    """The same for always guessing the mean rating. A useful predictor is below it."""

    def __call__(self, descriptors: Floats) -> Floats:
        return np.asarray(np.clip(self.intercept + descriptors @ self.weights, LOWEST, HIGHEST))


def learn(descriptors: Floats, ratings: Floats) -> RatingModel:
    """Fit to a row of descriptors and a mean rating for each of `FEWEST_RATED` melodies or more."""
    predicted, guessed = np.empty((2, len(ratings)))
    for fold in range(FOLDS):
        held = np.arange(len(ratings)) % FOLDS == fold
        intercept, weights = _ridge(descriptors[~held], ratings[~held])
        predicted[held] = np.clip(intercept + descriptors[held] @ weights, LOWEST, HIGHEST)
        guessed[held] = ratings[~held].mean()
    error, baseline = np.sqrt(((np.array([predicted, guessed]) - ratings) ** 2).mean(axis=1))
    return RatingModel(*_ridge(descriptors, ratings), len(ratings), float(error), float(baseline))


def steering(
    base: Melody, norms: Norms, weights: Floats, strength: float = STRENGTH
) -> Callable[[Ints], float]:
    """A further term for the sampler's target, which favours pitches that `weights` rate well."""
    # A bass line is held to the corpus's centre in its own octave, not dragged up to the soprano's.
    away = float(base.pitches.mean()) - norms.mean_pitch
    octaves = round(away / 12) if abs(away) > 9 else 0
    describe = Describer(base, replace(norms, mean_pitch=norms.mean_pitch + 12 * octaves))
    scaled = strength * weights
    return lambda pitches: float(describe(pitches).dot(scaled))


def _ridge(descriptors: Floats, ratings: Floats) -> tuple[float, Floats]:
    """The intercept and weights under the penalty with the least leave-one-out error."""
    centre, spread = descriptors.mean(axis=0), descriptors.std(axis=0)
    spread[spread < 1e-9] = np.inf
    u, s, vt = np.linalg.svd((descriptors - centre) / spread, full_matrices=False)
    centred = ratings - ratings.mean()
    kept = s**2 / (s**2 + PENALTIES[:, None])
    leverage = kept @ (u**2).T + 1 / len(ratings)
    left_out = (centred - kept * (centred @ u) @ u.T) / (1 - leverage)
    penalty = PENALTIES[(left_out**2).sum(axis=1).argmin()]
    weights = s / (s**2 + penalty) * (centred @ u) @ vt / spread
    return float(ratings.mean() - centre @ weights), weights
