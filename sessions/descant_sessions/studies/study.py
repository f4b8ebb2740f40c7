"""A study as it is stored. Its stimuli are copies, so nothing done later can change them."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from typing import Any, Literal
from uuid import uuid4

import numpy as np

from descant_engine.errors import DescantError, unknown
from descant_engine.music import Bars, Melody, Timeline
from descant_engine.study.descriptors import Norms, describe
from descant_engine.study.orders import shortfall, shuffle
from descant_engine.study.protocol import Protocol, Stimulus
from descant_sessions.names import check_name
from descant_sessions.packing import pack, unpack
from descant_sessions.store import Store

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
    def labels(self) -> list[tuple[str, str]]:
        return [(self.stimuli[code].system, self.stimuli[code].base) for code in self.tests]

    @property
    def caveat(self) -> str | None:
        """Why its orders cannot keep systems and bases apart, if they cannot."""
        return shortfall(self.labels, range(len(self.tests)))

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
    """Only the notes as written: a title, words, chords or dynamics could tell who made them."""
    bars = Bars(melody.bars.changes).opening_at(melody.onsets[0])
    timeline = Timeline(bars, melody.timeline.keys, ((0.0, tempo),))
    notes = melody.onsets, melody.durations, melody.pitches, melody.phrase_ends
    return Melody(name, *notes, timeline)


def names(store: Store) -> list[str]:
    """The newest first."""
    return [row["name"] for row in store.rows("select name from studies order by id desc")]


def check_free(store: Store, name: str) -> None:
    check_name(name)
    if name in names(store):
        raise DescantError(f"There is a study named '{name}' already.")


def unused(name: str, taken: Iterable[str]) -> str:
    """`name`, or else the first of `name-2`, `name-3` ... that is free in any letter case."""
    folded = {other.casefold() for other in taken}
    choices = (f"{name}-{number}" if number > 1 else name for number in count(1))
    return next(choice for choice in choices if choice.casefold() not in folded)


def save(store: Store, study: Study) -> Study:
    with store.write() as db:
        check_free(store, study.name)
        row = {
            "uid": study.uid,
            "name": study.name,
            "kind": study.kind,
            "protocol": json.dumps(asdict(study.protocol)),
            "norms": json.dumps(study.norms and asdict(study.norms)),
            "origin": json.dumps(study.origin),
        }
        owner = db.table("studies").insert(row).last_pk
        db.table("stimuli").insert_all(
            {
                "study": owner,
                **pack(stimulus.melody),
                "source": stimulus.name,
                "system": stimulus.system,
                "base": stimulus.base,
                "practice": stimulus.practice,
            }
            for stimulus in study.stimuli.values()
        )
        return load(store, study.name)


def load(store: Store, name: str) -> Study:
    found = store.row("select * from studies where name = ?", name)
    if found is None:
        raise unknown("study", name, names(store))
    rows = store.rows("select * from stimuli where study = ? order by id", found["id"])
    stimuli = {
        melody.name: Stimulus(
            melody, row["source"], row["system"], row["base"], row["practice"] > 0
        )
        for row, melody in zip(rows, unpack(rows), strict=True)
    }
    norms = json.loads(found["norms"])
    return Study(
        name,
        found["kind"],
        Protocol(**json.loads(found["protocol"])),
        stimuli,
        norms and Norms(**norms),
        json.loads(found["origin"]),
        found["uid"],
        found["id"],
    )
