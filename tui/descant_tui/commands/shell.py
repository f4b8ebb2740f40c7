"""What commands share: the session, and somewhere to print."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from descant_engine.errors import DescantError
from descant_engine.plain_text import printable

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.progress import Progress, TaskID

    from descant_engine.music import Melody
    from descant_sessions import Session

KEPT_COMMANDS = 500


class Shell:
    """Lives for one shell command, or for a whole REPL or app."""

    def __init__(self) -> None:
        self.json = False
        self.nested = False
        """True inside the REPL or the app, where neither can be opened again."""
        self.interactive = False
        """True when a prompt follows, so that sound may carry on after its command."""
        self._path: Path | None = None
        self._bar: tuple[Progress, TaskID] | None = None

    @cached_property
    def session(self) -> "Session":
        from descant_sessions import Session

        return Session(self._path, self.progress)

    @cached_property
    def console(self) -> "Console":
        return _console(stderr=False)

    @property
    def melody(self) -> "Melody":
        """What a command works on when it is given no melody."""
        return self.session.studio.melody

    @property
    def history(self) -> list[str]:
        """The lines typed at a prompt in this session, oldest first."""
        return list(self.session.preferences.get("typed commands", []))

    def add_to_history(self, line: str) -> None:
        # A read-only session can still be looked at.
        with suppress(DescantError):
            earlier = [other for other in self.history[-KEPT_COMMANDS:] if other != line]
            self.session.preferences.set("typed commands", [*earlier, line])

    def switch(self, path: Path) -> None:
        """Use another session. If it cannot be opened, one that is open already stays so."""
        if "session" in vars(self):
            from descant_sessions import Session

            opened = Session(path, self.progress)
            self.close()
            self.session = opened
        self._path = path

    def close(self) -> None:
        if session := vars(self).pop("session", None):
            session.close()

    def reply(self, data: Mapping[str, object], plain: Callable[[], "RenderableType"]) -> None:
        """Answer with `data` under `--json`, and otherwise with what `plain` makes."""
        self.end_progress()
        if self.json:
            self.write(json.dumps(data, allow_nan=False))
        else:
            made = plain()  # Names are clean already, but the files that it mentions may not be.
            self.console.print(printable(made) if isinstance(made, str) else made)

    def tell(self, text: str) -> None:
        """Print part of a plain answer, while the command goes on."""
        self.end_progress()
        self.console.print(printable(text))

    def write(self, text: str) -> None:
        """Print text for another program to read: never wrapped or styled."""
        print(text, flush=True)

    def complain(self, message: str) -> None:
        self.end_progress()
        _console(stderr=True).print(printable(message), style="red", soft_wrap=True)

    def progress(self, task: str, done: int, total: int) -> None:
        if self._bar is None:
            from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

            columns = TextColumn("{task.description}", markup=False), BarColumn()
            console = _console(stderr=True)
            bar = Progress(
                *columns,
                MofNCompleteColumn(),
                console=console,
                transient=True,
                disable=not console.is_terminal,
            )
            self._bar = bar, bar.add_task(task)
            bar.start()
        bar, line = self._bar
        bar.update(line, description=task, completed=done, total=total or None)

    def end_progress(self) -> None:
        if self._bar:
            self._bar[0].stop()
            self._bar = None


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> "RenderableType":
    """A plain table whose cells stay text, whatever brackets they hold."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    made = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        made.add_row(*(Text(printable(str(cell))) for cell in row))
    return made


def explain(error: Exception) -> str:
    """An error that the user can put right, as one line."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def _console(stderr: bool) -> "Console":
    from rich.console import Console

    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    console.soft_wrap = not console.is_terminal  # A pipe has no width to wrap at.
    return console
