"""Work that runs in a thread, so that the screen stays live."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from descant_engine.errors import Cancelled

T = TypeVar("T")


@dataclass(eq=False)
class Task:
    """The thread writes its progress here and the screen reads it, so neither waits."""

    title: str
    group: str | None = None
    done: int = 0
    total: int = 0
    cancelled: bool = False
    superseded: bool = False

    async def run(self, work: Callable[[], T]) -> T:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def in_thread() -> None:
            _current.set(self)
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

        # A daemon, so that quitting never waits. An unfinished write is rolled back.
        threading.Thread(target=in_thread, name=self.title, daemon=True).start()
        return await asyncio.wrap_future(future)


_current: ContextVar[Task | None] = ContextVar("task", default=None)


def report(title: str, done: int, total: int) -> None:
    """The session's progress callback: it reaches whichever task is calling."""
    if task := _current.get():
        if task.cancelled:
            raise Cancelled
        task.title, task.done, task.total = title, done, total
