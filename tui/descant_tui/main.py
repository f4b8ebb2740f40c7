"""The `descant` program."""

import signal
import sys

from descant_tui.commands import run
from descant_tui.commands.shell import Shell


def main() -> None:
    # Leave by the usual way, so that no half-written file stays behind.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    shell = Shell()
    try:
        sys.exit(run(sys.argv[1:], shell))
    finally:
        shell.close()
