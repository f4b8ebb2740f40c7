import signal
import subprocess
import sys
import threading
import time
import wave
from contextlib import closing

import pytest

from descant_engine.midi_driver.client import NOTE_ON, Client


@pytest.fixture(autouse=True)
def tunes(session, tune):
    session.corpora.create("own", [tune("C4 E4 G4 E4", "air"), tune("C4:64", "drone")])


def test_play_sends_the_notes_in_order(synthesiser, descant):
    answer = descant.json("play", "own/air", "--tempo", 960)
    assert (answer["output"], answer["seconds"]) == ("Test Synth:in", 0.25)
    assert synthesiser.hear(4) == [60, 64, 67, 64]
    synthesiser.until(lambda: not synthesiser.held)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_note_hangs_when_the_process_is_stopped(synthesiser, session, ending):
    program = [sys.executable, "-c", "from descant_tui.main import main; main()"]
    command = [*program, "--session", session.path, "play", "own/drone"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        synthesiser.hear(1)
        process.send_signal(ending)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode in (128 + ending, -signal.SIGKILL)
    synthesiser.until(lambda: not synthesiser.held)


def test_ports_lists_and_remembers(synthesiser, descant):
    assert descant.json("ports", "--use", "synth", "--tempo", 80)["choice"] == "Test Synth:in"
    assert "Nearest: Test Synth:in" in descant.refusal("ports", "--use", "synt:", "--tempo", 99)
    assert descant.json("ports", "--instrument", "harp")["tempo"] == 80
    answer = descant.json("ports", "--tempo", "own")
    assert (answer["tempo"], answer["instrument"]) == (None, "harp")


def test_no_sound_is_a_plain_message(descant):
    assert "no MIDI output and no sound card" in descant("ports")
    assert "no MIDI output and no sound card" in descant.refusal("play", "own/air")
    assert "MIDI is not available" in descant.refusal("play", "own/air", "--port", "virtual")
    assert "no MIDI input" in descant.refusal("record")


def test_a_failure_to_list_ports_gives_its_reason(descant, monkeypatch):
    assert "JACK server not running" in descant("ports")
    assert "JACK server not running" in descant.refusal("record")
    assert "JACK server not running" in descant.refusal("ports", "--use", "synth")
    monkeypatch.setenv("MIDO_BACKEND", "mido.backends.rtmidi/JACK")
    assert "unknown MIDI system, JACK" in descant.json("ports")["midi_error"]


def test_having_no_ports_is_no_failure(jack, descant):
    answer = descant.json("ports")
    assert (answer["inputs"], answer["midi_error"]) == ([], None)
    assert "Connect a keyboard" in descant.refusal("record")


def test_a_wav_needs_no_sound_card_and_overwrites_nothing(descant, tmp_path):
    path = tmp_path / "air.wav"
    descant("play", "own/air", "--tempo", 120, "--wav", path)
    assert "already exists" in descant.refusal("play", "own/drone", "--wav", path)
    with wave.open(str(path)) as file:
        assert file.getnframes() / file.getframerate() == 2.25


@pytest.fixture
def keyboard(jack):
    with closing(Client("output", "Keys")) as keys:
        keys.offer("out")
        yield keys


def strike(keyboard, pitch, seconds):
    keyboard.send(NOTE_ON, pitch, 64)
    time.sleep(seconds)
    keyboard.send(NOTE_ON, pitch, 0)


def test_record_clicks_listens_and_ends_after_a_rest(synthesiser, keyboard, descant, session):
    def musician():
        synthesiser.hear(3)
        for pitch in (67, 69, 71):
            strike(keyboard, pitch, 0.2)

    threading.Thread(target=musician).start()
    assert descant.json("record", "idea", "--tempo", 300, "--meter", "2/4")["name"] == "idea"
    assert session.melodies.find("idea").pitches.tolist() == [67, 69, 71]
    assert synthesiser.pitches[:3] == [103, 96, 103]


async def test_the_app_records_too(synthesiser, keyboard, open_app, session):
    async with open_app("library") as user:
        await user.press("r", "enter")
        for pitch in (60, 62):
            strike(keyboard, pitch, 0.35)
        await user.until(lambda: "C4 D4" in user.text)
        await user.press("enter")
        await user.until(lambda: session.melodies.names())
        assert not session.sound.playback.playing
    assert session.melodies.find("recording").pitches.tolist() == [60, 62]


async def test_a_recording_opens_in_compose(synthesiser, keyboard, open_app, session):
    session.studio.set({"model": "A"})
    async with open_app() as user:
        await user.press("n", "down", "down", "enter", "enter")
        for pitch in (60, 62):
            strike(keyboard, pitch, 0.35)
        await user.until(lambda: "C4 D4" in user.text)
        await user.press("enter")
        await user.until(lambda: "recording · " in user.text)
    assert session.studio.melody.pitches.tolist() == [60, 62]


def test_midi_and_the_built_in_piano_share_a_jack_server(keyboard, session):
    # A deadlock would hold the GIL, so only another process can time it out.
    script = (
        "import sys, descant_sessions\n"
        "with descant_sessions.Session(sys.argv[1]) as session:\n"
        "    session.sound.play('own/drone')\n"
        "    session.sound.record().close()\n"
        "    print(session.sound.where, session.sound.inputs())"
    )
    command = [sys.executable, "-c", script, session.path]
    printed = subprocess.check_output(command, text=True, timeout=15)
    assert printed == "built-in piano ['Keys:out']\n"
