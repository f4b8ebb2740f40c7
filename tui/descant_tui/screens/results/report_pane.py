"""A long page that is laid out in a thread and drawn a line at a time."""

from rich.console import Console, RenderableType
from textual import work
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.worker import get_current_worker


class ReportPane(ScrollView, can_focus=True):
    DEFAULT_CSS = "ReportPane { padding: 0 1; overflow: hidden auto; scrollbar-gutter: stable; }"

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self.lines: list[Strip] = []
        self._page: RenderableType = ""
        self._laid_for = 0

    def show(self, page: RenderableType) -> None:
        self._page, self._laid_for = page, 0
        self.scroll_home(animate=False)
        self.on_resize()

    def on_resize(self) -> None:
        width = self.scrollable_content_region.width
        if width and width != self._laid_for:
            self._laid_for = width
            self._lay_out(self._page, width)

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        line = self.lines[index] if index < len(self.lines) else Strip([])
        return line.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    @work(thread=True, exclusive=True)
    def _lay_out(self, page: RenderableType, width: int) -> None:
        console = Console(width=width, markup=False, emoji=False, highlight=False)
        lines = Strip.from_lines(console.render_lines(page))
        if not get_current_worker().is_cancelled:
            self.app.call_from_thread(self._take, lines)

    def _take(self, lines: list[Strip]) -> None:
        self.lines, self.virtual_size = lines, Size(0, len(lines))
        self.refresh()
