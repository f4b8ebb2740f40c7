"""Classical tests, with R's conventions. NaN marks a missing value and is dropped pairwise.

All p-values are two-sided. `scipy.stats` is slow to import, so it is imported where it is used.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError

SIGNIFICANT = 0.05
NOISE = 1e-10
"""A sum of squares below this is rounding error."""


class Undefined(DescantError):
    """The data cannot give this figure. The message finishes a sentence that says why."""


@dataclass(frozen=True)
class Correlation:
    r: float
    df: int
    p: float


@dataclass(frozen=True)
class TTest:
    mean: float
    t: float
    df: int
    p: float


@dataclass(frozen=True)
class FTest:
    f: float
    df1: int
    df2: int
    p: float


@dataclass(frozen=True)
class Friedman:
    chi2: float
    df: int
    p: float
    blocks: int


def mean(values: Floats, axis: int | None = None) -> Floats:
    """The mean of the values present: NaN, without a warning, where there are none."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis) / np.isfinite(values).sum(axis))


def present(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def p_of_t(t: ArrayLike, df: ArrayLike) -> Floats:
    return np.asarray(2 * special.stdtr(df, -np.abs(t)))


def f_test(explained: float, df1: int, residual: float, df2: int) -> FTest:
    f = max(0.0, float((explained / df1) / (residual / df2)))
    return FTest(f, df1, df2, float(special.fdtrc(df1, df2, f)))


class Correlations:
    """Pearson's r between all rows of a table. It is NaN where two rows share fewer than three
    values, or where one does not vary over those that they share.
    """

    def __init__(self, names: Sequence[str], rows: Floats) -> None:
        self.names = names
        known = np.isfinite(rows).astype(float)
        values = np.nan_to_num(rows - mean(rows, 1)[:, None])
        self.shared = known @ known.T
        with np.errstate(invalid="ignore", divide="ignore"):
            sums = values @ known.T
            products = values @ values.T - sums * sums.T / self.shared
            squares = values**2 @ known.T - sums**2 / self.shared
            defined = (self.shared > 2) & (squares > NOISE) & (squares.T > NOISE)
            self.covariance = np.where(self.shared > 1, products / (self.shared - 1), np.nan)
            self.r = np.where(defined, products / np.sqrt(squares * squares.T), np.nan).clip(-1, 1)
        np.fill_diagonal(self.r, np.nan)
        self._pairs = np.nonzero(np.triu(np.isfinite(self.r)))
        self.pair_r = self.r[self._pairs]
        self._df = self.shared[self._pairs].astype(int) - 2
        self.pair_p = np.asarray(special.betainc(self._df / 2, 0.5, 1 - self.pair_r**2))

    def pairs(self) -> list[tuple[str, str, Correlation]]:
        """Each pair that has a correlation, once."""
        columns = (*self._pairs, self.pair_r, self._df, self.pair_p)
        return [
            (self.names[a], self.names[b], Correlation(r, df, p))
            for a, b, r, df, p in zip(*(column.tolist() for column in columns), strict=True)
        ]


def t_test(differences: Floats) -> TTest:
    """Whether paired differences have a mean of zero."""
    from scipy.stats import ttest_1samp

    values = present(differences)
    if len(values) < 2 or values.var() < NOISE:
        raise Undefined("it needs two differences that are not the same")
    t, p = ttest_1samp(values, 0)
    return TTest(float(values.mean()), float(t), len(values) - 1, float(p))


def levene(groups: Sequence[Floats], centre: str) -> FTest:
    """Whether groups are equally spread about their `mean`, or their `median`."""
    from scipy import stats

    groups = [group for group in map(present, groups) if len(group)]
    spreads = (np.abs(group - getattr(np, centre)(group)).var() for group in groups)
    if len(groups) < 2 or max(spreads) < NOISE:
        raise Undefined("there are too few different values in each group")
    f, p = stats.levene(*groups, center=centre)
    return FTest(float(f), len(groups) - 1, sum(map(len, groups)) - len(groups), float(p))


def friedman(table: Floats) -> Friedman:
    """Whether columns differ, over the rows that are complete. Corrected for ties."""
    from scipy.stats import chisquare, friedmanchisquare

    blocks = table[np.isfinite(table).all(axis=1)]
    if len(blocks) < 2:
        raise Undefined("fewer than two sets of ratings cover every group")
    if not np.ptp(blocks, axis=1).any():
        raise Undefined("every group has the same ratings")
    a, b, *more = blocks.T
    # scipy takes three columns or more. With two, the test compares how often each is the higher.
    chi2, p = friedmanchisquare(a, b, *more) if more else chisquare([sum(a > b), sum(a < b)])
    return Friedman(float(chi2), 1 + len(more), float(p), len(blocks))


def holm(p: Sequence[float], most_true: int | None = None) -> list[float]:
    """Holm's correction. `most_true` is how many hypotheses can hold once any is false."""
    order, factors = np.argsort(p), np.arange(len(p), 0, -1)
    factors[1:] = factors[1:].clip(max=most_true or len(p))
    adjusted = np.maximum.accumulate(np.sort(p) * factors).clip(max=1)
    return [float(value) for value in adjusted[np.argsort(order)]]
