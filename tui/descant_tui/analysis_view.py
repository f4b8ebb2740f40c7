"""An analysis as the shell prints it and the Results screen shows it."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.text import Text

from descant_engine.study.analysis import Analysis
from descant_engine.study.boxes import boxes
from descant_engine.study.findings import findings
from descant_engine.study.ratings import HIGHEST, LOWEST, POINTS
from descant_engine.study.tables import Table, tables
from descant_tui.commands.shell import table


def lead(analysis: Analysis) -> RenderableType:
    """The findings, and the plot."""
    first, *rest = findings(analysis)
    doubtful = not (analysis.agreement and analysis.agreement.enough)
    opening = Text(first, "bold" if doubtful else "")
    return Group(opening, *map(Text, rest), "", BoxPlot(analysis))


def notes(analysis: Analysis) -> list[RenderableType]:
    lines = [Text(f"· {note}") for note in analysis.notes]
    return ["", Text("Notes", "bold"), *lines] if lines else []


def laid_out(tables: Iterable[Table]) -> list[RenderableType]:
    parts: list[RenderableType] = []
    for each in tables:
        parts += ["", Text(each.title, "bold"), table(each.headings, each.rows)]
        parts += [Text(each.caption, "italic")] if each.caption else []
    return parts


def by_topic(analysis: Analysis, most_rows: int) -> dict[str, RenderableType]:
    def shortened(each: Table) -> Table:
        if len(each.rows) <= most_rows:
            return each
        rest = f"The report has {len(each.rows) - most_rows:,} more rows. {each.caption}"
        return each._replace(rows=each.rows[:most_rows], caption=rest)

    topics = groupby(map(shortened, tables(analysis)), lambda each: each.topic)
    return {topic: Group(*laid_out(group)[1:]) for topic, group in topics}


class BoxPlot:
    """Fills the width that it is given."""

    def __init__(self, analysis: Analysis) -> None:
        self._boxes = boxes(analysis)
        self._kind = "Synthetic judges'" if analysis.ratings.synthetic else "Judges'"

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        labels = [Text(" ".join(box.name.split())) for box in self._boxes]
        margin = min(max(label.cell_len for label in labels), options.max_width // 3)
        step = max(1, min(16, (options.max_width - margin - 9) // (HIGHEST - LOWEST)))
        for label, box in zip(labels, self._boxes, strict=True):
            low, q1, median, q3, high = (round((x - LOWEST) * step) for x in box.outline)
            cells = list(("·" + " " * (step - 1)) * (HIGHEST - LOWEST) + "·")
            cells[low : high + 1] = "─" * (high + 1 - low)
            cells[low], cells[high] = "├", "┤"
            cells[q1 : q3 + 1] = "▒" * (q3 + 1 - q1)
            cells[median] = "█"
            label.truncate(margin, overflow="ellipsis", pad=True)
            yield Text.assemble(label, "  ", "".join(cells), f"  {box.mean:.2f}")
        yield Text(" " * (margin + 2) + (" " * (step - 1)).join(map(str, POINTS)) + "  mean")
        yield Text(f"{self._kind} means:  █ median  ▒ middle half  ├┤ range", "italic")
