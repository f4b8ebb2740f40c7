"""Whether the order of presentation, or knowing a melody, swayed the ratings."""

import numpy as np

from descant_engine.arrays import Bools
from descant_engine.study import statistics as stats
from descant_engine.study.ratings import Ratings, members
from descant_engine.study.statistics import Undefined, mean


def between_orders(ratings: Ratings) -> stats.Correlation:
    """Between the stimuli's means in the two counterbalanced groups."""
    groups = members(ratings.order_groups)
    if len(groups) != 2:
        raise Undefined("the judges did not hear the melodies in exactly two orders")
    means = np.array([mean(ratings.values[within], 0) for within in groups.values()])
    for _, _, correlation in stats.Correlations([*groups], means).pairs():
        return correlation
    raise Undefined("the two groups did not give varied ratings to the same three melodies")


def drift(ratings: Ratings) -> stats.TTest:
    """The points that a rating gains from a judge's first trial to their last, whatever is heard.

    It is the order check for studies in which every judge has an order of their own.
    """
    known = np.isfinite(ratings.positions)
    values = np.where(known, ratings.values, np.nan)
    # Only a melody's being heard earlier or later than it usually is tells order from merit.
    early, gap = (table - mean(table, 0) for table in (ratings.positions, values))
    early -= mean(early, 1)[:, None]
    spread = np.nansum(early**2, axis=1)
    varied = spread > stats.NOISE
    if varied.sum() < 3:
        raise Undefined("it needs three judges, and positions that differ between them")
    slopes = np.nansum(early * gap, axis=1)[varied] / spread[varied]
    return stats.t_test(slopes * np.ptp(ratings.positions[known]))


def recognition(ratings: Ratings, among: Bools | bool) -> stats.TTest:
    """Paired by stimulus: the mean rating of judges who recognised it, less that of the rest."""
    knew, did_not = (
        mean(np.where((ratings.recognised == answer) & among, ratings.values, np.nan), 0)
        for answer in (1, 0)
    )
    if np.isfinite(knew - did_not).sum() < 2:
        raise Undefined("fewer than two melodies were recognised by some judges and not by others")
    return stats.t_test(knew - did_not)
