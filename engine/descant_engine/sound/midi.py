"""MIDI ports, through mido and python-rtmidi. $MIDO_BACKEND chooses the MIDI system."""

import json
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from subprocess import DEVNULL, PIPE, Popen
from time import perf_counter
from typing import Any

import mido
import numpy as np

from descant_engine.errors import DescantError, unknown
from descant_engine.sound import sender
from descant_engine.sound.output import hushed, wait_until
from descant_engine.sound.performance import Performance

VIRTUAL_NAME = "Descant"
SYNTHESISER = re.compile(r"synth|fluid|timidity|wavetable|pianoteq|sampler|yoshimi|zyn", re.I)
LOOPBACK = re.compile(r"through|rtmidi(in|out) client:rtmidi|^descant\b", re.I)
AHEAD_SECONDS = 2
"""How far ahead the sender is told of notes."""


def output_names() -> list[str]:
    """Empty where there is no MIDI system."""
    with suppress(DescantError), _midi_system() as system:
        return list(system.get_output_names())
    return []


def input_names() -> list[str]:
    with suppress(DescantError), _midi_system() as system:
        return list(system.get_input_names())
    return []


def find_port(wanted: str, names: list[str]) -> str:
    """The port with this name, or with it as part of its name."""
    if wanted in names:
        return wanted
    found = [name for name in names if wanted.casefold() in name.casefold()]
    # ALSA numbers its clients afresh each time they start.
    found = found or [name for name in names if _unnumbered(name) == _unnumbered(wanted)]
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
        """General MIDI's, from 0. None leaves the receiver's instrument alone."""
        self._pieces = count()
        self._writing = threading.Lock()
        self._sender = Popen(
            [sys.executable, "-P", sender.__file__, *([name] if name else ["out", VIRTUAL_NAME])],
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            text=True,
        )
        assert self._sender.stdout
        if (answer := self._sender.stdout.readline()) != "\n":
            self.close()
            raise _unavailable(answer.strip() or f"{self.name} could not be opened")

    @property
    def alive(self) -> bool:
        return self._sender.poll() is None

    def perform(self, performance: Performance, origin: float, stop: threading.Event) -> None:
        piece, end = next(self._pieces), origin + performance.seconds - self.lead
        times = origin + np.concatenate([performance.stops, performance.starts])
        velocities = np.concatenate([0 * performance.velocities, performance.velocities])
        pitches, sent = np.tile(performance.pitches, 2), -np.inf
        if self.program is not None:
            self._order("program", self.program)
        while self.alive:
            horizon = perf_counter() + AHEAD_SECONDS
            due = np.flatnonzero((times > sent) & (times <= horizon))
            keys = zip(
                *(column[due].tolist() for column in (times, velocities, pitches)), strict=True
            )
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

    def _order(self, *order: object) -> None:
        assert self._sender.stdin
        # If the sender has ended, `alive` says so.
        with self._writing, suppress(OSError):
            print(json.dumps(order), file=self._sender.stdin, flush=True)


def open_input(name: str, receive: Callable[[Any], None]) -> Any:
    """A mido port that calls `receive`, in another thread, with each message."""
    with _midi_system() as system:
        return system.open_input(name, callback=receive)


def _unnumbered(name: str) -> str:
    return re.sub(r"\(\d+(:\d+)?\)| \d+(?=:\d+$)", "", name)


@contextmanager
def _midi_system() -> Iterator[Any]:
    try:
        with hushed():
            yield mido.Backend()
    except (ImportError, NotImplementedError, OSError, ValueError) as error:
        raise _unavailable(str(error)) from error


def _unavailable(reason: str) -> DescantError:
    return DescantError(f"MIDI is not available here ({reason.rstrip('.')}).")
