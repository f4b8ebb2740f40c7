"""Switching between the maker's list and the judge's questionnaire."""

from typing import TYPE_CHECKING

from textual.app import ComposeResult

from descant_sessions.studies import Study
from descant_tui.dialogs import Confirm
from descant_tui.screens.base import DescantScreen
from descant_tui.screens.rate.questionnaire import Questionnaire
from descant_tui.screens.rate.study_list import StudyList

if TYPE_CHECKING:
    from descant_tui.app import DescantApp

HANDING_OVER = (
    "Judges must not see where melodies came from, or any results, so the other screens stay shut"
    " until Descant is quit. Hand over to the judges?"
)


class RateScreen(DescantScreen):
    AUTO_FOCUS = "StudyList"
    DEFAULT_CSS = "RateScreen > Questionnaire { display: none; }"

    def body(self) -> ComposeResult:
        self._study_list, self._questionnaire = StudyList(), Questionnaire()
        yield self._study_list
        yield self._questionnaire

    def reload(self) -> None:
        self._study_list.reload()

    def begin(self, study: Study, judge: str | None = None, group: str | None = None) -> None:
        self.app.clear_notifications()
        self._show_questionnaire(True)
        self._questionnaire.open(study, judge, group)

    def on_rows_chosen(self) -> None:
        with self.app.plain_errors():
            study = self.session.studies.open(str(self._study_list.current))
            if study.kind == "round":
                self.begin(study)
            else:
                self.app.ask(Confirm(HANDING_OVER, "Start rating"), lambda _: self.begin(study))

    def on_questionnaire_left(self, left: Questionnaire.Left) -> None:
        from descant_tui.screens.results import show_results

        self._show_questionnaire(False)
        self._study_list.reload(left.study.name)
        self._study_list.focus()
        if left.finished:
            show_results(self.app, left.study.name)

    def _show_questionnaire(self, shown: bool) -> None:
        self.app.locked = self._questionnaire.display = shown
        self._study_list.display = not shown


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
