"""The judges enrolled in studies, each with their orders, and their answers."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from descant_engine.errors import DescantError, unknown
from descant_engine.study.orders import shuffle
from descant_engine.study.protocol import COMMENT, GROUPS, SUCCESS, check_questionnaire
from descant_sessions.damage import decoding
from descant_sessions.store import Store
from descant_sessions.studies.study import Study

ROOM = "room-"
"""Starts the uid of a judge who heard the study with others, so that ratings files carry it."""


class Enrolment(NamedTuple):
    uid: str
    """The same in every session that holds it."""
    judge: str
    order_group: str
    trials: list[str]
    """Blind names in the order heard, practice first."""
    scales: list[str]
    """In the order asked."""
    questionnaire: dict[str, str] | None = None
    id: int = 0

    @property
    def in_room(self) -> bool:
        return self.uid.startswith(ROOM)


class Answer(NamedTuple):
    trial: int
    question: str
    value: int | str
    seconds: float = 0
    """Since the melody first began to play."""
    replays: int = 0
    given: float = 0
    """Unix time."""


class JudgeEntry(NamedTuple):
    judge: str
    order_group: str
    rated: int
    """Trials finished, not counting practice."""


class Enrolments:
    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, study: Study) -> list[Enrolment]:
        rows = self._store.rows("select * from sittings where study = ? order by id", study.id)
        with decoding(f"A sitting of '{study.name}'"):
            return [
                Enrolment._make(
                    [
                        *(row[key] for key in ("uid", "judge", "order_group")),
                        *(
                            json.loads(row[key] or "null")
                            for key in ("trials", "scales", "questionnaire")
                        ),
                        row["id"],
                    ]
                )
                for row in rows
            ]

    def judges(self, study: Study) -> list[JudgeEntry]:
        rows = self._store.rows(
            "select judge, order_group, (select count(*) from answers"
            " where sitting = s.id and question = ? and trial >= ?) as rated"
            " from sittings s where study = ? order by id",
            *(COMMENT, len(study.practice), study.id),
        )
        return [JudgeEntry(**row) for row in rows]

    def tally(self, study_id: int, practice: int) -> tuple[int, int]:
        """The number of judges, and 1 if any has answered past the practice."""
        (row,) = self._store.rows(
            "select count(*) as judges, max(exists"
            " (select 1 from answers where sitting = s.id and trial >= ?)) as rated"
            " from sittings s where study = ?",
            *(practice, study_id),
        )
        return row["judges"], row["rated"] or 0

    def enrol(
        self, study: Study, judge: str, group: str | None, random: np.random.Generator
    ) -> Enrolment:
        """The one that a judge began, or a new one with its orders drawn."""
        judge = _name(judge)
        if group and study.protocol.order != "counterbalanced":
            raise DescantError(
                f"'{study.name}' gives each judge a fresh order, so it has no groups."
            )
        if group and group not in GROUPS:
            raise unknown("group", group, GROUPS)
        with self._store.write():
            others, tests = self.of(study), study.tests
            if known := [each for each in others if each.judge.casefold() == judge.casefold()]:
                return known[0]
            if study.protocol.order == "fresh":
                tests = [tests[index] for index in shuffle(study.labels, random)]
            else:
                # Ties are drawn by lot, or the first judge on every laptop would go forward.
                taken = [each.order_group for each in others]
                group = group or min(random.permutation(GROUPS).tolist(), key=taken.count)
                tests = tests if group == GROUPS[0] else tests[::-1]
            trials = random.permutation(study.practice).tolist() + tests
            scales = random.permutation([*study.protocol.scales]).tolist()
            return self.add(study, Enrolment(uuid4().hex, judge, group or "", trials, scales))

    def seat(self, study: Study, judges: Iterable[str]) -> list[Enrolment]:
        """Enrol all these new judges in the study's forward order, or none of them."""
        group = GROUPS[0] if study.protocol.order == "counterbalanced" else ""
        orders = study.practice + study.tests, [*study.protocol.scales]
        with self._store.write():
            taken, seated = {each.judge.casefold() for each in self.of(study)}, []
            for judge in map(_name, judges):
                if judge.casefold() in taken:
                    raise DescantError(f"'{study.name}' has a judge named '{judge}' already.")
                taken.add(judge.casefold())
                seated.append(self.add(study, Enrolment(ROOM + uuid4().hex, judge, group, *orders)))
            return seated

    def add(self, study: Study, new: Enrolment) -> Enrolment:
        row = {
            "uid": new.uid,
            "study": study.id,
            "judge": new.judge,
            "order_group": new.order_group,
        }
        orders = {"trials": json.dumps(new.trials), "scales": json.dumps(new.scales)}
        return new._replace(id=self._store.insert("sittings", row | orders))

    def delete(self, study: Study, judge: str) -> None:
        with self._store.write() as db:
            sql = "delete from sittings where study = ? and judge = ?"
            if not db.execute(sql, [study.id, judge]).rowcount:
                raise unknown("judge", judge, (each.judge for each in self.judges(study)))

    def answers(self, enrolment: Enrolment) -> list[Answer]:
        sql = f"select {', '.join(Answer._fields)} from answers where sitting = ? order by trial"
        return [Answer(**row) for row in self._store.rows(sql, enrolment.id)]

    def answer(self, enrolment: Enrolment, answer: Answer) -> None:
        with self._store.write():
            if not self._store.row("select 1 from sittings where id = ?", enrolment.id):
                raise DescantError("This study has been deleted.")
            self._store.insert("answers", {"sitting": enrolment.id} | answer._asdict(), "replace")

    def merge(self, enrolment: Enrolment, answers: Iterable[Sequence[object]]) -> int:
        """Where one was given twice, the later stands. Returns how many were new or changed."""
        with self._store.write() as db:
            changes = db.conn.executemany(
                "insert into answers values (?, ?, ?, ?, ?, ?, ?) on conflict do update set"
                " (value, seconds, replays, given)"
                " = (excluded.value, excluded.seconds, excluded.replays, excluded.given)"
                " where excluded.given > given",
                [(enrolment.id, *answer) for answer in answers],
            )
            return int(changes.rowcount)

    def withdraw(self, enrolment: Enrolment, trial: int, question: str) -> None:
        with self._store.write() as db:
            sql = "delete from answers where sitting = ? and trial = ? and question = ?"
            db.execute(sql, [enrolment.id, trial, question])

    def answer_questionnaire(self, enrolment: Enrolment, answers: Mapping[str, str]) -> None:
        text = json.dumps(check_questionnaire(answers))
        with self._store.write() as db:
            db.execute("update sittings set questionnaire = ? where id = ?", [text, enrolment.id])

    def successes(self, study: Study) -> dict[str, tuple[float, int]]:
        """Each blind name, with the total and the number of its ratings of success."""
        rows = self._store.rows(
            "select trial.value as code, total(a.value) as total, count(*) as count"
            " from sittings s cross join json_each(s.trials) trial cross join answers a"
            " on a.sitting = s.id and a.trial = trial.key and a.question = ?"
            " where s.study = ? group by code",
            *(SUCCESS, study.id),
        )
        return {row["code"]: (row["total"], row["count"]) for row in rows}

    def last_rated(self) -> tuple[str, float] | None:
        """The study with the latest answer, and when that was. A judge's copy has no results."""
        row = self._store.row(
            "select t.name, (select max(given) from answers where sitting = s.id and trial >="
            " (select count(*) from stimuli where study = t.id and practice)) as given"
            " from studies t join sittings s on s.study = t.id where t.kind != 'copy'"
            " order by given desc, t.id desc limit 1"
        )
        return (row["name"], row["given"]) if row and row["given"] is not None else None

    def revision(self) -> object:
        """Changes whenever an answer does."""
        return self._store.row("select count(*), total(given) from answers")


def _name(judge: str) -> str:
    judge = " ".join(judge.split())
    if not judge or not judge.isprintable():
        raise DescantError("Give the judge a name or a code, so that they can stop and resume.")
    return judge
