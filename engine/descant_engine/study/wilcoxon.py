"""Wilcoxon's two-sided tests, as R does them, on many pairs of samples at once.

scipy takes about as long over one pair as over hundreds, so pairs of one size go to it together.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.study.statistics import present

EXACT_BELOW = 50
"""The tests are exact for smaller samples, unless they have ties or zero differences."""
NEEDS = {
    "signed-rank": "it needs two judges who rated both, and a difference",
    "rank-sum": "it needs two judges on each side, and a difference",
}


class Wilcoxon(NamedTuple):
    statistic: float
    p: float
    exact: bool


def signed_rank(pairs: Iterable[tuple[Floats, Floats]]) -> dict[int, Wilcoxon]:
    """For paired samples, by index. A pair that cannot be tested is left out."""
    from scipy.stats import wilcoxon

    def test(differences: Floats, method: str) -> tuple[Floats, Floats]:
        # Only scipy's one-sided statistic is R's: the sum of the positive ranks.
        ranks = wilcoxon(differences, alternative="greater", method="asymptotic", axis=1).statistic
        return ranks, wilcoxon(differences, correction=True, method=method, axis=1).pvalue

    differences = enumerate(present(a - b).round(8) for a, b in pairs)
    testable = {at: [each] for at, each in differences if len(each) > 1 and each.any()}
    return _batched(test, testable, lambda each: np.r_[0, np.abs(each)])


def rank_sum(pairs: Iterable[tuple[Floats, Floats]]) -> dict[int, Wilcoxon]:
    """For independent samples, likewise."""
    from scipy.stats import mannwhitneyu

    samples = enumerate([present(a), present(b)] for a, b in pairs)
    testable = {at: two for at, two in samples if min(map(len, two)) > 1 and np.ptp(np.hstack(two))}
    return _batched(
        lambda a, b, method: mannwhitneyu(a, b, method=method, axis=1), testable, np.append
    )


def _batched(
    test: Callable[..., tuple[Floats, Floats]],
    samples: dict[int, list[Floats]],
    ranked: Callable[..., Floats],
) -> dict[int, Wilcoxon]:
    """`ranked` gives the values that must all differ for a test to be exact."""
    batches, found = defaultdict(list), {}
    for at, each in samples.items():
        sizes = tuple(map(len, each))
        exact = max(sizes) < EXACT_BELOW and bool(np.diff(np.sort(ranked(*each))).all())
        batches[sizes, exact].append(at)
    for (_, exact), batch in batches.items():
        tables = map(np.array, zip(*(samples[at] for at in batch), strict=True))
        results = test(*tables, "exact" if exact else "asymptotic")
        for at, statistic, p in zip(batch, *results, strict=True):
            found[at] = Wilcoxon(float(statistic), float(p), exact)
    return dict(sorted(found.items()))
