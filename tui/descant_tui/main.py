"""The `descant` program."""

import sys

from descant_tui.commands import run
from descant_tui.commands.shell import Shell


def main() -> None:
    shell = Shell()
    try:
        sys.exit(run(sys.argv[1:], shell))
    finally:
        shell.close()
