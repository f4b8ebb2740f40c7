"""The `descant` program."""

import signal
import sys
from io import TextIOWrapper

from descant_tui.commands import run
from descant_tui.commands.shell import Shell


def main() -> None:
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
