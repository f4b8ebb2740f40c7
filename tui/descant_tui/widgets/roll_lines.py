"""Each line of the piano roll, as styled text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip

from descant_engine.arrays import Floats, Ints
from descant_engine.music import Melody
from descant_tui.widgets.roll_names import RowNames
from descant_tui.widgets.roll_picture import Role, RollNotes, View, glyph
from descant_tui.widgets.roll_text import Label, labelled, ruler, running

GUTTER = 5
"""Columns at the left, for the names of pitches."""
LEVELS = " ▁▂▃▄▅▆▇█"
SIGNS = {Role.MARKED: "◆", Role.HIGHLIGHTED: "•", Role.LOCKED: "■", Role.CURSOR: "▲"}
NO_NOTES = np.zeros(0, np.int64)

Cell = tuple[str, str, str]
"""A character, and the names of its foreground and background in the palette."""


@dataclass(frozen=True, eq=False)
class Lane:
    """A value for each note, drawn as a column that is full at `top`. The label has 4 columns."""

    label: str
    values: Floats
    top: float


class Palette:
    """Colours by name, mixed from the theme's so that they suit light and dark alike."""

    def __init__(self, theme: Mapping[str, str], paper: Color) -> None:
        recipes = {
            "paper": ("foreground", 0),
            "stripe": ("foreground", 0.04),
            "band": ("primary", 0.14),
            "barline": ("foreground", 0.16),
            "staff": ("foreground", 0.36),
            "rule": ("foreground", 0.55),
            "head": ("primary", 1),
            "stem": ("primary", 0.75),
            "faint": ("foreground", 0.4),
            "label": ("foreground", 0.7),
            "sign": ("warning", 1),
            "text": ("foreground", 0.9),
            "lane": ("secondary", 0.85),
            Role.GHOST.name: ("foreground", 0.4),
            Role.DIMMED.name: ("primary", 0.42),
            Role.PLAIN.name: ("primary", 0.9),
            Role.LOCKED.name: ("foreground", 0.6),
            Role.SELECTED.name: ("secondary", 1),
            Role.MARKED.name: ("success", 1),
            Role.HIGHLIGHTED.name: ("error", 1),
            Role.CURSOR.name: ("accent", 1),
            Role.SOUNDING.name: ("foreground", 1),
        }
        self._colours = {
            name: paper.blend(Color.parse(theme[colour]), strength).rich_color
            for name, (colour, strength) in recipes.items()
        }
        self._styles: dict[tuple[str, str], Style] = {}

    def strip(self, cells: list[Cell]) -> Strip:
        segments = []
        for colours, run in groupby(cells, itemgetter(1, 2)):
            if colours not in self._styles:
                self._styles[colours] = Style.from_color(*map(self._colours.get, colours))
            segments.append(Segment("".join([cell[0] for cell in run]), self._styles[colours]))
        return Strip(segments, len(cells))


class Painter:
    """Draws one frame."""

    def __init__(
        self,
        notes: RollNotes,
        view: View,
        palette: Palette,
        by_role: Mapping[Role, Ints],
        playhead: float | None,
    ) -> None:
        self._notes, self._view, self._palette, self._by_role = notes, view, palette, by_role
        self._first, self._after = view.spans(notes.onsets, notes.ends)
        self._visible = np.flatnonzero((self._after > 0) & (self._first < view.width))
        self._roles = np.full(len(notes.onsets), Role.PLAIN.value)
        for role in sorted(by_role):
            self._roles[by_role[role]] = role
        if not notes.melody and len(by_role.get(Role.HIGHLIGHTED, ())):
            # A score has no line of marks, so its highlights must stand out by brightness.
            self._roles[self._roles <= Role.PLAIN] -= 1
        self._playhead = -1 if playhead is None else int(view.columns(playhead))
        if notes.melody and playhead is not None:
            self._roles[(self._first <= self._playhead) & (self._playhead < self._after)] = (
                Role.SOUNDING
            )
        # Rows are named and shaded for the key at the cursor, or else at the left edge.
        self._now = float([*notes.onsets[by_role.get(Role.CURSOR, NO_NOTES)], view.time(0)][0])
        columns = view.columns(notes.barlines)
        # Zoomed far out, only every second, fourth or eighth bar is drawn.
        stride = 2 ** max(0, int(np.ceil(np.log2(4 / (notes.timeline.bars.meter.bar * view.zoom)))))
        shown = np.flatnonzero((columns >= 0) & (columns < view.width))
        numbered = {int(columns[bar]): int(notes.bar_numbers[bar]) for bar in shown.tolist()}
        self._bars = {x: number for x, number in numbered.items() if (number - 1) % stride == 0}
        self._band = self._columns_of(Role.SELECTED) if notes.melody else set()

    def ruler(self) -> Strip:
        view = self._view
        cells = [(*cell, "paper") for cell in ruler(view, self._notes.timeline, self._bars)]
        if view.time(view.width) < self._notes.end:
            cells[-1] = ("›", Role.CURSOR.name, "paper")
        if 0 <= self._playhead < view.width:
            cells[self._playhead] = ("▼", Role.SOUNDING.name, "paper")
        earlier = "‹" * bool(view.columns(self._notes.start) < 0)
        return self._strip(earlier, Role.CURSOR.name, cells)

    def words(self, syllables: Sequence[Label]) -> Strip:
        """Each under its note or, with no room for that, running on from the one at the cursor."""
        view, now = self._view, self._now if self._playhead < 0 else self._view.time(self._playhead)
        text = labelled(view, syllables)
        if "…" not in text[:-1]:
            return self._strip("", "label", self._text(text, "text"))
        text, sung = running(view, syllables, now)
        cells = self._text(text, "label")
        cells[sung] = self._text(text[sung], Role.CURSOR.name)
        return self._strip("", "label", cells)

    def chords(self, locked: Sequence[float]) -> Strip:
        locks, inferred = set(locked), self._notes.timeline.chords_inferred
        labels = [(at, "■" * (at in locks) + symbol) for at, symbol in self._notes.chords]
        cells = self._text(labelled(self._view, labels, held=True), "label" if inferred else "text")
        return self._strip("inf." * inferred, "faint", cells)

    def rows(self, ghosts: Mapping[int, int]) -> list[Strip]:
        notes, view = self._notes, self._view
        ghosted = [note for note in ghosts if note < len(notes.onsets)]
        drawn = np.array([*self._visible.tolist(), *ghosted], np.int64)
        pitches, roles = notes.pitches[drawn], self._roles[drawn]
        pitches[len(self._visible) :] = [ghosts[note] for note in ghosted]
        roles[len(self._visible) :] = Role.GHOST
        grid = view.paint(notes.onsets[drawn], notes.ends[drawn], pitches, roles)
        if tune := notes.cantus:
            dimmed = np.full(len(tune), Role.DIMMED.value)
            behind = view.paint(tune.onsets, tune.onsets + tune.durations, tune.pitches, dimmed)
            grid = np.maximum(grid, behind)

        at_cursor = notes.pitches[self._by_role.get(Role.CURSOR, NO_NOTES)].tolist()
        names = RowNames(notes, view, self._visible, self._now, at_cursor)
        blanks = {paper: self._blank_row(paper) for paper in ("paper", "stripe")}
        strips = []
        for row, (upper, lower) in enumerate(zip(grid[::2], grid[1::2], strict=True)):
            cells = blanks["stripe" if names.striped(row) else "paper"].copy()
            for x in np.flatnonzero(upper | lower).tolist():
                character, front, back = glyph(int(upper[x]), int(lower[x]))
                cells[x] = (character, front.name, back.name if back else cells[x][2])
            if view.ladder and len(shared := view.pitches_in(row)) > 1:
                self._name_notes(cells, shared, names)
            name, colour, half = names.label(row)
            strips.append(self._strip(name, colour, cells, half))
        return strips

    def marks(self, melody: Melody) -> Strip:
        width = self._view.width
        cells = self._text(" " * width, "faint")

        def put(column: int, character: str, colour: str) -> None:
            if 0 <= column < width:
                cells[column] = (character, colour, "paper")

        for phrase in melody.phrases:
            first, last = int(self._first[phrase[0]]), int(self._after[phrase[-1]]) - 1
            for x in range(max(0, first), min(last + 1, width)):
                put(x, "╯" if x == last else "╰" if x == first else "─", "faint")
        for x in self._band:
            put(x, "━", Role.SELECTED.name)
        for role, sign in SIGNS.items():
            for x in self._first[self._by_role.get(role, NO_NOTES)].tolist():
                # A locked note under the cursor must still look locked.
                put(
                    x,
                    "△" if sign == "▲" and 0 <= x < width and cells[x][0] == "■" else sign,
                    role.name,
                )
        return self._strip("", "label", cells)

    def lane(self, lane: Lane, height: int) -> list[Strip]:
        visible = self._visible[self._visible < len(lane.values)]
        eighths = np.clip(np.nan_to_num(lane.values[visible]) / lane.top, 0, 1) * 8 * height
        rows = [self._text(" " * self._view.width, "lane") for _ in range(height)]
        for note, size in sorted(zip(visible.tolist(), eighths, strict=True), key=itemgetter(1)):
            role = Role(self._roles[note])
            colour = role.name if role >= Role.HIGHLIGHTED else "lane"
            first, after = int(self._first[note]), int(self._after[note])
            for level, cells in enumerate(rows):
                character = LEVELS[max(0, min(8, max(1, round(size)) - 8 * level))]
                for x in range(max(0, first), min(max(first + 1, after - 1), len(cells))):
                    cells[x] = (character, colour, "paper")
        labels = [lane.label] + [""] * (height - 1)
        return [self._strip(labels[i], "label", rows[i]) for i in reversed(range(height))]

    def _blank_row(self, paper: str) -> list[Cell]:
        cells = []
        for x in range(self._view.width):
            ground = "band" if x in self._band else paper
            if x == self._playhead:
                cells.append(("│", "label", ground))
            else:
                cells.append(("▏" if x in self._bars else " ", "barline", ground))
        return cells

    def _name_notes(self, cells: list[Cell], pitches: list[int], names: RowNames) -> None:
        """On a row that several pitches must share, each note is drawn as its name."""
        for note in self._visible[np.isin(self._notes.pitches[self._visible], pitches)].tolist():
            name, role = names.of(int(self._notes.pitches[note])), Role(self._roles[note])
            for x, character in enumerate(name[:-1], max(0, int(self._first[note]))):
                if x < len(cells):
                    cells[x] = character, role.name, cells[x][2]

    def _columns_of(self, role: Role) -> set[int]:
        notes = np.intersect1d(self._by_role.get(role, NO_NOTES), self._visible)
        _, columns, _ = self._view.cover(self._notes.onsets[notes], self._notes.ends[notes])
        return set(columns.tolist())

    def _text(self, text: Sequence[str], colour: str) -> list[Cell]:
        return [(character, colour, "paper") for character in text]

    def _strip(self, label: str, colour: str, cells: list[Cell], half: str = " ") -> Strip:
        gutter = self._text(f"{label[: GUTTER - 1]:>{GUTTER - 1}}{half}", colour)
        return self._palette.strip(gutter + cells)
