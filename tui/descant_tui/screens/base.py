"""What the five screens have in common."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from textual import getters
from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen

from descant_engine.music import Melody
from descant_sessions import Session
from descant_tui.widgets.frame import HeaderLine, KeysLine, TooSmall

if TYPE_CHECKING:
    from descant_tui.app import DescantApp


@dataclass
class MelodySent(Message, bubble=False):
    """Reaches the Compose screen from `app.send_to_compose`."""

    melody: Melody
    name: str | None


@dataclass
class ModelSent(Message, bubble=False):
    """Reaches the Compose screen from `app.compose_with`."""

    model: str


class DescantScreen(Screen[None]):
    """A screen fills in `body` and `reload`, and gives its bordered widgets the class `pane`.

    `?` shows the Markdown in `HELP`, of the focused widget and of the screen, with their keys.
    A binding's description goes in the footer, so keep it to a word; its tooltip goes in the help.
    Border titles are markup: pass users' text as `Content(text)`.
    """

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (36, "-tall")]  # noqa: RUF012
    DEFAULT_CSS = "DescantScreen { overflow: hidden; }"

    if TYPE_CHECKING:
        app = getters.app(DescantApp)

    @cached_property
    def session(self) -> Session:
        """Held on to, since a thread may still want it once the screen has gone."""
        return self.app.session

    def compose(self) -> ComposeResult:
        yield HeaderLine()
        yield from self.body()
        yield KeysLine()
        yield TooSmall()

    def body(self) -> ComposeResult:
        """The widgets between the header and the footer."""
        yield from ()

    def reload(self) -> None:
        """Catch up with the session: called on each visit, and after each `:` command."""

    def on_resize(self) -> None:
        self.query_one(TooSmall).fit(self.app.size)
