import threading
import time
from functools import partial

import pytest
from textual import events

from descant_engine.errors import DescantError
from descant_tui.app import DescantApp
from descant_tui.dialogs import Ask, Choose, Confirm, Field, FilePicker, Form
from descant_tui.screens.base import DescantScreen


class Blank(DescantScreen):
    HELP = "Nothing to see."
    BINDINGS = (("f", "fail", "Fail"),)

    def __init__(self):
        super().__init__()
        self.sent, self.reloads = [], 0

    def action_fail(self):
        raise DescantError("No [bold]such[/nothing] tune.")

    def on_melody_sent(self, message):
        self.sent.append(message.melody)

    def reload(self):
        self.reloads += 1


@pytest.fixture(autouse=True)
def blank_screens(monkeypatch):
    monkeypatch.setattr(DescantApp, "MODES", dict.fromkeys(DescantApp.MODES, Blank))


async def test_the_frame_shows_keys_help_and_errors(open_app):
    async with open_app() as user:
        await user.until(lambda: "♪ no sound" in user.text)
        assert "5 Results" in user.text and "f fail" in user.text
        await user.press("f", "question_mark")
        assert user.notices == ["No [bold]such[/nothing] tune."]
        assert "Nothing to see." in user.text
        await user.press("escape")
        await user.pilot.resize_terminal(20, 5)
        assert "Too small" in user.text
        await user.pilot.resize_terminal(80, 24)
        assert "Too small" not in user.text


async def test_a_melody_reaches_compose_before_it_was_ever_opened(open_app, tune):
    async with open_app("voices") as user:
        user.app.send_to_compose(melody := tune("C4"))
        await user.until(lambda: user.app.screen.sent)
        assert (user.app.current_mode, user.app.screen.sent) == ("compose", [melody])


async def test_a_lock_leaves_no_way_off_the_screen(open_app):
    async with open_app("rate") as user:
        user.app.model, user.app.locked = "System D", True
        rate = user.app.screen
        await user.press("5", "colon", "ctrl+p", "q")
        assert user.app.screen is rate and user.app.is_running
        assert "System D" not in user.text and "Results" not in user.text
        user.app.locked = False
        await user.press("5")
        assert user.app.current_mode == "results"


async def test_work_shows_its_progress_and_escape_cancels_it(open_app, session):
    def endless():
        while True:
            session.progress("Counting", 3, 1000)
            time.sleep(0.005)

    ended = []
    async with open_app() as user:
        user.app.run_task("Work", endless, ended.append, failed=partial(ended.append, "failed"))
        await user.until(lambda: "3 of 1,000" in user.text)
        await user.press("escape")
        assert (ended, user.notices) == (["failed"], ["Cancelled."])


async def test_only_the_newest_task_of_a_group_answers(open_app):
    answers, go = [], threading.Event()
    async with open_app() as user:
        user.app.run_task("Old", go.wait, answers.append, group="g")
        user.app.run_task("New", lambda: "new", answers.append, group="g")
        go.set()
        await user.settle()
        assert answers == ["new"]


async def test_the_command_line_shows_answers_in_the_app(open_app, capfd):
    async with open_app() as user:
        screen = user.app.screen
        await user.press("colon", *"por", "tab", *"--te", "tab", "7", "2", "enter")
        assert "Tempo: 72" in user.text
        await user.until(lambda: "♩=72" in user.text)
        await user.enter("stop --help")
        assert "Usage: descant stop" in user.text
        await user.enter("plya")
        assert "Nearest: play" in user.text
        await user.press("up", "up")
        assert (user.app.focused.value, screen.reloads) == ("stop --help", 4)
    assert capfd.readouterr() == ("", "")


async def test_keys_typed_ahead_reach_the_dialog_that_they_open(open_app, session):
    async with open_app() as user:
        names = {":": "colon", " ": "space", "-": "minus", "\r": "enter"}
        for character in ":ports --tempo 123\r":
            user.app.post_message(events.Key(names.get(character, character), character))
        await user.until(lambda: session.sound.tempo == 123)
        assert user.app.current_mode == "compose"


async def test_enter_never_overtakes_what_was_typed_into_a_form(open_app):
    async with open_app("rate") as user:
        answers = []
        user.app.ask(Ask("Name"), answers.append)
        await user.pilot.pause()
        for key in [*"chorale", "enter"]:
            user.app.post_message(events.Key(key, None))
        await user.until(lambda: answers)
        assert answers == ["chorale"]


async def test_a_vanished_port_is_a_notice(synthesiser, open_app, session, tune):
    async with open_app() as user:
        session.sound.play(tune("C4:64"))
        await user.until(lambda: "Test Synth" in user.text)
        synthesiser.port.close()
        await user.until(lambda: "Test Synth" not in user.text)
        assert "has gone" in user.notices[0]


async def test_quitting_releases_the_note(synthesiser, open_app, session, tune):
    async with open_app() as user:
        session.sound.play(tune("C4:64"))
        synthesiser.hear(1)
        await user.press("ctrl+c")
    synthesiser.until(lambda: not synthesiser.held)


async def test_sound_and_theme_are_remembered(open_app, session):
    async with open_app() as user:
        await user.press("ctrl+t", "ctrl+o", "down", "right", "down")
        await user.enter("fast")
        assert "'fast' is not a number" in user.text
        await user.enter("100")
    async with open_app() as user:
        assert not user.app.current_theme.dark
    assert (session.sound.instrument, session.sound.tempo) == ("piano", 100)


async def test_dialogs_answer_and_keep_brackets_as_text(open_app):
    answers = []
    async with open_app() as user:
        user.app.ask(Choose("[b]Pick", {"[red]one": "first", "[/two]": "second"}), answers.append)
        await user.pilot.pause()
        assert "[b]Pick" in user.text and "[red]one" in user.text
        await user.enter("sec")
        user.app.ask(Confirm("Delete [/x]?"), answers.append)
        await user.press("enter", "n")
        fields = [Field("size", "Size", "b", ["a", "b", "c"]), Field("loud", "Loud", False)]
        user.app.ask(Form("Form", fields, dict), answers.append)
        await user.press("right", "down", "space", "enter")
    assert answers == ["[/two]", {"size": "c", "loud": True}]


async def test_the_file_picker_browses_and_takes_pasted_paths(open_app, tmp_path):
    (folder := tmp_path / "my tunes").mkdir()
    for name in ("[a].MID", "b.txt"):
        (folder / name).touch()
    answers = []
    async with open_app() as user:
        user.app.ask(FilePicker("Open", [".mid"], start=tmp_path), answers.append)
        await user.pilot.pause()
        await user.press("m", "y", "enter")
        assert "[a].MID" in user.text and "b.txt" not in user.text
        await user.press("down", "enter")
        user.app.ask(FilePicker("Open", [".mid"], start=tmp_path), answers.append)
        await user.pilot.pause()
        await user.enter(f"{tmp_path}/'{folder}/b.txt' ")
        user.app.ask(FilePicker("Save", save_as="new.mid", start=folder), answers.append)
        await user.pilot.pause()
        await user.press("enter")
    assert answers == [folder / "[a].MID", folder / "b.txt", folder / "new.mid"]


async def test_a_line_longer_than_its_box_stays_legible_and_leaves_the_arrows(open_app, tmp_path):
    (folder := tmp_path / ("deep" * 20) / "songs").mkdir(parents=True)
    (folder / "air.mid").touch()
    answers = []
    async with open_app("rate") as user:
        user.app.ask(FilePicker("Open", [".mid"], start=folder), answers.append)
        await user.until(lambda: "deep/songs/" in user.text, seconds=3)
        await user.press("down", "enter")
    assert answers == [folder / "air.mid"]


async def test_the_header_keeps_its_parts_apart_at_80_columns(open_app):
    async with open_app() as user:
        await user.until(lambda: not user.app.workers and "♪" in user.text)
        user.app.model = "my own chorales · hornpipe"
        user.app.sound_status = "FLUID Synth (1234):Synth input port · ♩=72"
        await user.pilot.pause()
        header = user.text.splitlines()[0]
        assert "3 Voices  4 Rate  5 Results   " in header
        assert "  hornpipe · ♪ " in header and header.endswith("♩=72 ")
