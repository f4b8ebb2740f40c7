"""Running the app in a real terminal."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from descant_engine.errors import DescantError
from descant_tui.commands.shell import Shell


def launch(shell: Shell) -> int:
    """Run the app, again for each session that the user switches to. Returns the exit status."""
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise DescantError("The app needs a terminal. For the commands, see 'descant --help'.")
    from descant_tui.app import DescantApp

    with _screen_to_ourselves():
        while True:
            app = DescantApp(shell.session)
            # A full collection stops every thread, the player's too. Spare it the libraries.
            gc.freeze()
            if not (path := app.run()):
                return app.return_code or 0
            shell.switch(path)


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
