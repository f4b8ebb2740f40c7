"""The `repl` command."""

import sys

import click

from descant_engine.errors import DescantError
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

LEAVE = ("exit", "quit", "q")


@descant.command()
@click.pass_context
def repl(context: click.Context) -> None:
    """Type commands at a prompt, with completion and history.

    Piped input runs as a script that stops at the first error. With --json, every command answers
    in JSON.
    """
    from descant_tui.commands import run_line

    shell: Shell = context.obj
    if shell.nested:
        raise DescantError("You are at a prompt already.")
    shell.nested, shell.interactive = True, sys.stdin.isatty()
    options = ["--json"] * shell.json
    if shell.interactive:
        from descant_tui.prompt import typed_lines

    for line in typed_lines(shell) if shell.interactive else sys.stdin:
        line = line.removeprefix("\ufeff").strip()
        if line in LEAVE:
            break
        if (status := run_line(line, shell, options)) and not shell.interactive:
            context.exit(status)
