"""MIDI ports, through mido and python-rtmidi. $MIDO_BACKEND chooses the MIDI system."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import perf_counter, sleep
from typing import Any

import mido
import numpy as np

from descant_engine.errors import DescantError, unknown
from descant_engine.sound.output import hushed, wait_until
from descant_engine.sound.performance import Performance

VIRTUAL_NAME = "Descant"
SYNTHESISER = re.compile(r"synth|fluid|timidity|wavetable|pianoteq|sampler|yoshimi|zyn", re.I)
LOOPBACK = re.compile(r"through|rtmidi(in|out) client:rtmidi|^descant\b", re.I)
CHECK_SECONDS = 0.25
DRAIN_SECONDS = 0.05
"""A port that closes straight after sending loses the message."""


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
    lead = 0.01

    def __init__(self, name: str | None, program: int | None = None) -> None:
        self.name = name or f"virtual port {VIRTUAL_NAME}"
        self.program = program
        """General MIDI's, from 0. None leaves the receiver's instrument alone."""
        self._virtual = name is None
        with _midi_system() as system:
            self._port = (
                system.open_output(name)
                if name
                else system.open_output("out", client_name=VIRTUAL_NAME)
            )

    def perform(self, performance: Performance, origin: float, stop: threading.Event) -> None:
        if self.program is not None:
            self._port.send(mido.Message("program_change", program=self.program))
        # Parts in unison share a key, which comes up when the last of them lets go.
        held: Counter[int] = Counter()
        checked = origin
        try:
            for time, pitch, velocity in _events(performance):
                while perf_counter() < origin + time:
                    if not wait_until(min(origin + time, perf_counter() + CHECK_SECONDS), stop):
                        return
                    if perf_counter() < origin + time:
                        self._check()
                if held[pitch] and (velocity or held[pitch] == 1):
                    self._release(pitch)
                if velocity:
                    self._port.send(mido.Message("note_on", note=pitch, velocity=velocity))
                held[pitch] += 1 if velocity else -1
                if not velocity and perf_counter() > checked + CHECK_SECONDS:
                    checked = perf_counter()
                    self._check()
            wait_until(origin + performance.seconds, stop)
            self._check()
        finally:
            for pitch in +held:
                self._release(pitch)

    def close(self) -> None:
        sleep(DRAIN_SECONDS)
        with hushed():
            self._port.close()

    def _release(self, pitch: int) -> None:
        self._port.send(mido.Message("note_off", note=pitch))

    def _check(self) -> None:
        # Sending to a vanished port raises nothing. mido's own listing opens two new clients,
        # which would take long enough to delay notes, so ask the one that is open.
        if not self._virtual and self.name not in self._port._rt.get_ports():
            raise DescantError(f"The MIDI port '{self.name}' has gone, so playing stopped.")


def open_input(name: str, receive: Callable[[Any], None]) -> Any:
    """A mido port that calls `receive`, in another thread, with each message."""
    with _midi_system() as system:
        return system.open_input(name, callback=receive)


def _events(performance: Performance) -> Iterator[tuple[float, int, int]]:
    """Each (time, pitch, velocity) in order. A release has velocity 0, and wins a tie."""
    times = np.concatenate([performance.stops, performance.starts])
    pitches = np.tile(performance.pitches, 2)
    velocities = np.concatenate([0 * performance.velocities, performance.velocities])
    for event in np.argsort(times, kind="stable"):
        yield float(times[event]), int(pitches[event]), int(velocities[event])


def _unnumbered(name: str) -> str:
    return re.sub(r"\(\d+(:\d+)?\)| \d+(?=:\d+$)", "", name)


@contextmanager
def _midi_system() -> Iterator[Any]:
    try:
        with hushed():
            yield mido.Backend()
    except (ImportError, NotImplementedError, OSError, ValueError) as error:
        raise DescantError(f"MIDI is not available here ({str(error).rstrip('.')}).") from error
