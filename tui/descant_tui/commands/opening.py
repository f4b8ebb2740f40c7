"""`descant FILE`: the app, on that file."""

from typing import TYPE_CHECKING, Any

import click

from descant_engine.errors import DescantError
from descant_engine.paths import located
from descant_tui.commands.readings import choices_from, reading_options
from descant_tui.commands.root import OPENER, descant
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_sessions import Session
    from descant_tui.app import DescantApp


@descant.command(OPENER)
@click.argument("melody")
@reading_options
@click.pass_context
def app(context: click.Context, /, melody: str, **options: Any) -> None:
    """Open the app on a melody, as plain 'descant FILE' does too."""
    from descant_tui.launch import check_terminal, launch

    shell: Shell = context.obj
    if shell.nested:
        raise DescantError("Name a command. 'open FILE' makes a file the current melody.")
    first, choices = shell.session, choices_from(options)
    source = str(path.resolve()) if (path := located(melody)).is_file() else melody
    readings = first.melodies.read(source, choices)
    check_terminal()
    if len(readings) == 1:
        first.studio.open(source, choices)

    def make(session: "Session") -> "DescantApp":
        from descant_tui.app import DescantApp

        return DescantApp(session, opened=(source, readings) if session is first else None)

    context.exit(launch(shell, make))
