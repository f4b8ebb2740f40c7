"""Background work that keys ask for faster than it can be done."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

T = TypeVar("T")

PAINTING_SECONDS = 0.03


class LatestTask:
    """One request runs at a time. Of those that come meanwhile, only the latest follows it."""

    def __init__(self, app: "DescantApp", failed: Callable[[], object] | None = None) -> None:
        self._app, self._failed = app, failed
        self._next: Callable[[], None] | None = None
        self.busy = False

    def request(self, title: str, work: Callable[[], T], then: Callable[[T], object]) -> None:
        if self.busy:
            self._next = partial(self.request, title, work, then)
            return
        self.busy = True
        self._app.run_task(
            title,
            work,
            lambda result: self._finish(partial(then, result)),
            failed=lambda: self._finish(self._failed),
        )

    def _finish(self, follow: Callable[[], object] | None) -> None:
        self.busy, waiting, self._next = False, self._next, None
        if waiting:
            waiting()
        if follow:
            follow()


def after_painting(work: Callable[[], T]) -> Callable[[], T]:
    """Work that lets a key's own frame be painted first, and so does not fight it for the GIL."""

    def later() -> T:
        time.sleep(PAINTING_SECONDS)
        return work()

    return later
