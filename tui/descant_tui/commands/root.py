"""The group that commands join, and the options that they all take."""

import re
from pathlib import Path
from typing import Any
from unicodedata import normalize

import click

from descant_engine.errors import DescantError, unknown
from descant_engine.paths import located
from descant_tui.commands.overview import list_commands
from descant_tui.commands.shell import Shell

OPENER = "app"
NAMES = {"name", "corpus", "model", "models", "study"}


def _set_session(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.ensure_object(Shell).switch(path)


def _set_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        context.ensure_object(Shell).json = True


def _show_help(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        context.ensure_object(Shell).write(context.get_help())
        context.exit()


def _show_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        context.ensure_object(Shell).write(f"Descant {version('descant')}")
        context.exit()


def _as_meant(parameter: str, value: object) -> object:
    """A path as it is on the disk, and a name as it is in the session."""
    if isinstance(value, tuple):
        return tuple(_as_meant(parameter, each) for each in value)
    if isinstance(value, Path) or (isinstance(value, str) and re.fullmatch(r"~.*\.\w+", value)):
        return type(value)(located(value))
    if isinstance(value, str) and parameter in NAMES:
        return normalize("NFC", value)
    return value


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

    def invoke(self, ctx: click.Context) -> Any:
        ctx.params = {name: _as_meant(name, value) for name, value in ctx.params.items()}
        return super().invoke(ctx)

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        # click's own prints to standard output, which the app does not show.
        option = super().get_help_option(ctx)
        if option:
            option.callback = _show_help
        return option


class Group(Command, click.Group):
    command_class = Command
    group_class = type

    def find(self, name: str) -> click.Command:
        if name not in self.commands:
            raise click.UsageError(str(unknown("command", name, self.commands)))
        return self.commands[name]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args or ["--help"] * self.no_args_is_help)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str, click.Command, list[str]]:
        word = args[0]
        # No command has a dot or a slash in its name.
        if OPENER in self.commands and word not in self.commands and re.search(r"[./\\]", word):
            return OPENER, self.commands[OPENER], args
        return word, self.find(word), args[1:]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        list_commands(self, ctx.parent is None, formatter)


@click.group(
    cls=Group,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    callback=_show_version,
    expose_value=False,
    help="Show the version and exit.",
)
@click.pass_context
def descant(context: click.Context) -> None:
    """A composition assistant for the terminal.

    With no command it opens the app, and 'descant my-tune.mid' opens the app on that file.
    'descant help COMMAND' explains one command.
    """
    if context.invoked_subcommand is None:
        if context.obj.nested:
            raise DescantError("Name a command; 'help' lists them.")
        from descant_tui.launch import launch

        context.exit(launch(context.obj))


@descant.command("help")
@click.argument("words", metavar="[COMMAND]...", nargs=-1)
@click.pass_context
def help_(context: click.Context, words: tuple[str, ...]) -> None:
    """List the commands, or explain one."""
    about = context.find_root()
    for word in words:
        if isinstance(about.command, Group):
            about = click.Context(about.command.find(word), about, word)
    context.obj.write(about.get_help())
