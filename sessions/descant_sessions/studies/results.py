"""A study's answers as ratings: for the analysis, and for a spreadsheet."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError, unknown
from descant_engine.formats.spreadsheet import format_sheet
from descant_engine.study.descriptors import DESCRIPTORS
from descant_engine.study.protocol import COMMENT, QUESTIONNAIRE, RECOGNISED, SUCCESS
from descant_engine.study.ratings import Rating, Ratings
from descant_sessions.studies.enrolments import Enrolments
from descant_sessions.studies.study import Study


class Recorded(NamedTuple):
    rating: Rating
    scale: str
    blind_name: str
    seconds: float
    replays: int
    questionnaire: dict[str, str]


def recorded(enrolments: Enrolments, study: Study) -> Iterator[Recorded]:
    """Every rating, by judge and then position. Practice is discarded."""
    practice = len(study.practice)
    for each in enrolments.of(study):
        answers = [answer for answer in enrolments.answers(each) if answer.trial >= practice]
        values: dict[tuple[int, str], Any] = {(a.trial, a.question): a.value for a in answers}
        for trial, scale, _, seconds, replays, _ in answers:
            if scale in study.protocol.scales:
                stimulus = study.stimuli[code := each.trials[trial]]
                rating = Rating(
                    each.judge,
                    stimulus.name,
                    values[trial, scale],
                    stimulus.system,
                    stimulus.base,
                    each.order_group,
                    trial - practice + 1,
                    values.get((trial, RECOGNISED)),
                    values.get((trial, COMMENT), ""),
                )
                yield Recorded(rating, scale, code, seconds, replays, each.questionnaire or {})


def study_ratings(
    enrolments: Enrolments, study: Study, scale: str | None
) -> tuple[Ratings, dict[str, Floats]]:
    """The ratings on one scale, and the rated melodies' descriptors."""
    described = study.descriptors()
    wanted = (scale or SUCCESS).casefold()
    if wanted not in study.protocol.scales:
        raise unknown("scale", wanted, study.protocol.scales)
    given = [found.rating for found in recorded(enrolments, study) if found.scale == wanted]
    if not given:
        raise DescantError(f"'{study.name}' has no ratings yet.")
    ratings = Ratings(given, synthetic=study.kind == "synthetic")
    columns = np.array([described[name] for name in ratings.stimuli]).T
    return ratings, dict(zip(DESCRIPTORS, columns, strict=True))


def ratings_sheet(enrolments: Enrolments, study: Study) -> str:
    """CSV with a row for each rating, which holds all that its analysis needs."""
    described = study.descriptors()
    order = sorted(recorded(enrolments, study), key=lambda found: found.scale != SUCCESS)
    details = ["scale", "blind_name", "seconds", "replays"]
    columns = [*Rating._fields, *details, "synthetic", *QUESTIONNAIRE, *DESCRIPTORS]
    rows = (
        [
            *found.rating,
            *(getattr(found, name) for name in details),
            int(study.kind == "synthetic"),
            *(found.questionnaire.get(question) for question in QUESTIONNAIRE),
            *described[found.rating.stimulus],
        ]
        for found in order
    )
    return format_sheet(columns, rows)
