"""Random keys on every screen. For a longer run: DESCANT_KEYS=2000 DESCANT_KEY_SEED=5 pytest ..."""

import os
import time
from random import Random

import pytest
from textual import events
from textual.keys import key_to_character
from textual.widgets import Input

from descant_engine import built_in
from descant_engine.compose.settings import Settings
from descant_tui.dialogs import FilePicker
from descant_tui.widgets.frame import SCREENS

COUNT, SEED = int(os.environ.get("DESCANT_KEYS", 60)), os.environ.get("DESCANT_KEY_SEED", "0")
MOVES = ["up", "down", "left", "right", "pageup", "pagedown", "home", "end", "tab", "shift+tab"]
ANYWHERE = [*MOVES, *["enter", "escape"] * 3, "space", "backspace", "delete"]
TYPED = ["", "0", "3", "-1", "1e99", "nan", "[b]", "'", "~Music/a.mid", "bars 1-2", "F#m", "茉é"]
SIZES = [(80, 24), (60, 16), (120, 40), (200, 60), (30, 8)]
QUITTING = {"q", "ctrl+q", "ctrl+c"}
SHEET = 'X:1\nT:Air\nM:3/4\nL:1/4\nK:G\nD|:"G"GAB|"C"c2B|"D7"AGF|"G"G3:|\nw:A lit-tle air to sing\n'


@pytest.fixture
def furnished(session, tmp_path, monkeypatch):
    """A session with something on every screen, whose file dialogs stay in the test's folder."""
    (folder := tmp_path / "files").mkdir()
    (folder / "air.abc").write_text(SHEET)
    monkeypatch.chdir(folder)
    monkeypatch.setattr(FilePicker, "last_folder", None)
    typed = FilePicker._typed
    monkeypatch.setattr(FilePicker, "_typed", lambda picker: (folder, typed(picker)[1]))
    monkeypatch.setattr(built_in, "essen_books", lambda: ["irl"])
    session.corpora.add("airs", ["air.abc"])
    session.studio.open("air.abc")
    session.studio.set({"model": "A", "iterations": "20", "seed": "1"})
    session.composer.compose("air", "A", Settings(iterations=20), seed=1, count=3)
    return session.melodies.names()


@pytest.mark.parametrize("screen", SCREENS)
async def test_no_run_of_keys_raises_an_error(open_app, descant, furnished, screen):
    descant("study", "create", "heard", *furnished)
    descant("study", "simulate", "heard")
    random, pressed = Random(f"{screen} {SEED}"), []
    async with open_app(screen) as user:
        app = user.app
        while len(pressed) < COUNT and not app._exit:
            bound = sorted(app.screen.active_bindings.keys() - QUITTING - {*"12345"})
            key = random.choice(random.choice([bound, bound, ANYWHERE]) or ANYWHERE)
            if isinstance(app.focused, Input) and random.random() < 0.3:
                app.focused.value = key = random.choice(TYPED)
            elif random.random() < 0.02:
                await user.pilot.resize_terminal(*(key := random.choice(SIZES)))
            else:
                if app.current_mode != screen and random.random() < 0.2:
                    key = str(SCREENS.index(screen) + 1)
                await app.on_event(events.Key(key, key_to_character(key)))
            pressed.append(key)
            await user.until(lambda: app._exit or not app._typed, seconds=60)
            # Most keys wait a moment for their work. The rest meet it half done.
            patience = time.monotonic() + random.choice([0, 0.3, 0.3])
            await user.until(lambda end=patience: not app.tasks or time.monotonic() > end)
            for task in app.tasks[:-2]:
                task.cancelled = True
            if app.unforeseen:
                app.unforeseen[0].add_note(f"After {pressed[-25:]}")
                break
        for task in app.tasks:
            task.cancelled = True
        await user.until(lambda: not app.tasks, seconds=600)  # A kernel may be compiling.
    assert len(pressed) == COUNT or app.return_value
