"""The `descant` program."""

import gc
import os
import signal
import sys
from io import TextIOWrapper

from descant_tui.commands import run
from descant_tui.commands.shell import Shell


def main() -> None:
    # The matrices are small and the cores have chains to run, so BLAS's threads only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _collect_seldom()
    # Leave by the usual way, so that no half-written file stays behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # Windows gives files and pipes an encoding with no ♩, and no ř for Dvořák.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    shell = Shell()
    try:
        sys.exit(run(sys.argv[1:], shell))
    finally:
        shell.close()
        gc.freeze()  # Or Python would go through all of numba's objects on its way out.


def _collect_seldom() -> None:
    """A full garbage collection stops every thread, so make them rare and spare them libraries."""
    modules = 0

    def freeze_new_libraries(phase: str, _: object) -> None:
        nonlocal modules
        if phase == "stop" and len(sys.modules) > modules:
            modules = len(sys.modules)
            gc.freeze()

    gc.set_threshold(10_000)
    gc.callbacks.append(freeze_new_libraries)
