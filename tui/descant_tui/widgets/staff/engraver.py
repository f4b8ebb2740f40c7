"""One staff of one system, as characters."""

from itertools import pairwise
from typing import NamedTuple

from descant_engine.formats.layout import Symbol, tuplets
from descant_tui.widgets.staff import glyphs
from descant_tui.widgets.staff.glyphs import MIDDLE_LINE, TOP_LINE
from descant_tui.widgets.staff.spacing import SpacedBar


class Ink(NamedTuple):
    character: str
    colour: str
    note: int | None = None
    """The melody's note that it belongs to, and whose colour it takes when that has a role."""


class Placed(NamedTuple):
    symbol: Symbol
    x: int
    step: int
    note: int | None


class Engraver:
    """`ink` is by level and column. A level is a row, counted up from 0 on the bottom line."""

    def __init__(self, bars: list[SpacedBar], staff: int, clef: str, large: bool) -> None:
        self.ink: dict[tuple[int, int], Ink] = {}
        self.clef, self._large = clef, large
        self._colours = ("label", "rule") if staff else ("head", "stem")
        self.top, self._right = self._level(TOP_LINE), bars[-1].left + bars[-1].width
        self.placed = [
            Placed(
                symbol,
                x,
                glyphs.step_of(symbol.heads[-1].pitch, clef) if symbol.heads else MIDDLE_LINE,
                None if staff else moment.note,
            )
            for bar in bars
            for moment, x in zip(bar.bar.moments, bar.columns, strict=True)
            if (symbol := moment.symbols[staff])
        ]
        levels = [level for each in self.placed for level, _ in self.head(each.step)]
        self._low, self._high = min([0, *levels]), max([self.top, *levels])
        for depth, text in enumerate(glyphs.CLEFS[clef, large]):
            self._put(self.top - depth, 0, text, "text")
        self._notes()
        for bar, following in zip(bars, [*bars[1:], None], strict=True):
            self._signs(bar, following)

    def is_line(self, level: int) -> bool:
        return 0 <= level <= self.top and not (self._large and level % 2)

    def head(self, step: int, hollow: bool = False) -> list[tuple[int, str]]:
        """A notehead's levels and characters, from the top down."""
        level = self._level(step)
        if self._large or step % 2 == 0:
            return [(level, "○" if hollow else "●")]
        return [(level, "╭╮"), (level - 1, "╰╯")] if hollow else [(level, "▂"), (level - 1, "▔")]

    def _level(self, step: int) -> int:
        """On a small staff, a space has the level of the line above."""
        return step if self._large else (step + 1) // 2

    def _put(self, level: int, x: int, text: str, colour: str, note: int | None = None) -> None:
        for column, character in enumerate(text, x):
            if character != " ":
                self.ink[level, column] = Ink(character, colour, note)

    def _behind(self, level: int, x: int, text: str, colour: str, note: int | None = None) -> None:
        for column, character in enumerate(text, x):
            self.ink.setdefault((level, column), Ink(character, colour, note))

    def _signs(self, bar: SpacedBar, following: SpacedBar | None) -> None:
        signs, x, last = bar.bar.signs, bar.left, bar.left + bar.width - 1
        if bar.signature:
            sharps, before = bar.signature
            for offset, (step, sign) in enumerate(glyphs.signature(sharps, self.clef, before)):
                self._put(min(self._level(step), self.top + self._large), x + offset, sign, "text")
        x += bar.signature_width
        if signs.new_meter:
            self._put(self._level(6), x + 1, str(signs.meter.beats), "text")
            self._put(self._level(2), x + 1, str(signs.meter.unit), "text")
        if signs.opens > 1:
            self._barline(x + bar.meter_width, "┰╂┃┸", "sign")
            self._repeat_dots(x + bar.meter_width + 1)
        if signs.closes > 1:
            self._repeat_dots(last - 1)
            self._barline(last, "┰╂┃┸" if following else "┒┨┃┚", "sign")
        elif bar.bar.last:
            self._barline(last - 1, "┬┼│┴", "label")
            self._barline(last, "┒┨┃┚", "label")
        elif not (bar.bar.broken or (following and following.bar.signs.opens > 1)):
            self._barline(last, "┬┼│┴" if following else "┐┤│┘", "rule")

    def _barline(self, x: int, characters: str, colour: str) -> None:
        top, line, space, bottom = tuple(characters)
        for level in range(self.top + 1):
            inner = line if self.is_line(level) else space
            self._behind(level, x, {0: bottom, self.top: top}.get(level, inner), colour)

    def _repeat_dots(self, x: int) -> None:
        for level in (3, 5) if self._large else (2,):
            self._put(level, x, "•" if self._large else ":", "sign")

    def _notes(self) -> None:
        groups: list[list[Placed]] = []
        for each in self.placed:
            if not each.symbol.heads:
                self._rest(each)
            elif groups and each.symbol.beam in ("continue", "end"):
                groups[-1].append(each)
            else:
                groups.append([each])
        notes = [each for group in groups for each in group]
        for each in notes:
            self._notehead(each)
        stems: dict[int, tuple[bool, int]] = {}
        for group in groups:
            stems |= dict.fromkeys((each.x for each in group), self._stems(group))
        for each, right in zip(notes, [*(note.x for note in notes[1:]), self._right], strict=False):
            if each.symbol.tied_on:
                self._tie(each, each.x + 1, right, stems[each.x][0])
            if each.symbol.tied_from and each is notes[0]:
                self._tie(each, each.x - 2, each.x, stems[each.x][0])
        columns = {id(each.symbol): each.x for each in self.placed}
        for tuplet in tuplets([each.symbol for each in self.placed]):
            if (number := tuplet[0].figure.tuplet) > 1:
                x = columns[id(tuplet[(len(tuplet) - 1) // 2])]
                self._put(stems[x][1] if x in stems else self.top, x + 1, str(number), "text")
        for each in notes:
            for step in (*range(-2, each.step - 1, -2), *range(TOP_LINE + 2, each.step + 1, 2)):
                self._behind(self._level(step), each.x - 1, "───", "staff")

    def _notehead(self, placed: Placed) -> None:
        (symbol, x, step, note), colour = placed, self._colours[0]
        head = self.head(step, glyphs.is_hollow(symbol))
        for level, text in head:
            self._put(level, x, text, colour, note)
        (level, text), sign = head[0], glyphs.accidental(symbol)
        after = "‖" * (symbol.figure.value > 4) + "•" * symbol.figure.dots
        self._put(level, x - len(sign), sign, "text", note)
        self._put(level, x + len(text), after, colour, note)

    def _rest(self, placed: Placed) -> None:
        figure, middle = placed.symbol.figure, self._level(MIDDLE_LINE)
        if figure.value >= 4:
            rows = [(5, "▀▀")] if self._large else [(3, "▄▄")]
        elif figure.value == 2:
            rows = [(5, "▄▄")] if self._large else [(2, "▀▀")]
        else:
            hooks = range(min(glyphs.flags(figure.value), 3))
            rows = [(middle - hook, "7") for hook in hooks] or [(middle, "ξ")]
        for level, text in rows:
            self._put(level, placed.x, text, "label")
        self._put(rows[0][0], placed.x + len(rows[0][1]), "•" * figure.dots, "label")

    def _stems(self, group: list[Placed]) -> tuple[bool, int]:
        """Draws them with their beam or flag. Gives whether they go up, and where they end."""
        steps, colour = [each.step for each in group], self._colours[1]
        high, low = self.head(max(steps))[0][0], self.head(min(steps))[-1][0]
        up = max(steps) + min(steps) < 2 * MIDDLE_LINE
        # Rows are dear, so a stem is shortened or turned before it is given one.
        usual, least = (4, 2) if self._large else (2, 1)
        over, under = high + least - self._high, self._low - (low - least)
        if max(over, 0) != max(under, 0):
            up = over < under
        if up:
            end = max(high + least, min(high + usual, self._high))
        else:
            end = min(low - least, max(low - usual, self._low))
        for symbol, x, step, note in group:
            head = self.head(step)
            levels = range(head[0][0] + 1, end + 1) if up else range(end, head[-1][0])
            for level in levels if symbol.figure.value < 4 else ():
                self._put(level, x, "│", colour, note)
        if len(group) > 1:
            self._beam(group, end, up)
        else:
            symbol, x, _, note = group[0]
            for flag in range(min(glyphs.flags(symbol.figure.value), 3)):
                self._behind(end + (-flag if up else flag), x + 1, "╱╲"[up], colour, note)
        return up, end

    def _beam(self, group: list[Placed], level: int, up: bool) -> None:
        colour = self._colours[1]
        counts = [min(glyphs.flags(each.symbol.figure.value), 3) for each in group]
        for (left, right), shared in zip(pairwise(group), map(min, pairwise(counts)), strict=True):
            self._put(level, left.x, glyphs.BEAMS[shared - 1] * (right.x - left.x), colour)
        for index, (each, count) in enumerate(zip(group, counts, strict=True)):
            joint = bool(index) + (each is group[-1])
            self._put(level, each.x, glyphs.BEAM_JOINTS[up][count > 1][joint], colour)
            neighbours = counts[max(index - 1, 0) : index] + counts[index + 1 : index + 2]
            if count > max(neighbours):
                self._put(level, each.x + (-1 if index else 1), glyphs.BEAMS[count - 1], colour)

    def _tie(self, placed: Placed, left: int, right: int, below: bool) -> None:
        head = self.head(placed.step)
        level, ends = (head[-1][0] - 1, "╰╯") if below else (head[0][0] + 1, "╭╮")
        arc = ends[0] + "─" * (right - left - 2) + ends[1]
        self._behind(level, left, arc, self._colours[0], placed.note)
