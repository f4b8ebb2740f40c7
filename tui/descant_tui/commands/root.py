"""The group that commands join, and the options that they all take."""

from pathlib import Path
from typing import Any

import click

from descant_tui.commands.shell import Shell


def _set_session(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.ensure_object(Shell).switch(path)


def _set_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        context.ensure_object(Shell).json = True


class Command(click.Command):
    """Takes `--session` and `--json`, so that they work before or after a command's name."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += [
            click.Option(
                ["--session"],
                type=click.Path(path_type=Path),
                metavar="FILE",
                callback=_set_session,
                expose_value=False,
                help="The session; else $DESCANT_SESSION, else one in your data folder.",
            ),
            click.Option(
                ["--json"],
                is_flag=True,
                callback=_set_json,
                expose_value=False,
                help="Print one line of JSON.",
            ),
        ]


class Group(Command, click.Group):
    command_class = Command
    group_class = type


@click.group(
    cls=Group,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="descant")
@click.pass_context
def descant(context: click.Context) -> None:
    """A composition assistant for the terminal. With no command, opens the app."""
    if context.invoked_subcommand is None:
        from descant_tui.app import DescantApp

        DescantApp(context.obj.session).run()
