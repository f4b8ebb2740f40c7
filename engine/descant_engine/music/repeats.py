"""Repeat signs and endings, and the order in which they have a piece played."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from descant_engine.errors import DescantError

MOST_TIMES = 32


class Repeat(NamedTuple):
    start: float
    end: float
    """Where the closing sign stands, which may be at the end of an ending."""
    times: int = 2


class Ending(NamedTuple):
    start: float
    end: float
    passes: tuple[int, ...]
    """The times through on which it is played, from 1."""


def times_through(endings: Sequence[Ending]) -> dict[Ending, int]:
    """How many times each ending's section is played. A lone ending implies one pass more."""
    groups: list[list[Ending]] = []
    for ending in sorted(endings):
        if not groups or groups[-1][-1].end != ending.start:
            groups.append([])
        groups[-1].append(ending)
    times: dict[Ending, int] = {}
    for group in groups:
        highest = max((time for ending in group for time in ending.passes), default=1)
        times |= dict.fromkeys(group, min(highest + (len(group) == 1), MOST_TIMES))
    return times


def playing_order(
    repeats: Sequence[Repeat], endings: Sequence[Ending], end: float
) -> list[tuple[float, float]]:
    """The stretches of written time from 0 to `end`, in the order that they are played.

    Repeats do not nest. Those with one start are one section, as with three endings.
    """
    if any(repeat.times > MOST_TIMES for repeat in repeats):
        raise DescantError(f"A section may be played up to {MOST_TIMES} times.")
    signs = {repeat.end: repeat for repeat in repeats if repeat.start < repeat.end}
    brackets = {ending.start: ending for ending in endings if ending.start < ending.end}
    through = times_through([*brackets.values()])
    marks = {0.0, end, *signs, *brackets, *(ending.end for ending in endings)}
    points = sorted(marks | {repeat.start for repeat in repeats})
    following = dict(pairwise(points))
    spans: list[tuple[float, float]] = []
    now, section, time, bracket = 0.0, 0.0, 1, None
    while now in following:
        inside = bracket and bracket.start <= now < bracket.end
        bracket = brackets.get(now, bracket if inside else None)
        if bracket and time not in bracket.passes and _has_alternative(bracket, brackets, signs):
            now, time = bracket.end, time if bracket.end in brackets else 1
            continue
        stop = following[now]
        joins = spans and spans[-1][1] == now
        spans.append((spans.pop()[0] if joins else now, stop))
        now, sign = stop, signs.get(stop)
        if sign and sign.start != section:
            section, time = sign.start, 1
        if sign and time < max(sign.times, through[bracket] if bracket else 0):
            now, time = sign.start, time + 1
        elif now not in brackets and (sign or (bracket and now == bracket.end)):
            time = 1
    return [(start, min(stop, end)) for start, stop in spans if start < end]


def _has_alternative(
    ending: Ending, brackets: dict[float, Ending], signs: dict[float, Repeat]
) -> bool:
    """An ending with no repeat to bring the player back would otherwise never be heard."""
    return ending.end in signs or ending.end in brackets
