"""The difference between two systems that a design can detect, before anyone has rated it."""

from collections.abc import Mapping, Sequence
from math import ceil, comb

import numpy as np
from scipy import special

from descant_engine.study.analysis import listed
from descant_engine.study.claims import LEVEL, Layout
from descant_engine.study.ratings import HIGHEST, LOWEST
from descant_engine.study.synthetic import Spread
from descant_engine.study.two_way import ROUNDING, satterthwaite

PANELS = 6, 12, 24
POWER = 0.9


def detectable(labels: Sequence[tuple[str, str]], judges: int) -> float | None:
    """The lead of one system over the rest that is claimed nine times in ten, in points.

    It is for the pair with the least evidence, and None if no pair can be tested. `labels` are
    each melody's system and base, and ratings vary as `Spread` has them by default.
    """
    layout, spread = Layout(*zip(*labels, strict=True)), Spread()
    if not layout.pairs:
        return None
    design = layout.of_systems()
    by_unit = (layout.contrasts @ design.solver).T
    by_unit = by_unit[:, design.supports(by_unit)]
    if not by_unit.size:
        return None
    weights = design.by_melody(by_unit)
    by_base = np.zeros((layout.bases.max() + 1, weights.shape[1]))
    np.add.at(by_base, layout.bases, weights)
    squares = (weights**2).sum(axis=0)

    noise = (spread.noise**2 + ROUNDING) * squares / judges
    over_melodies = spread.melody**2 * squares + spread.base**2 * (by_base**2).sum(axis=0) + noise
    over_judges = 2 * spread.taste**2 / judges + noise
    variance = over_melodies + over_judges - noise
    melody_df = design.df if layout.even else design.df_of(by_unit)
    judge_df = (judges - 1) * (len(layout.names) - 1 if layout.even else 1)
    df = satterthwaite(variance, (over_melodies, melody_df), (over_judges, judge_df))
    # The other pairs that the leader is in have as a rule opened Shaffer's procedure.
    rivals = max(1, comb(len(layout.names) - 1, 2))
    critical = special.stdtrit(df, 1 - LEVEL / rivals / 2)
    leads = special.nctdtrinc(df, 1 - POWER, critical) * np.sqrt(variance)
    return ceil(10 * float(leads.max())) / 10


def sensitivity(leads: Mapping[int, float | None]) -> str:
    """In a sentence, what is `detectable` with each number of judges."""
    reachable = {judges: lead for judges, lead in leads.items() if lead and lead < HIGHEST - LOWEST}
    if not reachable:
        return (
            "This design cannot show that one system is better than another. That needs two"
            " systems with several melodies each."
        )
    each = listed([f"{lead:.1f} points with {n} judges" for n, lead in reachable.items()])
    advice = " More melodies would help more than more judges." * (min(reachable.values()) > 1)
    return f"Nine times in ten, it will detect a system's lead of {each}.{advice}"
