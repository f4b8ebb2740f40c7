"""A study. Its stimuli are copies, so nothing done later can change them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, Literal
from uuid import uuid4

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.music import NO_CHORD, Bars, Melody, Timeline
from descant_engine.study.descriptors import Norms, describe
from descant_engine.study.orders import shortfall, shuffle
from descant_engine.study.protocol import Protocol, Stimulus

Kind = Literal["study", "round", "copy", "synthetic"]
"""A round is the composer's own; a copy came in a study file, and knows no melody's origin."""


@dataclass(frozen=True)
class Study:
    name: str
    kind: Kind
    protocol: Protocol
    stimuli: dict[str, Stimulus]
    """By blind name: practice first, then the rest in the forward order."""
    norms: Norms | None = None
    origin: dict[str, Any] = field(default_factory=dict)
    uid: str = field(default_factory=lambda: uuid4().hex)
    id: int = 0

    @property
    def practice(self) -> list[str]:
        return [code for code, stimulus in self.stimuli.items() if stimulus.practice]

    @property
    def tests(self) -> list[str]:
        return [code for code, stimulus in self.stimuli.items() if not stimulus.practice]

    @property
    def accompanied(self) -> bool:
        return any(stimulus.melody.timeline.chords for stimulus in self.stimuli.values())

    @property
    def labels(self) -> list[tuple[str, str]]:
        return [(self.stimuli[code].system, self.stimuli[code].base) for code in self.tests]

    @property
    def caveat(self) -> str | None:
        """Why its orders cannot keep systems and bases apart, if they cannot."""
        return shortfall(self.labels, range(len(self.tests)))

    def detectable(self) -> dict[int, float | None]:
        """For some sizes of panel, the lead in points that is found nine times in ten."""
        from descant_engine.study.power import PANELS, detectable

        return {judges: detectable(self.labels, judges) for judges in PANELS}

    def descriptors(self) -> dict[str, list[float]]:
        """Those of each test melody, by its own name."""
        if self.norms is None:
            raise DescantError(
                f"'{self.name}' is a judge's blind copy, with no results. Send its ratings to the"
                " session that made it with `study hand-in`."
            )
        stimuli = [self.stimuli[code] for code in self.tests]
        rows = describe([stimulus.melody for stimulus in stimuli], self.norms).tolist()
        return {stimulus.name: row for stimulus, row in zip(stimuli, rows, strict=True)}


def blinded(
    stimuli: Sequence[Stimulus], tempo: float, random: np.random.Generator
) -> dict[str, Stimulus]:
    """Stimuli in a random order, each with a name and a tempo that say nothing of its origin."""
    tests: list[Stimulus] = []
    taken: set[str] = set()
    for stimulus in stimuli:
        if not stimulus.practice:
            # Results go by name, so two files of one name must not share it.
            name = stimulus.name
            tests.append(
                replace(stimulus, name=unused(name, taken) if name.casefold() in taken else name)
            )
            taken.add(tests[-1].name.casefold())
    order = shuffle([(stimulus.system, stimulus.base) for stimulus in tests], random)
    practice = [stimulus for stimulus in stimuli if stimulus.practice]
    named = {f"practice-{number}": stimulus for number, stimulus in enumerate(practice, 1)}
    for number, index in enumerate(order, 1):
        named[f"melody-{number:0{len(str(len(tests)))}}"] = tests[index]
    return {
        code: replace(stimulus, melody=_bare(stimulus.melody, code, tempo))
        for code, stimulus in named.items()
    }


def _bare(melody: Melody, name: str, tempo: float) -> Melody:
    """Only the notes and chords as written: a title, words or dynamics could tell who made them."""
    first = float(melody.onsets[0])
    bars = Bars(melody.bars.changes).opening_at(first)
    # A symbol that is not understood may be any text, such as an arranger's note.
    chords = {
        max(onset, first): chord if chord.tones else NO_CHORD
        for onset, chord in melody.timeline.chords
        if onset < melody.end
    }
    timeline = Timeline(bars, melody.timeline.keys, ((0.0, tempo),), tuple(chords.items()))
    notes = melody.onsets, melody.durations, melody.pitches, melody.phrase_ends
    return Melody(name, *notes, timeline)


def unused(name: str, taken: Iterable[str]) -> str:
    """`name`, or else the first of `name-2`, `name-3` ... that is free in any letter case."""
    folded = {other.casefold() for other in taken}
    choices = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(choice for choice in choices if choice.casefold() not in folded)
