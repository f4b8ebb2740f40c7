"""An error in one action leaves the app running."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

from textual.message import Message
from textual.message_pump import MessagePump
from textual.worker import WorkerFailed

from descant_engine.errors import Cancelled, DescantError
from descant_engine.plain_text import printable
from descant_tui.commands.shell import explain
from descant_tui.error_log import log_error
from descant_tui.type_ahead import TypeAheadApp

REPEAT_SECONDS = 4


class RecoveringApp(TypeAheadApp[Path]):
    """Every error ends as a notice. One that is not the user's is logged too."""

    def __init__(self) -> None:
        super().__init__()
        self.unforeseen: list[Exception] = []
        self._notice = ""
        self._told: dict[str, float] = {}

    @property
    def recovers(self) -> bool:
        """Not while it starts, when there is no screen to say anything on."""
        return self.is_running and self._is_mounted

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Show an error as a notice, and carry on after the block."""
        try:
            yield
        except Exception as error:
            self.complain(error)

    def complain(self, error: Exception) -> None:
        if isinstance(error, Cancelled):
            self.notify(str(error), timeout=2)
        elif isinstance(error, DescantError | OSError):
            self.notify(explain(error), severity="error", timeout=8)
        elif self._is_news(error):
            self.unforeseen.append(error)
            self.notify(log_error(error), severity="error", timeout=15)

    def notify(self, message: str, **options: Any) -> None:
        """Notices quote users' titles and file names, so they are never markup.

        A repeated notice replaces those before it, so that a held key does not fill the screen.
        """
        if message == self._notice:
            self.clear_notifications()
        self._notice, options["markup"] = message, False
        super().notify(printable(message), **options)

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        with self.plain_errors():
            return await super().run_action(*arguments, **options)
        return True

    def _handle_exception(self, error: Exception) -> None:
        """Textual's timers, workers and painting end up here, where it would quit."""
        cause = error.error if isinstance(error, WorkerFailed) else error
        if not (self.recovers and isinstance(cause, Exception)):
            super()._handle_exception(error)
        elif not isinstance(cause, DescantError | OSError) or self._is_news(cause):
            self.complain(cause)

    def _is_news(self, error: Exception) -> bool:
        """A timer can fail thirty times a second."""
        if news := monotonic() >= self._told.get(repr(error), 0):
            self._told[repr(error)] = monotonic() + REPEAT_SECONDS
        return news


async def _dispatch_and_go_on(pump: MessagePump, message: Message) -> None:
    """Textual stops a widget for good when one of its handlers raises, and has no hook for it."""
    try:
        await _dispatch(pump, message)
    except Exception as error:
        if not (isinstance(app := pump.app, RecoveringApp) and app.recovers):
            raise
        app.complain(error)


_dispatch = MessagePump._dispatch_message
MessagePump._dispatch_message = _dispatch_and_go_on  # type: ignore[method-assign, assignment]
