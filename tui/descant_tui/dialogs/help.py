"""What `?` shows: the focused pane, then its screen, then the keys that work everywhere."""

from inspect import cleandoc
from typing import ClassVar

from rich.console import Group, RenderableType
from rich.markdown import Markdown
from rich.table import Table
from rich.text import Text
from textual.app import App
from textual.binding import Binding, BindingType
from textual.widget import Widget

from descant_tui.dialogs.base import Report
from descant_tui.keys import keys_of


class Help(Report):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("question_mark", "back_out", show=False)]

    def __init__(self, focused: Widget, everywhere: bool) -> None:
        sections: list[RenderableType] = []
        accent = f"bold {focused.app.current_theme.accent}"
        for node in focused.ancestors_with_self[: None if everywhere else -1]:
            ours = [kind for kind in type(node).__mro__ if kind.__module__.startswith("descant")]
            keys = Table.grid(padding=(0, 2))
            keys.add_column(min_width=13, max_width=24, style=accent)
            for kind in ours:
                for key, meaning in keys_of(kind):
                    keys.add_row(Text(key), Text(meaning))
            text = "**Everywhere**" if isinstance(node, App) else node.HELP
            if text:
                sections += [Markdown(cleandoc(text)), ""]
            if keys.row_count:
                sections += [keys, ""]
        super().__init__("Help", Group(*sections[:-1]))
