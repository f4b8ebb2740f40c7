"""Switching between the maker's list, the judge's questionnaire and a room."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.widget import Widget

from descant_sessions.studies import Study
from descant_tui.dialogs import Confirm
from descant_tui.screens.base import DescantScreen
from descant_tui.screens.rate.questionnaire import Questionnaire
from descant_tui.screens.rate.room_pane import RoomPane
from descant_tui.screens.rate.study_list import StudyList

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

HANDING_OVER = (
    "Judges must not see where melodies came from, or any results, so the other screens stay shut"
    " until Descant is quit. Hand over to the judges?"
)


class RateScreen(DescantScreen):
    AUTO_FOCUS = "StudyList"
    DEFAULT_CSS = "RateScreen > Questionnaire, RateScreen > RoomPane { display: none; }"

    def body(self) -> ComposeResult:
        self._study_list, self._questionnaire = StudyList(), Questionnaire()
        self._room = RoomPane(classes="pane")
        yield self._study_list
        yield self._questionnaire
        yield self._room

    def reload(self) -> None:
        self._study_list.reload()

    def begin(self, study: Study, judge: str | None = None, group: str | None = None) -> None:
        self.app.clear_notifications()
        self._show(self._questionnaire)
        self._questionnaire.open(study, judge, group)

    def open_room(self, study: str) -> None:
        room = self.session.studies.room(study)
        self.app.clear_notifications()
        self._room.open(room)
        self._show(self._room)
        self.set_focus(self._room)

    def on_study_list_room_wanted(self) -> None:
        with self.app.plain_errors():
            self.open_room(str(self._study_list.current))

    def on_rows_chosen(self) -> None:
        with self.app.plain_errors():
            study = self.session.studies.open(str(self._study_list.current))
            if study.kind == "round":
                self.begin(study)
            else:
                self.app.ask(Confirm(HANDING_OVER, "Start rating"), lambda _: self.begin(study))

    def on_questionnaire_left(self, left: Questionnaire.Left) -> None:
        self._return_from(left.study, to_results=left.finished)

    def on_room_pane_left(self) -> None:
        room = self._room.room
        # Results name every melody's origin, so they wait until the room has heard them all.
        finished = any(slot in room.ratings for slot in room.poll(room.melodies[-1]))
        self._return_from(room.study, to_results=finished and room.study.kind != "copy")

    def _return_from(self, study: Study, to_results: bool) -> None:
        from descant_tui.screens.results import show_results

        self._show(self._study_list)
        self._study_list.reload(study.name)
        self._study_list.focus()
        if to_results:
            show_results(self.app, study.name)

    def _show(self, pane: Widget) -> None:
        self.app.locked = pane is not self._study_list
        for each in self._study_list, self._questionnaire, self._room:
            each.display = each is pane


def start_rating(
    app: "DescantApp", study: Study, judge: str | None = None, group: str | None = None
) -> None:
    """Open the questionnaire on a study, from any screen. A blind round ends on its results."""

    async def go() -> None:
        await app.action_show("rate")
        screen = app.screen_stack[0]
        assert isinstance(screen, RateScreen)
        with app.plain_errors():
            screen.begin(study, judge, group)

    app.call_later(go)
