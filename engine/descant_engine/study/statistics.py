"""Classical tests, with R's conventions. NaN marks a missing value and is dropped pairwise.

They rest on `scipy.special` alone: `scipy.stats` takes longer to import than a large study takes
to analyse. All p-values are two-sided.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError

SIGNIFICANT = 0.05
NOISE = 1e-10
"""A sum of squares below this is rounding error."""
EXACT_BELOW = 50
"""Wilcoxon's tests are exact for smaller samples, unless they have ties."""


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


@dataclass(frozen=True)
class Wilcoxon:
    statistic: float
    p: float
    exact: bool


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
    values = present(differences)
    if len(values) < 2 or values.var() < NOISE:
        raise Undefined("it needs two differences that are not the same")
    t, df = float(values.mean() / values.std(ddof=1) * np.sqrt(len(values))), len(values) - 1
    return TTest(float(values.mean()), t, df, float(p_of_t(t, df)))


def levene(groups: Sequence[Floats], median: bool) -> FTest:
    """Whether groups are equally spread about their means, or their medians."""
    centre = np.median if median else np.mean
    spreads = [np.abs(group - centre(group)) for group in map(present, groups) if len(group)]
    within = sum(spread.var() * len(spread) for spread in spreads)
    if len(spreads) < 2 or within < NOISE:
        raise Undefined("there are too few different values in each group")
    pooled = np.concatenate(spreads)
    between = pooled.var() * len(pooled) - within
    return f_test(between, len(spreads) - 1, within, len(pooled) - len(spreads))


def friedman(table: Floats) -> Friedman:
    """Whether columns differ, over the rows that are complete. Corrected for ties."""
    blocks = table[np.isfinite(table).all(axis=1)]
    count, width = blocks.shape
    if count < 2:
        raise Undefined("fewer than two sets of ratings cover every group")
    ranks = np.array([_rank(block)[0] for block in blocks]) - (width + 1) / 2
    if not ranks.any():
        raise Undefined("every group has the same ratings")
    chi2 = float((width - 1) * (ranks.sum(axis=0) ** 2).sum() / (ranks**2).sum())
    return Friedman(chi2, width - 1, float(special.chdtrc(width - 1, chi2)), count)


def signed_rank(a: Floats, b: Floats) -> Wilcoxon:
    """Wilcoxon's test for paired samples."""
    paired = present(a - b).round(8)
    differences = paired[paired != 0]
    if len(paired) < 2 or not len(differences):
        raise Undefined("it needs two judges who rated both, and a difference")
    n = len(differences)
    ranks, ties = _rank(np.abs(differences))
    v = float(ranks[differences > 0].sum())
    if n < EXACT_BELOW and not ties and n == len(paired):
        return _exact(v, _signed_rank_null(n))
    return _normal(v, n * (n + 1) / 4, n * (n + 1) * (2 * n + 1) / 24 - ties / 48)


def rank_sum(a: Floats, b: Floats) -> Wilcoxon:
    """Wilcoxon's test for independent samples."""
    a, b = present(a), present(b)
    m, n = len(a), len(b)
    both = np.concatenate([a, b])
    if min(m, n) < 2 or not np.ptp(both):
        raise Undefined("it needs two judges on each side, and a difference")
    ranks, ties = _rank(both)
    w = float(ranks[:m].sum() - m * (m + 1) / 2)
    if max(m, n) < EXACT_BELOW and not ties:
        return _exact(w, _rank_sum_null(m, n))
    return _normal(w, m * n / 2, m * n / 12 * (m + n + 1 - ties / ((m + n) * (m + n - 1))))


def holm(p: Sequence[float]) -> list[float]:
    """Holm's correction for making several comparisons."""
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1)).clip(max=1)
    return [float(value) for value in adjusted[np.argsort(order)]]


def _rank(values: Floats) -> tuple[Floats, float]:
    """Ranks from 1, ties sharing their mean, and the sum of t³ − t over ties of t values."""
    ordered = np.sort(values)
    below, through = ordered.searchsorted(values), ordered.searchsorted(values, "right")
    return (below + through + 1) / 2, float(((through - below) ** 2 - 1).sum())


def _normal(statistic: float, expected: float, variance: float) -> Wilcoxon:
    z = max(0.0, abs(statistic - expected) - 0.5) / np.sqrt(variance)
    return Wilcoxon(statistic, float(2 * special.ndtr(-z)), exact=False)


def _exact(statistic: float, null: Floats) -> Wilcoxon:
    tail = min(int(statistic), len(null) - 1 - int(statistic))
    return Wilcoxon(statistic, min(1.0, 2 * float(null[: tail + 1].sum())), exact=True)


@cache
def _signed_rank_null(n: int) -> Floats:
    """The chance of each sum when each of the ranks 1 to n is included on the toss of a coin."""
    chances = np.ones(1)
    for rank in range(1, n + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return chances


@cache
def _rank_sum_null(m: int, n: int) -> Floats:
    """The chance of each sum of m ranks drawn from m + n, from the least possible upwards."""
    least = m * (m + 1) // 2
    ways = np.zeros((m + 1, least + m * n + 1))
    ways[0, 0] = 1
    for rank in range(1, m + n + 1):
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return np.asarray(ways[m, least:] / float(comb(m + n, m)))
