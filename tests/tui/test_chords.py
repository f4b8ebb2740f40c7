"""Chords at a prompt and on the Compose screen."""

import pytest

from descant_engine import formats
from descant_engine.harmony.chord_editing import line_of

TYPED = "K:G M:4/4 L:1/4 D | G B d B | e g e B | c e d F | G4"
LINE = "G | Em | C D7 | G"


def test_harmonise_gives_melodies_as_show_does(descant):
    reply = descant.json("harmonise", TYPED, "--model", "jig", "--count", 4, "--seed", 1)
    assert (reply["model"], reply["seed"]) == ("jig", 1)
    assert len({str(melody["chords"]) for melody in reply["melodies"]}) == 4
    for melody in reply["melodies"]:
        assert descant.json("show", melody["name"])["melodies"] == [melody]
    assert "hymn" in descant.refusal("harmonise", TYPED, "--model", "hymm")
    assert "1 to 50" in descant.refusal("harmonise", TYPED, "--count", 0)
    assert "no chords at" in descant.refusal("harmonise", TYPED, "--lock", "bar 1")


def test_with_no_model_the_style_suits_the_melody(descant):
    jig = "K:D M:6/8 L:1/8 A|dAF DFA|Bcd AFD|GBG FAF|EFG A2A|dAF DFA|Bcd AFA|Bgf edc|d3 d2"
    assert "in the style of jig" in descant("harmonise", jig)
    assert descant.json("harmonise", "chorales/bwv359")["model"] in ("chorale", "hymn")


def test_chords_are_typed_locked_and_removed(descant):
    descant("open", TYPED)
    assert "bar 2" in descant.refusal("chords", "G | Emm7 | C | G")
    assert "3 bars" in descant.refusal("chords", "G | C | G")
    assert "no bar 9" in descant.refusal("chords", LINE, "--lock", "bar 9")
    assert "no chords" in descant("chords")
    assert "Locked: F in bar 2" in descant("chords", "G | F | C D7 | G", "--lock", "bar 2")
    for melody in descant.json("harmonise")["melodies"]:
        assert {"onset": 8, "symbol": "F"} in melody["chords"]
    assert descant.json("chords", "--unlock", "all")["locked_chords"] == []
    assert descant.json("chords", "none")["melodies"][0]["chords"] == []


def test_a_chorale_shows_its_inferred_chords_and_exports_none(descant, tmp_path):
    assert "The chords are inferred." in descant("show", "chorales/bwv359")
    descant("open", "chorales/bwv359")
    descant("export", tmp_path / "bare.csv")
    descant("chords", descant.json("chords")["line"])
    descant("export", tmp_path / "typed.csv")
    assert "chord" not in (tmp_path / "bare.csv").read_text()
    assert "chord" in (tmp_path / "typed.csv").read_text()


def test_the_pattern_is_remembered_for_exports(descant, tmp_path):
    def notes(*options):
        descant("export", TYPED, tmp_path / "a.mid", "--force", "--accompany", "chords", *options)
        return len(set(formats.read(tmp_path / "a.mid")[0].parts[1].onsets))

    broken = notes("--pattern", "broken")
    assert descant.json("ports", "--pattern", "held")["pattern"] == "held"
    assert notes() == notes("--pattern", "held") < broken


@pytest.fixture
def studio(session):
    session.studio.open(TYPED)
    session.studio.set({"model": "A"})
    return session.studio


async def test_the_chord_line_is_mended_in_place(studio, open_app):
    async with open_app() as user:
        await user.press("H", *"G|Emm7|C|G", "enter")
        assert "Unknown chord 'Emm7' in bar 2" in user.text
        await user.press("E", "m", "enter", "right", "right")
        assert line_of(studio.melody) == "G | Em | C | G" and "G · B4 is its third" in user.text
        await user.press("pagedown", "H", "delete", "A", "enter")
        assert line_of(studio.melody) == "G | Am | C | G"
        await user.press("H", "ctrl+a", *"none", "enter")
        assert not studio.melody.timeline.chords
        await user.press("u")
        assert " Am " in user.text


async def test_lock_harmonise_listen_and_export(studio, open_app, session, tmp_path):
    studio.chords.write("G | F | C D7 | G")
    async with open_app() as user:
        await user.press("pagedown", "pagedown", "J", "space")
        assert "■F" in user.text
        before = session.sound.playback
        await user.press("h", "enter")
        assert "■F" in user.text and "4 variants" in user.text
        assert session.sound.playback is not before, "the new chords should be playing"
        first = line_of(studio.melody)
        await user.press("right_square_bracket")
        assert line_of(studio.melody) != first and "■F" in user.text
        await user.press("y", "M")
        assert session.sound.pattern == "held" and "chords muted" in user.text
        await user.press("e", "ctrl+r", "ctrl+r")
        await user.enter(str(tmp_path / "choir.musicxml"))
        await user.press("e", "ctrl+r")
        await user.enter(str(tmp_path / "piano.wav"))
    assert len(formats.read(tmp_path / "choir.musicxml")[0].parts) == 4
    assert (tmp_path / "piano.wav").stat().st_size > 44100 * 4 * 10


async def test_a_ranked_chord_is_heard_and_taken(studio, open_app, session):
    studio.chords.write(LINE)
    async with open_app() as user:
        await user.press("pagedown", "j", "right", "right", "right", "right")
        assert "Chords for bar 2, beat 1" in user.text
        await user.press("down", "down", "down")
        heard = session.sound.playback.performance
        await user.press("enter")
        taken = studio.melody.timeline.chord_at(8)
        assert str(taken) != "Em" and line_of(studio.melody) == f"G | {taken} | C D7 | G"
        assert {pitch % 12 for pitch in heard.pitches[heard.channels > 0]} <= set(taken.tones)
        await user.press("j", "delete", "escape")
        assert line_of(studio.melody) == "G | . | C D7 | G"
