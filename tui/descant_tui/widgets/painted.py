"""A widget that draws a whole frame at once, which is quick enough for 30 frames a second."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from descant_tui.widgets.roll_lines import Palette


class Painted(Widget):
    ALLOW_SELECT = False

    _palette: Palette | None = None
    _lines: list[Strip] | None = None

    def draw(self, palette: Palette) -> list[Strip]:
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
            self._lines = self.draw(self._palette)
        line = self._lines[y] if y < len(self._lines) else Strip([])
        return line.adjust_cell_length(self.size.width, self.rich_style)
