"""A melody as it is written down: bars of notes and rests, with ties, tuplets and beams."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np

from descant_engine.music import TICKS, Melody, Meter, Score, Spelling, ticks

VALUES = [Fraction(8, 2**halvings) for halvings in range(11)]
"""From the breve down, in quarter notes."""
TUPLETS = {1: 1, 3: 2, 5: 4, 7: 4, 9: 8}
"""So many notes, in the time of so many."""
LOWEST_TREBLE = 58


@dataclass
class Symbol:
    start: Fraction
    """From the barline, in quarter notes, as are the next two."""
    length: Fraction
    value: Fraction
    """The plain note value that is drawn."""
    dots: int
    tuplet: int
    pitch: Spelling | None = None
    tied_from: bool = False
    tied_on: bool = False
    starts_phrase: bool = False
    ends_phrase: bool = False
    beam: str = ""
    """`begin`, `continue`, `end` or none."""

    @property
    def drawable(self) -> bool:
        """False for a length that no notation has, as in a table of unquantised times."""
        return self.value * dotted(self.dots) * TUPLETS[self.tuplet] == self.length * self.tuplet


@dataclass
class Bar:
    number: int
    meter: Meter
    new_meter: bool
    symbols: list[Symbol] = field(default_factory=list)

    def groups(self) -> Iterator[list[Symbol]]:
        """The symbols of each tuplet together, and the others one by one."""
        group: list[Symbol] = []
        for symbol in self.symbols:
            if group and (symbol.tuplet != group[0].tuplet or symbol.tuplet == 1 or _whole(group)):
                yield group
                group = []
            group.append(symbol)
        yield group


def dotted(dots: int) -> Fraction:
    return 2 - Fraction(1, 2**dots)


def needs_bass_clef(melody: Melody) -> bool:
    return bool(melody.pitches.mean() < LOWEST_TREBLE)


def title(melody: Melody) -> str:
    """The name, fit for one line of any format."""
    return "".join(letter if letter.isprintable() else " " for letter in melody.name).strip()


def lay_out(melody: Melody) -> list[Bar]:
    """A pickup is a short first bar. Notes that overlap are cut to meet."""
    starts = ticks(melody.onsets)
    stops = np.maximum(ticks(melody.onsets + melody.durations), starts + 1)
    stops[:-1] = np.minimum(stops[:-1], starts[1:])
    lines = ticks(melody.bars.lines(stops[-1] / TICKS)).tolist()
    meters = [melody.bars.changes[s][1] for s in melody.bars.sections(np.divide(lines, TICKS))]
    pickup = len(lines) > 1 and 0 < starts[0] < lines[1]
    end = int(stops[-1] if pickup else lines[-1] + ticks(meters[-1].bar))
    bars = [
        Bar(index + (not pickup), meter, index == 0 or meter != meters[index - 1])
        for index, meter in enumerate(meters)
    ]

    def place(start: int, stop: int, rest: bool) -> list[Symbol]:
        placed = []
        first = bisect_right(lines, start)
        for index, span in enumerate(
            pairwise([start, *lines[first : bisect_left(lines, stop)], stop])
        ):
            bar = first - 1 + index
            left, right = (Fraction(time - lines[bar], TICKS) for time in span)
            symbols = _symbols(left, right, rest)
            bars[bar].symbols += symbols
            placed += symbols
        return placed

    now, opens = int(starts[0]) if pickup else 0, melody.phrase_starts
    for index, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
        place(now, start, rest=True)
        pieces = place(start, stop, rest=False)
        for piece in pieces:
            piece.pitch = melody.key.spell(int(melody.pitches[index]))
            piece.tied_from, piece.tied_on = piece is not pieces[0], piece is not pieces[-1]
        pieces[0].starts_phrase = bool(opens[index])
        pieces[-1].ends_phrase = bool(melody.phrase_ends[index])
        now = stop
    place(now, end, rest=True)
    for bar in bars:
        _beam(bar)
    return bars


def _symbols(start: Fraction, stop: Fraction, rest: bool) -> list[Symbol]:
    length = stop - start
    if not length:
        return []
    tuplet = _odd(length.denominator)
    # Tuplets stay inside their beat, unless they are even ones such as triplet quarters.
    if tuplet == 1 or length.numerator & (length.numerator - 1):
        for edge, cut in ((start, Fraction(start // 1 + 1)), (stop, Fraction(stop // 1))):
            if _odd(edge.denominator) > 1 and start < cut < stop:
                return _symbols(start, cut, rest) + _symbols(cut, stop, rest)
    if tuplet not in TUPLETS:
        value = next((value for value in VALUES if value <= length), VALUES[-1])
        return [Symbol(start, length, value, 0, 1)]
    ratio = Fraction(TUPLETS[tuplet], tuplet)
    written = length / ratio
    aligned = rest and tuplet == 1 and _odd(start.denominator) == 1
    fitting = (value for value in VALUES if value <= written and not (aligned and start % value))
    value = next(fitting, VALUES[-1])
    dots = int(not rest and written >= value * dotted(1))
    taken = min(value * dotted(dots) * ratio, length)
    return [Symbol(start, taken, value, dots, tuplet), *_symbols(start + taken, stop, rest)]


def _beam(bar: Bar) -> None:
    pulse = Fraction(bar.meter.bar if bar.meter.bar < 2 else max(bar.meter.pulse, 1))

    def beat(symbol: Symbol) -> int | None:
        return symbol.start // pulse if symbol.pitch and symbol.value < 1 else None

    for number, group in groupby(bar.symbols, beat):
        if number is not None and len(run := list(group)) > 1:
            for symbol in run:
                symbol.beam = "continue"
            run[0].beam, run[-1].beam = "begin", "end"


def _whole(tuplet: list[Symbol]) -> bool:
    return _odd((tuplet[-1].start + tuplet[-1].length - tuplet[0].start).denominator) == 1


def _odd(number: int) -> int:
    return number // (number & -number)


def top_line(score: Score) -> Melody:
    part = score.parts[0]
    ends = np.zeros(len(part), bool) if part.phrase_ends is None else part.phrase_ends
    return Melody(score.name, part.onsets, part.durations, part.pitches, ends, score.timeline)
