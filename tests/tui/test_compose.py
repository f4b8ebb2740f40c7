import numpy as np
import pytest

from descant_engine.music import editing, parse_pitch
from descant_engine.sound.performance import TUNE
from descant_sessions import Session

SONG = "D4 G4 G4:0.5 A4:0.5 B4 A4:2 F#4 G4:1.5 A4:0.5 B4 D5:2. C5 B4 A4 G4 E4 F#4 A4 G4:2"
STUDENTS = "C4 D4 E4 F4 G4 C#5 G4 E4 F4 D4 E4 C4 Ab4 D4 B3 C4"


@pytest.fixture
def quick(session):
    """A model and a chain that cost a test next to nothing."""
    session.studio.set({"model": "B", "iterations": "200", "seed": "1"})
    return session.studio


async def fill(user, **values):
    """Type into an open form's fields, going down through it."""
    for field in user.app.screen._fields.values():
        if (value := values.get(field.name.replace("-", "_"))) is True:
            await user.press("space")
        elif value:
            user.app.focused.value = value
        await user.press("down")
    await user.press("enter")


def sounding(session):
    performance = session.sound.playback.performance
    return performance.pitches[performance.channels == TUNE].tolist()


async def test_the_composers_story(open_app, session, tune, tmp_path):
    song, studio = tune(SONG, "song [v1]", "G major", "3/4", start=2), session.studio
    (file,) = session.melodies.export(song, tmp_path / "song [v1].mid")
    async with open_app() as user:
        assert "bwv359 · A major" in user.text and " chorale · ♪" in user.text
        await user.press("o")
        await user.enter(str(file))
        assert "song [v1] · G major · 3/4" in user.text

        await user.press("L")
        await user.enter("bars 1-2")
        await user.press("end", "l", "v")
        await fill(user, range="D4-D5", in_key=True, seed="1")
        variants = [session.melodies.find(name) for name in session.melodies.names()[2:]]
        locked = [0, 1, 2, 3, 4, 5, 6, len(song) - 1]
        assert "5 variants" in user.text and len({v.pitches.tobytes() for v in variants}) == 5
        for variant in variants:
            assert (variant.pitches[locked] == song.pitches[locked]).all()
            assert set(variant.pitches % 12) <= song.key.scale
            assert parse_pitch("D4") <= variant.pitches.min() <= variant.pitches.max() <= 74

        await user.press("down", "space")
        best = variants[1]
        assert sounding(session) == best.pitches.tolist()
        await user.press("a")
        assert sounding(session) == song.pitches.tolist()[-len(sounding(session)) :]
        assert "♪ song [v1] " in user.text

        await user.press("space", "left", "up")
        assert list(editing.differences(studio.melody, best)) == [len(song) - 2]
        await user.press("u", "asterisk", "e")
        await user.enter(str(tmp_path / "best.mid"))
        left = user.app.screen.state.note

    exported = session.melodies.find(tmp_path / "best.mid")
    assert exported.same_notes(best) and np.array_equal(exported.onsets, song.onsets)
    assert [saved.name for saved in session.melodies.list(starred=True)] == [best.name]
    async with open_app() as user:
        assert f"{best.name} · G major" in user.text and "★" in user.text
        assert "locked 1-7,last · range D4-D5 · in key" in user.text
        assert user.app.screen.state.note == left
        await user.press("U")
        assert "(edited)" in user.text


async def test_the_teachers_story(open_app, session, tune):
    session.studio.set({"seed": "3"})
    async with open_app() as user:
        await user.press("t")
        pages = []
        for _ in range(20):
            await user.press("s")
            pages.append(user.text)
            if pages[1:] and "REJECTED" in pages[-1]:
                break
        for shown in ("· Metropolis", "Offered at note", "drawn", "p ×", "q ×", "Chance"):
            assert shown in pages[-1]
        await user.press("b")
        assert user.text.splitlines()[2:-1][-8:] == pages[-2].splitlines()[2:-1][-8:]

        await user.press("c", "s", "s")
        assert "Model A on bwv359" in user.text and "Model D on bwv359" in user.text
        assert user.text.count("Iteration 2 of 5,000") == 2
        await user.pilot.press("r")
        await user.until(lambda: "Iteration 2 of" not in user.text)
        await user.press("r", "escape")

        user.app.send_to_compose(tune(STUDENTS, "homework"))
        await user.until(lambda: "homework" in user.text)
        await user.press("w")
        assert "Bar 2, beat 2 (note 6)" in user.text and "Bar 4, beat 1 (note 13)" in user.text
        assert user.text.count("In style") == 3 and " to the " in user.text


async def test_alternatives_are_heard_and_taken(quick, open_app, session):
    async with open_app() as user:
        await user.press("right", "right", "tab", "down")
        pitch = user.app.screen.choices.pitch
        assert pitch != quick.melody.pitches[2]
        await user.press("space")
        assert sounding(session)[2] == pitch
        await user.press("enter")
        assert quick.melody.pitches[2] == pitch


async def test_a_selection_is_resampled_and_commands_reach_the_screen(quick, open_app):
    before = quick.set({"temperature": "4"}).melody
    async with open_app() as user:
        await user.press("x", "r")
        changed = editing.differences(quick.melody, before)
        assert changed and set(changed) <= set(before.phrases[0])
        assert "Iteration 200 of 200" in user.text and "1 variant" in user.text
        await user.press("colon")
        await user.enter("back 50")
        await user.press("escape")
        assert "Iteration 150 of 200" in user.text


async def test_notes_outside_a_selection_may_be_out_of_key(quick, open_app, tune):
    before = quick.open(tune("C4 D4 E4 F4. F#4 G4 C4")).melody
    quick.set({"in-key": "on"})
    async with open_app() as user:
        await user.press("x", "r")
        assert "Iteration 200 of 200" in user.text and not user.notices
    assert quick.melody.pitches[4:].tolist() == before.pitches[4:].tolist()


async def test_the_screen_follows_a_shell_on_the_same_session(quick, open_app, session, tune):
    async with open_app() as user:
        with Session(session.path) as shell:
            shell.studio.open(tune("C4 D4 E4", "elsewhere"))
        await user.until(lambda: "elsewhere · C major" in user.text)


async def test_variants_with_long_names_are_told_apart(quick, open_app, tune):
    quick.open(tune("C4 D4 E4 F4 G4 C4", "a song with a very long title"))
    quick.variants.make(2)
    async with open_app() as user:
        assert "└2 " in user.text and "└3 " in user.text


async def test_a_repeated_notice_shows_once(quick, open_app):
    async with open_app() as user:
        await user.press("U", "U", "U")
        assert user.notices == ["There is nothing to redo."]


async def test_a_conflict_is_named_and_the_form_stays_open(quick, open_app):
    async with open_app() as user:
        await user.press("l", "v")
        await fill(user, range="C3-C4")
        assert "Locked note 1 (C#5) is outside the range C3-C4." in user.text


async def test_rating_ranking_and_a_blind_round(quick, open_app, session):
    quick.variants.make(3)
    async with open_app(size=(200, 60)) as user:
        assert "Points lost" in user.text and "Chromaticism" in user.text
        await user.press("g", "c")
        await user.enter("[nice] 1st bar")
        await user.press("6")
        assert session.studies.rating(quick.melody) == (6, "[nice] 1st bar") and "6/7" in user.text
        await user.press("shift+tab", "x", "down", "x", "R")
        assert "3 by points lost" in user.text
        await user.press("B", "enter")
        await user.until(lambda: user.app.locked)
        assert "bwv359" not in user.text


async def test_new_melodies_and_the_checks_on_them(quick, open_app):
    async with open_app() as user:
        await user.press("V")
        await user.until(lambda: user.app.current_mode == "voices" and user.notices)
        assert "lead" in user.notices[-1]
        await user.press("1", "C")
        assert user.text.count("Seed") == 4 and "R-hat" in user.text
        await user.press("escape", "n", "down", "enter")
        await fill(user, key="D minor", meter="3/4", bars="4")
        fragment = quick.melody
        assert "D minor · 3/4" in user.text
        await user.press("n", "enter", "enter")
        assert quick.melody.end >= fragment.end + 9 and "1 variant" in user.text
        assert (quick.melody.pitches[: len(fragment)] == fragment.pitches).all()


async def test_the_remaining_keys_have_their_effects(quick, open_app, session):
    quick.variants.make(2)
    async with open_app(size=(120, 40)) as user:
        first = quick.melody.name
        await user.press("A", "right_square_bracket")
        assert quick.melody.name != first and user.notices == [f"A/B now compares with {first}."]
        await user.press("left_square_bracket", "right", "right", "shift+right", "P")
        assert quick.melody.name == first and session.sound.playback.loop
        assert sounding(session) == quick.melody.pitches[2:4].tolist()
        await user.press("escape", "p")
        assert sounding(session)[:3] == quick.melody.pitches[3:6].tolist()
        await user.press("space", "up", "ctrl+s")
        assert "3 variants" in user.text
        await user.press("shift+tab", "delete", "y")
        assert "2 variants" in user.text
        for key, shown in {
            "O": "saved melody",
            "m": "viewpoint",
            "comma": "Seed",
            "d": "Points lost",
        }.items():
            await user.press(key)
            assert shown in user.text
            await user.press("escape")
