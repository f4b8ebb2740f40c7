"""Whatever goes wrong, the app says so and goes on."""

import sqlite3
from contextlib import closing

import pytest
from textual import events

from descant_sessions import store
from descant_sessions.cache import cache_file
from descant_tui.commands import run
from descant_tui.commands.shell import Shell
from descant_tui.screens.library import LibraryScreen


@pytest.fixture(autouse=True)
def short_tune(session, tune):
    session.studio.open(tune("C4 D4 E4 F4 G4:2. E4 D4 C4:2"))
    session.studio.set({"model": "A"})


def fail(*_):
    raise ZeroDivisionError("on purpose")


@pytest.mark.parametrize("where", ["action", "handler", "thread", "answer", "timer"])
async def test_an_unforeseen_error_is_a_line_and_a_log(open_app, monkeypatch, where):
    (log := cache_file("logs", "errors.log")).unlink(missing_ok=True)
    monkeypatch.setattr(LibraryScreen, "action_train", fail)
    async with open_app("library") as user:
        app, screen = user.app, user.app.screen
        {
            "action": lambda: app.post_message(events.Key("t", "t")),
            "handler": lambda: screen.call_later(fail),
            "thread": lambda: app.run_task("Failing", fail),
            "answer": lambda: app.run_task("Working", int, fail),
            "timer": lambda: screen.set_interval(0.001, fail, repeat=20),
        }[where]()
        await user.until(lambda: user.notices)
        await user.press("m")
        assert app.focused is screen.models
        (notice,) = user.notices
        assert "ZeroDivisionError: on purpose" in notice and str(log) in notice
        assert log.read_text().count("in fail\n") == 1
        app.unforeseen.clear()


def test_a_prompt_outlives_an_unforeseen_error(session, monkeypatch, capsys):
    shell = Shell()
    shell.session, shell.interactive = session, True
    monkeypatch.setattr(session.corpora, "list", fail)
    assert run(["corpus", "list"], shell) == 1
    assert "errors.log" in capsys.readouterr().err


async def test_the_palette_takes_keys_at_once_and_does_what_is_chosen(open_app):
    async with open_app() as user:
        for key in ("ctrl+p", "pagedown", "pagedown", "pageup"):
            user.app.post_message(events.Key(key, None))
        await user.until(lambda: "This screen's actions" in user.text and not user.app._typed)
        await user.enter("go to library")
        await user.until(lambda: user.app.current_mode == "library")
        await user.press("ctrl+p")
        await user.enter("define train")
        await user.until(lambda: "Train a model" in user.text)


async def test_a_path_with_a_tilde_that_names_no_user(open_app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with open_app() as user:
        await user.press("e")
        await user.enter("~Music/a.mid")
        assert (tmp_path / "~Music/a.mid").exists()


async def test_a_moved_session_is_a_notice_until_it_is_back(open_app, session, tmp_path):
    async with open_app() as user:
        moved = session.path.rename(tmp_path / "moved.db")
        await user.until(lambda: "has been moved" in user.app._trouble)
        await user.until(lambda: user.app._trouble in user.notices)
        await user.press("up", "asterisk", "2", "3", "4", "5", "colon", "escape", "1")
        assert not session.path.exists()
        moved.rename(session.path)
        await user.until(lambda: "The session is back." in user.notices)
        await user.press("up")
        assert session.studio.melody.pitches[0] > 60


@pytest.mark.parametrize("lock", ["exclusive", "immediate"])
async def test_a_held_session_is_a_notice_and_keys_still_work(open_app, session, monkeypatch, lock):
    monkeypatch.setattr(store, "WAIT_SECONDS", 600)  # So that to wait for it is to fail.
    async with open_app() as user:
        with closing(sqlite3.connect(session.path)) as other:
            other.execute(f"begin {lock}")
            for key in ("up", "right", "right"):
                user.app.post_message(events.Key(key, None))
            await user.until(lambda: user.app.screen.state.note == 2)
            assert "another program" in user.notices[-1]
        await user.press("up")
        assert session.studio.melody.pitches[2] > 64
