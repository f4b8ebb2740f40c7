"""Least squares on mean ratings, with errors that treat both judges and melodies as samples.

An estimate is a weighted sum of ratings. Its variance is that over melodies, plus that over
judges, less the noise that both of those count. In a complete design this is the denominator of
the quasi-F ratio (Clark 1973), and like it has Satterthwaite's degrees of freedom. Gaps, and
judges who heard different melodies, change only the weights.
"""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.study.statistics import mean

ROUNDING = 1 / 12
"""The variance of rounding to whole points. No ratings are taken to be less noisy than this."""
TOLERANCE = 1e-8

MeanSquare = tuple[Floats, Floats | float]
"""With its degrees of freedom."""


class Estimates(NamedTuple):
    """All are NaN for a contrast that the design cannot test."""

    value: Floats
    se: Floats
    df: Floats


class Design:
    """`units` numbers each melody's independent unit, whose melodies are averaged. Each of the
    `blocks`, also numbered by melody, has an intercept. `columns` has a row for each melody.
    """

    def __init__(self, units: Ints, blocks: Ints, columns: Floats) -> None:
        _, firsts, self.units = np.unique(units, return_index=True, return_inverse=True)
        self._blocks = np.unique(blocks[firsts], return_inverse=True)[1]
        self._columns = self._within(group_means(columns, self.units))
        self._columns[np.abs(self._columns) < TOLERANCE] = 0
        self.solver: Floats = np.asarray(np.linalg.pinv(self._columns, rtol=TOLERANCE))
        self.leverage: Floats = (self._columns * self.solver.T).sum(axis=1)
        self.leverage += 1 / np.bincount(self._blocks)[self._blocks]
        self.df = round(len(firsts) - self.leverage.sum())

    def estimable(self, contrasts: Floats) -> Bools:
        """For each row, whether the columns tell that sum of coefficients from all else."""
        return np.asarray(np.abs(contrasts @ self.solver @ self._columns - contrasts).max(1) < 1e-6)

    def by_melody(self, weights: Floats) -> Floats:
        """Each unit's weights, shared among its melodies."""
        return np.asarray(weights / np.bincount(self.units)[:, None])[self.units]

    def supports(self, weights: Floats) -> Bools:
        """For each column of units' weights, whether it rests on none that is fitted exactly."""
        return np.asarray((self.leverage > 1 - 1e-6) @ np.abs(weights) < TOLERANCE)

    def df_of(self, weights: Floats) -> Floats:
        """The degrees of freedom of only the units that carry each column, as in Welch's test."""
        squares = weights**2
        free = (1 - self.leverage) @ squares
        return np.asarray(squares.sum(axis=0) * free / (squares**2).sum(axis=0))

    def residuals(self, values: Floats) -> Floats:
        """From a value for each unit."""
        centred = self._within(values[:, None])[:, 0]
        return np.asarray(centred - self._columns @ (self.solver @ centred))

    def _within(self, table: Floats) -> Floats:
        return np.asarray(table - group_means(table, self._blocks)[self._blocks])


class Panel:
    """A table of judges by melodies, with each melody's system numbered from 0."""

    def __init__(self, table: Floats, systems: Ints) -> None:
        known = np.isfinite(table)
        self._means, self._counts = mean(table, 0), known.sum(axis=0)
        self._noise = _noise(table - self._means, systems)
        self._shares = known / self._counts
        # A judge's residuals are too small by their own part in the mean that they are taken from.
        self._own = group_means(self._shares.T, systems)[systems].T * known
        self._alone = (self._own > 1 - TOLERANCE).any(axis=0)
        self._scaled = self._shares / np.sqrt((1 - self._own).clip(TOLERANCE))
        self._totals = self._scaled * np.nan_to_num(table)

    def differences(self, design: Design, contrasts: Floats, pooled: bool) -> Estimates:
        """Between systems, whose melodies may be unequally spread.

        With `pooled`, the contrasts share their evidence on how melodies and judges vary.
        """
        return self._estimate(design, contrasts, robust=True, pooled=pooled)

    def slope(self, design: Design, contrast: Floats) -> Estimates:
        return self._estimate(design, contrast, robust=False, pooled=True)

    def _estimate(self, design: Design, contrasts: Floats, robust: bool, pooled: bool) -> Estimates:
        by_unit = (contrasts @ design.solver).T
        weights = design.by_melody(by_unit)
        means = group_means(self._means[:, None], design.units)[:, 0]
        residuals = design.residuals(means)
        testable = design.estimable(contrasts) & design.supports(by_unit)
        testable &= self._alone @ np.abs(weights) < TOLERANCE

        with np.errstate(invalid="ignore", divide="ignore"):
            noise = self._noise * (1 / self._counts) @ weights**2
            melodies = (by_unit**2).sum(axis=0) * (residuals @ residuals) / design.df
            if robust:
                hc2 = residuals**2 / (1 - design.leverage).clip(TOLERANCE) @ by_unit**2
                melodies = np.maximum(melodies, hc2)
            judges, judge_df = self._over_judges(weights, (means - residuals)[design.units])
            if pooled and testable.any():
                judges = noise * judges[testable].sum() / noise[testable].sum()
                judge_df *= np.linalg.matrix_rank(contrasts[testable])
            variance = np.maximum(melodies + np.maximum(judges - noise, 0), noise)
            melody_df = design.df if pooled else design.df_of(by_unit)
            df = satterthwaite(variance, (melodies, melody_df), (judges, judge_df))
        return Estimates(*np.where(testable, [means @ by_unit, np.sqrt(variance), df], np.nan))

    def _over_judges(self, weights: Floats, fitted: Floats) -> tuple[Floats, Floats]:
        influence = self._totals @ weights - self._scaled @ (weights * fitted[:, None])
        load = self._shares**2 @ weights**2
        free = (self._shares**2 * (1 - self._own)) @ weights**2
        return (influence**2).sum(axis=0), load.sum(axis=0) * free.sum(axis=0) / (load**2).sum(0)


def satterthwaite(variance: Floats, melodies: MeanSquare, judges: MeanSquare) -> Floats:
    """The degrees of freedom of a variance made of these two.

    They are held to the melodies' own, since a few melodies may be alike by luck.
    """
    df = variance**2 / sum(square**2 / its for square, its in (melodies, judges))
    return np.asarray(np.clip(df, 1, melodies[1]))


def group_means(table: Floats, groups: Ints) -> Floats:
    """The mean of the rows in each group. Groups are numbered from 0, with none empty."""
    counts = np.bincount(groups)
    starts = np.cumsum(counts) - counts
    return np.asarray(np.add.reduceat(table[np.argsort(groups)], starts) / counts[:, None])


def _noise(deviations: Floats, systems: Ints) -> float:
    """The variance of a rating, apart from its melody and its judge's liking for the system."""
    known = np.isfinite(deviations).T
    rated = group_means(known.astype(float), systems)
    liking = group_means(np.nan_to_num(deviations.T), systems) / rated.clip(TOLERANCE)
    df = known.sum() - len(known) - np.count_nonzero(rated) + len(rated)
    squares = np.nansum((deviations.T - liking[systems]) ** 2)
    return max(ROUNDING, float(squares / df) if df > 0 else 0)
