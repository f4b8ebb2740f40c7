"""Synthetic judges, for demonstrations and for checking the analysis. No person is modelled."""

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.study.ratings import HIGHEST, LOWEST

CEILING = 6.5
"""The rating of a melody that loses nothing."""


def synthetic_ratings(
    descriptors: Floats, weights: Floats, judges: int, random: np.random.Generator
) -> Ints:
    """A row for each judge: `weights` applied to the descriptors, a personal bias, and noise."""
    bias = random.normal(0, 0.3, (judges, 1))
    noise = random.normal(0, 0.8, (judges, len(descriptors)))
    ratings = CEILING + descriptors @ weights + bias + noise
    return np.asarray(ratings.round().clip(LOWEST, HIGHEST), dtype=np.int64)
