"""Chords, words, repeats and other parts, in the shell and on the Compose screen."""

from dataclasses import replace

import mido
import numpy as np
import pytest

from descant_engine.inference import Reading
from descant_engine.music import Chord, Ending, Header, Key, Repeat
from descant_tui.commands.readings import remarks_on

CHORDS = {0: "Em", 3: "F#7", 5: "Bm", 6: "D/F#", 9: "Em", 12: "Gm"}
WORDS = ["Riv-", "er", "runs", "[b]low", "_", "流れ", "here", "home", "a-", "gain"]


@pytest.fixture
def waltz(tune, session):
    """Bars 1-2 with two endings, and then a bar in G minor."""
    melody = tune("E4 F#4 G4 A#4 C#5 B4 A4:3 E4:3. A#4:2 G4:1.", "waltz", "E dorian", "3/4")
    melody = replace(
        melody,
        header=Header("River Waltz", (("composer", "Trad."),)),
        syllables=np.array([WORDS, ["Night", *[""] * 9]], object).T,
    ).with_timeline(
        chords=tuple((float(onset), Chord.parse(name)) for onset, name in CHORDS.items()),
        keys=((0.0, melody.key), (12.0, Key.parse("G minor"))),
        repeats=(Repeat(0.0, 9.0),),
        endings=(Ending(6.0, 9.0, (1,)), Ending(9.0, 12.0, (2,))),
    )
    session.studio.set({"model": "B", "iterations": "50", "seed": "1"})
    return session.studio.open(melody).melody


@pytest.fixture
def duet(tmp_path):
    file = mido.MidiFile()
    for channel, (name, pitches) in enumerate(
        {"Flute": [72, 74, 76, 72], "Bass": [48] * 4}.items()
    ):
        track = file.add_track(name)
        for pitch in pitches:
            track.append(mido.Message("note_on", channel=channel, note=pitch))
            track.append(mido.Message("note_off", channel=channel, note=pitch, time=480))
    file.save(tmp_path / "duet.mid")
    return str(tmp_path / "duet.mid")


def pitches_in(path):
    return {message.note for message in mido.MidiFile(path) if message.type == "note_on"}


def test_show_gives_the_whole_piece(waltz, descant):
    (shown,) = descant.json("show")["melodies"]
    assert shown["chords"] == [{"onset": at, "symbol": name} for at, name in CHORDS.items()]
    assert [each["key"] for each in shown["keys"]] == ["E dorian", "G minor"]
    assert shown["repeats"] == [{"start": 0, "end": 9, "times": 2}]
    assert shown["endings"][1] == {"start": 9, "end": 12, "passes": [2]}
    assert (shown["title"], shown["words"][0]) == ("River Waltz", WORDS)

    lines = [" ".join(line.split()) for line in descant("show").splitlines()]
    for line in (
        "Composer Trad.",
        "Key changes G minor in bar 5",
        "Endings 1. bar 3; 2. bar 4",
        "w:Night",
        '"Gm"B4 G2 |]',
        "w:a-gain",
    ):
        assert line in lines


def test_what_was_dropped_is_summed_over_a_corpus(tune):
    said = ["Left out: slurs, trills.", "Too quick: 2."], ["Left out: slurs.", "Too quick: 3."]
    readings = [
        Reading(tune("C4", name), remarks=each) for name, each in zip("ab", said, strict=True)
    ]
    assert remarks_on(readings) == [
        "a and 1 more: Left out: slurs.",
        "a and 1 more: Too quick: 5.",
        "a: Left out: trills.",
    ]


def test_export_writes_the_other_parts_when_asked(duet, descant, tmp_path):
    descant("export", duet, tmp_path / "alone.mid")
    descant("export", duet, tmp_path / "band.mid", "--accompany", "original")
    assert pitches_in(tmp_path / "alone.mid") == {72, 74, 76}
    assert pitches_in(tmp_path / "band.mid") == {48, 72, 74, 76}


def test_solo_leaves_the_other_parts_out(duet, descant, tmp_path):
    descant("export", duet, tmp_path / "alone.mid")
    sounds = []
    for arguments in ([duet], [duet, "--solo"], [tmp_path / "alone.mid"]):
        descant("play", *arguments, "--wav", tmp_path / "heard.wav", "--force")
        sounds.append((tmp_path / "heard.wav").read_bytes())
    assert sounds[0] != sounds[1] == sounds[2]


async def test_the_roll_shows_chords_repeats_and_words(waltz, open_app):
    async with open_app(size=(120, 40)) as user:
        ruler, chords, *rest = (line[1:83].strip() for line in user.text.splitlines()[2:])
        assert ruler.replace("─", "").split() == ["‖:1", "▏2", "▏3┌1.:‖4┌2.▏5"]
        assert chords.split() == list(CHORDS.values())
        assert any("runs" in line and "流れ" in line for line in rest)
        await user.press("right", "right", "right")
        assert " A#4 " in user.text
        await user.press("end", "left")
        assert " Bb4 " in user.text and " A#4 " not in user.text


async def test_swapping_in_a_repeat_does_not_take_it_again(waltz, open_app, session):
    session.sound.accompany(False)
    async with open_app() as user:
        await user.press("space")
        first = session.sound.playback
        assert len(first.performance.pitches) == len(waltz) + 6
        first.origin -= 10 * 60 / waltz.tempo
        assert 1 <= first.position < 6
        await user.press("a")
        rest = session.sound.playback
        assert rest is not first and (np.diff(rest.performance.places) >= 0).all()
        assert 69 not in rest.performance.pitches and user.app.screen.roll.playhead < 6


async def test_other_parts_are_muted_and_exported(duet, open_app, session, tmp_path):
    session.studio.set({"model": "B"})
    session.studio.open(duet)
    async with open_app() as user:
        await user.press("space")
        assert 48 in session.sound.playback.performance.pitches
        await user.press("space", "M", "space")
        assert 48 not in session.sound.playback.performance.pitches
        assert "other parts muted" in user.text
        await user.press("e", "ctrl+r")
        await user.enter(str(tmp_path / "band.mid"))
    assert 48 in pitches_in(tmp_path / "band.mid")
