"""The app as a judge starts it: on one study, with every other screen shut from the first."""

from descant_sessions import Session
from descant_sessions.studies import Study
from descant_tui.app import DescantApp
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
