"""Many small jobs, on all cores once it is clear that starting them will pay."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from time import process_time, sleep
from typing import TypeVar

from descant_engine.progress import Progress

Job = TypeVar("Job")
Result = TypeVar("Result")

TRIAL_SECONDS = 0.15
WORTHWHILE_SECONDS = 2.0


def map_processes(
    work: Callable[[Job], Result], jobs: Sequence[Job], task: str, progress: Progress
) -> list[Result]:
    """The results, in order. `work` may run in another process."""
    results = []
    progress(task, 0, len(jobs))
    for result in _run(work, jobs):
        results.append(result)
        progress(task, len(results), len(jobs))
    return results


def _run(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    yield from map(work, jobs[:1])  # The first job pays for imports, so it is not timed.
    start = process_time()
    for timed, job in enumerate(jobs[1:], 1):
        yield work(job)
        spent, left = process_time() - start, len(jobs) - timed - 1
        if left > 1 and spent > TRIAL_SECONDS and spent / timed * left > WORTHWHILE_SECONDS:
            yield from _on_all_cores(work, jobs[-left:])
            return


def _on_all_cores(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    from joblib import Parallel, delayed, parallel_config

    wanted = True
    calls = (delayed(work)(job) for job in jobs if wanted)
    # Workers inherit standard error, and the app's stand-in for it has no descriptor.
    with (
        redirect_stderr(sys.__stderr__),
        parallel_config("loky", initializer=_end_with, initargs=(os.getpid(),)),
    ):
        results = Parallel(n_jobs=-1, return_as="generator")(calls)
    try:
        for result in results:  # noqa: UP028
            yield result
    finally:
        # If cancelled, let the jobs in hand finish: joblib's own way of stopping prints errors.
        wanted = False
        deque(results, maxlen=0)


def _end_with(parent: int) -> None:
    """A program that is killed cannot stop its workers, so each watches for that itself."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # Only there is an orphan given a new parent.
        threading.Thread(target=watch, daemon=True).start()
