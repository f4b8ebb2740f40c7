"""Choosing a new tune's form: one from the style's own tunes, or one joined from their sections."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from random import Random
from string import ascii_uppercase

from descant_engine.compose.design import Return
from descant_engine.compose.sections import Section, measured
from descant_engine.model.general.form import Relation
from descant_engine.model.general.outline import NO_CADENCE, BarRole, Outline
from descant_engine.music import TICKS, Ending, Meter, Repeat, ticks

ENOUGH_TO_CHOOSE_FROM = 3
CANDIDATES = 24
"""Where a form has to suit something given, it is the best of so many."""


class Outliner:
    def __init__(self, outlines: Sequence[Outline], meter: Meter, random: Random) -> None:
        self._meter, self._random = meter, random
        self._outlines = random.sample(outlines, len(outlines))
        self._outlines.sort(key=lambda outline: outline.meter != meter)

    def usual_length(self) -> int:
        lengths = [len(outline) for outline in self._outlines]
        return max(sorted(set(lengths)), key=lengths.count)

    def whole(
        self, bars: int, pickup: int | None, signs: bool = True
    ) -> tuple[Outline, tuple[Return, ...]]:
        """A form of so many written bars. With `signs`, it may have repeat signs and endings."""
        pool = [o for o in self._outlines if len(o) == bars and (signs or not o.endings)]
        metered = [outline for outline in pool if outline.meter == self._meter]
        alike = [outline for outline in metered if pickup in (None, outline.pickup)]
        for choices in alike, metered, pool:
            if len(choices) >= ENOUGH_TO_CHOOSE_FROM:
                chosen = self._random.choice(choices)
                chosen = chosen.recast(
                    self._meter, self._pickup(chosen) if pickup is None else pickup
                )
                return chosen if signs else replace(chosen, repeats=()), ()
        size = 8 if bars >= 16 else 4
        names = ((letter, primes) for letter in cycle(ascii_uppercase) for primes in (0, 1))
        sections = [Section(*next(names), size) for _ in range(max(bars // size, 1))]
        last = bars - size * (len(sections) - 1)
        if last != size and len(sections) > 1:
            sections[-1] = Section("Z")
        return self.joined([*sections[:-1], sections[-1]._replace(bars=last)], bars, pickup)

    def joined(
        self, sections: list[Section], bars: int | None, pickup: int | None
    ) -> tuple[Outline, tuple[Return, ...]]:
        """A form from letters, and the passages that those bring back exactly."""
        sections = measured(sections, bars, 8 if self.usual_length() > 14 else 4)
        model = self._random.choice(
            [o for o in self._outlines if o.meter == self._outlines[0].meter]
        )
        blank = model.recast(self._meter, self._pickup(model) if pickup is None else pickup)
        outline = replace(blank, roles=(), repeats=(), endings=())
        roles, returns, starts = list[BarRole](), [], dict[tuple[str, int], int]()
        repeats, endings = [], []
        for section in sections:
            at, length = len(roles), section.bars
            start, end = (outline.barline(bar) - outline.pickup for bar in (at, at + length))
            same = starts.setdefault((section.name, length), at)
            first = starts.setdefault((section.letter + "*", length), at)
            if same < at:
                roles += [
                    self._copied(role, at - same, Relation.EXACT)
                    for role in roles[same : same + length]
                ]
                roles[-1] = roles[-1]._replace(
                    relation=Relation.OPENING if outline.pickup else Relation.EXACT
                )
                returns.append((start, end, outline.barline(at) - outline.barline(same)))
            elif first < at:
                roles += self._varied(roles[first : first + length], at - first)
            else:
                roles += self._section(length, outline.pickup, opening=not at)
            roles[-1] = roles[-1]._replace(
                closed=self._closure(section, sections, roles[-1].closed)
            )
            if section.repeated:
                repeats.append(Repeat(start / TICKS, end / TICKS))
            if section.two_endings:
                one, two, three = (outline.barline(at + length + bar) / TICKS for bar in (-1, 0, 1))
                repeats[-1] = Repeat(outline.barline(at) / TICKS, two)
                endings += [
                    Ending(one, two, (1,)),
                    Ending(two, three - outline.pickup / TICKS, (2,)),
                ]
                roles[-1:] = [
                    roles[-1].fresh()._replace(closed=0),
                    BarRole(lead=outline.pickup, closed=1),
                ]
        # Only the first bar to reach the highest note is the climax, and sections have their own.
        roles = [role._replace(climax=False) for role in roles]
        return replace(
            outline, roles=tuple(roles), repeats=tuple(repeats), endings=tuple(endings)
        ), tuple(returns)

    def _pickup(self, model: Outline) -> int:
        if model.meter == self._meter or not model.pickup:
            return model.pickup
        return int(ticks(self._meter.beat if self._meter.beats > 2 else self._meter.beat / 2))

    def _section(self, length: int, pickup: int, opening: bool) -> list[BarRole]:
        """The first bars of some tune, or its last, if it has a cadence at the cut."""
        fits = [o for o in self._outlines if len(o) >= length and not o.endings]
        if not fits:
            half = length // 2
            if length < 8:
                return [*[BarRole()] * (length - 1), BarRole(lead=pickup)]
            return self._section(half, pickup, opening) + self._section(
                length - half, pickup, False
            )

        def suitability(outline: Outline) -> tuple[bool, ...]:
            cut = outline.roles[
                length - 1 if opening else -length - 1 if len(outline) > length else -1
            ]
            return cut.lead != NO_CADENCE, outline.meter == self._meter, outline.pickup == pickup

        whole = max(self._random.sample(fits, min(len(fits), 40)), key=suitability).recast(
            self._meter, pickup
        )
        roles = whole.roles[:length] if opening else whole.roles[-length:]
        own = [role if role.back <= at else role.fresh() for at, role in enumerate(roles)]
        if own[-1].lead == NO_CADENCE:
            own[-2:] = [role.fresh()._replace(lead=NO_CADENCE) for role in own[-2:]]
        elif own[-1].lead != pickup:
            own[-1] = own[-1].fresh()
        own[-1] = own[-1]._replace(lead=pickup)
        return own

    @staticmethod
    def _copied(role: BarRole, back: int, relation: Relation, same_rhythm: bool = True) -> BarRole:
        return role._replace(back=back, relation=relation, same_rhythm=same_rhythm)

    def _varied(self, roles: list[BarRole], back: int) -> list[BarRole]:
        """It opens as before, varies a bar here and there, and comes to a new ending."""
        ending, varied = 1 + (len(roles) > 4), []
        for at, role in enumerate(roles):
            left, roll = len(roles) - at, self._random.random()
            relation = Relation.EXACT if (at == 0 and left > 2) or roll < 0.55 else Relation.VARIED
            if left <= ending:
                relation = Relation.OPENING if left == 2 or len(roles) == 1 else Relation.NEW
            varied.append(
                self._copied(role, back, relation, relation == Relation.EXACT or roll < 0.8)
            )
        return varied

    @staticmethod
    def _closure(section: Section, sections: list[Section], usual: int) -> int:
        """The last section closes, wherever it comes. A is left open for A′ to close."""
        if section.name == sections[-1].name or section.primes:
            return 1
        return (
            0 if any(each.letter == section.letter and each.primes for each in sections) else usual
        )
