"""Which bars go on each system, and the column of everything in them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from descant_tui.widgets.staff import glyphs
from descant_tui.widgets.staff.passage import Moment, StaffBar

LONGEST_LABEL = 12
MOST_STRETCH = 9
"""Columns to the quarter note, beyond which a system is left short."""


class StaffSize(NamedTuple):
    large: bool
    """A row for every line and space. On a small staff, a note in a space straddles two rows."""
    gap: int
    """The fewest columns from one note to the next."""
    tight: bool = False
    """Marks and surprise share a row, and notes may touch the barlines."""
    packed: bool = False
    """Systems are filled, and not broken at the end of a strain."""


SIZES = (
    StaffSize(large=True, gap=3),
    StaffSize(large=True, gap=2),
    StaffSize(large=False, gap=3),
    StaffSize(large=False, gap=2, tight=True),
    StaffSize(large=False, gap=2, tight=True, packed=True),
)
"""From the easiest to read to the one that shows most."""


@dataclass
class SpacedBar:
    bar: StaffBar
    signature: tuple[int, int] | None
    """The sharps now and before, if a signature is drawn."""
    accidentals: list[int]
    widths: list[int]
    """For each moment, the columns before its notehead, and those from there on."""
    margin: int
    left: int = 0

    @property
    def signature_width(self) -> int:
        return abs(self.signature[0] or self.signature[1]) if self.signature else 0

    @property
    def meter_width(self) -> int:
        meter = self.bar.signs.meter
        return (len(str(max(meter.beats, meter.unit))) + 1) * self.bar.signs.new_meter

    @property
    def opening(self) -> int:
        """The columns before its music."""
        return self.signature_width + self.meter_width + 2 * (self.bar.signs.opens > 1)

    @property
    def width(self) -> int:
        closing = 1 + (self.bar.signs.closes > 1 or self.bar.last)
        return self.opening + self.margin + sum(self.accidentals) + sum(self.widths) + closing

    @property
    def columns(self) -> list[int]:
        """Of each moment's notehead."""
        x, columns = self.left + self.opening + self.margin, []
        for before, width in zip(self.accidentals, self.widths, strict=True):
            columns.append(x + before)
            x += before + width
        return columns


def systems(bars: list[StaffBar], width: int, size: StaffSize) -> Iterator[list[SpacedBar]]:
    room = width - glyphs.CLEF_WIDTH - 1
    pieces = [piece for bar in bars for piece in _pieces(bar, room, size)]
    for before, piece in pairwise(pieces):
        old, new = before.bar.signs.key.sharps, piece.bar.signs.key.sharps
        piece.signature = (new, old) if new != old else None
    first = strain = 0
    while first < len(pieces):
        pieces[first].signature = pieces[first].signature or (pieces[first].bar.signs.key.sharps, 0)
        used, breaks = 0, list[tuple[int, int, int]]()
        for index in range(first, len(pieces)):
            if (used := used + pieces[index].width) > room and breaks:
                break
            bar, following = pieces[index].bar, pieces[min(index + 1, len(pieces) - 1)].bar
            strain = _count_on(strain, bar)
            breaks.append((_merit(bar, following, strain), index + 1, strain))
            if used < 0.62 * room or size.packed:
                breaks = breaks[-1:]
        _, stop, strain = breaks[-1] if breaks[-1][1] == len(pieces) else max(breaks)
        yield _justified(pieces[first:stop], room)
        first = stop


def _count_on(bars: int, bar: StaffBar) -> int:
    """How many bars of the strain have gone by after this one. Pickups do not count."""
    signs = bar.signs
    if signs.closes or signs.stops_ending:
        return 0
    return bars * (not signs.opens) + (signs.start == signs.barline and not bar.broken)


def _merit(bar: StaffBar, following: StaffBar, strain: int) -> int:
    """Of a break between two bars: best at a strain's end, then after four bars or two."""
    if bar.signs.ending and following.signs.ending:
        return 0
    ends = bar.signs.closes or bar.signs.stops_ending or following.signs.opens
    return 4 if ends else 1 + (strain % 2 == 0) + (strain % 4 == 0)


def _pieces(bar: StaffBar, room: int, size: StaffSize) -> list[SpacedBar]:
    """The bar itself or, if no system could hold it, its halves."""
    spaced, half = _spaced(bar, size), len(bar.moments) // 2
    if spaced.width + abs(bar.signs.key.sharps) <= room or not half:
        return [spaced]
    opening = replace(bar.signs, closes=0, stops_ending=False)
    closing = replace(bar.signs, opens=0, new_meter=False, starts_ending=False, continued=True)
    return [
        *_pieces(StaffBar(opening, bar.number, bar.moments[:half], broken=True), room, size),
        *_pieces(replace(bar, signs=closing, moments=bar.moments[half:]), room, size),
    ]


def _spaced(bar: StaffBar, size: StaffSize) -> SpacedBar:
    """At its narrowest."""
    moments = bar.moments
    accidentals = [
        max((len(glyphs.accidental(symbol)) for symbol in moment.symbols if symbol), default=0)
        for moment in moments
    ]
    widths = [_least_width(moment, size) for moment in moments]
    if (
        size.tight
        and widths[-1] == 2
        and all(symbol and symbol.beam for symbol in moments[-1].symbols)
    ):
        widths[-1] -= 1
    chords = [moment.chord for moment in moments]
    if bar.signs.starts_ending:
        chords[0] = f"{len(bar.signs.ending) * '1.'}{chords[0]}"
    verses = zip(*(map(glyphs.syllable, moment.symbols) for moment in moments), strict=True)
    for labels in (chords, *verses):
        starts = [index for index, label in enumerate(labels) if label]
        for start, stop in pairwise([*starts, len(moments)]):
            needed = min(cell_len(labels[start]), LONGEST_LABEL) + (labels[start][-1] != "-")
            has = sum(widths[start:stop]) + sum(accidentals[start + 1 : stop + 1])
            widths[stop - 1] += max(0, needed - has - (stop == len(moments)))
    return SpacedBar(bar, None, accidentals, widths, margin=int(not size.tight))


def _least_width(moment: Moment, size: StaffSize) -> int:
    drawn = [
        2 + max(symbol.figure.dots + glyphs.is_hollow(symbol), symbol.tied_on)
        for symbol in moment.symbols
        if symbol
    ]
    longer = 0 if size.tight else (moment.length >= 1) + (moment.length >= 2)
    return max([size.gap + longer - (size.gap > 2 and moment.length < 0.5), *drawn])


def _justified(bars: list[SpacedBar], room: int) -> list[SpacedBar]:
    """Notes of one length get one width, which grows as the square root of that length."""
    spare = room - sum(bar.width for bar in bars)
    for bar in bars:
        if spare > 0 and bar.widths[-1] == 1:
            bar.widths[-1], spare = 2, spare - 1
    for bar in bars:
        if spare > 0 and not bar.margin:
            bar.margin, spare = 1, spare - 1
    least = np.array([width for bar in bars for width in bar.widths])
    shares = np.sqrt([moment.length for bar in bars for moment in bar.bar.moments])
    stretches = np.arange(0, MOST_STRETCH, 1 / 8)[:, None]
    choices = np.maximum(least, (stretches * shares).astype(np.int64))
    fitting = choices[choices.sum(axis=1) <= least.sum() + max(spare, 0)]
    widths = iter(fitting[-1].tolist())
    spare = max(0, spare - int(fitting[-1].sum() - least.sum())) * (len(fitting) < len(choices))
    left = glyphs.CLEF_WIDTH + 1
    for index, bar in enumerate(bars):
        extra = (spare + index) // len(bars)
        bar.widths = [next(widths) for _ in bar.widths]
        bar.widths[-1] += extra - extra // 2
        bar.margin += extra // 2
        bar.left, left = left, left + bar.width
    return bars
