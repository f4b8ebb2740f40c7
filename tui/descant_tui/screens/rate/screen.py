"""Switching between the maker's list and the judge's booth."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult

from descant_sessions.studies import Study
from descant_tui.dialogs import Confirm
from descant_tui.screens.base import DescantScreen
from descant_tui.screens.rate.booth import Booth
from descant_tui.screens.rate.lobby import Lobby

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

HANDING_OVER = (
    "Judges must not see where melodies came from, or any results, so the other screens stay shut"
    " until Descant is quit. Hand over to the judges?"
)


class RateScreen(DescantScreen):
    AUTO_FOCUS = "Lobby"
    DEFAULT_CSS = "RateScreen > Booth { display: none; }"

    def body(self) -> ComposeResult:
        self._lobby, self._booth = Lobby(), Booth()
        yield self._lobby
        yield self._booth

    def reload(self) -> None:
        self._lobby.reload()

    def begin(self, study: Study, judge: str | None = None, group: str | None = None) -> None:
        self.app.clear_notifications()
        self._show_booth(True)
        self._booth.open(study, judge, group)

    def on_rows_chosen(self) -> None:
        with self.app.plain_errors():
            study = self.session.studies.open(str(self._lobby.current))
            if study.kind == "round":
                self.begin(study)
            else:
                self.app.ask(Confirm(HANDING_OVER, "Start rating"), lambda _: self.begin(study))

    def on_booth_left(self, left: Booth.Left) -> None:
        from descant_tui.screens.results import show_results

        self._show_booth(False)
        self._lobby.reload(left.study.name)
        self._lobby.focus()
        if left.finished:
            show_results(self.app, left.study.name)

    def _show_booth(self, shown: bool) -> None:
        self.app.locked = self._booth.display = shown
        self._lobby.display = not shown


def start_rating(
    app: "DescantApp", study: Study, judge: str | None = None, group: str | None = None
) -> None:
    """Open the booth on a study, from any screen. A blind round ends on its results."""

    async def go() -> None:
        await app.action_show("rate")
        screen = app.screen_stack[0]
        assert isinstance(screen, RateScreen)
        with app.plain_errors():
            screen.begin(study, judge, group)

    app.call_later(go)
