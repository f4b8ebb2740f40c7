import subprocess
import sys

import pytest

from descant_engine.study.protocol import Protocol
from descant_tui.screens.rate import start_rating

JUDGE = """
import asyncio, sys
from descant_sessions import Session
from descant_tui.screens.rate.kiosk import Kiosk

async def judge(session):
    async with Kiosk(session, session.studies.get("s"), "j1").run_test() as pilot:
        for trial in range(15):
            if trial < 2:
                await pilot.press("enter")  # Past the instructions, and then the practice.
            while not session.sound.playback.finished:
                await asyncio.sleep(0.01)
            if trial < 14:
                await pilot.press("3", "enter")
        print("at trial 14", flush=True)
        await asyncio.sleep(60)

asyncio.run(judge(Session(sys.argv[1])))
"""


@pytest.fixture
def tunes(session, tune):
    made = [tune(f"{60 + i}:0.05 {62 + i * i % 9}:0.05", f"secret{i}") for i in range(17)]
    session.corpora.create("tunes", made)
    return made


def create(session, tunes, count, protocol, practice=()):
    groups = {"SystemX": tunes[:count:2], "SystemY": tunes[1:count:2]}
    return session.studies.create("s", [], "tunes", practice, protocol, groups=groups, tempo=1000)


async def heard(user, title):
    await user.until(lambda: title in user.text and "✓ heard" in user.text)
    assert not any(word in user.text for word in ("secret", "System", "tunes", "Results"))


async def test_a_whole_study_with_a_kill_and_a_resume(session, tunes, open_app):
    create(session, tunes, 15, Protocol(recognition=False), tunes[-1:])
    command = [sys.executable, "-c", JUDGE, session.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "at trial 14\n"
        finally:
            process.kill()

    async with open_app("rate") as user:
        await user.press("enter", "y", "enter")
        await user.enter("J1")
        assert "You are at melody 14 of 15" in user.text
        await user.press("enter")
        await heard(user, "Melody 14 of 15")
        await user.press("6")
        await user.enter("[bold]odd[/] leap")
        await heard(user, "Melody 15 of 15")
        await user.press("7", "enter", "enter")
        await user.enter("thirty")
        assert "whole years" in user.text
        await user.enter("30")
        assert "Thank you, j1" in user.text
        await user.press("5", "escape", "colon")
        assert (user.app.current_mode, user.app.locked) == ("rate", True)
        assert "Thank you" in user.text

    ratings = session.studies.analyse("s").ratings
    assert ratings.values[0, ratings.positions[0].argsort()].tolist() == [3] * 13 + [6, 7]
    assert session.studies.sit("s", "j1").finished
    async with open_app("results") as user:
        await user.until(lambda: "With one judge" in user.text)
        await user.press("left")
        await user.until(lambda: "[bold]odd[/] leap" in user.text)


async def test_a_judge_replays_changes_an_answer_and_stops(session, tunes, open_app):
    study = create(session, tunes, 2, Protocol())
    async with open_app("rate") as user:
        start_rating(user.app, study, "j1")
        await user.until(lambda: "Instructions" in user.text)
        await user.press("enter")
        await heard(user, "Melody 1 of 2")
        await user.press("space", "2", "backspace", "5", "y", "o", "space", "k", "escape")
        assert "Your answers are saved" in user.text
    rows = session.store.rows("select question, value, replays from answers order by given")
    expected = [["success", 5, 1], ["recognised", 1, 1], ["comment", "o k", 1]]
    assert [[*row.values()] for row in rows] == expected


async def test_no_answer_is_taken_before_the_end(session, tunes, tune, open_app):
    study = session.studies.blind_round([tune("C4:60"), tune("D4:60")], "tunes")
    async with open_app("rate") as user:
        start_rating(user.app, study)
        await user.until(lambda: "♪ playing" in user.text)
        await user.press("4")
        assert "Listen to the whole melody first." in user.notices
        await user.press("escape")
        assert not user.app.locked and not session.sound.playback.playing
    assert session.store.rows("select * from answers") == []


async def test_a_blind_round_ends_on_its_results(session, tunes, open_app, tmp_path):
    async with open_app("results", (140, 40)) as user:
        await user.until(lambda: "Nothing has been rated yet" in user.text)
        start_rating(user.app, session.studies.blind_round(tunes[:2], "tunes"))
        for number in "12":
            await heard(user, f"Melody {number} of 2")
            await user.press(number, "enter")
        await user.until(lambda: "No melody was rated above secret" in user.text)
        for key, name in ("h", "report.html"), ("e", "ratings.csv"):
            await user.press(key)
            await user.enter(str(tmp_path / name))
            assert "secret0" in (tmp_path / name).read_text("utf-8")
        await user.press("o")
        await user.enter(str(tmp_path / "ratings.csv"))
        assert "ratings.csv" in user.text and "descriptors" in user.text.splitlines()[-1]


async def test_the_form_builds_a_study(session, open_app):
    async with open_app("rate") as user:
        await user.press("n", "down", "down")
        await user.enter("A Z")
        assert "Unknown model 'Z'" in user.text
        await user.enter("A")
        assert "study" in user.text
    assert len(session.studies.get("study").tests) == 14


async def test_a_room_is_polled_then_a_sheet_is_typed_in(session, tunes, open_app):
    create(session, tunes, 4, Protocol())
    async with open_app("rate") as user:
        await user.press("r", "n")
        await user.enter("Ann, [b]Bo")
        await user.press("space", "5", "3", "4")
        assert any("That was the last judge" in notice for notice in user.notices)
        assert "[b]Bo" in user.text
        assert not any(word in user.text for word in ("secret", "System", "Results"))
        await user.press("enter", "full_stop", "2", "backspace", "6", "escape")
        assert session.sound.playback and not user.app.locked

        await user.press("r")
        assert "Melody 2 of 4" in user.text and "enter for the next melody" in user.text
        await user.press("s", "enter")
        await user.enter("Cy")
        await user.press(*"1247", "escape")
        await user.until(lambda: "3 judges gave 7 ratings" in user.text)
    typed = {slot[:2]: rating for slot, rating in session.studies.room("s").ratings.items()}
    sheet = {("Cy", melody): int(rating) for melody, rating in enumerate("1247", 1)}
    assert typed == {("Ann", 1): 5, ("[b]Bo", 1): 3, ("[b]Bo", 2): 6} | sheet


async def test_results_open_on_the_study_last_rated(session, tunes, open_app):
    for name in "older", "newer":
        session.studies.create(name, tunes[:2], "tunes")
    session.studies.room("newer").enter_sheet("a", "12")
    session.studies.room("older").enter_sheet("a", "12")
    async with open_app("results") as user:
        await user.until(lambda: "older" in user.text)
        await user.press("s")
        await user.enter("newer")
        await user.press("4", "5")
        assert "newer" in user.text
        session.studies.room("older").enter_sheet("b", "12")
        await user.press("4", "5")
        assert "older" in user.text
