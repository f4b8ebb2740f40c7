"""A copy of a study, rated by synthetic judges. It is kept apart from people's ratings."""

import time
from dataclasses import replace
from uuid import uuid4

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError
from descant_engine.study.protocol import COMMENT, SUCCESS
from descant_engine.study.ratings import MOST_JUDGES
from descant_engine.study.synthetic import synthetic_ratings
from descant_sessions.studies.enrolments import Answer, Enrolments
from descant_sessions.studies.stored_studies import StoredStudies
from descant_sessions.studies.study import Study, unused


def simulate(
    studies: StoredStudies,
    enrolments: Enrolments,
    study: Study,
    judges: int,
    weights: Floats,
    seed: int | None,
) -> Study:
    if not 1 <= judges <= MOST_JUDGES:
        raise DescantError(f"Simulate from 1 to {MOST_JUDGES:,} judges.")
    random, described = np.random.default_rng(seed), study.descriptors()
    table = synthetic_ratings(np.array([*described.values()]), weights, judges, random)
    scales = {SUCCESS: study.protocol.scales[SUCCESS]}
    copy = replace(
        study,
        name=unused(f"{study.name}-synthetic", studies.names()),
        kind="synthetic",
        protocol=replace(study.protocol, scales=scales, recognition=False, questionnaire=False),
        stimuli={code: study.stimuli[code] for code in study.tests},
        uid=uuid4().hex,
    )
    copy, now = studies.add(copy), time.time()
    for number, ratings in enumerate(table.tolist(), 1):
        enrolment = enrolments.enrol(copy, f"synthetic-{number}", None, random)
        given = dict(zip(study.tests, ratings, strict=True))
        answers = (
            Answer(trial, question, value, given=now)
            for trial, code in enumerate(enrolment.trials)
            for question, value in ((SUCCESS, given[code]), (COMMENT, ""))
        )
        enrolments.merge(enrolment, answers)
    return copy
