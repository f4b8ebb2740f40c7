"""Telling variants apart, and finding saved work and commands."""

import re
import shutil
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from app_fixtures import User

from descant_engine.compose.settings import Settings
from descant_engine.music import editing
from descant_engine.music.likeness import changed_bars, contour
from descant_sessions import Session
from descant_tui import launch
from descant_tui.commands import descant as root
from descant_tui.variant_text import bar_list, sparkline, when

QUICK = Settings(iterations=20)
RISING = "C4 D4 E4 F4 G4 A4 B4 C5 D5 E5 F5 G5"


@pytest.fixture
def studio(session, tune):
    """A tune, a variant by hand of its second bar, and one by another model."""
    studio = session.studio
    studio.open(tune(RISING, "rise"))
    studio.set({"model": "A"})
    studio.edit("lower", lambda melody: editing.stepped(melody, [5], -1))
    session.studies.rate(studio.variants.star()[0], 6)
    session.composer.compose("rise", "B", QUICK, seed=1)
    return studio


@pytest.fixture
def work(session, studio, tune):
    session.melodies.save(tune("D4 E4 F#4", "sketch", key="D major", meter="3/4"))
    session.composer.compose("chorales/bwv253", "A", QUICK, count=2)


def test_the_bars_that_changed(tune):
    before = tune("G4 C4 D4 E4 F4 G4:4 A4:4", start=3)
    assert changed_bars(before, before) == []
    assert changed_bars(editing.stepped(before, [0, 6], 1), before) == [1, 3]
    assert changed_bars(tune("G4 C4 D4 E4 F4 G4:2 G4:2", start=3), before) == [2, 3]
    assert [bar_list([1, 2, 3, 7, 9, 10], width) for width in (10, 6, 4)] == [
        *("1-3,7,9-10", "6 bars", "×6")
    ]


def test_a_contour_goes_by_time_and_not_by_notes(tune):
    assert contour(tune("C4:2 C5:0.5 C5:0.5 C5 C4:2"), 3).tolist() == [60, 72, 60]
    assert sparkline([60, 66, 72], 3) == "▁▄▇" and sparkline([60.0] * 48, 5) == "▁" * 5


def test_a_column_of_bits_comes_from_one_model(descant, session, studio):
    for model in "AC":
        studio.set({"model": model})
        listed = descant.json("variants")
        judge = session.models.get(model)
        assert listed["bits_model"] == model
        assert [one["model"] for one in listed["variants"]] == [None, None, "B"]
        for one in listed["variants"]:
            expected = judge.advise(session.melodies.find(one["name"])).bits_per_note
            assert one["bits_per_note"] == pytest.approx(expected)
    assert re.search(r"▸└rise-2 +★6/7 +▁\S+▇ +2 +\d\.\d\d +hand", descant("variants"))


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_the_pane_shows_contour_bars_star_rating_and_bits(open_app, studio, size):
    async with open_app(size=size) as user:
        for model in "AC":
            studio.set({"model": model})
            bits = studio.advice.model(studio.sketch).advise(studio.melody).bits_per_note
            line = rf"▸└\S*2 +▁\S+▇ +2 +★6(/7)? +{bits:.2f}"
            await user.until(lambda line=line: re.search(line, user.text))


def test_saved_work_is_grouped_by_piece_with_the_newest_first(
    session, work, tune, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    session.melodies.export(tune("E4 D4 C4 D4"), "air.mid")
    session.studio.open("air.mid")
    session.composer.compose("air.mid", "A", QUICK)
    for name in ("melody", "melody", "melody"):
        session.melodies.save(tune("C4 G4", name), {"model": "jig"})
    session.melodies.rename("melody-2", "keeper")
    session.composer.compose("rise-2", "A", QUICK)
    assert [(piece.name, len(piece.versions)) for piece in session.melodies.pieces()] == [
        *(("rise", 4), ("new jig tunes", 2), ("keeper", 1), ("air", 2), ("bwv253", 2)),
        ("sketch", 1),
    ]
    session.melodies.delete("rise")
    assert sum(len(piece.versions) for piece in session.melodies.pieces()) == 11


def test_the_shell_searches_saved_work(descant, work):
    def found(*options):
        return [one["name"] for one in descant.json("saved", "list", *options)["melodies"]]

    assert found("--find", "d MAJOR 3/4") == ["sketch"]
    assert found("--find", "rise", "--starred") == ["rise-2"]
    assert found("--find", f"{datetime.now():%Y}") == found()
    assert descant("saved", "list").splitlines()[1].startswith("bwv253")


def test_work_from_before_there_were_dates_has_none(tmp_path):
    old = shutil.copy(Path(__file__).parents[1] / "sessions/formats/1.db", tmp_path)
    with Session(old) as session:
        versions = [one for piece in session.melodies.pieces() for one in piece.versions]
        assert sorted(one.name for one in versions) == sorted(session.melodies.names())
        assert {when(one.created) for one in versions} == {""}
    assert when(datetime.now() - timedelta(days=1)) == "yesterday"
    assert when(datetime(2020, 3, 7)) == "7 Mar 2020"


async def test_the_library_folds_searches_stars_and_opens(open_app, session, work):
    async with open_app("library") as user:
        await user.until(lambda: "− bwv253 (2)" in user.text)
        assert re.search(r"\+ rise \(3\) +★1 +(\d\d:\d\d|yesterday)", user.text)
        await user.press("right", "end", "enter", "down", "asterisk")
        assert session.melodies.saved("rise-3").starred and "★2" in user.text
        await user.press("f")
        assert "rise-2" in user.text and "sketch" not in user.text
        await user.press("escape", "slash")
        await user.enter("d major")
        assert "sketch" in user.text and "rise" not in user.text
        await user.press("n")
        await user.enter("waltz")
        await user.until(lambda: user.app.screen.saved.subject == "waltz")
        await user.press("enter")
        await user.until(lambda: session.studio.melody.name == "waltz")


def test_help_gives_every_command_under_a_task_in_a_whole_sentence():
    script = "import sys; from descant_tui.commands import run, Shell; run(['--help'], Shell())"
    printed = subprocess.check_output(
        [sys.executable, "-c", f"{script}; assert 'numpy' not in sys.modules"], text=True
    )
    tasks = printed.partition("Look and listen:")[2]
    sentences = dict(re.findall(r"^  (\S+) +(.+(?:\n   .+)*)", tasks, re.MULTILINE))
    assert sentences.keys() == root.commands.keys()
    assert all(text.endswith(".") and not text.endswith("...") for text in sentences.values())


@pytest.fixture
def launched(monkeypatch, session):
    """The apps that the shell would have run."""
    makers = []
    monkeypatch.setattr(launch, "check_terminal", lambda: None)
    monkeypatch.setattr(launch, "launch", lambda shell, make: makers.append(make(shell.session)))
    return makers


async def test_a_file_in_place_of_a_command_opens_the_app_on_it(
    descant, session, launched, tune, tmp_path
):
    assert "No such file" in descant.refusal(tmp_path / "my-tune.mid")
    assert "Nearest: play" in descant.refusal("plya")
    session.studio.open("K:G GABc|d4")
    session.studio.set({"model": "A"})
    session.melodies.export(tune(RISING), tmp_path / "my-tune.mid")
    descant(tmp_path / "my-tune.mid", "--key", "A minor")
    assert (session.studio.melody.name, str(session.studio.melody.key)) == ("my-tune", "A minor")

    session.melodies.export([tune("C4 D4", "one"), tune("E4 F4", "two")], tmp_path / "book.abc")
    descant(tmp_path / "book.abc")
    async with launched[-1].run_test() as pilot:
        await (user := User(pilot)).until(lambda: "Which melody?" in user.text)
        await user.enter("two")
        await user.until(lambda: session.studio.melody.pitches.tolist() == [64, 65])
        await user.settle()
    assert not user.app.unforeseen
