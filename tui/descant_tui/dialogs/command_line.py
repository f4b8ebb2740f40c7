"""The `:` line, which takes the shell's commands and shows their output above itself."""

from collections.abc import Callable
from functools import partial
from io import StringIO
from os.path import commonprefix
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.console import Console
from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Label, Log, Static

from descant_engine.errors import DescantError
from descant_engine.plain_text import printable
from descant_sessions import Session
from descant_tui.commands import run_line
from descant_tui.commands.completion import complete
from descant_tui.commands.repl import LEAVE
from descant_tui.commands.shell import Shell
from descant_tui.dialogs.base import type_into
from descant_tui.tasks import Task
from descant_tui.widgets.frame import KeysLine

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

KEPT_LINES = 5000


class AppShell(Shell):
    """Borrows the app's session, and prints to a buffer. `show` takes what cannot wait."""

    def __init__(self, session: Session, show: Callable[[str], object]) -> None:
        super().__init__()
        self.session, self._show = session, show
        self.interactive = self.nested = True
        self._printed = StringIO()
        self.console = Console(
            file=self._printed, color_system=None, markup=False, emoji=False, highlight=False
        )

    def answer(self, line: str, width: int) -> str:
        self.console.width = width
        self.add_to_history(line)
        run_line(line, self)
        printed = self._printed.getvalue()
        self._printed.seek(0)
        self._printed.truncate()
        return printed

    def tell(self, text: str) -> None:
        self._show(printable(text))

    def switch(self, path: Path) -> None:
        raise DescantError("Switch sessions from the Library screen.")

    def write(self, text: str) -> None:
        self._printed.write(text + "\n")

    def complain(self, message: str) -> None:
        self.console.print(f"✗ {printable(message)}")


class CommandLine(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", "Complete", priority=True),
        Binding("up", "recall(-1)", "History", tooltip="The command before"),
        Binding("down", "recall(1)", "History", tooltip="The command after"),
        Binding("pageup", "page(-1)", "Scroll", tooltip="Scroll the output up"),
        Binding("pagedown", "page(1)", "Scroll", tooltip="Scroll the output down"),
        Binding("escape", "close", "Close", tooltip="Cancel the command, or close the line"),
        Binding("ctrl+c", "close", show=False),
    ]
    DEFAULT_CSS = """
    CommandLine {
        background: transparent; overflow: hidden; align-vertical: bottom;
        & > Vertical { height: auto; background: $surface; border-top: solid $primary; }
        & Log { overflow: auto; background: $surface; }
        & Horizontal { height: 1; }
        & Label { color: $accent; text-style: bold; }
        & Input { width: 1fr; }
        & #choices {
            height: 1; color: $foreground 60%; text-wrap: nowrap; text-overflow: ellipsis;
        }
    }
    """

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    def __init__(self) -> None:
        super().__init__()
        self.shell = AppShell(self.app.session, partial(self.app.call_later, self._answered))
        self.transcript = Log(max_lines=KEPT_LINES)
        self.transcript.can_focus = self.transcript.display = False
        self._latest_lines = 0
        self.line = Input(compact=True, select_on_focus=False)
        self._history = self.shell.history
        self._recalled = len(self._history)
        self._command: Task | None = None

    def compose(self) -> ComposeResult:
        with Vertical():
            yield self.transcript
            yield Horizontal(Label(": "), self.line)
            yield Static(id="choices", markup=False)
        yield KeysLine(bare=True)

    def on_mount(self) -> None:
        self.on_input_changed()

    def on_input_changed(self) -> None:
        choices = [choice.text for choice in complete(self.line.value, self.shell)[:40]]
        self.query_one("#choices", Static).update(printable("  " + "  ".join(choices)))

    def on_input_submitted(self) -> None:
        line, width = self.line.value.strip(), self.size.width - 1
        if self._command in self.app.tasks:
            self.notify("A command is still running. Escape cancels it.")
        elif line in LEAVE:
            self.app.exit()
        elif line:
            self.line.clear()
            self._history.append(line)
            self._recalled = len(self._history)
            self._latest_lines = 0
            self._print(f": {line}")
            self._command = self.app.run_task(
                line, lambda: self.shell.answer(line, width), self._answered
            )
        else:
            self.dismiss()

    def action_complete(self) -> None:
        line = self.line.value
        if choices := complete(line, self.shell):
            lines = [line[: choice.start] + choice.text + choice.after for choice in choices]
            type_into(self.line, max(commonprefix(lines), line, key=len))  # noqa: RUF071

    def action_recall(self, step: int) -> None:
        self._recalled = max(0, min(self._recalled + step, len(self._history)))
        type_into(self.line, [*self._history, ""][self._recalled])

    def action_page(self, pages: int) -> None:
        self.transcript.scroll_relative(y=pages * (self.transcript.size.height - 1), animate=False)

    def action_close(self) -> None:
        if self._command and self._command in self.app.tasks and not self._command.cancelled:
            self._command.cancelled = True
        else:
            self.dismiss()

    def _print(self, text: str) -> None:
        """Add to the transcript, and show it from the latest command on."""
        log, lines = self.transcript, [line or " " for line in text.splitlines()]
        if len(lines) > KEPT_LINES:
            lines[KEPT_LINES - 2 :] = ["The rest is left out here. The shell prints it all."]
        log.write_lines(lines, scroll_end=False)
        self._latest_lines += len(lines)
        log.display, log.styles.height = True, min(log.line_count, 3 * self.size.height // 5)
        first = log.line_count - self._latest_lines
        self.call_after_refresh(log.scroll_to, 0, first, animate=False)

    def _answered(self, printed: str) -> None:
        self._print(printed)
        self.app.reload()
        self.app.refresh_sound()
