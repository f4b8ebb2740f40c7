"""Real outputs for tests: MIDI ports on a private JACK server, and miniaudio's null device."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import mido
import numpy as np
import pytest

from descant_engine.midi_driver.client import Client
from descant_engine.music import Accompaniment, Instrument, Part, Score

JACK = "mido.backends.rtmidi/UNIX_JACK"


@pytest.fixture(scope="session", autouse=True)
def no_sound():
    """Keep tests off the developer's own ports and speakers: as if the machine had neither."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JACK_DEFAULT_SERVER", f"descant-absent-{os.getpid()}")
        patch.setenv("JACK_NO_START_SERVER", "1")
        patch.setenv("JACK_NO_AUDIO_RESERVATION", "1")
        patch.setenv("MIDO_BACKEND", JACK)
        patch.setenv("DESCANT_AUDIO", "jack")
        yield


@pytest.fixture
def speaker(monkeypatch):
    """The built-in piano plays in real time, to a device that discards the sound."""
    monkeypatch.setenv("DESCANT_AUDIO", "null")


@pytest.fixture(scope="session")
def jack_server(no_sound):
    if not shutil.which("jackd"):
        pytest.skip("JACK is not installed")
    name = f"descant-test-{os.getpid()}"
    command = f"jackd --no-realtime --sync -n {name} -d dummy -r 48000 -p 256"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command.split(), **quiet) as server:
        try:
            subprocess.run(["jack_wait", "-s", name, "-w", "-t", "10"], check=True, **quiet)
            yield name
        finally:
            server.terminate()


@pytest.fixture
def jack(jack_server, monkeypatch):
    """Descant and the test's own ports use the private server.

    JACK keeps a client's socket under its name, whatever its server. Tests in other processes
    use the same names, so they take turns.
    """
    import fcntl  # Windows has neither this nor these tests.

    monkeypatch.setenv("JACK_DEFAULT_SERVER", jack_server)
    with Path(tempfile.gettempdir(), f"descant-jack-{os.getuid()}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def part(*notes, program=None):
    """From (onset, duration, pitch) for each note."""
    onsets, durations, pitches = np.array(notes, dtype=float).reshape(-1, 3).T
    return Part("part", onsets, durations, pitches.astype(np.int64), instrument=Instrument(program))


def over(melody, *parts, drums=()):
    """The melody with these other parts."""
    score = Score(melody.name, (part(), *parts), melody.timeline, unpitched=drums)
    anchors = np.array([[0, melody.end]] * 2)
    others = Accompaniment(score, 0, melody.score().parts[0], melody.onsets, anchors)
    return replace(melody, accompaniment=others)


class Synthesiser:
    """A real MIDI port that keeps what it receives. Descant picks it by default."""

    def __init__(self, name="Test Synth", port="in", source=None):
        """With a `source`, it connects to that port, as a DAW does."""
        self.messages = []
        self.port = Client("input", name)
        self.port.listen(lambda data: self.messages.append(mido.Message.from_bytes(data)))
        if source:
            self.port.connect(source)
        else:
            self.port.offer(port)

    @property
    def pitches(self):
        return [message.note for message in self.messages if message.type == "note_on"]

    @property
    def held(self):
        notes = [message for message in self.messages if message.type.startswith("note")]
        last = {(message.channel, message.note): message.type for message in notes}
        return [note for (_, note), kind in last.items() if kind == "note_on"]

    def hear(self, count):
        """Wait for this many notes to start, and return every pitch so far."""
        self.until(lambda: len(self.pitches) >= count)
        return self.pitches

    def until(self, condition):
        deadline = time.monotonic() + 10
        while not condition():
            assert time.monotonic() < deadline, self.messages
            time.sleep(0.005)


@pytest.fixture
def synthesiser(jack):
    listening = Synthesiser()
    with closing(listening.port):
        yield listening
