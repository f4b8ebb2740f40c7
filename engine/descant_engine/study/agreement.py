"""Whether judges agree. Tables have a row for each judge and a column for each stimulus."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from descant_engine.arrays import Floats
from descant_engine.study.statistics import (
    NOISE,
    SIGNIFICANT,
    Correlations,
    FTest,
    Undefined,
    f_test,
    mean,
)

ENOUGH_R, ENOUGH_ALPHA = 0.3, 0.7
"""Both are asked for, since alpha grows with the panel however little any two judges share."""


@dataclass(frozen=True)
class Agreement:
    """The correlations between judges, each over the stimuli that both rated."""

    mean_r: float
    mean_r_fisher: float
    min_r: float
    max_r: float
    pairs: int
    significant_pairs: int
    alpha_pairwise: float | None
    alpha_standardised: float | None
    judge_r: dict[str, float]
    """Each judge's mean correlation with the others."""

    @property
    def enough(self) -> bool:
        return self.mean_r >= ENOUGH_R and (self.alpha_pairwise or 0) >= ENOUGH_ALPHA


@dataclass(frozen=True)
class Icc:
    """Shrout and Fleiss's intraclass correlations, for one judge and for the panel's mean.

    Form 2 asks for the same ratings; form 3 forgives a judge for being harsh or kind throughout.
    """

    icc_2_1: float | None
    icc_2_k: float | None
    icc_3_1: float | None
    icc_3_k: float | None


@dataclass(frozen=True)
class Reliability:
    """From the analysis of variance of the stimuli that every judge rated."""

    stimuli: int
    icc: Icc
    f: FTest | None
    icc_2_1_ci95: tuple[float, float] | None
    icc_2_k_ci95: tuple[float, float] | None

    @property
    def alpha(self) -> float | None:
        """Cronbach's alpha, which is ICC(3,k) by another name."""
        return self.icc.icc_3_k


def agreement(judges: Correlations) -> Agreement:
    r, panel = judges.pair_r, len(judges.names)
    if not len(r):
        raise Undefined("no two judges gave varied ratings to the same three melodies")
    variance = float(mean(judges.covariance.diagonal()))
    covariance = float(mean(judges.covariance[np.triu_indices(panel, 1)]))
    each = zip(judges.names, mean(judges.r, 1).tolist(), strict=True)
    return Agreement(
        float(r.mean()),
        float(np.tanh(np.arctanh(r.clip(-1 + NOISE, 1 - NOISE)).mean())),
        float(r.min()),
        float(r.max()),
        len(r),
        int(np.count_nonzero(judges.pair_p < SIGNIFICANT)),
        _share(covariance, (variance - covariance) / panel),
        _share(r.mean(), (1 - r.mean()) / panel),
        {name: value for name, value in each if np.isfinite(value)},
    )


def reliability(table: Floats) -> Reliability:
    complete = table[:, np.isfinite(table).all(axis=0)]
    k, n = complete.shape
    if n < 2:
        raise Undefined("fewer than two melodies were rated by every judge")
    centred = complete - complete.mean()
    stimuli, judges = centred.mean(axis=0), centred.mean(axis=1)
    residual = float(((centred - stimuli - judges[:, None]) ** 2).sum())
    # Mean squares: between stimuli, between judges, and of error.
    bms, jms = float(k * stimuli.var(ddof=1)), float(n * judges.var(ddof=1))
    df = (n - 1) * (k - 1)
    ems = residual / df
    if bms < NOISE:
        raise Undefined("the melodies that every judge rated all have the same mean rating")
    icc = _icc((bms - ems) / k, (jms - ems) / n, ems, k)
    if ems < NOISE:
        return Reliability(n, icc, None, None, None)
    one = _interval(icc.icc_2_1, bms, jms, ems, k, n) if icc.icc_2_1 is not None else None
    panel = None
    if one and one[0] > -1 / (k - 1):
        panel = (k * one[0] / (1 + (k - 1) * one[0]), k * one[1] / (1 + (k - 1) * one[1]))
    return Reliability(n, icc, f_test(bms * (n - 1), n - 1, residual, df), one, panel)


def icc_of_all_ratings(table: Floats) -> Icc:
    """From a mixed model with judges and stimuli as random effects, which allows for gaps."""
    k, n = table.shape
    if n < 2 or np.isfinite(table).sum() < k + n or np.nanvar(table) < NOISE:
        raise Undefined("the judges share too few melodies, or their ratings do not vary")
    if k >= n:
        judges, stimuli, error = _variances(table)
    else:
        stimuli, judges, error = _variances(table.T)
    return _icc(stimuli, judges, error, k)


def _share(signal: float, noise: float) -> float | None:
    return float(signal / (signal + noise)) if abs(signal + noise) > NOISE else None


def _icc(stimuli: float, judges: float, error: float, k: int) -> Icc:
    noises = judges + error, (judges + error) / k, error, error / k
    return Icc(*(_share(stimuli, noise) for noise in noises))


def _interval(
    icc: float, bms: float, jms: float, ems: float, k: int, n: int
) -> tuple[float, float] | None:
    """Shrout and Fleiss's (1979) interval for ICC(2,1), on Satterthwaite's degrees of freedom."""
    a, b = np.array([k * icc * jms / ems, n * (1 + (k - 1) * icc) - k * icc])
    rest = k * jms + (k * n - k - n) * ems
    with np.errstate(all="ignore"):
        df = (k - 1) * (n - 1) * (a + b) ** 2 / ((n - 1) * a**2 + b**2)
        f = special.fdtri(n - 1, df, [0.975, 0.025])
        low, high = n * (bms - f * ems) / (f * rest + n * bms)
    return (float(low), float(high)) if np.isfinite(low + high) else None


def _variances(table: Floats) -> tuple[float, float, float]:
    """The variances of rows, columns and error, by restricted maximum likelihood.

    Each round solves Henderson's equations, then divides each effect's sum of squares by its
    effective degrees of freedom. Rows are eliminated first, so give the longer side as rows.
    """
    known = np.isfinite(table).astype(float)
    values = np.nan_to_num(table - mean(table))
    in_row, in_column = known.sum(axis=1), known.sum(axis=0)
    # The unknowns that remain are the grand mean and then the columns.
    links = np.column_stack([in_row, known])
    counts = np.diag(links.sum(axis=0))
    counts[0, 1:] = counts[1:, 0] = in_column
    totals = np.append(0, values.sum(axis=0))
    variances = np.ones(3)
    for _ in range(200):
        shrink = (variances[2] / variances[:2]).clip(1e-6, 1e9)
        pivots = in_row + shrink[0]
        scaled = links / pivots[:, None]
        ridge = np.diag(np.append(0, np.full(len(in_column), shrink[1])))
        inverse = np.linalg.inv(counts + ridge - links.T @ scaled)
        columns = inverse @ (totals - scaled.T @ values.sum(axis=1))
        rows = (values.sum(axis=1) - links @ columns) / pivots
        errors = known * (values - columns[0] - columns[1:] - rows[:, None])
        traces = (1 / pivots).sum() + (scaled @ inverse * scaled).sum(), inverse[1:, 1:].trace()
        df = table.shape - shrink * traces
        squares = [rows @ rows, columns[1:] @ columns[1:], (errors**2).sum()]
        before = variances
        variances = np.maximum(squares / np.append(df, known.sum() - 1 - df.sum()), NOISE)
        if np.abs(variances - before).max() < 1e-9:
            break
    return float(variances[0]), float(variances[1]), float(variances[2])
