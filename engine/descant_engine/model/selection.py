"""Stepwise viewpoint selection (Pearce, 2005). Each viewpoint's predictions are computed once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.model.ppm.encoded_corpus import EncodedCorpus
from descant_engine.model.systems import SYSTEMS, System
from descant_engine.model.viewpoints import link_name
from descant_engine.music import Melody
from descant_engine.progress import Progress, silently
from descant_engine.threads import map_threads

_THESIS = " ".join(
    [
        "Pitch PitchClass Tessitura Interval IntervalClass Contour ScaleDegree InScale",
        "Int1stInPiece Int1stInPhrase Int1stInBar ThreadTactus Thread1stInBar Thread1stInPhrase",
        "ThreadLastInPhrase ScaleDegree*1stInBar ScaleDegree*Int1stInPiece ScaleDegree*Interval",
        "Int1stInPhrase*Contour Int1stInBar*BarLength",
        *(
            f"{pitch}*{rhythm}"
            for pitch in ("Pitch", "Interval", "Contour", "ScaleDegree")
            for rhythm in ("Duration", "IOI", "DurRatio")
        ),
    ]
)
POOLS = {
    "C": _THESIS,
    "D": f"{_THESIS} ScaleDegree*Mode ScaleDegree*1stInPhrase ScaleDegree*LastInPhrase"
    " Interval*InScale Tessitura*Interval",
}
MAX_PREDICTIONS = 250_000_000
"""Notes × viewpoints × pitches × 2 memories: a little over 2 GB."""


class SelectionStage(NamedTuple):
    added: bool
    viewpoint: str
    bits_per_note: float


class PairedTest(NamedTuple):
    """Positive where the selected system predicts better. t and p are None if they never differ."""

    against: str
    over: str
    difference: float
    t: float | None
    df: int
    p: float | None


@dataclass(frozen=True)
class Selection:
    system: System
    stages: list[SelectionStage]
    tests: list[PairedTest]


class CachedPredictions:
    """The cross-validated predictions of a system's viewpoints, to be combined in any way."""

    def __init__(self, system: System, melodies: Sequence[Melody], folds: Sequence[Ints]) -> None:
        self.names = [link_name(link) for link in system.links]
        self._corpus = corpus = EncodedCorpus(system, melodies)
        if (
            2 * len(corpus.notes) * len(self.names) * len(corpus.encoding.alphabet)
            > MAX_PREDICTIONS
        ):
            raise DescantError(
                f"{len(corpus.notes):,} notes are too many to select on. Use part of the corpus."
            )
        self._folds = corpus.holding_out(folds, lambda notes, pools: (notes, pools), apart=True)

    def means(self, viewpoints: Sequence[str]) -> Floats:
        """Each melody's bits a note."""
        chosen, bounds = np.isin(self.names, viewpoints), self._corpus.notes.bounds
        bits = np.empty(bounds[-1])
        for notes, pools in self._folds:
            together = np.zeros_like(pools[0])
            for pool in compress(pools, chosen):
                together += pool
            bits[notes] = self._corpus.bits(notes, together)
        return np.asarray(np.add.reduceat(bits, bounds[:-1]) / np.diff(bounds))


def select(
    pool: System, melodies: Sequence[Melody], folds: Sequence[Ints], progress: Progress = silently
) -> Selection:
    """Start empty. Take the best removal if one helps, else the best addition, else stop."""
    progress("Predicting with each viewpoint", 0, 1)
    predictions = CachedPredictions(pool, melodies, folds)
    chosen: list[str] = []
    stages: list[SelectionStage] = []

    def best(candidates: list[str], adding: bool) -> SelectionStage | None:
        task = f"Stage {len(stages) + 1}"
        if stages:
            task += f", after {stages[-1].viewpoint} ({stages[-1].bits_per_note:.3f} bits)"

        def attempt(name: str, report: Progress) -> SelectionStage:
            report(task, candidates.index(name), len(candidates))
            return SelectionStage(
                adding, name, float(predictions.means([*set(chosen) ^ {name}]).mean())
            )

        found = map_threads(attempt, candidates, progress)
        winner = min(found, key=lambda stage: stage.bits_per_note, default=None)
        to_beat = stages[-1].bits_per_note if stages else np.inf
        return winner if winner and winner.bits_per_note < to_beat - 1e-9 else None

    while stage := (
        best(chosen if len(chosen) > 1 else [], adding=False)
        or best([name for name in predictions.names if name not in chosen], adding=True)
    ):
        stages.append(stage)
        (chosen.append if stage.added else chosen.remove)(stage.viewpoint)

    tests = []
    for name in "CD":
        baseline = replace(pool, viewpoints=SYSTEMS[name].viewpoints)
        gains = CachedPredictions(baseline, melodies, folds).means(
            baseline.viewpoints.split()
        ) - predictions.means(chosen)
        tests.append(_paired(name, "melodies", gains))
        tests.append(_paired(name, "folds", np.array([gains[fold].mean() for fold in folds])))
    return Selection(replace(pool, name="selected", viewpoints=" ".join(chosen)), stages, tests)


def _paired(against: str, over: str, gains: Floats) -> PairedTest:
    from scipy.stats import ttest_1samp

    test = ttest_1samp(gains, 0) if np.ptp(gains) > 1e-9 else None
    t, p = (float(test.statistic), float(test.pvalue)) if test else (None, None)
    return PairedTest(against, over, float(gains.mean()), t, len(gains) - 1, p)
