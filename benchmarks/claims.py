"""How often an analysis claims what is not so, and how often it finds what is.

Run with `python benchmarks/claims.py [STUDIES [SEED]]`. Every rating here is synthetic.
"""

import sys
from typing import NamedTuple

import numpy as np

from descant_engine.study.claims import Claims
from descant_engine.study.descriptors import DESCRIPTORS
from descant_engine.study.power import PANELS, detectable
from descant_engine.study.synthetic import Spread, synthetic_panel


def crossed(systems, bases, each=1):
    return [(s, f"b{b}") for s in systems for b in range(bases) for _ in range(each)]


def uncrossed(each=1, **sizes):
    return [(s, f"{s}{b}") for s, size in sizes.items() for b in range(size) for _ in range(each)]


class Case(NamedTuple):
    labels: list = crossed("ABCD", 7)
    judges: int = 6
    spread: Spread = Spread()
    missing: float = 0
    nested: bool = False
    """Whether each judge hears one system only."""
    erratic: float = 0
    """A further standard deviation for System A's melodies."""


CASES = {
    "4 systems on 7 bases, 6 judges": Case(),
    "  2 judges": Case(judges=2),
    "  3 judges": Case(judges=3),
    "  24 judges": Case(judges=24),
    "  a fifth of ratings missing": Case(missing=0.2),
    "  12 judges, who hear half each": Case(judges=12, missing=0.5),
    "  24 judges, who hear one system each": Case(judges=24, nested=True),
    "  melodies vary by 1": Case(spread=Spread(melody=1)),
    "  A's melodies vary twice as much": Case(erratic=1),
    "  tastes vary by 0.8": Case(spread=Spread(taste=0.8)),
    "  tastes vary by 0.8, 3 judges": Case(judges=3, spread=Spread(taste=0.8)),
    "4 systems on 4 bases": Case(crossed("ABCD", 4)),
    "2 systems on 7 bases": Case(crossed("AB", 7)),
    "2 systems on one base, 6 variants each": Case(crossed("AB", 1, 6)),
    "4 systems of 7 unrelated melodies": Case(uncrossed(A=7, B=7, C=7, D=7)),
    "2 systems with 4 bases of their own, 3 variants each": Case(uncrossed(3, A=4, B=4)),
    "4 melodies against 12": Case(uncrossed(A=4, B=12)),
    "  the 4 vary twice as much": Case(uncrossed(A=4, B=12), erratic=1),
}


def described(labels, random):
    """Like real descriptors: skewed, often zero, and the last four the same throughout a base."""
    bases = np.unique([base for _, base in labels], return_inverse=True)[1]
    count = len(labels)
    pitched = [*random.exponential(2, (2, count)), *random.poisson([0.1, 0.5, 3], (count, 3)).T]
    flags = random.random((2, count)) < 0.4
    columns = [*pitched, flags[0], flags[1, bases], *random.normal(1, 0.1, (3, count))[:, bases]]
    return dict(zip(DESCRIPTORS, np.array(columns, float), strict=True))


def study(case, random, lead=0.0, slope=0.0):
    """System A leads by `lead`, and each chromatic note costs `slope`."""
    systems = np.unique([system for system, _ in case.labels], return_inverse=True)[1]
    descriptors, first = described(case.labels, random), systems == 0
    merits = 4 + lead * (first - 0.5) + random.normal(0, case.erratic, len(first)) * first
    merits -= slope * (descriptors["chromaticism"] - 3)
    heard = random.random((case.judges, len(first))) >= case.missing
    heard[random.integers(case.judges, size=len(first)), np.arange(len(first))] = True
    if case.nested:
        heard = np.arange(case.judges)[:, None] % (systems.max() + 1) == systems
    ratings = synthetic_panel(case.labels, merits, heard, case.spread, random)
    # The pairs do not depend on the descriptors, which take most of the time.
    return Claims(ratings, {} if lead else descriptors)


def main(studies=1000, seed=1):
    random = np.random.default_rng(seed)

    def rates(case, tests, count=studies, **truth):
        made = [study(case, random, **truth) for _ in range(count)]
        return [np.mean([test(claims) for claims in made]) for test in tests]

    def any_claim(claims):
        return bool(claims.pairs or claims.descriptors)

    def a_over_b(claims):
        return ("A", "B") in claims.pairs

    def covered(claims):
        low, high = (claims.differences.get(("A", "B")) or claims.differences["B", "A"]).ci95
        return low < 0 < high

    print(f"{'':<54} no effect: any claim, interval covers; 2-point lead: A over B, A over any")
    for name, case in CASES.items():
        null = rates(case, [any_claim, covered])
        found = [a_over_b, lambda claims: any(a == "A" for a, _ in claims.pairs)]
        lead = rates(case, found, studies // 2, lead=2)
        print(f"{name:<54}", *(f"{rate:10.1%}" for rate in null + lead), flush=True)

    for judges in PANELS:
        case = Case(judges=judges)
        lead = detectable(case.labels, judges)
        (pair,) = rates(case, [a_over_b], studies // 2, lead=lead)
        (slope,) = rates(case, [lambda c: "chromaticism" in c.descriptors], studies // 5, slope=0.5)
        print(
            f"{judges} judges: the stated lead of {lead:.2f} is found in {pair:.0%},"
            f" and half a point for each chromatic note in {slope:.0%}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
