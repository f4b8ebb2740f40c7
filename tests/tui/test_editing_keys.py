"""Working on a tune from the keyboard and at a prompt."""

import asyncio

import numpy as np
import pytest
from textual.events import Key
from textual.keys import key_to_character

from descant_engine import formats
from descant_engine.music import editing
from descant_engine.music.excerpt import Excerpt
from descant_tui.dialogs import FilePicker

LEAD_SHEET = """X:1
T:Harbour
M:4/4
L:1/8
K:G
D2 | "G"G2 AB d2 B2 | "C"c2 e2 e2 dc | "G"B2 G2 "Em"E2 G2 | "D7"A6 D2 |
"G"G2 AB d2 B2 | "C"c2 e2 "A7"^c2 e2 | "D7"d2 c2 A2 F2 | "G"G6 |]
"""
SCALE = "C4 D4 E4 F4 G4 A4 B4 C5 B4 A4 G4 F4 E4 D4 C4:2"


async def fill(user, **values):
    """Go down through the open form, typing or picking each value, and accept it."""
    for control, field in user.app.screen._fields.items():
        value = values.pop(field.name, None)
        if value and field.choices:
            for _ in field.choices:
                if control.value != value:
                    await user.press("right")
            assert control.value == value
        elif value:
            control.value = value
        if not values:
            break
        await user.press("down")
    assert not values
    await user.press("enter")


async def select(user, bars):
    await user.press("z")
    await user.enter(bars)


async def export(user, path, accompaniment):
    FilePicker.last_folder = path.parent
    await user.press("e")
    for _ in range(5):
        if accompaniment not in user.text:
            await user.press("ctrl+r")
    await user.press(*path.name, "enter")
    return formats.read(path)[0]


def notes_in(melody, bars):
    notes = Excerpt.parse(bars, melody).notes
    return np.array([melody.onsets, melody.durations, melody.pitches]).T[notes].tolist()


@pytest.fixture
def studio(session):
    session.studio.set({"seed": "1"})
    return session.studio


@pytest.fixture
def lead_sheet(tmp_path):
    (file := tmp_path / "harbour.abc").write_text(LEAD_SHEET)
    return file


async def test_a_lead_sheet_is_rewritten_and_given_to_the_band(open_app, studio, lead_sheet):
    async with open_app() as user:
        await user.press("o")
        await user.enter(str(lead_sheet))
        sheet = studio.melody
        await select(user, "5-last")
        await user.press("v")
        assert user.text.index("Style") < user.text.index("How far") < user.text.index("Sampler")
        await user.press("enter")
        second = studio.melody
        assert notes_in(second, "0-4") == notes_in(sheet, "0-4")
        assert notes_in(second, "5-8") != notes_in(sheet, "5-8")

        await select(user, "2-3")
        await user.press("v")
        await fill(user, vary="rhythm")
        tune = studio.melody
        assert not np.array_equal(tune.onsets, second.onsets)
        assert all(notes_in(tune, bars) == notes_in(second, bars) for bars in ("0-1", "4-8"))

        await user.press("D", "enter")
        first = studio.melody
        assert first.tune.same_notes(tune) and first.pitches.mean() > tune.pitches.mean()
        await select(user, "1-2")
        await user.press("l", "v")
        await fill(user, range="D4-D6")
        await user.press("s", "b")
        line = studio.melody
        assert notes_in(line, "0-2") == notes_in(first, "0-2") and not line.same_notes(first)
        await user.press("V")
        await user.until(lambda: "Tune" in user.text and "Descant" in user.text.split("\n", 1)[1])
        assert "more complex line" in user.notices[-1]

        await user.press("1")
        band = await export(user, lead_sheet.with_name("b.musicxml"), "plays its chords")
    assert [part.pitches.tolist() for part in band.parts[:2]] == [
        tune.pitches.tolist(),
        line.pitches.tolist(),
    ]
    assert band.parts[2] and band.timeline.chords == sheet.timeline.chords


def test_another_descant_is_for_the_tune_as_it_now_is(studio):
    studio.lock_only([0])
    studio.set({"range": "D4-A5"})
    studio.descant(compass="A3-A4")
    assert studio.melody.pitches.max() <= 69 and not studio.sketch.settings.locks
    studio.bars.delete("3-last")
    tune = studio.melody.tune
    second = studio.descant().melody
    assert second.tune.same_notes(tune) and len(second.accompaniment.parts) == 4
    assert [
        each.depth for each in studio.variants.tree(studio.sketch) if each.name == second.name
    ] == [1]


def test_an_inserted_bar_can_be_composed_in(studio, lead_sheet):
    studio.open(str(lead_sheet))
    notes = studio.bars.insert(3).notes
    studio.set({"vary": "both"})
    made = studio.variants.make(3, notes)
    assert max(len(notes_in(each.melody, "3")) for each in made) > 1


async def test_a_jig_from_nothing(open_app, studio):
    studio.set({"form": "AB"})
    async with open_app() as user:
        await user.press("n", "down", "enter")
        await fill(user, style="jig", key="E dorian", bars="15", form="|:A:| |:B:|")
        assert "cannot be shared equally" in user.text and "E dorian" in user.text
        await fill(user, bars="16")
        jig = studio.melody
        assert "E dorian · 6/8" in user.text and "jig ·" in user.text
        assert jig.bar_numbers[-1] == 16 and len(jig.timeline.repeats) == 2


async def test_a_hymn_in_common_metre_for_a_choir(open_app, studio, tmp_path):
    async with open_app(size=(120, 40)) as user:
        await user.press("n", "down", "enter")
        await fill(user, style="hymn", key="F", syllables="8.6.8.6")
        assert [len(line) for line in studio.melody.phrases] == [8, 6, 8, 6]
        choir = await export(user, tmp_path / "h.abc", "four-part choir")
    assert len(choir.parts) == 4 and len(choir.parts[0]) == 28


async def test_a_motif_is_continued_in_a_form_and_over_chords(open_app, studio, tune):
    studio.open(tune("C4 D4 E4 G4 F4 E4 D4:2"))
    async with open_app() as user:
        await user.press("n", "enter")
        await fill(user, bars="2", form="AA'", chords="F G | C")
    assert [str(chord) for _, chord in studio.melody.timeline.chords] == ["F", "G", "C"]
    assert studio.melody.bar_numbers[-1] == 4


async def test_the_selection_and_locks_hold_while_the_rhythm_changes(open_app, studio, lead_sheet):
    sheet = studio.open(str(lead_sheet)).melody
    studio.set({"vary": "both", "temperature": "2", "form": "free"})
    studio.lock_only([len(sheet) - 2])
    async with open_app() as user:
        state, counts = user.app.screen.state, set()
        await select(user, "2-3")
        for steps in range(1, 17):
            await user.press("s")
            assert studio.sketch.chain.iteration >= steps
            assert state.selection == Excerpt.parse("2-3", studio.melody).notes
            assert studio.sketch.settings.locks == (len(studio.melody) - 2,)
            counts.add(len(studio.melody))
        await user.press("b", "r")
        assert len(counts) > 1 and not user.notices
        assert all(notes_in(studio.melody, b) == notes_in(sheet, b) for b in ("0-1", "4-8"))


async def test_keys_are_safe_while_a_run_changes_the_number_of_notes(open_app, studio, lead_sheet):
    studio.open(str(lead_sheet))
    studio.set({"vary": "both", "temperature": "3", "iterations": "1000000"})
    async with open_app() as user:
        state, counts = user.app.screen.state, set()
        for key in "l", "up", "X", "greater_than_sign":
            user.app.post_message(Key("r", "r"))
            await user.until(lambda: studio.sampler.live)
            for pressed in "end", "shift+left", "end", key:
                counts.add(len(state.melody))
                user.app.post_message(Key(pressed, key_to_character(pressed)))
                await asyncio.sleep(0.1)
            await user.settle()
            assert not studio.sampler.running and state.note < len(studio.melody)
        assert len(counts) > 2


async def test_the_editing_keys(open_app, studio, tune):
    melody = studio.open(tune(SCALE)).melody
    studio.lock_only([14])
    async with open_app() as user:
        for keys, expected in {
            ("greater_than_sign",): "C4:1.5 D4:0.5 E4 F4 G4",
            ("right_curly_bracket",): "C4:1.5 D4 E4 F4 G4",
            ("apostrophe",): "C5 D4",
            ("semicolon",): "C3 D4",
            ("tilde",): "C4 B3 A3 G3 G4",
            ("right_parenthesis",): "C4 D4 E4 F4 D4 E4 F4 G4 G4",
            ("left_parenthesis",): "C4 D4 E4 F4 B3 C4 D4 E4 G4",
            ("percent_sign",): "C4 D4 E4 F4 C4 D4 E4 F4 G4",
            ("Y", "pagedown", "W"): "C4 D4 E4 F4 C4 D4 E4 F4 B4",
            ("pagedown", "I"): "C4 D4 E4 F4 C4 D4 E4 F4 G4",
            ("i",): "C4:4 C4 D4",
            ("X",): "G4 A4",
            ("E", *"delete", "enter"): "G4 A4",
        }.items():
            await user.press("home", *keys)
            opening = tune(expected)
            assert studio.melody.take(np.arange(len(opening))).same_notes(opening), keys
            assert studio.sketch.settings.locks == (len(studio.melody) - 1,)
            await user.press("u")
            assert studio.melody.same_notes(melody)


async def test_bars_are_taken_from_another_variant(open_app, studio, lead_sheet):
    studio.open(str(lead_sheet))
    one, other = (made.melody for made in studio.variants.make(2))
    async with open_app() as user:
        await select(user, "5-8")
        await user.press("T")
        await user.enter(other.name)
    assert notes_in(studio.melody, "0-4") == notes_in(one, "0-4")
    assert notes_in(studio.melody, "5-8") == notes_in(other, "5-8") != notes_in(one, "5-8")


async def test_one_key_corrects_barlines_and_values(open_app, studio, tune):
    melody = studio.open(tune(SCALE)).melody
    async with open_app() as user:
        await user.press("vertical_line", "right")
        assert "pickup, beat 4" in user.text and studio.melody.onsets[1] == 4
        await user.press("down", "enter")
    assert np.array_equal(studio.melody.durations, melody.durations / 2)


async def test_remarks_name_their_bars_and_lead_there(open_app, studio, lead_sheet):
    studio.open(str(lead_sheet))
    clash = Excerpt.parse("5", studio.melody).notes[0]
    studio.edit("spoil", lambda melody: editing.with_pitch(melody, [clash], 63))
    async with open_app() as user:
        await user.press("d")
        assert "Bar 5, beat 1: D#4 clashes with G. Try" in user.text
        assert "Points lost" in user.text
        await user.press("enter")
        assert user.app.screen.state.note == clash


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_the_music_has_the_idle_sampler_s_room(open_app, studio, size):
    async with open_app(size=size) as user:
        screen = user.app.screen
        assert screen.roll.region.height == size[1] - 2 and not screen.sampler.display
        await user.press("s")
        assert "Iteration" in user.text and screen.variants.region.area
        await user.press("up")
        assert screen.roll.region.height == size[1] - 2


def test_the_same_edits_at_a_prompt(descant, lead_sheet):
    def chords(*command):
        return " ".join(each["symbol"] for each in descant.json(*command)["melodies"][0]["chords"])

    descant("open", lead_sheet)
    assert descant.json("lock", "bar", "1")["locks"] == [1, 2, 3, 4, 5, 6]
    assert "No bars have been copied" in descant.refusal("bars", "paste", 1)
    assert chords("bars", "delete", "5-last") == "G C G Em D7"
    descant("bars", "copy", "2")
    assert chords("bars", "paste", 1, "--insert") == "C G C G Em D7"
    assert descant.json("status")["locks"] == [1, 7, 8, 9, 10, 11]
    assert chords("bars", "repeat", "4", "--steps", -1) == "C G C G Em F#dim D D7"
    assert chords("bars", "take", "1-2", "harbour") == "G C C G Em F#dim D D7"
    assert "Wrote bars 7-8" in descant("bars", "insert", 7, "--count", 2)
    assert "has bars 0 to 8" in descant.refusal("bars", "delete", "9")

    def onsets(*command):
        return [note["onset"] for note in descant.json(*command)["melodies"][0]["notes"][1:5]]

    assert onsets("edit", 2, "--length", 1.25) == [4, 5.25, 5.5, 6]
    assert onsets("edit", 2, "--duration", 2.25) == [4, 6.25, 6.5, 7]
    assert onsets("bars", "redraw", "--values", "double") == [4, 8.5, 9, 10]
    inverted = descant.json("edit", "2-4", "--invert")["melodies"][0]["notes"][1:4]
    assert [note["pitch"] for note in inverted] == [67, 66, 64]
    assert any("sounds open" in each["text"] for each in descant.json("review")["remarks"])
