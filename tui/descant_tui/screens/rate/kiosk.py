"""The app as a judge starts it: on one study, with every other screen shut from the first."""

import sys

from descant_engine.errors import DescantError
from descant_sessions import Session
from descant_sessions.studies import Study
from descant_tui.app import DescantApp
from descant_tui.launch import _screen_to_ourselves
from descant_tui.screens.rate.screen import RateScreen


class Kiosk(DescantApp):
    def __init__(
        self, session: Session, study: Study, judge: str | None = None, group: str | None = None
    ) -> None:
        super().__init__(session, "rate")
        self._opening = study, judge, group

    async def action_show(self, name: str) -> None:
        first = self.current_mode not in self.MODES
        with self.batch_update():
            await super().action_show(name)
            if first and isinstance(self.screen, RateScreen):
                self.screen.begin(*self._opening)


def run_kiosk(session: Session, study: Study, judge: str | None, group: str | None) -> int:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise DescantError("Rating a study needs a terminal.")
    if judge:
        session.studies.sit(study.name, judge, group)  # Any refusal is best read in the shell.
    with _screen_to_ourselves():
        app = Kiosk(session, study, judge, group)
        app.run()
    return app.return_code or 0
