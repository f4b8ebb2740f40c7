"""A bar for each voice, as long as the voice is complex just now."""

import math
from dataclasses import dataclass

from textual import events
from textual.geometry import Size
from textual.message import Message

from descant_engine.voices.analysis import Analysis
from descant_tui.screens.voices.painted import Painted, fitted
from descant_tui.widgets.roll_lines import Cell
from descant_tui.widgets.roll_picture import Ink

EIGHTHS = " ▏▎▍▌▋▊▉"
NARROW, ROOMY = 20, 46
"""The least and the most cells that a column of bars takes."""


class VoiceBars(Painted):
    """Its owner sets the attributes and refreshes it. Many parts go into several columns."""

    DEFAULT_CSS = "VoiceBars { height: 1fr; }"

    @dataclass
    class Picked(Message):
        part: int

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes)
        self.analysis: Analysis | None = None
        self.position = 0.0
        self.selected = 0
        self.muted: set[int] = set()
        self.soloed: set[int] = set()

    def width_for(self, room: Size) -> int:
        """The width that shows the most parts, without taking over half the room."""
        count = len(self.analysis.notes.names) if self.analysis else 1
        columns = min(math.ceil(count / max(1, room.height - 2)), max(1, room.width // 2 // NARROW))
        return 2 + columns * max(NARROW, min(ROOMY, room.width * 7 // 20 // columns))

    def paint(self) -> list[list[Cell]]:
        if not (analysis := self.analysis):
            return []
        levels = analysis.levels(self.position)[0].tolist()
        leader = int(analysis.leaders(self.position)[0])
        width, places = self._places(len(levels))
        longest = max(map(len, analysis.notes.names))
        rows: list[list[Cell]] = [[] for _ in range(self.size.height)]
        for (_, row), part in places.items():
            name = fitted(analysis.notes.names[part], min(longest, max(8, width * 2 // 5 - 2)))
            rows[row] += self._bar(part, name, levels[part], analysis.ceiling, leader, width)
        return rows

    def on_click(self, event: events.Click) -> None:
        if self.analysis and (at := event.get_content_offset(self)):
            width, places = self._places(len(self.analysis.notes.names))
            if (part := places.get((at.x // width, at.y))) is not None:
                self.post_message(self.Picked(part))

    def _places(self, count: int) -> tuple[int, dict[tuple[int, int], int]]:
        """A column's width, and the part at each column and row of the selected part's page."""
        width, height = self.size.width, max(1, self.size.height)
        columns = max(1, min(math.ceil(count / height), width // NARROW))
        first = self.selected - self.selected % (columns * height)
        shown = range(first, min(count, first + columns * height))
        depth = math.ceil(len(shown) / columns)
        gap = 2 if 2 * depth - 1 <= height else 1
        places = {(n // depth, n % depth * gap): part for n, part in enumerate(shown)}
        return width // columns, places

    def _bar(
        self, part: int, name: str, bits: float, ceiling: float, leader: int, width: int
    ) -> list[Cell]:
        paper = "band" if part == self.selected else "paper"
        resting = math.isnan(bits)
        quiet = part in self.muted or (self.soloed and part not in self.soloed)
        ink = Ink.HIGHLIGHTED if part == leader else Ink.GHOST if quiet else Ink.PLAIN
        flag = "M" if part in self.muted else "S" if part in self.soloed else " "
        figure = "" if width < 26 else "     " if resting else f"{bits:4.1f} "
        room = max(1, width - len(name) - len(figure) - 4)
        eighths = 0 if resting else max(1, round(8 * room * min(1, bits / ceiling)))
        bar = "▇" * (eighths // 8) + EIGHTHS[eighths % 8].strip()
        return [
            ("›" if part == self.selected else " ", Ink.CURSOR.name, paper),
            (name, "faint" if resting or quiet else Ink.SOUNDING.name, paper),
            (flag, Ink.CURSOR.name, paper),
            ("▶" if part == leader else " ", Ink.HIGHLIGHTED.name, paper),
            (bar.ljust(room) + " ", ink.name, paper),
            (figure, "label", paper),
        ]
