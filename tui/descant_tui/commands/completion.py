"""What could come next on a half-typed line, for the REPL and the app's `:` line."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

import click

from descant_engine.errors import DescantError
from descant_engine.paths import located
from descant_engine.plain_text import plain
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

WORD = re.compile(r"""(?:"[^"]*"?|'[^']*'?|[^\s"'])+""")
MOST = 500


class Choice(NamedTuple):
    """`text` replaces the line from `start` on, and `after` follows it."""

    text: str
    start: int
    after: str
    meaning: str


def complete(line: str, shell: Shell) -> list[Choice]:
    found = list(WORD.finditer(line))
    start = found.pop().start() if found and found[-1].end() == len(line) else len(line)
    typed = re.sub("[\"']", "", line[start:])
    offered: Mapping[str, str] = {}
    with suppress(DescantError):
        offered = _offers([word[0] for word in found], typed, shell)
    begun = plain(typed).casefold()
    fitting = [name for name in offered if plain(name).casefold().startswith(begun)]
    return [
        Choice(_quoted(name), start, "" if name.endswith(("/", os.sep)) else " ", offered[name])
        for name in fitting[:MOST]
    ]


def _offers(words: list[str], typed: str, shell: Shell) -> Mapping[str, str]:
    command: click.Command = descant
    awaited: click.Parameter | None = None
    given = 0
    for word in words:
        if awaited:
            awaited = None
        elif word.startswith("-"):
            options = (p for p in command.params if isinstance(p, click.Option) and not p.is_flag)
            awaited = next((option for option in options if word in option.opts), None)
        elif isinstance(command, click.Group) and word in command.commands:
            command = command.commands[word]
        elif word != "help" or command is not descant:
            given += 1
    if command.name == "help":
        command = descant

    if awaited:
        return dict.fromkeys(_values(awaited, typed, shell), "")
    if isinstance(command, click.Group) and not typed.startswith("-"):
        commands = sorted(command.commands.items()) if not given else []
        return {name: sub.get_short_help_str(70) for name, sub in commands if not sub.hidden}
    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    due = arguments[given:] or [p for p in arguments if p.nargs == -1]
    if due and not typed.startswith("-"):
        return dict.fromkeys(_values(due[0], typed, shell), "")
    return {
        flag: p.help or ""
        for p in command.params
        if isinstance(p, click.Option) and not p.hidden
        for flag in (*p.opts, *p.secondary_opts)
        if flag.startswith("--")
    }


def _values(parameter: click.Parameter, typed: str, shell: Shell) -> Iterable[str]:
    """What a parameter takes is known from its type, else from its metavar or its name."""
    if isinstance(parameter.type, click.Choice):
        return map(str, parameter.type.choices)
    if isinstance(parameter.type, click.Path):
        return _paths(typed)
    kinds = re.findall(r"[a-z]+", (parameter.metavar or parameter.opts[-1]).lower())
    return [name for kind in kinds for name in _names(kind, typed, shell)]


def _names(kind: str, typed: str, shell: Shell) -> Iterable[str]:
    match kind:
        case "melody" | "melodies" | "base":
            return [*_melodies(typed, shell), *_paths(typed)]
        case "corpus":
            return _corpora(typed, shell)
        case "model":
            return [entry.name for entry in shell.session.models.entries()]
        case "study":
            return shell.session.studies.names()
        case "output":
            return shell.session.sound.outputs()
        case "input":
            return shell.session.sound.inputs()
        case "instrument":
            from descant_engine.sound.instruments import INSTRUMENTS

            return INSTRUMENTS
        case "file" | "files" | "path" | "paths" | "folder" | "csv":
            return _paths(typed)
    return ()


def _corpora(typed: str, shell: Shell) -> list[str]:
    from descant_sessions.built_in import collections

    return [*shell.session.corpora.names(), *(collections() if ":" in typed else ())]


def _melodies(typed: str, shell: Shell) -> list[str]:
    corpus, slash, _ = typed.partition("/")
    if slash and corpus in shell.session.corpora.names():
        return [f"{corpus}/{name}" for name in _titles(corpus, shell)]
    return [*(f"{name}/" for name in _corpora(typed, shell)), *shell.session.melodies.names()[::-1]]


def _titles(corpus: str, shell: Shell) -> Iterable[str]:
    """A keystroke must not set off the reading of a built-in corpus."""
    from descant_engine.built_in import CHORALES
    from descant_sessions.built_in import covers

    if covers(corpus):
        return CHORALES if corpus == "chorales" else ()
    return [melody.name for melody in shell.session.corpora.melodies(corpus)]


def _paths(typed: str) -> list[str]:
    folder, name = os.path.split(typed)
    prefix = typed.removesuffix(name)
    with (
        suppress(OSError, ValueError),
        os.scandir(located(folder)) as entries,
    ):
        shown = (entry for entry in entries if name or not entry.name.startswith("."))
        return sorted(prefix + entry.name + os.sep * entry.is_dir() for entry in shown)
    return []


def _quoted(name: str) -> str:
    return shlex.quote(name) if re.search(r"""[\s"']""", name) else name
