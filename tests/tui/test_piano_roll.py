import numpy as np
import pytest

from descant_engine.music import Part, Score
from descant_tui.app import DescantApp
from descant_tui.screens.base import DescantScreen
from descant_tui.widgets.piano_roll import Lane, PianoRoll


class RollScreen(DescantScreen):
    def body(self):
        self.picked = []
        yield PianoRoll()

    def on_piano_roll_picked(self, message):
        self.picked.append(message.note)


@pytest.fixture(autouse=True)
def roll_screen(monkeypatch):
    monkeypatch.setattr(DescantApp, "MODES", {"compose": RollScreen})


async def drawn(user):
    await user.pilot.pause()
    return [line.rstrip() for line in user.text.splitlines()[1:-1]]


async def test_every_state_has_a_sign_as_well_as_a_colour(open_app, tune):
    async with open_app(size=(60, 16)) as user:
        roll = user.app.screen.query_one(PianoRoll)
        roll.show(tune("C4 C4 E4:2. G4 F4 E4:2 D4:4. C4:4"))
        roll.mark(locked={0}, selected=range(3, 5), highlighted=np.array([6]))
        roll.cursor, roll.playhead, roll.lane = 1, 13, Lane("bits", np.arange(1.0, 9), 8)
        lines = await drawn(user)
        assert lines[0] == "     ▏1      ▏2      ▏3      ▏4▼"
        assert lines[-2] == "     ■─▲────╯━━━━────•──────╯╰──────╯"
        assert lines[-1] == "bits ▁ ▂ ▃▃▃ ▄ ▅ ▆▆▆ ▇▇▇▇▇▇▇ ███████"
        assert "  C4 █▌█▌    ▏       ▏       ███████▌" in lines
        await user.pilot.click(roll, offset=(15, 5))
        assert user.app.screen.picked == [4]


async def test_the_view_follows_the_cursor_and_the_playhead(open_app, tune):
    async with open_app() as user:
        roll = user.app.screen.query_one(PianoRoll)
        roll.show(tune("C4 G5 " * 200))
        roll.cursor = 399
        lines = await drawn(user)
        assert "▏100" in lines[0] and "▲" in lines[-1]
        roll.playhead = 200
        assert "▼51" in (await drawn(user))[0]


async def test_a_whole_orchestra_fits_at_any_size(open_app):
    onsets = np.arange(2000.0)
    parts = [Part("", onsets, np.ones(2000), np.full(2000, 10 + 4 * n)) for n in range(25)]
    async with open_app() as user:
        roll = user.app.screen.query_one(PianoRoll)
        roll.show(Score("symphony", tuple(parts)))
        for size in [(20, 5), (3, 3), (80, 24)]:
            await user.pilot.resize_terminal(*size)
            await user.press("minus", "plus")
        assert all(len(line) == 80 for line in (await drawn(user))[1:])
