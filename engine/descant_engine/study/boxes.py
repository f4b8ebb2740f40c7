"""The plot that leads an analysis: a box for each system, over its judges' mean ratings."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.study.analysis import Analysis, judge_means
from descant_engine.study.ratings import members
from descant_engine.study.statistics import present

MOST_BOXES = 20


class Box(NamedTuple):
    name: str
    mean: float
    scores: Floats

    @property
    def outline(self) -> list[float]:
        """The lowest score, the three quartiles and the highest."""
        return [float(point) for point in np.percentile(self.scores, [0, 25, 50, 75, 100])]


def boxes(analysis: Analysis) -> list[Box]:
    """Without systems to compare, each melody has a box. Of too many, the best are kept."""
    ratings = analysis.ratings
    groups = members(ratings.systems if ratings.compares_systems else ratings.stimuli)
    made = [
        Box(name, float(analysis.means[groups[name]].mean()), present(scores))
        for name, scores in judge_means(ratings, groups).items()
    ]
    if not ratings.compares_systems or len(made) > MOST_BOXES:
        made.sort(key=lambda box: -box.mean)
    return made[:MOST_BOXES]
