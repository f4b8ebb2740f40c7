"""Starting work and asking questions."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual.screen import Screen

from descant_tui.recovery import RecoveringApp
from descant_tui.tasks import Task

T = TypeVar("T")


class WorkingApp(RecoveringApp):
    def __init__(self) -> None:
        super().__init__()
        self.tasks: list[Task] = []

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

        Back on the screen's thread, `then` gets the result; after Escape or an error,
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
            except Exception as error:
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

    def action_cancel(self) -> None:
        next(task for task in reversed(self.tasks) if not task.cancelled).cancelled = True
