"""A tune's form with no notes and no times, bar by bar, to be cut, joined and reused."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from descant_engine.model.general.form import UNKNOWN, Form, Relation
from descant_engine.music import TICKS, Bars, Ending, Melody, Meter, Repeat, ticks

NO_CADENCE = -1


class BarRole(NamedTuple):
    back: int = 0
    """How many bars back its source is; 0 if it has none."""
    relation: int = Relation.NEW
    same_rhythm: bool = False
    lead: int = NO_CADENCE
    """If a phrase ends in it: the ticks before the next barline that the next phrase starts."""
    closed: int = UNKNOWN
    climax: bool = False

    def fresh(self) -> "BarRole":
        return self._replace(back=0, relation=Relation.NEW, same_rhythm=False)


@dataclass(frozen=True)
class Outline:
    meter: Meter
    pickup: int
    """In ticks."""
    roles: tuple[BarRole, ...]
    """For bar 1 and each after it."""
    centre: int
    pace: int
    repeats: tuple[Repeat, ...] = ()
    endings: tuple[Ending, ...] = ()

    def __len__(self) -> int:
        return len(self.roles)

    @classmethod
    def of(cls, melody: Melody) -> Self | None:
        """None for a melody with bars of different lengths, or empty ones before it."""
        if len(melody.bars.changes) > 1 or melody.onsets[0] >= melody.meter.bar:
            return None
        form, bar = Form.of(melody), int(ticks(melody.meter.bar))
        first = int(melody.onsets[0] > 0)
        ends = [*form.phrase_starts[1:].tolist(), form.end]
        cadences = {
            (end - 1) // bar: (-end % bar, c)
            for end, c in zip(ends, form.closed.tolist(), strict=True)
        }
        roles = []
        for index in range(first, len(form.sources)):
            lead, closed = cadences.get(index, (NO_CADENCE, UNKNOWN))
            source, relation = int(form.sources[index]), int(form.relations[index])
            role = BarRole(
                index - source,
                relation,
                bool(form.same_rhythms[index]),
                lead,
                closed,
                index == form.climax,
            )
            roles.append(role if source >= first else role.fresh())
        pickup, timeline = int(-form.phrase_starts[0] % bar), melody.timeline
        made = cls(
            melody.meter,
            pickup,
            tuple(roles),
            form.centre,
            form.pace,
            timeline.repeats,
            timeline.endings,
        )
        return made if roles else None

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        meter, pickup, roles, centre, pace, repeats, endings = stored
        marks = (
            tuple(Repeat(*repeat) for repeat in repeats),
            tuple(Ending(start, end, tuple(passes)) for start, end, passes in endings),
        )
        return cls(
            Meter.parse(meter),
            pickup,
            tuple(BarRole(*role) for role in roles),
            centre,
            pace,
            *marks,
        )

    def to_json(self) -> list[Any]:
        return [
            str(self.meter),
            self.pickup,
            self.roles,
            self.centre,
            self.pace,
            self.repeats,
            self.endings,
        ]

    @property
    def bars(self) -> Bars:
        return Bars.of(self.meter, -self.pickup / TICKS % self.meter.bar)

    def barline(self, bar: int) -> int:
        """Where one of the roles' bars starts, in ticks."""
        return (bar + bool(self.pickup)) * int(ticks(self.meter.bar))

    def form(self) -> Form:
        roles, first = (*[BarRole()] * bool(self.pickup), *self.roles), bool(self.pickup)
        back, relations, same_rhythms, leads, closed, climax = np.array(roles, np.int64).T
        cadences = np.flatnonzero(leads != NO_CADENCE)
        ends = self.barline(1 - first) * (cadences + 1) - leads[cadences]
        return Form(
            np.array([self.barline(0) - self.pickup, *ends[:-1]]),
            int(ends[-1]),
            closed[cadences],
            np.where(back > 0, np.arange(len(roles)) - back, UNKNOWN),
            relations.copy(),
            same_rhythms.astype(bool),
            int(climax.argmax()) if climax.any() else UNKNOWN,
            self.centre,
            self.pace,
        )

    def recast(self, meter: Meter, pickup: int) -> Self:
        """In another metre, or with another pickup, which then leads into every phrase."""
        if (meter, pickup) == (self.meter, self.pickup):
            return self
        half, roles = ticks(self.meter.bar / 2), [r._replace(lead=NO_CADENCE) for r in self.roles]
        for index, role in enumerate(self.roles):
            if role.lead != NO_CADENCE:
                at = max(index - (role.lead > half and index + 1 < len(roles)), 0)
                roles[at] = roles[at]._replace(lead=pickup, closed=role.closed)
        pace = self.pace if meter == self.meter else UNKNOWN
        recast = replace(self, meter=meter, pickup=pickup, roles=tuple(roles), pace=pace)

        def moved(time: float) -> float:
            """A sign at a barline stays there, and one in mid-bar stands before the pickup."""
            bar, early = divmod(
                -int(ticks(time)) + self.barline(0), self.barline(1) - self.barline(0)
            )
            return (recast.barline(-bar) - pickup * bool(early)) / TICKS

        return replace(
            recast,
            repeats=tuple(r._replace(start=moved(r.start), end=moved(r.end)) for r in self.repeats),
            endings=tuple(e._replace(start=moved(e.start), end=moved(e.end)) for e in self.endings),
        )
