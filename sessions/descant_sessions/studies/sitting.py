"""One judge's way through one study. Every answer is committed as it is given."""

import time
from collections.abc import Callable, Mapping

from descant_engine.errors import DescantError
from descant_engine.sound import Performance, Playback
from descant_engine.study.protocol import COMMENT, RECOGNISED, check_answer
from descant_sessions.studies.enrolments import Answer, Enrolment, Enrolments
from descant_sessions.studies.study import Study

Player = Callable[[Performance], Playback]


class Sitting:
    """Begins at the first unanswered question. It tells nothing of a melody but its sound."""

    def __init__(
        self, enrolments: Enrolments, play: Player, study: Study, enrolment: Enrolment
    ) -> None:
        self._enrolments, self._play = enrolments, play
        self._study, self._enrolment = study, enrolment
        self._trials, self._practice = enrolment.trials, len(study.practice)
        self._surveyed = enrolment.questionnaire is not None
        self.judge, self.protocol = enrolment.judge, study.protocol
        self.questions = [*enrolment.scales, *[RECOGNISED] * study.protocol.recognition, COMMENT]
        self.playback: Playback | None = None
        self._began = 0.0
        self._done = {a.trial for a in enrolments.answers(enrolment) if a.question == COMMENT}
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

    def play(self) -> Playback:
        """Play the melody from its start, and return at once."""
        self._check_unfinished()
        self._heard = self.heard
        performance = self._study.stimuli[self._trials[self._trial]].performance
        self.playback = self._play(performance)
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
        answer = Answer(self._trial, question, value, seconds, self._plays - 1, time.time())
        self._enrolments.answer(self._enrolment, answer)
        self.answers[question] = value
        if question == COMMENT:
            self.stop()
            self._done.add(self._trial)
            self._next_trial()

    def take_back(self) -> None:
        """Withdraw the latest answer about this melody. Earlier melodies are closed."""
        if given := [question for question in self.questions if question in self.answers]:
            self._enrolments.withdraw(self._enrolment, self._trial, given[-1])
            del self.answers[given[-1]]

    def answer_questionnaire(self, answers: Mapping[str, str]) -> None:
        self._enrolments.answer_questionnaire(self._enrolment, answers)
        self._surveyed = True

    def _check_unfinished(self) -> str:
        if (question := self.question) is None:
            raise DescantError(f"{self.judge} has rated every melody.")
        return question

    def _next_trial(self) -> None:
        self._trial = next(i for i in range(len(self._trials) + 1) if i not in self._done)
        given = [a for a in self._enrolments.answers(self._enrolment) if a.trial == self._trial]
        self.answers = {answer.question: answer.value for answer in given}
        self.playback = None
        # A trial that was broken off after an answer has been heard, and its counts carry on.
        self._heard = bool(given)
        self._plays: int = max((answer.replays + 1 for answer in given), default=0)
        self._earlier: float = max((answer.seconds for answer in given), default=0)
        self._began = time.monotonic() if given else 0
