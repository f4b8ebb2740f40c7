"""The analysis of Pearce and Wiggins (2007, sections 3.4 and 4.1), from ratings to Table 4.

Its tests describe the melodies that were rated. `Analysis.claims` has what holds for others too.

A figure that the data cannot give is None, and `Analysis.notes` has a sentence on why.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations, compress
from typing import TypeVar

import numpy as np

from descant_engine.arrays import Bools, Floats
from descant_engine.errors import unknown
from descant_engine.study import checks
from descant_engine.study import statistics as stats
from descant_engine.study.agreement import agreement, icc_of_all_ratings, reliability
from descant_engine.study.claims import MOST_PAIRED, Claims
from descant_engine.study.descriptors import DESCRIPTORS
from descant_engine.study.ratings import Ratings, is_original, members
from descant_engine.study.regression import Regression, eliminate_backwards
from descant_engine.study.statistics import Undefined, mean, present
from descant_engine.study.wilcoxon import NEEDS, rank_sum, signed_rank

T = TypeVar("T")

WILCOXON = {"signed-rank": signed_rank, "rank-sum": rank_sum}


@dataclass(frozen=True)
class Quartiles:
    median: float
    q1: float
    q3: float
    iqr: float


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    statistic: float
    exact: bool
    p: float
    p_holm: float


@dataclass(frozen=True)
class GroupComparison:
    """Systems, or bases, compared on each judge's mean rating of each."""

    means: dict[str, float]
    """The mean of the stimuli's means, as in the margins of Table 2."""
    quartiles: dict[str, Quartiles]
    friedman: stats.Friedman | None
    pairs: list[Pair]


@dataclass(frozen=True)
class Levene:
    unit: str
    centre: str
    test: stats.FTest


class Analysis:
    """`descriptors` has a value of each predictor for each of the ratings' stimuli."""

    def __init__(
        self,
        ratings: Ratings,
        descriptors: Mapping[str, Floats] | None = None,
        wilcoxon: str = "signed-rank",
        title: str = "Ratings",
    ) -> None:
        if wilcoxon not in WILCOXON:
            raise unknown("test", wilcoxon, WILCOXON)
        self.ratings, self.wilcoxon, self.title = ratings, wilcoxon, title
        self.descriptors = dict(descriptors or {})
        self.notes: list[str] = []
        table = ratings.values
        self.means = mean(table, 0)
        self.claims = Claims(ratings, self.descriptors)

        self.judges = stats.Correlations(ratings.judges, table)
        self.agreement = self.reliability = self.icc_of_all_ratings = None
        if len(table) == 1:
            self.notes.append("With one judge there is no agreement, alpha or ICC to compute.")
        else:
            self._note_oddities()
            self.agreement = self._try("Agreement between judges", agreement, self.judges)
            self.reliability = self._try("Alpha and the ICCs", reliability, table)
            self.icc_of_all_ratings = self._try("The mixed-model ICCs", icc_of_all_ratings, table)

        self.drift = self._try("Drift through a sitting", checks.drift, ratings)
        self.order = None
        if any(ratings.order_groups) or not self.drift:
            self.order = self._try("The correlation between orders", checks.between_orders, ratings)
        originals = np.array([is_original(system) for system in ratings.systems])
        self.recognition = self._try("The recognition check", checks.recognition, ratings, True)
        self.recognition_of_originals = self.recognition and self._try(
            "The recognition check on the originals alone", checks.recognition, ratings, originals
        )

        self.by_system = self._compare("system", members(ratings.systems))
        self.by_base = self._compare("base", members(ratings.bases))
        self.levene = self._levene(members(ratings.systems)) if self.by_system else []

        predictors = np.reshape([*self.descriptors.values()], (-1, len(self.means)))
        self.descriptor_correlations = stats.Correlations([*self.descriptors], predictors).pairs()
        self.regression: Regression | None = None
        if self.descriptors:
            self._regress()
        else:
            self.notes.append("The regression cannot be computed: no descriptors were given.")

    def _try(self, figure: str, compute: Callable[..., T], *data: object) -> T | None:
        try:
            return compute(*data)
        except Undefined as reason:
            self.notes.append(f"{figure} cannot be computed: {reason}.")
            return None

    def _note_oddities(self) -> None:
        spreads = zip(self.ratings.judges, np.nanstd(self.ratings.values, axis=1), strict=True)
        if constant := [judge for judge, spread in spreads if not spread]:
            self.notes.append(
                f"No correlation can be computed for {listed(constant)}, whose ratings never vary."
                " Those ratings count in everything else."
            )
        counts = np.isfinite(self.ratings.values).sum(axis=0)
        if np.median(counts) >= 3 and (lone := list(compress(self.ratings.stimuli, counts == 1))):
            self.notes.append(f"Only one judge rated {listed(lone)}. Is a name misspelt?")

    def _compare(self, factor: str, groups: Mapping[str, Bools]) -> GroupComparison | None:
        if not groups:
            self.notes.append(f"Nothing can be compared by {factor}: no melody has one.")
            return None
        scores = judge_means(self.ratings, groups)
        friedman, pairs = None, None
        if len(groups) == 1:
            self.notes.append(f"Nothing can be compared by {factor}: there is only one.")
        else:
            blocks = np.column_stack([*scores.values()])
            friedman = self._try(f"Friedman's test by {factor}", stats.friedman, blocks)
            pairs = self._try(f"Wilcoxon's tests by {factor}", self._pairs, scores)
        return GroupComparison(
            {name: float(self.means[within].mean()) for name, within in groups.items()},
            {name: _quartiles(present(values)) for name, values in scores.items()},
            friedman,
            pairs or [],
        )

    def _pairs(self, scores: Mapping[str, Floats]) -> list[Pair]:
        if len(scores) > MOST_PAIRED:
            raise Undefined(f"{len(scores)} groups are past the limit of {MOST_PAIRED}")
        pairs, why = list(combinations(scores, 2)), NEEDS[self.wilcoxon]
        tests = WILCOXON[self.wilcoxon]((scores[a], scores[b]) for a, b in pairs)
        if not tests:
            raise Undefined(why)
        if skipped := [f"{a} against {b}" for at, (a, b) in enumerate(pairs) if at not in tests]:
            self.notes.append(f"Wilcoxon's test cannot be computed for {listed(skipped)}: {why}.")
        corrected = stats.holm([test.p for test in tests.values()])
        return [
            Pair(*pairs[at], test.statistic, test.exact, test.p, p_holm)
            for (at, test), p_holm in zip(tests.items(), corrected, strict=True)
        ]

    def _levene(self, systems: Mapping[str, Bools]) -> list[Levene]:
        """The paper does not say what it tested, so here is every reading."""
        units = {
            "ratings": [self.ratings.values[:, within] for within in systems.values()],
            "judge means": [*judge_means(self.ratings, systems).values()],
            "stimulus means": [self.means[within] for within in systems.values()],
        }
        tests, skipped, why = [], [], ""
        for unit, groups in units.items():
            try:
                tests += [
                    Levene(unit, centre, stats.levene(groups, centre))
                    for centre in ("mean", "median")
                ]
            except Undefined as reason:
                skipped.append(unit)
                why = str(reason)
        if skipped:
            self.notes.append(f"Levene's test cannot be computed on {listed(skipped)}: {why}.")
        return tests

    def _regress(self) -> None:
        found = self._try("The regression", eliminate_backwards, self.descriptors, self.means)
        self.regression = found
        if found is None:
            return
        gaps = np.isnan(sum(self.descriptors.values(), np.zeros(len(self.means))))
        if lacking := list(compress(self.ratings.stimuli, gaps)):
            self.notes.append(
                f"The regression leaves out {listed(lacking)}: a descriptor is missing."
            )
        for names, why in (
            (
                [name for name in DESCRIPTORS if name not in self.descriptors],
                "no values were given",
            ),
            (found.constant, "the same in every melody"),
            (found.collinear, "collinear with other descriptors"),
        ):
            if names:
                spoken = listed([name.replace("_", " ") for name in names], most=10)
                self.notes.append(f"No weight can be computed for {spoken}: {why}.")


def judge_means(ratings: Ratings, groups: Mapping[str, Bools]) -> dict[str, Floats]:
    # Rounded, or floating-point noise would break ties between equal fractions.
    return {name: mean(ratings.values[:, within], 1).round(10) for name, within in groups.items()}


def listed(names: list[str], most: int = 5) -> str:
    """Names as a sentence would list them."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _quartiles(values: Floats) -> Quartiles:
    q1, median, q3 = np.percentile(values, [25, 50, 75]).tolist()
    return Quartiles(median, q1, q3, q3 - q1)
