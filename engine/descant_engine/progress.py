"""How long work reports on itself, and how it is stopped."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (task, done, total). It may raise `Cancelled`."""


def silently(task: str, done: int, total: int) -> None:
    """The progress callback that reports to no one."""
