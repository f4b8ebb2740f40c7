"""The REPL's prompt."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import History

from descant_engine.errors import DescantError
from descant_tui.commands.completion import complete
from descant_tui.commands.shell import Shell


class CommandCompleter(Completer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        line = document.text_before_cursor
        for choice in complete(line, self._shell):
            yield Completion(choice.text, choice.start - len(line), display_meta=choice.meaning)


class SessionHistory(History):
    """Commands typed before, here or on the app's `:` line. The session keeps them."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell

    def load_history_strings(self) -> Iterable[str]:
        return reversed(self._shell.history)

    def store_string(self, string: str) -> None:
        self._shell.add_to_history(string)


def typed_lines(shell: Shell) -> Iterator[str]:
    """Each line until Ctrl-D. Ctrl-C clears the line and stops the sound."""
    _status(shell)  # A session that cannot be opened fails here, before the prompt is drawn.
    shell.write("Descant. 'help' lists the commands, Tab completes, Ctrl-D leaves.")
    prompt: PromptSession[str] = PromptSession(
        history=SessionHistory(shell),
        completer=CommandCompleter(shell),
        complete_in_thread=True,
        auto_suggest=AutoSuggestFromHistory(),
        bottom_toolbar=lambda: _status(shell),
        refresh_interval=0.5,
    )
    while True:
        try:
            yield from prompt.prompt([("bold", f"{_current_name(shell)}> ")]).splitlines()
        except KeyboardInterrupt:
            shell.session.sound.stop()
        except EOFError:
            return


def _current_name(shell: Shell) -> str:
    with suppress(DescantError):  # The next command will say what is wrong with the session.
        if sketch := shell.session.studio.book.current():
            return sketch.melody.name
    return "descant"


def _status(shell: Shell) -> str:
    sound = shell.session.sound
    state = ""
    if playback := sound.playback:
        state = " · playing (Ctrl-C stops)" * playback.playing
        if playback.error:
            state = f" · {playback.error}"
    return f" {shell.session.path.name} · ♪ {sound.where}{state}"
