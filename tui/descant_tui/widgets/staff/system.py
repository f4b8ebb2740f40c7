"""One system: chords and bar numbers, its staves with their words, and the marks of the moment."""

from collections.abc import Mapping
from functools import cached_property

from textual.strip import Strip

from descant_tui.widgets.roll_lines import LEVELS, SIGNS, Cell, Palette
from descant_tui.widgets.roll_picture import Role
from descant_tui.widgets.roll_text import in_cells
from descant_tui.widgets.staff import glyphs
from descant_tui.widgets.staff.engraver import Engraver
from descant_tui.widgets.staff.overlay import Overlay
from descant_tui.widgets.staff.spacing import SpacedBar, StaffSize

BLANK: Cell = (" ", "staff", "paper")
LINE: Cell = ("─", "staff", "paper")


class System:
    """It is engraved when it is first seen, and coloured again only when its overlay changes."""

    def __init__(self, bars: list[SpacedBar], clefs: list[str], size: StaffSize, width: int):
        self.bars, self._clefs, self._size, self._width = bars, clefs, size, width
        self._moments = [
            pair for bar in bars for pair in zip(bar.bar.moments, bar.columns, strict=True)
        ]
        first, last = self._moments[0][0], self._moments[-1][0]
        self.start, self.stop = first.onset, last.onset + last.length
        self._right = min(bars[-1].left + bars[-1].width, width)
        self._columns = {m.note: x for m, x in reversed(self._moments) if m.note is not None}
        self.notes = range(min(self._columns, default=0), max(self._columns, default=-1) + 1)
        self._painted: tuple[Overlay, Palette, list[Strip]] | None = None

    @cached_property
    def _staves(self) -> list[Engraver]:
        large = self._size.large
        return [Engraver(self.bars, index, clef, large) for index, clef in enumerate(self._clefs)]

    @cached_property
    def _levels(self) -> list[range]:
        """Each staff's, from the top down."""
        used = [[level for level, _ in staff.ink] + [0, staff.top] for staff in self._staves]
        return [range(max(levels), min(levels) - 1, -1) for levels in used]

    @cached_property
    def _words(self) -> list[list[tuple[int, str]]]:
        return [
            [(each.x, word) for each in staff.placed if (word := glyphs.syllable(each.symbol))]
            for staff in self._staves
        ]

    @property
    def height(self) -> int:
        lanes = 1 if self._size.tight else 2
        return 1 + sum(map(len, self._levels)) + sum(map(bool, self._words)) + lanes

    def row_of(self, note: int | None) -> int:
        steps = [each.step for each in self._staves[0].placed if each.note == note]
        return 1 + self._levels[0].index(self._staves[0].head(steps[0])[0][0]) if steps else 0

    def column_at(self, time: float) -> int:
        """That of the last note, rest or chord to have started."""
        return max((x for moment, x in self._moments if moment.onset <= time + 1e-6), default=0)

    def notes_at(self, column: int) -> list[int]:
        """The note that sounds there, unless a rest does."""
        started = [each.note for each in self._staves[0].placed if each.x <= column]
        return [note for note in started[-1:] if note is not None]

    def bar_of(self, note: int | None) -> set[int]:
        """The notes that share a bar with one, if it is here."""
        bars = ({m.note for m in each.bar.moments if m.note is not None} for each in self.bars)
        return next((notes for notes in bars if note in notes), set())

    def nearest(self, column: int) -> tuple[int | None, float]:
        """The note nearest to a column, and the time there."""
        notes = [pair for pair in self._moments if pair[0].note is not None] or self._moments
        moment, _ = min(notes, key=lambda pair: abs(pair[1] - column + 0.25))
        return moment.note, moment.onset

    def strips(self, overlay: Overlay, palette: Palette) -> list[Strip]:
        if not self._painted or self._painted[:2] != (overlay, palette):
            rows = [self._heading(overlay)]
            for index, words in enumerate(self._words):
                rows += self._staff(index, overlay)
                rows += [self._text(words, "text")] * bool(words)
                rows += [] if index else self._marks(overlay)
            self._painted = overlay, palette, [palette.strip(row) for row in rows]
        return self._painted[2]

    def _text(self, labels: list[tuple[int, str]], colour: str) -> list[Cell]:
        return [(character, colour, "paper") for character in in_cells(labels, self._width)]

    def _put(self, row: list[Cell], x: int, text: str, colour: str, over: bool = True) -> None:
        for column, character in enumerate(text, x):
            if 0 <= column < self._width and (over or row[column][0] in " ─"):
                row[column] = character, colour, row[column][2]

    def _heading(self, overlay: Overlay) -> list[Cell]:
        chords = {
            x: "■" * (round(moment.onset, 4) in overlay.locked_chords) + moment.chord
            for moment, x in self._moments
            if moment.chord
        }
        endings = {
            max(bar.left - 1, 0): f"┌{','.join(map(str, bar.bar.signs.ending))}."
            for bar in self.bars
            if bar.bar.signs.starts_ending
        }
        for left, text in endings.items():
            for x in [x for x in chords if left <= x < left + len(text)][:1]:
                chords[left + len(text)] = chords.pop(x)
        row = self._text(sorted(chords.items()), "label" if overlay.inferred else "text")
        for left, text in endings.items():
            self._put(row, left, text, "sign")
        self._put(row, 0, str(self.bars[0].bar.number or ""), "faint")
        for bar in self.bars:
            signs = bar.bar.signs
            if signs.closes > 2:
                self._put(row, bar.left + bar.width - 3, f"×{signs.closes}", "sign", over=False)
            if signs.ending:
                self._put(
                    row, bar.left, "─" * (bar.width - 2 * signs.stops_ending), "sign", over=False
                )
            elif not (chords or signs.continued or bar is self.bars[0]):
                self._put(row, bar.left - 1, str(bar.bar.number), "faint")
        for each in self._staves[0].placed:
            if each.symbol.fermata:
                self._put(row, each.x - (each.x in chords), "◠", "label", over=False)
        if overlay.playhead is not None:
            self._put(row, overlay.playhead - (overlay.playhead in chords), "▼", "SOUNDING", False)
        return row

    def _staff(self, index: int, overlay: Overlay) -> list[list[Cell]]:
        staff, spare = self._staves[index], [BLANK] * (self._width - self._right)
        rows = {
            level: [LINE if staff.is_line(level) else BLANK] * self._right + spare
            for level in self._levels[index]
        }
        for (level, x), (character, colour, note) in staff.ink.items():
            if x < self._width:
                role = None if note is None else overlay.roles.get(note)
                rows[level][x] = character, role.name if role else colour, "paper"
        for note, pitch in {} if index else overlay.ghosts.items():
            level, head = staff.head(glyphs.step_of(pitch, staff.clef))[-1]
            if level in rows:
                sign = "◦" if head == "●" else "°"
                self._put(rows[level], self._columns[note] + 1, sign, "label", over=False)
        band = self._band(overlay.signs)
        for row in rows.values():
            for x in band:
                row[x] = row[x][0], row[x][1], "band"
        return list(rows.values())

    def _band(self, signs: Mapping[Role, frozenset[int]]) -> range:
        """The columns of the selection, or else of the cursor."""
        chosen = signs.get(Role.SELECTED) or signs.get(Role.CURSOR, frozenset())
        columns = [x for moment, x in self._moments if moment.note in chosen]
        return range(min(columns, default=0), min(max(columns, default=-1) + 1, self._width))

    def _marks(self, overlay: Overlay) -> list[list[Cell]]:
        marks = [BLANK] * self._width
        lane = marks if self._size.tight else marks.copy()
        for each in self._staves[0].placed:
            if each.symbol.ends_phrase:
                self._put(marks, each.x + 1, "╯", "faint")
        for x in self._band(overlay.signs) if overlay.signs.get(Role.SELECTED) else ():
            self._put(marks, x, "━", Role.SELECTED.name)
        marked = set()
        for role, sign in SIGNS.items():
            for note in overlay.signs.get(role, ()):
                locked = role == Role.CURSOR and note in overlay.signs.get(Role.LOCKED, ())
                self._put(marks, self._columns[note], "△" if locked else sign, role.name)
                marked.add(note)
        for note, share in overlay.surprise.items():
            role = overlay.roles.get(note, Role.PLAIN)
            self._put(
                lane,
                self._columns[note] + (lane is marks and note in marked),
                LEVELS[max(1, min(round(8 * share), 8))],
                role.name if role >= Role.HIGHLIGHTED else "lane",
            )
        self._put(lane, 0, overlay.lane_label, "faint", over=False)
        return [marks] if lane is marks else [marks, lane]
