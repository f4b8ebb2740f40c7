"""Start-up, key response, frame rate and playback timing, of the real program on a terminal.

The app runs on a pseudo-terminal and plays to a port of a private JACK server, whose time stamps
are good to a period of 64 frames (1.3 ms). Needs jackd.

    uv run python benchmarks/app.py
"""

import os
import pty
import re
import select
import subprocess
import tempfile
import termios
import threading
import time
from contextlib import closing, contextmanager, suppress

import numpy as np
from baseline import DESCANT, report, timed

from descant_engine.midi_driver.client import Client
from descant_engine.music import Part, Score
from descant_engine.sound import perform, perform_score
from descant_engine.sound.synth import wav
from descant_sessions import Session

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
STYLES = re.compile(rb"\x1b\[[0-9;]*m")
READY = rb"\d%"
"""The alternatives at the cursor, which are the last thing to appear."""
MELODY, TEMPO = "chorales/bwv359", 960
PLAY = f"play {MELODY} --loop --tempo {TEMPO}"


class Terminal:
    def __init__(self, columns, lines, *words):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (lines, columns))
        self._process = subprocess.Popen(
            [DESCANT, *words], stdin=theirs, stdout=theirs, stderr=theirs
        )
        os.close(theirs)

    def read(self, seconds, until=None):
        """What is drawn within `seconds`, or until a pattern is."""
        drawn, deadline = b"", time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self._ours], [], [], left)[0]:
                drawn += os.read(self._ours, 1 << 16)
                if until and re.search(until, STYLES.sub(b"", drawn[-1 << 17 :])):
                    return drawn
        if until:
            raise TimeoutError(until)
        return STYLES.sub(b"", drawn)

    def type(self, keys, until=None):
        """The seconds from typing until a pattern is drawn."""
        began = time.perf_counter()
        os.write(self._ours, keys.encode())
        self.read(10 if until else 0.5, until)
        return time.perf_counter() - began

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate()
        with suppress(OSError):  # Reading fails once the program has ended.
            self.read(30)
        os.close(self._ours)
        self._process.wait()


class Synth(Client):
    """A MIDI input that Descant takes for a synthesiser. It keeps JACK's own time stamps."""

    def __init__(self):
        super().__init__("input", "Benchmark Synth")
        self.offer("in")
        self._heard = []
        self._listener = threading.Thread(target=self._empty_the_queue)
        self._listener.start()

    def _empty_the_queue(self):
        while not self._closed.wait(0.1):
            self._heard.extend(iter(self._rtmidi.get_message, None))

    def arrivals(self):
        """The time of each note that has started since the last call."""
        time.sleep(0.2)
        messages, self._heard = self._heard, []
        times = np.cumsum([gap for _, gap in messages])
        return times[[data[0] == 0x90 for data, _ in messages]]


@contextmanager
def jack_port():
    name = f"descant-benchmark-{os.getpid()}"
    os.environ.update(JACK_DEFAULT_SERVER=name, JACK_NO_START_SERVER="1")
    os.environ.update(JACK_NO_AUDIO_RESERVATION="1", MIDO_BACKEND="mido.backends.rtmidi/UNIX_JACK")
    command = f"jackd --no-realtime --sync -n {name} -d dummy -r 48000 -p 64"
    with subprocess.Popen(command.split(), **QUIET) as server:
        try:
            subprocess.run(["jack_wait", "-w", "-t", "10"], check=True, **QUIET)
            with closing(Synth()) as port:
                yield port
        finally:
            server.terminate()


def start_up():
    def opening(sign=READY):
        began = time.perf_counter()
        with Terminal(80, 24) as terminal:
            terminal.read(60, sign)
            return time.perf_counter() - began

    def command(*words, text=""):
        return timed(lambda: subprocess.run([DESCANT, *words], input=text.encode(), **QUIET))

    opening()
    report("descant --help", command("--help"))
    report("descant ports", command("ports"))
    report("a REPL script of 100 commands", command("repl", text="stop\n" * 100))
    report("the app, until a melody shows", np.median([opening(b"bwv") for _ in "123"]))
    report(
        "the app, until a melody and its predictions show", np.median([opening() for _ in "123"])
    )


def while_sampling(port, size):
    where = f"{size[0]}x{size[1]}"
    with Terminal(*size) as terminal:
        terminal.read(60, READY)
        for line in (f"open {MELODY}", "set model D", "set iterations 1000000"):
            terminal.type(f":{line}\r")
            terminal.type("\r")
        terminal.type("r", rb"Iteration [1-9]")
        port.arrivals()
        terminal.type(f":{PLAY}\r", rb"Playing")
        terminal.type("\r")
        frames = set(re.findall(rb"Iteration ([\d,]+) of", terminal.read(10)))
        keys = []
        for note in [*range(1, 40), *range(38, -1, -1)]:
            arrow = "\x1b[C" if len(keys) < 39 else "\x1b[D"
            keys.append(terminal.type(arrow, b"Note %d " % (note + 1)))
            terminal.read(0.1)
        times = port.arrivals()
    report(f"{where}, sampling: a frame", 10 / len(frames), f"{len(frames) / 10:.0f} a second")
    report(f"{where}, sampling: a key, median", np.median(keys))
    report(f"{where}, sampling: a key, 95th percentile", np.percentile(keys, 95))
    report_timing(f"{where}, sampling", times)


def report_timing(case, times):
    with Session() as session:
        played = perform(session.melodies.find(MELODY), TEMPO)
    repeats, notes = np.divmod(np.arange(len(times)), len(played.starts))
    errors = times - played.starts[notes] - repeats * played.seconds
    late = np.percentile(np.abs(errors - np.median(errors)), 99)
    note = f"{1000 * late:.1f} ms over {len(times)} notes"
    report(f"{case}: off schedule, 99th percentile", late, note)


def playing_alone(port):
    """With no app, what is left is the operating system's and JACK's own unevenness."""
    with subprocess.Popen([DESCANT, *PLAY.split()], **QUIET) as process:
        time.sleep(20)
        process.terminate()
    report_timing("descant play alone", port.arrivals())


def synthesis():
    random = np.random.default_rng(0)
    for notes in (100, 1000):
        lengths = random.choice([0.25, 0.5, 1], (25, notes))
        parts = [Part("", np.cumsum(x) - x, x, random.integers(36, 96, notes)) for x in lengths]
        performance = perform_score(Score("orchestra", tuple(parts)))
        seconds = timed(lambda played=performance: wav(played), 3)
        speed = f"{performance.seconds / seconds:.0f} times real time"
        report(f"the built-in piano: {25 * notes:,} notes in 25 parts", seconds, speed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DESCANT_SESSION=f"{folder}/session.db", TERM="xterm-256color")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        start_up()
        with jack_port() as port:
            playing_alone(port)
            while_sampling(port, (80, 24))
            while_sampling(port, (200, 60))
        synthesis()
