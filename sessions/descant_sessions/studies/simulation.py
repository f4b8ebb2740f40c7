"""A copy of a study, rated by synthetic judges. It is kept apart from people's ratings."""

import json
from dataclasses import replace
from uuid import uuid4

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError
from descant_engine.study.protocol import COMMENT, SUCCESS
from descant_engine.study.ratings import MOST_JUDGES
from descant_engine.study.synthetic import synthetic_ratings
from descant_sessions.store import Store
from descant_sessions.studies.sitting import enrol
from descant_sessions.studies.study import Study, names, save, unused


def simulate(store: Store, study: Study, judges: int, weights: Floats, seed: int | None) -> Study:
    if not 1 <= judges <= MOST_JUDGES:
        raise DescantError(f"Simulate from 1 to {MOST_JUDGES:,} judges.")
    random, described = np.random.default_rng(seed), study.descriptors()
    table = synthetic_ratings(np.array([*described.values()]), weights, judges, random)
    scales = {SUCCESS: study.protocol.scales[SUCCESS]}
    copy = replace(
        study,
        name=unused(f"{study.name}-synthetic", names(store)),
        kind="synthetic",
        protocol=replace(study.protocol, scales=scales, recognition=False, questionnaire=False),
        stimuli={code: study.stimuli[code] for code in study.tests},
        uid=uuid4().hex,
    )
    with store.write() as db:
        copy = save(store, copy)
        for number, ratings in enumerate(table.tolist(), 1):
            sitting = enrol(store, copy, f"synthetic-{number}", None, random)
            given = dict(zip(study.tests, ratings, strict=True))
            db.conn.executemany(
                "insert into answers values (?, ?, ?, ?, 0, 0, 0)",
                [
                    (sitting["id"], trial, *answer)
                    for trial, code in enumerate(json.loads(sitting["trials"]))
                    for answer in ((SUCCESS, given[code]), (COMMENT, ""))
                ],
            )
    return copy
