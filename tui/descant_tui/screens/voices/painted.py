"""What the bars and the curves share: the roll's colours, and names that fit."""

import re
from functools import lru_cache

from rich.cells import cell_len, set_cell_size
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from descant_tui.widgets.roll_lines import Cell, Palette

TRANSPOSITION = r"^([A-G][b♭#♯]?,? )+(?=\D)| in [A-G][b♭#♯]?(?= |$)| ?\(\D*\)"
STRINGS = {"Violoncello": "Cello", "Violin": "Vln", "Viola": "Vla"}
"""Cut short, these three would look alike."""


class Painted(Widget):
    """Draws a whole frame of cells at once, which is quick enough for 30 frames a second."""

    ALLOW_SELECT = False

    def __init__(self, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self._palette: Palette | None = None
        self._lines: list[Strip] | None = None

    def paint(self) -> list[list[Cell]]:
        raise NotImplementedError

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._palette = None

    def render_lines(self, crop: Region) -> list[Strip]:
        self._lines = None
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        if self._lines is None:
            paper = self.background_colors[1]
            self._palette = self._palette or Palette(self.app.theme_variables, paper)
            self._lines = [self._palette.strip(row) for row in self.paint()]
        line = self._lines[y] if y < len(self._lines) else Strip([])
        return Strip(line).adjust_cell_length(self.size.width, self.rich_style)


@lru_cache(maxsize=512)
def fitted(name: str, width: int) -> str:
    """A part's name in so many cells. It keeps the number that tells it from its neighbours."""
    name = " ".join(name.split())
    if cell_len(name) <= width:
        return set_cell_size(name, width)
    name = re.sub(TRANSPOSITION, "", name)
    for long, short in STRINGS.items():
        name = name.replace(long, short)
    stem, number = re.split(r"(?: (?=(\d+|[IV]+)$))|$", name, maxsplit=1)[:2]
    number = (" " * (width > 5) + number) if number else ""
    return set_cell_size(set_cell_size(stem, max(1, width - len(number))).rstrip() + number, width)
