"""Poetic metres such as 8.6.8.6: the bars that each line takes, and where its stresses fall."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.errors import DescantError
from descant_engine.model.general.form import UNKNOWN, Relation
from descant_engine.model.general.outline import NO_CADENCE, Outline
from descant_engine.music import Meter, ticks
from descant_engine.wording import counted

NAMED = {"CM": "8.6.8.6", "LM": "8.8.8.8", "SM": "6.6.8.6"}
LONGEST_LINE, MOST_LINES = 24, 32


@dataclass(frozen=True)
class Verse:
    """One note to a syllable, with every other syllable stressed."""

    lines: tuple[int, ...]
    iambic: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        """As hymnals have it: `8.6.8.6`, `CM`, or `8.7.8.7 D` for twice that."""
        plain = re.sub(r"(?<=[A-Z])\.", "", text.upper().strip())
        plain, times = plain.removesuffix("D").strip(" .,"), 1 + plain.endswith("D")
        words = re.split(r"[\s.,]+", NAMED.get(plain, plain))
        lines = tuple(int(word) if re.fullmatch(r"\d\d?", word) else 0 for word in words) * times
        if not all(2 <= line <= LONGEST_LINE for line in lines) or len(lines) > MOST_LINES:
            raise DescantError(
                f"'{text}' is not a poetic metre. Write it like 8.6.8.6, in up to"
                f" {MOST_LINES} lines of 2 to {LONGEST_LINE} syllables."
            )
        # A stanza ends on a stress, so an even last line began on a weak syllable.
        return cls(lines, iambic=lines[-1] % 2 == 0)

    def pickup(self, meter: Meter) -> int:
        return int(ticks(meter.beat / (2 if meter.beats <= 2 else 1))) * self.iambic

    def bars(self, meter: Meter, total: int | None) -> list[int]:
        """For each line. The usual lengths are even, and `total` scales them."""
        usual = np.array(
            [-(-self._stresses(line) // _stresses_in_bar(meter)) for line in self.lines]
        )
        usual += usual % 2
        if total is None:
            return list(usual.tolist())
        if total < len(self.lines):
            raise DescantError(f"{len(self.lines)} lines cannot be set in {counted(total, 'bar')}.")
        spare = np.rint(np.cumsum(usual - 1) * (total - len(usual)) / (usual - 1).sum()).astype(int)
        return list((1 + np.diff(spare, prepend=0)).tolist())

    def accents(self, meter: Meter, bars: list[int]) -> Ints:
        """For each syllable, the strongest and the weakest accent that it may fall on."""
        rows = []
        for line, length in zip(self.lines, bars, strict=True):
            hurried = self._stresses(line) > length * _stresses_in_bar(meter)
            strong = 2 if hurried or meter.pulse != meter.beat or meter.beats in (2, 5, 7) else 1
            stressed = (np.arange(line) + self.iambic) % 2 == 0
            rows += [(0, strong) if stress else (strong + 1, 4) for stress in stressed]
            if not stressed[-1]:
                rows[-1] = (1, 4)  # A feminine ending may be as broad as its stress.
        return np.array(rows)

    def phrased(self, outline: Outline, bars: list[int]) -> Outline:
        """With a phrase for each line. A bar comes back only at a like place in a like line."""
        places = [
            (line, length, at)
            for line, length in zip(self.lines, bars, strict=True)
            for at in range(length)
        ]
        roles = []
        for index, (role, (_, length, at)) in enumerate(zip(outline.roles, places, strict=True)):
            theirs, ends = places[index - role.back], at + 1 == length
            if theirs != places[index] and (ends or theirs[1:] != (length, at)):
                role = role.fresh()
            elif ends and role.relation == Relation.EXACT and outline.pickup:
                role = role._replace(relation=Relation.OPENING)
            closed = role.closed if ends and role.lead != NO_CADENCE else UNKNOWN
            roles.append(role._replace(lead=outline.pickup if ends else NO_CADENCE, closed=closed))
        return replace(outline, roles=tuple(roles), pace=UNKNOWN)

    def _stresses(self, line: int) -> int:
        return (line + (not self.iambic)) // 2


def _stresses_in_bar(meter: Meter) -> int:
    pulses = round(meter.bar / meter.pulse)
    return pulses if meter.pulse != meter.beat or meter.beats in (2, 5, 7) else 2 - pulses % 2
