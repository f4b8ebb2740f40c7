"""A roomful of judges, who hear the melodies together while one person enters their ratings."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

from descant_engine.errors import Cancelled, DescantError
from descant_engine.progress import Progress
from descant_engine.sound import Playback
from descant_engine.study.protocol import COMMENT, check_answer
from descant_engine.study.ratings import HIGHEST, LOWEST, MOST_JUDGES, POINTS
from descant_engine.wording import counted
from descant_sessions.store import Store
from descant_sessions.studies.enrolments import Answer, Enrolments
from descant_sessions.studies.sitting import Player
from descant_sessions.studies.study import Study

GAP = 8.0
"""Seconds to write a rating in."""
MARKS: dict[str, int | None] = {str(point): point for point in POINTS} | dict.fromkeys(".-x")
"""What may be typed for a rating, or for a missing one."""


class Slot(NamedTuple):
    """Where one rating goes."""

    judge: str
    melody: int
    """From 1, as in the blind names and on the answer sheet."""
    scale: str


class Room:
    """Everyone has the study's forward order, and is asked only the scales."""

    def __init__(self, store: Store, enrolments: Enrolments, play: Player, study: Study) -> None:
        self._store, self._enrolments, self._play = store, enrolments, play
        self.study, self.scales = study, [*study.protocol.scales]
        self.melodies = range(1, len(study.tests) + 1)
        self._practice = len(study.practice)
        self._seated = {each.judge: each for each in enrolments.of(study) if each.in_room}
        self.ratings: dict[Slot, int] = {
            Slot(judge, answer.trial - self._practice + 1, answer.question): int(answer.value)
            for judge, each in self._seated.items()
            for answer in enrolments.answers(each)
            if answer.question in self.scales and answer.trial >= self._practice
        }
        self.playback: Playback | None = None
        self.playing = ""
        """What the room calls the melody last played."""
        self.reached = 1
        """The number of the melody last played, practice apart."""

    @property
    def judges(self) -> list[str]:
        """In the order that they were added."""
        return [*self._seated]

    def add_judges(self, who: str) -> list[str]:
        """`who` is names with commas between them, or a number of seats."""
        if who.strip().isdecimal():
            return self._seat(self._free_seats(int(who.strip()[:9])))
        return self._seat([name for name in who.split(",") if name.strip()] or [""])

    def remove_judge(self, judge: str) -> None:
        self._enrolments.delete(self.study, judge)
        del self._seated[judge]
        self.ratings = {
            slot: rating for slot, rating in self.ratings.items() if slot.judge != judge
        }

    def sheet(self, judge: str) -> list[Slot]:
        """One judge's slots, as the answer sheet has them."""
        return [Slot(judge, melody, scale) for melody in self.melodies for scale in self.scales]

    def poll(self, melody: int) -> list[Slot]:
        """One melody's slots, going round the room."""
        return [Slot(judge, melody, scale) for judge in self._seated for scale in self.scales]

    def enter(self, slot: Slot, rating: int | None) -> None:
        """Save one rating at once. None leaves it missing."""
        self._save({slot: rating})

    def enter_sheet(self, judge: str, text: str, force: bool = False) -> str:
        """Save one judge's ratings, typed in a row. Returns the judge's name as it is kept."""
        typed = _parse(text, len(self.sheet(judge)), "a sheet")
        known = {name.casefold(): name for name in self._seated}
        judge = known.get(" ".join(judge.split()).casefold()) or self._seat([judge])[0]
        self._fill(self.sheet(judge), typed, force)
        return judge

    def enter_poll(self, melody: int, text: str, force: bool = False) -> None:
        """Save everyone's ratings of one melody. An empty room gets a seat for each."""
        self._check_melody(melody)
        judges = len(self._seated) or max(1, len(_marks(text)) // len(self.scales))
        typed = _parse(text, judges * len(self.scales), f"a room of {judges}")
        if not self._seated:
            self._seat(self._free_seats(judges))
        self._fill(self.poll(melody), typed, force)

    def play(self, melody: int, practice: bool = False) -> Playback:
        """Start a melody, or a practice melody, and return at once."""
        if not practice:
            self._check_melody(melody)
            self.reached = melody
        codes = self.study.practice if practice else self.study.tests
        self.playback = self._play(self.study.stimuli[codes[melody - 1]].performance)
        self.playing = f"{'Practice' if practice else 'Melody'} {melody} of {len(codes)}"
        return self.playback

    def play_through(
        self, progress: Progress, melodies: Sequence[int] = (), gap: float = GAP
    ) -> None:
        """Play these melodies, or the practice and then all, with a silence between each two."""
        for melody in melodies:
            self._check_melody(melody)
        warm_up = [] if melodies else [(n + 1, True) for n in range(self._practice)]
        programme = warm_up + [(melody, False) for melody in melodies or self.melodies]

        try:
            for done, entry in enumerate(programme):
                playback, silence = self.play(*entry), gap * (done + 1 < len(programme))
                until = time.monotonic() + playback.performance.seconds + silence
                while playback.playing or (playback.finished and time.monotonic() < until):
                    progress(self.playing, done, len(programme))
                    time.sleep(0.05)
                playback.wait()
                if not playback.finished:
                    raise Cancelled
        finally:
            self.stop()

    def stop(self) -> None:
        if self.playback:
            self.playback.stop()

    def _check_melody(self, melody: int) -> None:
        if melody not in self.melodies:
            raise DescantError(f"The melodies are numbered from 1 to {len(self.melodies)}.")

    def _free_seats(self, count: int) -> list[str]:
        if not 1 <= count <= MOST_JUDGES:
            raise DescantError(f"A room has from 1 to {MOST_JUDGES:,} seats.")
        taken = {each.judge.casefold() for each in self._enrolments.of(self.study)}
        seats = (f"seat-{number + 1}" for number in range(count + len(taken)))
        return [seat for seat in seats if seat not in taken][:count]

    def _seat(self, names: Iterable[str]) -> list[str]:
        added = {each.judge: each for each in self._enrolments.seat(self.study, names)}
        self._seated |= added
        return [*added]

    def _fill(self, slots: list[Slot], typed: list[int | None], force: bool) -> None:
        ratings = dict(zip(slots, typed, strict=True))
        for slot, rating in ratings.items():
            if not force and self.ratings.get(slot, rating) != rating:
                raise DescantError(
                    f"{slot.judge} has already given melody {slot.melody} a {self.ratings[slot]}."
                    " To replace ratings, add --force."
                )
        self._save(ratings)

    def _save(self, ratings: dict[Slot, int | None]) -> None:
        kept = {slot: r for slot, r in (self.ratings | ratings).items() if r is not None}
        with self._store.write():
            for slot, rating in ratings.items():
                if rating is not None:
                    check_answer(slot.scale, rating)
                whole = all(slot._replace(scale=scale) in kept for scale in self.scales)
                enrolment, trial = self._seated[slot.judge], self._practice + slot.melody - 1
                self._enrolments.withdraw(enrolment, trial, slot.scale)
                if rating is not None:
                    answer = Answer(trial, slot.scale, rating, given=time.time())
                    self._enrolments.answer(enrolment, answer)
                # As in a sitting, a comment marks the trial as finished.
                if whole:
                    self._enrolments.merge(enrolment, [Answer(trial, COMMENT, "")])
                else:
                    self._enrolments.withdraw(enrolment, trial, COMMENT)
        self.ratings = kept


def _marks(text: str) -> str:
    return re.sub(r"[\s,;/]", "", normalize("NFKC", text).casefold())


def _parse(text: str, expected: int, whose: str) -> list[int | None]:
    marks = _marks(text)
    for place, mark in enumerate(marks, 1):
        if mark not in MARKS:
            raise DescantError(
                f"Rating {place} is {mark!r}. Type {LOWEST} to {HIGHEST}, or a full stop for a gap."
            )
    if len(marks) != expected:
        raise DescantError(
            f"That is {counted(len(marks), 'rating')}, and {whose} has {expected}."
            " Type a full stop for each that is missing."
        )
    return [MARKS[mark] for mark in marks]
