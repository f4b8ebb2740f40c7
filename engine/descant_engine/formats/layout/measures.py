"""The bars that every staff shares, with the signs that stand in and between them."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from typing import TypeVar

import numpy as np

from descant_engine.music import TICKS, Changes, Chord, Key, Meter, Timeline, ticks

T = TypeVar("T")
FEW_TEMPOS = 16
"""With more changes than this, the tempos are a performance's, and only lasting ones print."""


@dataclass
class WrittenBar:
    """A bar, or the piece of one on either side of a repeat sign, an ending or a new key."""

    start: int
    stop: int
    barline: int
    """Where the beats are counted from: before `start` in a pickup or a bar's later piece."""
    number: int
    meter: Meter
    key: Key
    new_meter: bool = True
    new_key: bool = True
    continued: bool = False
    """Whether it is a later piece of the bar before."""
    opens: int = 0
    """How many times the repeat that starts here is played, if one does. Likewise `closes`."""
    closes: int = 0
    ending: tuple[int, ...] = ()
    """The passes of the ending that it is under."""
    starts_ending: bool = False
    stops_ending: bool = False
    chords: dict[int, Chord] = field(default_factory=dict)
    tempos: dict[int, float] = field(default_factory=dict)
    tempo_marks: dict[int, float] = field(default_factory=dict)
    """Those of the tempos that are printed."""

    @property
    def full(self) -> bool:
        return self.stop - self.start == self.meter.bar * TICKS


def metronome(tempo: float, meter: Meter) -> tuple[Fraction, int]:
    """A beat, in quarter notes, and how many go to the minute: the felt beat if that is exact."""
    beat = meter.pulse if abs((tempo / meter.pulse + 0.5) % 1 - 0.5) < 0.01 else 1
    return Fraction(beat), max(round(tempo / beat), 1)


def written_bars(timeline: Timeline, first: int, last: int) -> list[WrittenBar]:
    """For notes from `first` to `last`."""
    sections = [ticks(span[:2]).tolist() for span in (*timeline.repeats, *timeline.endings)]
    signs = {time for section in sections for time in section}
    start, end = _extent(timeline, first, last, max(signs, default=0))
    keys = _placed(timeline.keys, start, end)
    lines = ticks(timeline.bars.lines(end / TICKS)).tolist()
    cuts = sorted({start, end, *(cut for cut in (*lines, *signs, *keys) if start < cut < end)})
    onsets = np.divide(cuts[:-1], TICKS)
    counted = timeline.bars if len(lines) > 1 else replace(timeline.bars, start=0.0)
    numbers, metres = counted.numbers(onsets).tolist(), counted.sections(onsets)
    bars: list[WrittenBar] = []
    for (left, right), number, section in zip(pairwise(cuts), numbers, metres, strict=True):
        key = keys[left] if left in keys else bars[-1].key
        meter, barline = timeline.bars.changes[section][1], lines[bisect_right(lines, left) - 1]
        bar = WrittenBar(left, right, barline, number, meter, key)
        if bars:
            bar.new_meter, bar.new_key = meter != bars[-1].meter, key != bars[-1].key
            bar.continued = left != barline
        bars.append(bar)

    def at(time: int) -> int:
        return max(bisect_right(cuts, time) - 1, 0)

    for repeat in timeline.repeats:
        if within := bars[at(int(ticks(repeat.start))) : at(int(ticks(repeat.end)))]:
            within[0].opens = within[-1].closes = repeat.times
    for ending in timeline.endings:
        if within := bars[at(int(ticks(ending.start))) : at(int(ticks(ending.end)))]:
            within[0].starts_ending = within[-1].stops_ending = True
            for bar in within:
                bar.ending = ending.passes
    for time, chord in _placed(timeline.chords, start, end).items():
        bars[at(time)].chords[time] = chord
    tempos = _placed(timeline.tempos, start, end)
    for time, tempo in tempos.items():
        bars[at(time)].tempos[time] = tempo
    for time in _worth_printing(tempos, end):
        bars[at(time)].tempo_marks[time] = tempos[time]
    return bars


def _extent(timeline: Timeline, first: int, last: int, last_sign: int) -> tuple[int, int]:
    """The last bar is filled out, or makes up a whole one with the pickup, or ends at a sign."""
    bars = timeline.bars
    last = max(last, 1, *(int(ticks(onset)) + 1 for onset, _ in timeline.chords[-1:]))
    lines = ticks(bars.lines(max(last, last_sign) / TICKS + 257)).tolist()
    after = bisect_right(lines, max(last, last_sign) - 1)
    # A lone short bar could not be told from the start of a full one.
    start = min(int(ticks(bars.start)), first) if after > 1 else 0
    if last_sign >= last:
        return start, last_sign
    complement = lines[after - 1] + start
    return start, complement if start and last <= complement < lines[after] else lines[after]


def _placed(changes: Changes[T], start: int, end: int) -> dict[int, T]:
    """By time, with whatever is in force at the start, and played times moved to a sixteenth."""
    times = ticks([onset for onset, _ in changes])
    written = np.any([times % (TICKS // parts) == 0 for parts in (32, 24, 10, 7, 9)], axis=0)
    times = np.where(written, times, ticks(np.rint(4 * times / TICKS) / 4)).clip(start)
    return {t: value for t, (_, value) in zip(times.tolist(), changes, strict=True) if t < end}


def _worth_printing(tempos: dict[int, float], end: int) -> list[int]:
    printed: list[int] = []
    for time, following in pairwise([*tempos, end]):
        old, new = tempos[printed[-1]] if printed else 0, tempos[time]
        lasting = following - time >= 8 * TICKS and abs(new - old) > 0.05 * old
        if not printed or (round(new) != round(old) and (len(tempos) <= FEW_TEMPOS or lasting)):
            printed.append(time)
    return printed
