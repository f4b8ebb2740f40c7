import re
from dataclasses import replace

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


@pytest.mark.parametrize(
    "notes", ["G3 A#4 B4 C5 E5 F#5 A5", "C4 D4 E4 F4 G4 A4 Bb4 B4 C5 D5 E5 F5"]
)
async def test_every_note_is_on_a_row_with_its_name(open_app, tune, notes):
    melody = tune(notes)
    async with open_app(size=(60, 16)) as user:
        roll = user.app.screen.query_one(PianoRoll)
        roll.show(melody)
        rows = (await drawn(user))[1:-1]
        found = [(row.index("█"), row[:5].strip()) for row in rows if "█" in row]
        assert [name for _, name in sorted(found)] == list(map(str, melody.spellings))


async def test_notes_that_must_share_a_row_are_drawn_as_their_names(open_app, tune):
    melody = tune("C4 D4 E4 F4 G4 A4 B4 C5 D5 E5 F5 G5 A5")
    async with open_app(size=(60, 16)) as user:
        user.app.screen.query_one(PianoRoll).show(melody)
        top = (await drawn(user))[1]
        assert re.findall("[A-G]", top) == ["G", "A"] and top[:5].isspace()


async def test_words_do_not_cut_the_view_short(open_app, tune):
    words = np.array([[word] for word in ["Through", "streams", "that", "flow"] * 16], object)
    async with open_app(size=(60, 16)) as user:
        roll = user.app.screen.query_one(PianoRoll)
        roll.show(replace(tune("C4 D4 E4 F4 " * 16), syllables=words))
        roll.cursor = 5
        lines = await drawn(user)
        assert "▏4" in lines[0] and lines[-1][lines[-2].index("▲") :].startswith("streams that")
