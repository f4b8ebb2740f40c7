"""Running the app in a real terminal."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from descant_engine.errors import DescantError
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_sessions import Session
    from descant_tui.app import DescantApp


def launch(shell: Shell, make: "Callable[[Session], DescantApp] | None" = None) -> int:
    """Run the app, again for each session that the user switches to. Returns the exit status."""
    check_terminal()
    # A key gives up the GIL many times, and by default waits 5 ms for a busy thread each time.
    sys.setswitchinterval(0.0005)
    from descant_tui.app import DescantApp

    with _screen_to_ourselves():
        while True:
            app = (make or DescantApp)(shell.session)
            signal.signal(signal.SIGTERM, partial(_terminate, app))
            if not (path := app.run()):
                return app.return_code or 0
            shell.switch(path)


def check_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise DescantError("The app needs a terminal. For the commands, see 'descant --help'.")


def _terminate(app: "DescantApp", number: int, _: object) -> None:
    app.exit(return_code=128 + number)


@contextmanager
def _screen_to_ourselves() -> Iterator[None]:
    """Sound libraries print to descriptor 2, where Textual draws. Give Textual a copy of it."""
    streams = sys.stderr, sys.__stderr__
    with os.fdopen(os.dup(2), "w", encoding="utf-8") as terminal, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        sys.stderr = sys.__stderr__ = terminal  # type: ignore[misc]
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(terminal.fileno(), 2)
            sys.stderr, sys.__stderr__ = streams  # type: ignore[misc]
