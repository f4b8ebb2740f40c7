"""A bar for each voice, as long as the voice is complex just now."""

import math
from dataclasses import dataclass

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip

from descant_engine.voices.analysis import VoiceAnalysis
from descant_tui.screens.voices.names import fitted
from descant_tui.widgets.painted import Painted
from descant_tui.widgets.roll_lines import Cell, Palette
from descant_tui.widgets.roll_picture import Role

NARROW, ROOMY = 20, 46
"""The least and the most cells that a column of bars takes."""


class VoiceBars(Painted):
    """Its owner sets the attributes and refreshes it. Many parts go into several columns."""

    DEFAULT_CSS = "VoiceBars { height: 1fr; }"

    @dataclass
    class Picked(Message):
        part: int

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.analysis: VoiceAnalysis | None = None
        self.position = 0.0
        self.selected = 0
        self.muted: set[int] = set()
        self.soloed: set[int] = set()

    def width_for(self, room: Size) -> int:
        """The width that shows the most parts, without taking over half the room."""
        count = len(self.analysis.notes.names) if self.analysis else 1
        columns = min(math.ceil(count / max(1, room.height - 2)), max(1, room.width // 2 // NARROW))
        return 2 + columns * max(NARROW, min(ROOMY, room.width * 7 // 20 // columns))

    @property
    def shown(self) -> range:
        """The page of parts that holds the selected one."""
        count = len(self.analysis.notes.names) if self.analysis else 0
        page = max(1, self.size.height) * max(1, self.size.width // NARROW)
        first = self.selected - self.selected % page
        return range(first, min(count, first + page))

    def draw(self, palette: Palette) -> list[Strip]:
        return [Strip(palette.strip(row)) for row in self._cells()]

    def _cells(self) -> list[list[Cell]]:
        if not (analysis := self.analysis):
            return []
        levels, names = analysis.levels(self.position)[0].tolist(), analysis.notes.names
        leader = int(analysis.leaders(self.position)[0])
        width, depth, pitch = self._grid()
        name_width = min(max(map(len, names)), max(8, width * 2 // 5 - 2))
        thickness = max(1, pitch - 1)
        rows: list[list[Cell]] = [[] for _ in range(depth * pitch)]
        for place, part in enumerate(self.shown):
            bits, resting = levels[part], math.isnan(levels[part])
            quiet = part in self.muted or (self.soloed and part not in self.soloed)
            role = Role.HIGHLIGHTED if part == leader else Role.GHOST if quiet else Role.PLAIN
            figure = "" if width < 26 else "     " if resting else f"{bits:4.1f} "
            room = max(1, width - name_width - len(figure) - 4)
            bar = _bar(bits / analysis.ceiling, room, crowded=pitch == 1)
            name = fitted(names[part], name_width)
            flag = "M" if part in self.muted else "S" if part in self.soloed else " "
            line = [
                ("›" if part == self.selected else " ", Role.CURSOR.name),
                (name, "faint" if resting or quiet else Role.SOUNDING.name),
                (flag, Role.CURSOR.name),
                ("▶" if part == leader else " ", Role.HIGHLIGHTED.name),
                (bar + " ", role.name),
                (figure, "label"),
            ]
            bare = [(" " * (name_width + 3) + bar + " " * (len(figure) + 1), role.name)]
            paper = "band" if part == self.selected else "paper"
            for row in range(thickness):
                texts = line if row == (thickness - 1) // 2 else bare
                rows[place % depth * pitch + row] += [(*text, paper) for text in texts]
        return rows

    def on_click(self, event: events.Click) -> None:
        if self.analysis and (at := event.get_content_offset(self)):
            width, depth, pitch = self._grid()
            place = at.x // width * depth + at.y // pitch
            if at.y < depth * pitch and place < len(self.shown):
                self.post_message(self.Picked(self.shown[place]))

    def _grid(self) -> tuple[int, int, int]:
        """A column's width, the bars in it, and the rows from one bar to the next."""
        height = max(1, self.size.height)
        columns = math.ceil(len(self.shown) / height)
        depth = math.ceil(len(self.shown) / columns)
        return max(1, self.size.width // columns), depth, min(4, max(1, height // depth))


def _bar(share: float, room: int, crowded: bool) -> str:
    """Half as tall where there is no gap between bars. A voice that sounds always shows."""
    whole, tips = ("▄", " ▖") if crowded else ("█", " ▏▎▍▌▋▊▉")
    steps = 0 if math.isnan(share) else max(1, round(len(tips) * room * min(1, share)))
    return (whole * (steps // len(tips)) + tips[steps % len(tips)])[:room].ljust(room)
