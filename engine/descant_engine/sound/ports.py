"""MIDI ports, each served by a small program. $MIDO_BACKEND chooses the MIDI system."""

import json
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from subprocess import DEVNULL, PIPE, Popen
from time import perf_counter
from types import ModuleType
from typing import Any

import numpy as np

from descant_engine.errors import DescantError, unknown
from descant_engine.midi_driver import client, receiver, sender
from descant_engine.sound.destination import wait_until
from descant_engine.sound.performance import TUNE, Performance

VIRTUAL_NAME = client.NAME
SYNTHESISER = re.compile(r"synth|fluid|timidity|wavetable|pianoteq|sampler|yoshimi|zyn", re.I)
LOOPBACK = re.compile(r"through|rtmidi(in|out) client:rtmidi|^descant\b", re.I)
OWN = re.compile(rf"{client.NAME} \d+:")
"""Descant's own end of a connection."""
AHEAD_SECONDS = 2
"""How far ahead the sender is told of notes."""


def output_names() -> list[str]:
    """Empty if the MIDI system has none. If it cannot be reached, the error says why."""
    return _names("output")


def input_names() -> list[str]:
    return _names("input")


def find_port(wanted: str, names: list[str]) -> str:
    """The port with this name, or with it as part of its name."""
    if wanted in names:
        return wanted
    found = [name for name in names if wanted.casefold() in name.casefold()]
    found = found or [name for name in names if _unnumbered(name) == _unnumbered(wanted)]
    # Other programs, and older sessions, name a Windows port with its place in the list.
    found = found or [name for name in names if name == re.sub(r" \d+$", "", wanted)]
    if len(found) > 1:
        raise DescantError(f"'{wanted}' fits more than one MIDI port: {', '.join(found)}.")
    if not found:
        raise unknown("MIDI port", wanted, names)
    return found[0]


class MidiOutput:
    """A port to send notes to. With no name, a virtual port that a DAW can connect to."""

    audible = True
    lead = 0.02

    def __init__(self, name: str | None) -> None:
        self.name = name or f"virtual port {VIRTUAL_NAME}"
        self.program: int | None = None
        """The tune's, in General MIDI from 0. None leaves the receiver's instrument alone."""
        self._reprogrammed: set[int] = set()
        self._pieces = count()
        self._writing = threading.Lock()
        self._sender = _start(sender, *([name] if name else []))[0]

    @property
    def alive(self) -> bool:
        return self._sender.poll() is None

    def perform(self, performance: Performance, origin: float, stop: threading.Event) -> None:
        piece, end = next(self._pieces), origin + performance.seconds - self.lead
        times = origin + np.concatenate([performance.stops, performance.starts])
        velocities = np.concatenate([0 * performance.velocities, performance.velocities])
        columns = times, velocities, *np.tile([performance.channels, performance.pitches], 2)
        sent = -np.inf
        self._send_programs(performance)
        while self.alive:
            horizon = perf_counter() + AHEAD_SECONDS
            due = np.flatnonzero((times > sent) & (times <= horizon))
            keys = zip(*(column[due].tolist() for column in columns), strict=True)
            self._order("keys", [[*key, piece] for key in keys])
            sent, wake = horizon, min(end, perf_counter() + sender.CHECK_SECONDS)
            if not wait_until(wake, stop):
                self._order("stop", piece)
                if not self.alive:
                    break
                return
            if wake == end:
                return
        raise DescantError(f"The MIDI port '{self.name}' has gone, so playing stopped.")

    def close(self) -> None:
        with self._writing, suppress(OSError, ValueError):
            self._sender.communicate()

    def _send_programs(self, performance: Performance) -> None:
        """A part that names no instrument must not inherit one from an earlier piece."""
        stale = self._reprogrammed.intersection(performance.channels.tolist())
        programs = {**dict.fromkeys(stale, 0), **performance.programs}
        self._reprogrammed = self._reprogrammed - stale | set(performance.programs)
        # The tune's goes last, so that it prevails on a receiver that ignores channels.
        if self.program is not None:
            programs[TUNE] = self.program
        self._order("programs", list(programs.items()))

    def _order(self, *order: object) -> None:
        assert self._sender.stdin
        # If the sender has ended, `alive` says so.
        with self._writing, suppress(OSError):
            print(json.dumps(order), file=self._sender.stdin, flush=True)


class MidiInput:
    """Calls `receive`, in another thread, with each key's clock time, velocity and pitch."""

    def __init__(self, name: str, receive: Callable[[float, int, int], None]) -> None:
        self._receiver = _start(receiver, "input", name)[0]
        self._thread = threading.Thread(target=self._pass_on, args=[receive], daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Returns once every key has been passed on."""
        assert self._receiver.stdin
        self._receiver.stdin.close()
        self._thread.join()

    def _pass_on(self, receive: Callable[[float, int, int], None]) -> None:
        assert self._receiver.stdout
        with self._receiver:
            for line in self._receiver.stdout:
                receive(*json.loads(line))


def _unnumbered(name: str) -> str:
    """ALSA numbers its clients afresh as they start, and Windows a device in another USB socket."""
    return re.sub(r"\(\d+(:\d+)?\)| \d+(?=:\d+$)|(?:^|(?<=\())\d+- ", "", name)


def _names(direction: str) -> list[str]:
    process, answer = _start(receiver, direction, so=f", so no MIDI {direction}s can be listed")
    process.communicate()
    return [name for name in answer["ports"] if not OWN.match(name)]


def _start(program: ModuleType, *arguments: str, so: str = "") -> "tuple[Popen[str], Any]":
    """Start a program, and wait for its answer. `so` says what follows from a failure."""
    command = [sys.executable, "-P", "-m", program.__name__, *arguments]
    process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True)
    assert process.stdout
    answer = json.loads(process.stdout.readline() or '{"error": "its driver crashed"}')
    if "error" in answer:
        process.communicate()
        # RtMidi begins with the name of its own function.
        reason = re.sub(r"^\w+::\w+: ", "", answer["error"]).strip().rstrip(".")
        raise DescantError(f"MIDI is not available here ({reason}){so}.")
    return process, answer
