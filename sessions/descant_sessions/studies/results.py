"""A study's answers as ratings: for the analysis, and for a spreadsheet."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError, unknown
from descant_engine.formats.spreadsheet import format_sheet
from descant_engine.study.descriptors import DESCRIPTORS
from descant_engine.study.protocol import COMMENT, QUESTIONNAIRE, RECOGNISED, SUCCESS
from descant_engine.study.ratings import Rating, Ratings
from descant_sessions.store import Row, Store
from descant_sessions.studies.study import Study


class Recorded(NamedTuple):
    rating: Rating
    scale: str
    blind_name: str
    seconds: float
    replays: int
    questionnaire: Row


def recorded(store: Store, study: Study) -> Iterator[Recorded]:
    """Every rating, by judge and then position. Practice is discarded."""
    practice = len(study.practice)
    for sitting in store.rows("select * from sittings where study = ? order by id", study.id):
        trials, survey = json.loads(sitting["trials"]), json.loads(sitting["questionnaire"] or "{}")
        answers = store.rows(
            "select trial, question, value, seconds, replays from answers"
            " where sitting = ? and trial >= ? order by trial",
            sitting["id"],
            practice,
        )
        values = {(answer["trial"], answer["question"]): answer["value"] for answer in answers}
        for answer in answers:
            trial, scale = answer["trial"], answer["question"]
            if scale in study.protocol.scales:
                stimulus = study.stimuli[trials[trial]]
                rating = Rating(
                    sitting["judge"],
                    stimulus.name,
                    answer["value"],
                    stimulus.system,
                    stimulus.base,
                    sitting["order_group"],
                    trial - practice + 1,
                    values.get((trial, RECOGNISED)),
                    values.get((trial, COMMENT), ""),
                )
                yield Recorded(
                    rating, scale, trials[trial], answer["seconds"], answer["replays"], survey
                )


def study_ratings(
    store: Store, study: Study, scale: str | None
) -> tuple[Ratings, dict[str, Floats]]:
    """The ratings on one scale, and the rated melodies' descriptors."""
    described = study.descriptors()
    wanted = (scale or SUCCESS).casefold()
    if wanted not in study.protocol.scales:
        raise unknown("scale", wanted, study.protocol.scales)
    given = [found.rating for found in recorded(store, study) if found.scale == wanted]
    if not given:
        raise DescantError(f"'{study.name}' has no ratings yet.")
    ratings = Ratings(given, synthetic=study.kind == "synthetic")
    columns = np.array([described[name] for name in ratings.stimuli]).T
    return ratings, dict(zip(DESCRIPTORS, columns, strict=True))


def ratings_sheet(store: Store, study: Study) -> str:
    """CSV with a row for each rating, which holds all that its analysis needs."""
    described = study.descriptors()
    order = sorted(recorded(store, study), key=lambda found: found.scale != SUCCESS)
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
