"""Which note values, ties and beams show a rhythm, so that the beat stays visible."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from descant_engine.music import TICKS, Meter, Spelling

VALUES = [Fraction(8, 2**halvings) for halvings in range(11)]
"""From the breve down, in quarter notes."""
TUPLETS = {1: 1, 3: 2, 5: 4, 7: 4, 9: 8}
"""So many notes, in the time of so many."""
UNEVEN_BEAMS = {5: (3,), 7: (2, 4), 8: (3, 6)}
"""The eighths at which a new beam starts, in 5/8, 7/8 and 8/8."""


class Figure(NamedTuple):
    """A length as it is drawn."""

    length: int
    value: Fraction
    """The plain note value, in quarter notes."""
    dots: int = 0
    tuplet: int = 1

    @property
    def drawable(self) -> bool:
        """False for a length that no notation has, as in a table of unquantised times."""
        drawn = self.value * dotted(self.dots) * TUPLETS[self.tuplet] * TICKS
        return drawn == self.length * self.tuplet


@dataclass
class Head:
    pitch: Spelling
    accidental: bool = False


@dataclass
class Symbol:
    """A note, a chord or, with no heads, a rest."""

    start: int
    figure: Figure
    heads: tuple[Head, ...] = ()
    tied_from: bool = False
    tied_on: bool = False
    fermata: bool = False
    ends_phrase: bool = False
    syllables: tuple[str, ...] = ()
    """One for each verse. The later pieces of a tied note hold the syllable."""
    beam: str = ""
    """`begin`, `continue`, `end` or none."""
    whole_bar: bool = False

    @property
    def stop(self) -> int:
        return self.start + self.figure.length


def dotted(dots: int) -> Fraction:
    return 2 - Fraction(1, 2**dots)


@lru_cache(maxsize=4096)
def figures(start: int, stop: int, meter: Meter, rest: bool) -> tuple[Figure, ...]:
    """The tied notes, or the rests, that fill a stretch. Times are from the barline."""
    grids = _grids(meter)
    # The strongest division of the bar that the stretch crosses.
    crossed = next((grid for grid in grids if start // grid < (stop - 1) // grid), 0)
    figure, uneven = _figure(stop - start), _odd(start) > 1 or _odd(stop) > 1
    if not crossed:
        return (figure,)
    if not uneven:
        whole = figure.drawable and (_rest_fits if rest else _note_fits)(
            start, stop, crossed, meter, figure
        )
    elif crossed >= min(meter.beat, 1) * TICKS or _odd(figure.length) == 1:
        # Tuplets stay inside their beat, unless they are even ones such as triplet quarters.
        whole = figure.tuplet > 1 and figure.drawable and not start % figure.length
    elif figure.drawable or figure.tuplet == 1:
        whole = True
    else:
        drawn = figure.value * dotted(figure.dots) * TUPLETS[figure.tuplet] / figure.tuplet
        first = figure._replace(length=int(drawn * TICKS))
        if first.drawable and first.length < figure.length:
            return (first, *figures(start + first.length, stop, meter, rest))
        whole = True
    if whole:
        return (figure,)
    cut = (start // crossed + 1 if start % crossed else (stop - 1) // crossed) * crossed
    return figures(start, cut, meter, rest) + figures(cut, stop, meter, rest)


def tuplets(symbols: list[Symbol]) -> Iterator[list[Symbol]]:
    """The symbols of each tuplet together, and the others one by one."""
    group: list[Symbol] = []
    for symbol in symbols:
        if group and (
            symbol.figure.tuplet != group[0].figure.tuplet
            or symbol.figure.tuplet == 1
            or _odd(symbol.start - group[0].start) == 1
        ):
            yield group
            group = []
        group.append(symbol)
    if group:
        yield group


def beam(symbols: list[Symbol], barline: int, meter: Meter) -> None:
    """By the beat, but plain eighths in fours in common time, and in sixes in a full 3/4 bar."""
    bar, pulse = int(meter.bar * TICKS), int(meter.pulse * TICKS)
    narrow = bar if meter.bar < 2 else pulse if meter.pulse != meter.beat else TICKS
    wide = {4: 2 * TICKS, 3: bar}.get(meter.beats, pulse) if meter.unit == 4 else pulse
    eighths = [s.start - barline for s in symbols if s.heads and s.figure.length == TICKS // 2]

    def group(symbol: Symbol) -> tuple[int, int] | None:
        at = symbol.start - barline
        if not symbol.heads or symbol.figure.value >= 1:
            return None
        if meter.unit == 8 and meter.beats in UNEVEN_BEAMS:
            return 0, sum(2 * at >= edge * TICKS for edge in UNEVEN_BEAMS[meter.beats])
        full = wide > narrow and sum(e // wide == at // wide for e in eighths) * TICKS == 2 * wide
        return (wide, at // wide) if full else (narrow, at // narrow)

    for key, members in groupby(symbols, group):
        if key is not None and len(run := list(members)) > 1:
            for symbol in run:
                symbol.beam = "continue"
            run[0].beam, run[-1].beam = "begin", "end"


def _note_fits(start: int, stop: int, crossed: int, meter: Meter, figure: Figure) -> bool:
    if meter.pulse != meter.beat and crossed >= meter.pulse * TICKS:
        return not (start % (meter.pulse * TICKS) or stop % (meter.pulse * TICKS))
    # A syncopation may straddle a division if it starts and stops halfway to the next.
    return not start % crossed or not (2 * start % crossed or 2 * stop % crossed)


def _rest_fits(start: int, stop: int, crossed: int, meter: Meter, figure: Figure) -> bool:
    if meter.pulse != meter.beat and crossed >= meter.beat * TICKS:
        pulse = meter.pulse * TICKS
        return not (start % max(pulse, figure.length * (crossed >= pulse)) or stop % crossed)
    odd_beats = meter.beats % 2 and crossed == meter.beat * TICKS
    return not (figure.dots or odd_beats or start % figure.length)


def _figure(length: int) -> Figure:
    tuplet = _odd(length) if _odd(length) in TUPLETS else 1
    written = Fraction(length * tuplet, TICKS * TUPLETS[tuplet])
    value = next((value for value in VALUES if value <= written), VALUES[-1])
    return Figure(length, value, int(written >= value * dotted(1)), tuplet)


def _grids(meter: Meter) -> list[int]:
    """The bar's nested divisions, down to the finest that is a whole number of ticks."""
    half = [meter.bar / 2] if meter.bar % (4 * meter.pulse) == 0 else []
    spans = (*half, meter.pulse, *(meter.beat / 2**halvings for halvings in range(8)))
    return [int(span * TICKS) for span in spans if span * TICKS % 1 == 0]


def _odd(time: int) -> int:
    """The tuplet that a time needs: 3 for a third of a quarter note, 1 for a half."""
    parts = Fraction(time, TICKS).denominator
    return parts // (parts & -parts)
