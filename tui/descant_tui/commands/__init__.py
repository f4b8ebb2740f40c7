"""Every command, defined once for the shell, the REPL and the app's `:` line.

Each module here adds its commands to `root.descant`. To keep `--help` instant, they import the
engine and the session inside functions.
"""

import os
import pkgutil
import shlex
from collections.abc import Sequence
from importlib import import_module
from io import StringIO

import click

from descant_engine.errors import DescantError
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell, explain
from descant_tui.error_log import log_error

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
    except (DescantError, OSError) as error:
        shell.complain(explain(error))
        return 1
    except click.Abort:
        shell.complain("Interrupted.")
        return 130
    except Exception as error:
        if not shell.interactive:
            raise
        shell.complain(log_error(error))  # A prompt outlives any one command.
        return 1
    finally:
        shell.end_progress()


def run_line(line: str, shell: Shell, options: Sequence[str] = ()) -> int:
    """Run a line as a shell would: with quotes, `~`, comments, and `descant` in front or not."""
    text = StringIO(line)
    lexer = shlex.shlex(text, posix=True)
    # shlex would start a comment at the # of F#4, and would eat a Windows path's backslashes.
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", "\\" * (os.sep == "/")
    words = []
    try:
        while not line[text.tell() :].lstrip().startswith("#"):
            if (word := lexer.get_token()) is None:
                break
            words.append(os.path.expanduser(word))  # noqa: PTH111
    except ValueError as error:
        shell.complain(f"{error} in: {line.strip()}")
        return 2
    words = words[1:] if words[:1] == ["descant"] else words
    return run([*options, *words], shell) if words else 0
