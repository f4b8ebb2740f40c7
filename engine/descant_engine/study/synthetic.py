"""Synthetic judges, for demonstrations and for checking the analysis. No person is modelled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.study.ratings import HIGHEST, LOWEST, Rating, Ratings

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


class Spread(NamedTuple):
    """Standard deviations, in points.

    Those of melodies and bases are from the paper's Table 2, and the noise gives its mean r of
    0.65 between judges. It has nothing on the other two, which are guesses.
    """

    melody: float = 0.65
    base: float = 0.5
    noise: float = 1.1
    leniency: float = 0.5
    taste: float = 0.3
    """A judge's own liking for a system."""


def synthetic_panel(
    labels: Sequence[tuple[str, str]],
    merits: Floats,
    heard: Bools,
    spread: Spread,
    random: np.random.Generator,
) -> Ratings:
    """New judges on new melodies, which have these systems and bases and these expected ratings.

    `heard` is a table of judges by melodies.
    """
    judges, melodies = heard.shape
    systems, bases = (np.unique(each, return_inverse=True)[1] for each in zip(*labels, strict=True))
    table = (
        merits
        + random.normal(0, spread.melody, melodies)
        + random.normal(0, spread.base, (melodies,))[bases]
        + random.normal(0, spread.leniency, (judges, 1))
        + random.normal(0, spread.taste, (judges, melodies))[:, systems]
        + random.normal(0, spread.noise, heard.shape)
    )
    points = table.round().clip(LOWEST, HIGHEST).astype(int).tolist()
    cells = np.argwhere(heard).tolist()
    return Ratings([Rating(f"j{j}", f"m{m}", points[j][m], *labels[m]) for j, m in cells], True)
