"""What a study shows of its systems and descriptors that would hold for new judges and melodies.

The paper's tests take its melodies as fixed, so one lucky melody can carry a system, and its
regression reports the p-values of the very terms that it selected. These tests do neither.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from math import comb

import numpy as np
from scipy import special

from descant_engine.arrays import Floats, Ints
from descant_engine.study.ratings import Ratings, levels
from descant_engine.study.statistics import NOISE, SIGNIFICANT, holm, p_of_t, present
from descant_engine.study.two_way import Design, Estimates, Panel

LEVEL = 0.035
"""The chance of claiming any false pair, and that of claiming any false descriptor."""
FALLBACK_LEVEL = SIGNIFICANT - LEVEL
"""The descriptors' level after the pairs have been tried in vain, so that in a study with no
effect at all the two chances come to 5%."""
MOST_PAIRED = 100
"""Groups past this many are not compared in pairs."""
UNEVEN = 1.5
"""Pooling the systems' variances is safe only while their sizes are within this ratio."""


@dataclass(frozen=True)
class Effect:
    """In points on the scale."""

    points: float
    ci95: tuple[float, float]
    """For this effect alone, whereas `p_corrected` allows for the others tested."""
    df: float
    p: float
    p_corrected: float = 1
    claimed: bool = False


class Layout:
    """How melodies share systems and bases. Each array has a number for each melody."""

    def __init__(self, systems: Sequence[str], bases: Sequence[str]) -> None:
        self.names = levels(systems)
        self.systems = _numbered(systems)
        alone = len(set(bases)) == 1
        self.bases = _numbered([(b, 0 if b and not alone else i) for i, b in enumerate(bases)])
        self.cells = _numbered(list(zip(self.systems.tolist(), self.bases.tolist(), strict=True)))
        self.no_blocks = np.zeros(len(systems), np.int64)
        compared = self.names if len(self.names) <= MOST_PAIRED else []
        self.columns: Floats = np.equal.outer(np.array(systems), np.array(compared, str)) * 1.0
        self.pairs = list(combinations(range(len(compared)), 2))
        unit = np.eye(len(compared))
        self.contrasts: Floats = np.array([unit[a] - unit[b] for a, b in self.pairs])

    def of_systems(self) -> Design:
        """A system's melodies on one base count once. Bases are blocks if systems share them."""
        bases = self.bases[np.unique(self.cells, return_index=True)[1]]
        if _mostly_shared(bases):
            blocked = Design(self.cells, self.bases, self.columns)
            if blocked.df and blocked.estimable(self.contrasts).all():
                return blocked
        return Design(self.cells, self.no_blocks, self.columns)

    def of_descriptor(self, values: Floats, others: Sequence[Floats]) -> tuple[Design, Floats]:
        """With its contrast. Melodies on one base share a rhythm, so rhythm is tested by base."""
        columns = np.column_stack([values, *others, self.columns])
        contrast = np.eye(columns.shape[1])[:1]
        if _mostly_shared(self.bases):
            within = Design(np.arange(len(values)), self.bases, columns)
            if within.estimable(contrast).all():
                return within, contrast
        return Design(self.bases, self.no_blocks, columns), contrast

    @property
    def even(self) -> bool:
        sizes = np.bincount(self.systems[np.unique(self.cells, return_index=True)[1]])
        sizes = sizes[sizes > 1]
        return not len(sizes) or bool(sizes.max() <= UNEVEN * sizes.min())


class Claims:
    """Every effect that can be tested. Those that hold are `claimed`."""

    def __init__(self, ratings: Ratings, descriptors: Mapping[str, Floats]) -> None:
        self.differences = _differences(ratings)
        self.pairs = [pair for pair, each in self.differences.items() if each.claimed]
        level = FALLBACK_LEVEL if self.differences and not self.pairs else LEVEL
        self.descriptor_effects = _descriptor_effects(ratings, descriptors, level)
        self.descriptors = [name for name, each in self.descriptor_effects.items() if each.claimed]


def _differences(ratings: Ratings) -> dict[tuple[str, str], Effect]:
    """Each pair of systems that can be tested, the higher first."""
    layout = Layout(ratings.systems, ratings.bases)
    if not layout.pairs:
        return {}
    panel = Panel(ratings.values, layout.systems)
    estimates = panel.differences(layout.of_systems(), layout.contrasts, layout.even)
    effects = _effects(estimates._replace(value=np.abs(estimates.value)))
    corrected = _corrected(estimates, len(layout.names), layout.even)
    found = {}
    for (at, effect), p in zip(effects.items(), corrected, strict=True):
        a, b = layout.pairs[at][:: 1 if estimates.value[at] >= 0 else -1]
        pair = layout.names[a], layout.names[b]
        found[pair] = replace(effect, p_corrected=p, claimed=p < LEVEL)
    return found


def _corrected(pairs: Estimates, systems: int, even: bool) -> list[float]:
    """Shaffer's (1986) procedure: once the systems differ, at most all but one can be equal."""
    t = pairs.value / pairs.se
    p, most_equal = present(p_of_t(t, pairs.df)).tolist(), comb(systems - 1, 2)
    if not even or len(p) < len(t):
        return holm(p, most_equal)
    # In an even design, the F ratio for all the systems is the mean of the pairs' t².
    overall = float(special.fdtrc(systems - 1, pairs.df.mean(), np.mean(t**2)))
    return [max(overall, each) for each in holm([0, *p], most_equal)[1:]]


def _descriptor_effects(
    ratings: Ratings, descriptors: Mapping[str, Floats], level: float
) -> dict[str, Effect]:
    """The points gained from each descriptor's lowest value to its highest, within a system.

    Each is tested twice: beside those already claimed, which suits a lone effect, and beside all
    the others, which suits several that mask each other. The clearest is claimed if it passes
    Bonferroni's correction for all those tests, and the rest are then tested again.
    """
    given = {name: x for name, x in descriptors.items() if np.isfinite(x).any()}
    kept = np.flatnonzero(np.isfinite([*given.values()]).all(axis=0))
    if len(kept) < 3:
        return {}
    spans = {name: np.ptp(x[kept]) for name, x in given.items()}
    scaled = {name: given[name][kept] / span for name, span in spans.items() if span > NOISE}
    systems = ratings.systems if _mostly_shared(_numbered(ratings.systems)) else None
    layout = Layout([systems[i] if systems else "" for i in kept], [ratings.bases[i] for i in kept])
    panel = Panel(ratings.values[:, kept], layout.systems)

    @cache
    def test(name: str, beside: tuple[str, ...]) -> list[Effect]:
        """Empty if it cannot be tested."""
        others = [scaled[other] for other in beside if other != name]
        return [*_effects(panel.slope(*layout.of_descriptor(scaled[name], others))).values()]

    claimed: dict[str, Effect] = {}
    while True:
        left = [name for name in scaled if name not in claimed]
        alone = {name: each for name in left for each in test(name, tuple(claimed))}
        tests = [*alone.items()]
        if len(left) > 1:
            tests += [(name, each) for name in left for each in test(name, tuple(scaled))]
        name, best = min(tests, key=lambda each: each[1].p, default=("", None))
        if best is None or best.p * len(tests) >= level:
            return claimed | {
                name: replace(each, p_corrected=min(1, each.p * len(tests)))
                for name, each in sorted(alone.items(), key=lambda item: item[1].p)
            }
        claimed[name] = replace(best, p_corrected=best.p * len(tests), claimed=True)


def _effects(estimates: Estimates) -> dict[int, Effect]:
    """By index, for those that could be tested."""
    value, se, df = estimates
    reach = special.stdtrit(df, 0.975) * se
    rows = np.column_stack([value, value - reach, value + reach, df, p_of_t(value / se, df)])
    return {
        at: Effect(points, (low, high), freedom, p)
        for at, (points, low, high, freedom, p) in enumerate(rows.tolist())
        if np.isfinite(p)
    }


def _numbered(labels: Sequence[object]) -> Ints:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels])


def _mostly_shared(groups: Ints) -> bool:
    return bool((np.bincount(groups)[groups] > 1).mean() > 0.5)
