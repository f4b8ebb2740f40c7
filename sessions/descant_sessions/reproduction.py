"""Pearce and Wiggins (2007), done again on the built-in chorales."""

from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from descant_engine.model.evaluation import Evaluation, deal
from descant_engine.model.selection import Selection
from descant_engine.model.systems import SYSTEMS, System
from descant_engine.study.descriptors import Norms, describe, in_found_key, points_lost
from descant_engine.study.protocol import PAPER_BASES, unaccompanied
from descant_engine.study.statistics import TTest, t_test
from descant_sessions.composer import Composer
from descant_sessions.compositions import Composition
from descant_sessions.melodies import Melodies
from descant_sessions.models import Models
from descant_sessions.store import Store
from descant_sessions.stored_models import BUILT_IN_CORPUS

TABLE_1 = {"A": 2.337, "B": 2.163, "C": 1.953}
TABLE_5 = 2.214, 2.006, 1.961, 1.943, 1.933, 1.925, 1.919, 1.917, 1.912, 1.911
"""After each of System D's viewpoints in turn."""
D_AGAINST_C = {"melodies": 6.00, "folds": 12.00}
"""The paired t for System D's gain over System C, by what was paired (section 4.2)."""


class Replication(NamedTuple):
    """Bits a note."""

    name: str
    published: float
    measured: float


class ReplicatedTest(NamedTuple):
    over: str
    published_t: float
    measured: TTest
    """Of the bits a note that System D saves."""


@dataclass(frozen=True)
class Reproduction:
    table_1: list[Replication]
    table_5: list[Replication]
    selection: Selection
    """Table 5's search, run afresh."""
    melodies: dict[str, list[Composition]]
    """For each system, a melody on each base. No system has heard any of the bases."""
    d_against_c: list[ReplicatedTest]
    points_lost: dict[str, float]
    """Each of those melodies' by Table 4, in the key that the paper's key finder gives it."""


def reproduce(
    store: Store, melodies: Melodies, models: Models, composer: Composer, seed: int
) -> Reproduction:
    evaluate = cache(partial(models.evaluate, BUILT_IN_CORPUS))

    def measure(name: str, published: float, system: System) -> Replication:
        return Replication(name, published, evaluate(system).bits_per_note)

    table_1 = [measure(name, bits, SYSTEMS[name]) for name, bits in TABLE_1.items()]
    added = SYSTEMS["D"].viewpoints.split()
    table_5 = [
        measure(added[stage], bits, System.of(viewpoints=" ".join(added[: stage + 1])))
        for stage, bits in enumerate(TABLE_5)
    ]
    selection = models.select(BUILT_IN_CORPUS)

    bases = [unaccompanied(melodies.find(name)) for name in PAPER_BASES]

    def compose(system: str, index: int) -> Composition:
        base = replace(bases[index], name=f"{system}-{bases[index].name}")
        return composer.compose(
            base, system, seed=seed + index, leave_out=bases, save=False, called=PAPER_BASES[index]
        )[0]

    made = {system: [compose(system, index) for index in range(len(bases))] for system in SYSTEMS}
    opened = {system: models.get(system) for system in SYSTEMS}
    with store.write():
        saved = {system: composer.save(opened[system], made[system]) for system in SYSTEMS}
    results = [each.melody for system in saved.values() for each in system]
    described = describe([*map(in_found_key, results)], Norms.of(opened["A"].melodies))
    lost = zip(results, points_lost(described).sum(axis=1).tolist(), strict=True)
    gains = _gains(evaluate(SYSTEMS["C"]), evaluate(SYSTEMS["D"]))
    return Reproduction(
        table_1, table_5, selection, saved, gains, {melody.name: points for melody, points in lost}
    )


def _gains(c: Evaluation, d: Evaluation) -> list[ReplicatedTest]:
    by_melody = np.subtract([*c.means.values()], [*d.means.values()])
    by_fold = np.array([by_melody[fold].mean() for fold in deal(len(by_melody))])
    tests = zip(D_AGAINST_C.items(), (by_melody, by_fold), strict=True)
    return [ReplicatedTest(over, published, t_test(gains)) for (over, published), gains in tests]
