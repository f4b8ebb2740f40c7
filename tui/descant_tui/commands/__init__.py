"""Every command, defined once for the shell, the REPL and the app's `:` line.

Each module here adds its commands to `root.descant`. To keep `--help` instant, they import the
engine and the session inside functions.
"""

import pkgutil
from collections.abc import Sequence
from importlib import import_module

import click

from descant_engine.errors import DescantError
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

for module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{module.name}")


def run(arguments: Sequence[str], shell: Shell) -> int:
    """Run one command and return its exit status. A user's mistake is one line, not a traceback."""
    shell.json = False
    try:
        return descant.main(arguments, "descant", obj=shell, standalone_mode=False) or 0
    except click.ClickException as error:
        shell.complain(error.format_message())
        return error.exit_code
    except DescantError as error:
        shell.complain(str(error))
        return 1
    except OSError as error:
        shell.complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return 1
    except click.Abort:
        shell.complain("Interrupted.")
        return 130
    finally:
        shell.end_progress()
