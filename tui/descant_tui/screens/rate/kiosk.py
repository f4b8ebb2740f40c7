"""The app as a judge starts it: on one study, with every other screen shut from the first."""

from descant_sessions import Session
from descant_sessions.studies import Study
from descant_tui.app import DescantApp
from descant_tui.screens.rate.screen import RateScreen


class Kiosk(DescantApp):
    def __init__(
        self,
        session: Session,
        study: Study,
        judge: str | None = None,
        group: str | None = None,
        room: bool = False,
    ) -> None:
        super().__init__(session, "rate")
        self._study, self._judge, self._group, self._room = study, judge, group, room

    async def action_show(self, name: str) -> None:
        first = self.current_mode not in self.MODES
        with self.batch_update():
            await super().action_show(name)
            if first and isinstance(screen := self.screen, RateScreen):
                if self._room:
                    screen.open_room(self._study.name)
                else:
                    screen.begin(self._study, self._judge, self._group)
