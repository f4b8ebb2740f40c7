"""What explains the ratings: least squares with backward elimination, as in the paper's Table 4.

AIC is n log(RSS/n) + 2(p + 1), and coefficients are in rating points for each unit.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.study.statistics import NOISE, FTest, Undefined, f_test, p_of_t


@dataclass(frozen=True)
class Term:
    beta: float
    se: float
    t: float
    p: float


@dataclass(frozen=True)
class Fit:
    intercept: Term
    terms: dict[str, Term]
    r: float
    r2: float
    adjusted_r2: float
    f: FTest | None
    rss: float
    aic: float


@dataclass(frozen=True)
class Regression:
    stimuli: int
    constant: list[str]
    """Left out for being the same in every stimulus."""
    collinear: list[str]
    """Left out for being a weighted sum of earlier predictors."""
    full: Fit
    removed: list[str]
    aic_path: list[float]
    final: Fit


def eliminate_backwards(predictors: Mapping[str, Floats], ratings: Floats) -> Regression:
    """Remove the predictor that lowers AIC most, until none does."""
    complete = np.isfinite([ratings, *predictors.values()]).all(axis=0)
    ratings = ratings[complete]
    if len(ratings) < 3 or ratings.var() < NOISE:
        raise Undefined("it needs three melodies with descriptors, and mean ratings that differ")
    varied = {name: x[complete] for name, x in predictors.items() if x[complete].std() > NOISE}
    if not varied:
        raise Undefined("every melody has the same descriptors")
    kept = _independent(varied)
    if len(ratings) < len(kept) + 2:
        raise Undefined(
            f"{len(varied)} descriptors vary, which needs at least {len(varied) + 2} rated"
            f" melodies, and there are {len(ratings)}"
        )
    collinear = [name for name in varied if name not in kept]
    path, removed = [_fit(kept, ratings)], []
    while kept:
        # Dropping a term adds t² residual variances to RSS, so the smallest t is the best to drop.
        weakest = min(kept, key=lambda name: abs(path[-1].terms[name].t))
        del kept[weakest]
        smaller = _fit(kept, ratings)
        if smaller.aic >= path[-1].aic:
            break
        path.append(smaller)
        removed.append(weakest)
    constant = [name for name in predictors if name not in varied]
    aics = [fit.aic for fit in path]
    return Regression(len(ratings), constant, collinear, path[0], removed, aics, path[-1])


def _independent(predictors: Mapping[str, Floats]) -> dict[str, Floats]:
    kept: dict[str, Floats] = {}
    for name, values in predictors.items():
        rows = np.array([(x - x.mean()) / x.std() for x in (*kept.values(), values)])
        if np.linalg.matrix_rank(rows, rtol=1e-7) > len(kept):
            kept[name] = values
    return kept


def _fit(predictors: Mapping[str, Floats], ratings: Floats) -> Fit:
    n, p = len(ratings), len(predictors)
    design = np.column_stack([np.ones(n), *predictors.values()])
    solver = np.linalg.pinv(design)
    betas = solver @ ratings
    rss, total = float(((ratings - design @ betas) ** 2).sum()), float(ratings.var() * n)
    if rss < NOISE:
        raise Undefined("the descriptors fit the ratings exactly, which leaves no error to test")
    df = n - p - 1
    errors = np.sqrt(rss / df * (solver**2).sum(axis=1))
    columns = np.column_stack([betas, errors, betas / errors, p_of_t(betas / errors, df)])
    intercept, *terms = (Term(*row) for row in columns.tolist())
    r2 = max(0.0, 1 - rss / total)
    return Fit(
        intercept,
        dict(zip(predictors, terms, strict=True)),
        r2**0.5,
        r2,
        1 - (1 - r2) * (n - 1) / df,
        f_test(total - rss, p, rss, df) if p else None,
        rss,
        float(n * np.log(rss / n) + 2 * (p + 1)),
    )
