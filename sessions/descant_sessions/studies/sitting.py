"""One judge's way through one study. Every answer is committed as it is given."""

import json
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np

from descant_engine.errors import DescantError, unknown
from descant_engine.study.orders import shuffle
from descant_engine.study.protocol import (
    COMMENT,
    GROUPS,
    RECOGNISED,
    check_answer,
    check_questionnaire,
)
from descant_sessions.store import Row, Store
from descant_sessions.studies.study import Study

if TYPE_CHECKING:
    from descant_engine.sound import Playback
    from descant_sessions.session import Session


class Sitting:
    """Begins at the first unanswered question. It tells nothing of a melody but its sound."""

    def __init__(self, session: "Session", study: Study, row: Row) -> None:
        self._session, self._study, self._id = session, study, row["id"]
        self._trials: list[str] = json.loads(row["trials"])
        self._practice = len(study.practice)
        self._surveyed = row["questionnaire"] is not None
        self.judge: str = row["judge"]
        self.protocol = study.protocol
        self.questions: list[str] = json.loads(row["scales"])
        self.questions += [RECOGNISED] * study.protocol.recognition + [COMMENT]
        rows = session.store.rows(
            "select trial from answers where sitting = ? and question = ?", self._id, COMMENT
        )
        self.playback: Playback | None = None
        self._began = 0.0
        self._done = {row["trial"] for row in rows}
        self._next_trial()

    @property
    def practising(self) -> bool:
        return self._trial < self._practice

    @property
    def place(self) -> tuple[int, int]:
        """This trial's number and how many there are, in the practice or else in the test."""
        if self.practising:
            return self._trial + 1, self._practice
        return self._trial - self._practice + 1, len(self._trials) - self._practice

    @property
    def question(self) -> str | None:
        """A scale's name, `recognised` or `comment`. None once every melody is rated."""
        if self._trial == len(self._trials):
            return None
        return next(question for question in self.questions if question not in self.answers)

    @property
    def begun(self) -> bool:
        return bool(self._done or self.answers)

    @property
    def finished(self) -> bool:
        return self.question is None and (self._surveyed or not self.protocol.questionnaire)

    @property
    def heard(self) -> bool:
        """Whether this melody has played to its end."""
        return self._heard or bool(self.playback and self.playback.finished)

    @property
    def played(self) -> float | None:
        """How much of the melody has gone by, from 0 to 1, while it is playing."""
        if not (self.playback and self.playback.playing):
            return None
        elapsed = time.perf_counter() - self.playback.origin
        return min(1, max(0, elapsed / self.playback.performance.seconds))

    def play(self) -> "Playback":
        """Play the melody from its start, and return at once."""
        self._check_unfinished()
        self._heard = self.heard
        performance = self._study.stimuli[self._trials[self._trial]].performance
        self.playback = self._session.sound.play(performance)
        self._began = self._began or time.monotonic()
        self._plays += 1
        return self.playback

    def stop(self) -> None:
        if self.playback:
            self.playback.stop()

    def answer(self, value: int | str) -> None:
        """Answer `question`. The comment, which may be empty, ends the trial."""
        question = self._check_unfinished()
        if not self.heard:
            raise DescantError("Listen to the whole melody first.")
        check_answer(question, value)
        seconds = round(self._earlier + (time.monotonic() - self._began if self._began else 0), 3)
        with self._session.store.write() as db:
            if not self._session.store.row("select 1 from sittings where id = ?", self._id):
                raise DescantError("This study has been deleted.")
            db.execute(
                "replace into answers values (?, ?, ?, ?, ?, ?, ?)",
                [self._id, self._trial, question, value, seconds, self._plays - 1, time.time()],
            )
        self.answers[question] = value
        if question == COMMENT:
            self.stop()
            self._done.add(self._trial)
            self._next_trial()

    def take_back(self) -> None:
        """Withdraw the latest answer about this melody. Earlier melodies are closed."""
        if given := [question for question in self.questions if question in self.answers]:
            with self._session.store.write() as db:
                db.execute(
                    "delete from answers where sitting = ? and trial = ? and question = ?",
                    [self._id, self._trial, given[-1]],
                )
            del self.answers[given[-1]]

    def answer_questionnaire(self, answers: Mapping[str, str]) -> None:
        text = json.dumps(check_questionnaire(answers))
        with self._session.store.write() as db:
            db.execute("update sittings set questionnaire = ? where id = ?", [text, self._id])
        self._surveyed = True

    def _check_unfinished(self) -> str:
        if (question := self.question) is None:
            raise DescantError(f"{self.judge} has rated every melody.")
        return question

    def _next_trial(self) -> None:
        self._trial = next(i for i in range(len(self._trials) + 1) if i not in self._done)
        rows = self._session.store.rows(
            "select * from answers where sitting = ? and trial = ?", self._id, self._trial
        )
        self.answers: dict[str, int | str] = {row["question"]: row["value"] for row in rows}
        self.playback = None
        # A trial that was broken off after an answer has been heard, and its counts carry on.
        self._heard = bool(rows)
        self._plays: int = max((row["replays"] + 1 for row in rows), default=0)
        self._earlier: float = max((row["seconds"] for row in rows), default=0)
        self._began = time.monotonic() if rows else 0


def enrol(
    store: Store, study: Study, judge: str, group: str | None, random: np.random.Generator
) -> Row:
    """A judge's sitting: the one that they began, or a new one with its orders drawn."""
    judge = " ".join(judge.split())
    if not judge or not judge.isprintable():
        raise DescantError("Give the judge a name or a code, so that they can stop and resume.")
    if group and study.protocol.order != "counterbalanced":
        raise DescantError(f"'{study.name}' gives each judge a fresh order, so it has no groups.")
    if group and group not in GROUPS:
        raise unknown("group", group, GROUPS)
    with store.write() as db:
        others = store.rows("select id, judge, order_group from sittings where study = ?", study.id)
        known = [row["id"] for row in others if row["judge"].casefold() == judge.casefold()]
        if not known:
            tests = study.tests
            if study.protocol.order == "fresh":
                tests = [tests[index] for index in shuffle(study.labels, random)]
            else:
                # Ties are drawn by lot, or the first judge on every laptop would go forward.
                taken = [row["order_group"] for row in others]
                group = group or min(random.permutation(GROUPS).tolist(), key=taken.count)
                tests = tests if group == GROUPS[0] else tests[::-1]
            row = {
                "uid": uuid4().hex,
                "study": study.id,
                "judge": judge,
                "order_group": group or "",
                "trials": json.dumps(random.permutation(study.practice).tolist() + tests),
                "scales": json.dumps(random.permutation([*study.protocol.scales]).tolist()),
            }
            known = [db.table("sittings").insert(row).last_pk]
        return store.rows("select * from sittings where id = ?", known[0])[0]
