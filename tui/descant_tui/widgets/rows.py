"""A table with a row cursor that draws only what is visible, however long it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

ONE_LINE = dict.fromkeys(range(32), " ")


class Rows(ScrollView, can_focus=True):
    """Cells are plain text. A heading that starts with `>` marks a column of numbers."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar = {"rows--heading", "rows--cursor"}
    DEFAULT_CSS = """
    Rows {
        overflow-x: hidden;
        & > .rows--heading { color: $foreground 60%; }
        & > .rows--cursor { background: $foreground 10%; }
        &:focus > .rows--cursor { background: $primary 30%; text-style: bold; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", "move(-1000000000)", show=False),
        Binding("end", "move(1000000000)", show=False),
        Binding("enter", "choose", show=False),
    ]

    @dataclass
    class Moved(Message):
        rows: "Rows"

        @property
        def control(self) -> "Rows":
            return self.rows

    @dataclass
    class Chosen(Message):
        """Enter, or a double click."""

        rows: "Rows"

        @property
        def control(self) -> "Rows":
            return self.rows

    def __init__(
        self, *headings: str, empty: str = "", id: str | None = None, classes: str | None = None
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.rows: Sequence[Sequence[str]] = ()
        self.cursor = 0
        self.empty = empty
        self._headings = headings
        self._widths: list[int] = []

    @property
    def current(self) -> str | None:
        """The first cell of the row at the cursor."""
        return self.rows[self.cursor][0] if self.rows else None

    def show(self, rows: Sequence[Sequence[str]], at: str | None = None) -> None:
        """Replace the rows. The cursor goes to the first cell `at`, else stays with its row."""
        wanted = at or self.current
        self.rows = rows
        table = [[heading.lstrip(">") for heading in self._headings], *rows]
        columns = zip(*filter(None, table), strict=True)
        self._widths = [cell_len(max(column, key=len)) for column in columns]
        self.virtual_size = Size(0, len(rows) + bool(self._headings))
        self.move_to(next((i for i, row in enumerate(rows) if row[0] == wanted), self.cursor))

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.rows) - 1))
        self._reveal()
        self.refresh()
        self.post_message(self.Moved(self))

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 2))

    def action_choose(self) -> None:
        if self.rows:
            self.post_message(self.Chosen(self))

    def on_resize(self) -> None:
        self._reveal()

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) and place.y >= bool(self._headings):
            self.move_to(self.scroll_offset.y + place.y - bool(self._headings))
            if event.chain == 2:
                self.action_choose()

    def render_line(self, y: int) -> Strip:
        index, style = self.scroll_offset.y + y - bool(self._headings), self.rich_style
        if not self.rows:
            text, style = (
                f" {self.empty}" * (y == 0),
                self.get_component_rich_style("rows--heading"),
            )
        elif self._headings and y == 0:
            text = " " + self._line([heading.lstrip(">") for heading in self._headings])
            style = self.get_component_rich_style("rows--heading")
        elif index == self.cursor:
            text = "▸" + self._line(self.rows[index])
            style = self.get_component_rich_style("rows--cursor")
        else:
            text = " " + self._line(self.rows[index]) if index < len(self.rows) else ""
        return Strip([Segment(set_cell_size(text, self.size.width), style)])

    def _line(self, cells: Sequence[str]) -> str:
        widths = self._widths.copy()
        excess = sum(widths) + 2 * len(widths) - self.scrollable_content_region.width
        if excess > 0:
            widest = widths.index(max(widths))
            widths[widest] = max(6, widths[widest] - excess)
        fitted: list[str] = []
        for cell, width, heading in zip(cells, widths, self._headings or cells, strict=True):
            cell = cell.translate(ONE_LINE)
            if cell_len(cell) > width:
                # The names in a list often differ only at the end.
                ending = "" if fitted else cell[-(width // 3) :]
                cell = set_cell_size(cell, max(0, width - 1 - cell_len(ending))) + "…" + ending
            numeric = self._headings and heading.startswith(">")
            fitted.append(cell.rjust(width) if numeric else set_cell_size(cell, width))
        return "  ".join(fitted)

    def _reveal(self) -> None:
        if self.size.height:
            row = Region(0, self.cursor, 1, 1 + bool(self._headings))
            self.scroll_to_region(row, animate=False, force=True, immediate=True, x_axis=False)
