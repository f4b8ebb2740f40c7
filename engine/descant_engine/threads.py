"""Compiled work on every core. It releases the GIL, so threads are enough."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Event, Lock
from typing import TypeVar

from descant_engine.errors import Cancelled
from descant_engine.progress import Progress, silently

Job = TypeVar("Job")
Result = TypeVar("Result")

CORES = os.cpu_count() or 1


def map_threads(
    work: Callable[[Job, Progress], Result], jobs: Iterable[Job], progress: Progress = silently
) -> list[Result]:
    """The results, in order. After a failure or Ctrl-C, each job stops at its next report."""
    context, speaking, over = copy_context(), Lock(), Event()

    def relay(task: str, done: int, total: int) -> None:
        with speaking:
            if over.is_set():
                raise Cancelled
            context.run(progress, task, done, total)

    with ThreadPoolExecutor(CORES) as pool:
        try:
            return list(pool.map(lambda job: work(job, relay), jobs))
        finally:
            over.set()
