"""Study files, which take a blind study to a judge's laptop, and ratings files, which come back.

Both are plain JSON and are checked in full before anything is stored.
"""

import json
import math
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.formats.limits import MAX_QUARTERS, read_bytes
from descant_engine.formats.spreadsheet import naming
from descant_engine.music import Bars, Chord, Key, Melody, Meter, Timeline
from descant_engine.sound.performance import check_tempo
from descant_engine.study.protocol import (
    COMMENT,
    GROUPS,
    RECOGNISED,
    Protocol,
    Stimulus,
    check_answer,
)
from descant_engine.wording import counted
from descant_sessions.damage import FAULTS, require
from descant_sessions.packing import PLAIN_NOTE, plain_notes
from descant_sessions.store import Row
from descant_sessions.studies.enrolments import Answer, Enrolment, Enrolments
from descant_sessions.studies.stored_studies import StoredStudies
from descant_sessions.studies.study import Study, unused

T = TypeVar("T")

STUDY_FILE, RATINGS_FILE = "descant study", "descant ratings"
VERSIONS = {STUDY_FILE: 2, RATINGS_FILE: 1}
"""The newest. A study without chords is written as version 1, which every Descant reads."""
SITTING = Enrolment._fields[:-1]


@dataclass
class Merged:
    answers: int = 0
    """New, or changed by their judge since an earlier file."""
    duplicates: int = 0
    notes: list[str] = field(default_factory=list)
    judges: dict[str, list[int]] = field(default_factory=dict)
    """The melodies that each judge in the files had rated before, and has now."""

    def __str__(self) -> str:
        """In melodies, since one takes several answers, of which a judge may have seen only one."""
        lines = [
            f"{judge}: {counted(now, 'melody', 'melodies')} finished, {now - before:,} of them new."
            for judge, (before, now) in self.judges.items()
        ]
        return "\n".join([f"Answers added: {self.answers:,}.", *lines, *self.notes])


def study_file(study: Study) -> str:
    """Systems and bases become numbers, which keep neighbours apart but name no origin."""
    systems, bases = {"": ""}, {"": ""}
    stimuli = [
        {
            **_entry(stimulus.melody),
            "practice": stimulus.practice,
            "groups": [
                numbers.setdefault(label, str(len(numbers)))
                for numbers, label in ((systems, stimulus.system), (bases, stimulus.base))
            ],
        }
        for stimulus in study.stimuli.values()
    ]
    version = VERSIONS[STUDY_FILE] if study.accompanied else 1
    return _text(STUDY_FILE, version, study, protocol=asdict(study.protocol), stimuli=stimuli)


def open_study_file(studies: StoredStudies, path: Path) -> Study:
    """The session's copy of the study in a file, made if this is its first opening."""
    with _reading(path, STUDY_FILE) as data:
        if known := studies.with_uid(_typed(data["uid"], str)):
            return known
        stimuli = {}
        for entry in data["stimuli"]:
            melody = _melody(entry)
            system, base = (_typed(label, str) for label in entry["groups"])
            practice = _typed(entry["practice"], bool)
            stimuli[melody.name] = Stimulus(melody, melody.name, system, base, practice)
        protocol = Protocol(**data["protocol"])
        require(all(isinstance(question, str) for question in protocol.scales.values()))
        require(isinstance(protocol.recognition, bool))
        name = unused(_typed(data["name"], str), studies.names())
        study = Study(name, "copy", protocol, stimuli, uid=data["uid"])
        require(bool(study.tests))
        return studies.add(study)


def ratings_file(enrolments: Enrolments, study: Study) -> str:
    sittings = [
        {key: getattr(each, key) for key in SITTING}
        | {"answers": [answer._asdict() for answer in enrolments.answers(each)]}
        for each in enrolments.of(study)
    ]
    if not any(sitting["answers"] for sitting in sittings):
        raise DescantError(f"Nobody has rated '{study.name}' here yet.")
    return _text(RATINGS_FILE, VERSIONS[RATINGS_FILE], study, sittings=sittings)


def merge(studies: StoredStudies, enrolments: Enrolments, path: Path, merged: Merged) -> None:
    """Add a ratings file's answers. Where one was given twice, the later stands."""
    with _reading(path, RATINGS_FILE) as data:
        if not (study := studies.with_uid(_typed(data["uid"], str))):
            raise DescantError(f"these ratings are for '{data['name']}', made in another session.")
        before, judges = _rated(enrolments, study), []
        for sitting in data["sittings"]:
            _check_sitting(study, sitting)
            if answers := [[each[key] for key in Answer._fields] for each in sitting["answers"]]:
                sent = Enrolment(*(sitting[key] for key in SITTING))
                ours = _enrolled(enrolments, study, sent, merged)
                changed = enrolments.merge(ours, answers)
                merged.answers += changed
                merged.duplicates += len(answers) - changed
                judges.append(ours.judge)
        now = _rated(enrolments, study)
        for judge in judges:
            merged.judges.setdefault(judge, [before.get(judge, 0), 0])[1] = now[judge]


def _rated(enrolments: Enrolments, study: Study) -> dict[str, int]:
    return {each.judge: each.rated for each in enrolments.judges(study)}


def _enrolled(enrolments: Enrolments, study: Study, sent: Enrolment, merged: Merged) -> Enrolment:
    others = enrolments.of(study)
    if not (ours := next((each for each in others if each.uid == sent.uid), None)):
        judge = unused(sent.judge, (each.judge for each in others))
        if judge != sent.judge:
            merged.notes.append(
                f"'{sent.judge}' began this study in two places, so the second is kept"
                f" as '{judge}'. If that is one person, use `study delete --judge`."
            )
        ours = enrolments.add(study, sent._replace(judge=judge))
    if sent.questionnaire is not None:
        enrolments.answer_questionnaire(ours, sent.questionnaire)
    return ours


def _check_sitting(study: Study, sitting: Row) -> None:
    practice, trials = len(study.practice), _typed(sitting["trials"], list)
    require(sorted(trials[:practice]) == sorted(study.practice))
    require(sorted(trials[practice:]) == sorted(study.tests))
    require(sorted(_typed(sitting["scales"], list)) == sorted(study.protocol.scales))
    require(sitting["order_group"] in ("", *GROUPS))
    require(bool(_typed(sitting["uid"], str) and _typed(sitting["judge"], str)))
    require(sitting["judge"].isprintable())
    for answer in sitting["answers"]:
        require(answer["question"] in (*study.protocol.scales, RECOGNISED, COMMENT))
        require(0 <= _typed(answer["trial"], int) < len(trials))
        require(math.isfinite(answer["seconds"] + answer["given"] + answer["replays"]))
        check_answer(answer["question"], answer["value"])


def _entry(melody: Melody) -> Row:
    """Every version of Descant reads this, so the key is major or minor. No judge sees it."""
    meters = [[onset, str(meter)] for onset, meter in melody.bars.changes]
    heading = {"key": str(melody.key.tonal), "meters": meters, "tempo": melody.tempo}
    if melody.timeline.chords:
        heading["chords"] = [[onset, str(chord)] for onset, chord in melody.timeline.chords]
    notes = b64encode(plain_notes(melody)).decode()
    return {"name": melody.name, "heading": json.dumps(heading), "notes": notes}


def _melody(entry: Row) -> Melody:
    notes = np.frombuffer(b64decode(entry["notes"], validate=True), PLAIN_NOTE)
    heading = json.loads(entry["heading"])
    bars = Bars(tuple((float(onset), Meter.parse(meter)) for onset, meter in heading["meters"]))
    melody = Melody(
        entry["name"],
        notes["onset"].copy(),
        notes["duration"].copy(),
        notes["pitch"].astype(np.int64),
        notes["phrase_end"].copy(),
        Timeline.of(
            bars.opening_at(notes["onset"][0]), Key.parse(heading["key"]), heading["tempo"]
        ),
    )
    chords = tuple(
        (float(at), Chord.parse(_typed(text, str))) for at, text in heading.get("chords", ())
    )
    order = [melody.onsets[0], *(at for at, _ in chords), melody.end]
    require(not chords or bool((np.diff(order) >= 0).all()))
    # The name becomes a file's when stimuli are exported, so it must lead nowhere else.
    require(bool(re.fullmatch(r"(melody|practice)-\d{1,6}", melody.name)))
    changes = [onset for onset, _ in melody.bars.changes]
    for times in (melody.onsets, np.array(changes, float)):
        require(times[0] >= 0 and bool((np.diff(times) >= 0).all()) and times[-1] < MAX_QUARTERS)
    require(bool(((melody.durations > 0) & (melody.durations < MAX_QUARTERS)).all()))
    require(changes[0] == 0 and melody.pitches.max() < 128)
    check_tempo(melody.tempo)
    return melody.with_timeline(chords=chords)


def _text(kind: str, version: int, study: Study, **content: object) -> str:
    heading = {"format": kind, "version": version, "uid": study.uid, "name": study.name}
    return json.dumps(heading | content) + "\n"


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[Row]:
    """A file's content. Whatever in it is missing or of the wrong type becomes one complaint."""
    with naming(path):
        try:
            data = json.loads(read_bytes(path))
            if data["format"] != kind and data["format"] in (STUDY_FILE, RATINGS_FILE):
                raise DescantError(
                    "this is a ratings file: give it to `study merge`."
                    if kind == STUDY_FILE
                    else "this is a study file, with no ratings. Judges run `study hand-in`."
                )
            require(data["format"] == kind)
            if data["version"] > VERSIONS[kind]:
                raise DescantError("it was written by a newer Descant. Upgrade to open it.")
            yield data
        except FAULTS as error:
            raise DescantError(f"it is damaged, or is not a {kind.split()[1]} file.") from error


def _typed(value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError
    return value
