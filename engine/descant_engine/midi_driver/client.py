"""The one module that opens MIDI ports: RtMidi, through the binding that has wheels here.

python-rtmidi has none past Python 3.12. Of its successors, supriya-midi keeps its calls, has
wheels for Arm Linux, and uses the system's ALSA library and so its configuration.
"""

import ctypes
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

NAME = "Descant"
NOTE_OFF, NOTE_ON, PROGRAM_CHANGE = 0x80, 0x90, 0xC0
SYSTEMS = {"": 0, "MACOSX_CORE": 1, "LINUX_ALSA": 2, "UNIX_JACK": 3, "WINDOWS_MM": 4}
"""RtMidi's numbers, by the names that follow the slash in $MIDO_BACKEND."""
POLL_SECONDS = 0.001


class Client:
    """A connection to the MIDI system, for one `input` or `output` port."""

    def __init__(self, direction: str, name: str | None = None) -> None:
        system = os.environ.get("MIDO_BACKEND", "").partition("/")[2]
        if system not in SYSTEMS:
            raise ValueError(f"$MIDO_BACKEND names an unknown MIDI system, {system}")
        # JACK names a client's socket after it alone, so namesakes that connect at once can fail.
        name = name or f"{NAME} {os.getpid()}"
        _prefer_system_jack()
        if find_spec("supriya_midi"):
            import supriya_midi as binding

            api = binding.RtMidiAPI(SYSTEMS[system])
        else:
            import rtmidi as binding

            api = SYSTEMS[system]
        self._direction = direction
        self._closed = threading.Event()
        self._listener: threading.Thread | None = None
        self._rtmidi = (binding.MidiIn if direction == "input" else binding.MidiOut)(api, name)

    def ports(self) -> list[str]:
        return without_positions(self._rtmidi.get_ports())

    def connect(self, port: str) -> None:
        if port not in (ports := self.ports()):
            raise ValueError(f"the port '{port}' has gone")
        self._rtmidi.open_port(ports.index(port), self._direction)

    def offer(self, port: str) -> None:
        """Open a virtual port, for another program to connect to."""
        self._rtmidi.open_virtual_port(port)

    def send(self, *message: int) -> None:
        self._rtmidi.send_message(message)

    def listen(self, receive: Callable[[Sequence[int]], None]) -> None:
        """Call `receive`, in another thread, with each message's bytes."""

        # RtMidi's own callback would crash the program if it were waiting for the GIL at `close`.
        def poll() -> None:
            closed = False
            while not closed:
                closed = self._closed.wait(POLL_SECONDS)
                for message, _ in iter(self._rtmidi.get_message, None):
                    receive(message)

        self._listener = threading.Thread(target=poll, daemon=True)
        self._listener.start()

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        if self._listener:
            self._listener.join()
        self._rtmidi.close_port()
        self._rtmidi.delete()


def _prefer_system_jack() -> None:
    """The wheels bring a JACK library that cannot reach PipeWire, nor every version of jackd.

    A library that is loaded first, and globally, answers in its place.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            ctypes.CDLL("libjack.so.0", ctypes.RTLD_GLOBAL)


def without_positions(names: list[str]) -> list[str]:
    """Windows ends each name with its place in the list, which changes as devices come and go.

    Elsewhere a last number is part of the name, as in `IAC Driver Bus 2`. Twins keep theirs.
    """
    if not all(name.endswith(f" {place}") for place, name in enumerate(names)):
        return names
    bare = [name.rpartition(" ")[0] for name in names]
    return [new if bare.count(new) == 1 else old for new, old in zip(bare, names, strict=True)]


def answer(value: Any) -> None:
    print(json.dumps(value), flush=True)


@contextmanager
def reporting_failure() -> Iterator[None]:
    """End the program with the reason. The bindings' errors share no narrower class."""
    try:
        yield
    except Exception as error:
        answer({"error": str(error) or type(error).__name__})
        sys.exit(1)
