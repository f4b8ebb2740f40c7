"""Starting work and asking questions, with every user's error ending as a notice."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from textual.screen import Screen

from descant_engine.errors import Cancelled, DescantError
from descant_tui.commands.shell import explain
from descant_tui.tasks import Task
from descant_tui.type_ahead import TypeAheadApp

T = TypeVar("T")


class WorkingApp(TypeAheadApp[Path]):
    def __init__(self) -> None:
        super().__init__()
        self.tasks: list[Task] = []
        self._notice = ""

    def on_unmount(self) -> None:
        for task in self.tasks:
            task.cancelled = True

    def run_task(
        self,
        title: str,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        *,
        failed: Callable[[], object] | None = None,
        group: str | None = None,
    ) -> Task:
        """Run `work` in a thread, showing what it reports to `session.progress`.

        Back on the screen's thread, `then` gets the result; after Escape or a `DescantError`,
        which is shown as a notice, `failed` is called. A newer task of the same `group` cancels
        this one, and then neither is. `work` must not touch widgets.
        """
        for earlier in self.tasks:
            if group and earlier.group == group:
                earlier.cancelled = earlier.superseded = True
        task = Task(title, group)
        self.tasks.append(task)

        async def see_through() -> None:
            follow: Callable[[], object] | None = failed
            try:
                result = await task.run(work)
                follow = partial(then, result) if then else None
            except (DescantError, OSError) as error:
                if not task.superseded:
                    self.complain(error)
            finally:
                self.tasks.remove(task)
            if follow and not task.superseded:
                with self.plain_errors():
                    follow()

        self.run_worker(see_through, name=title)  # type: ignore[arg-type]
        return task

    def ask(self, dialog: Screen[T | None], then: Callable[[T], object]) -> None:
        """Show a dialog, and pass its answer to `then` unless the user backs out."""

        def answered(answer: T | None) -> None:
            if answer is not None:
                with self.plain_errors():
                    then(answer)

        self.push_screen(dialog, answered)

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Show a user's error as a notice. Actions, tasks and `ask` do this already."""
        try:
            yield
        except (DescantError, OSError) as error:
            self.complain(error)

    def complain(self, error: DescantError | OSError) -> None:
        if isinstance(error, Cancelled):
            self.notify(str(error), timeout=2)
        else:
            self.notify(explain(error), severity="error", timeout=8)

    def notify(self, message: str, **options: Any) -> None:
        """Notices quote users' titles and file names, so they are never markup.

        A repeated notice replaces those before it, so that a held key does not fill the screen.
        """
        if message == self._notice:
            self.clear_notifications()
        self._notice, options["markup"] = message, False
        super().notify(message, **options)

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        with self.plain_errors():
            return await super().run_action(*arguments, **options)
        return True

    def action_cancel(self) -> None:
        next(task for task in reversed(self.tasks) if not task.cancelled).cancelled = True
