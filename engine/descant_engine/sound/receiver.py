"""A small program that lists the MIDI ports, or reports the keys played on one.

rtmidi holds the GIL while it waits for the JACK server, and the server waits for the built-in
piano, which needs the GIL. So rtmidi never runs in Descant's own process.

With the argument `input` or `output`, it prints those ports' names as JSON. With `input` and a
port's name, it prints one line: empty once the port is open, or else the reason why not. Then it
prints `[clock time, velocity, pitch]` for each key, until its own input ends.
"""

import json
import signal
import sys
from time import perf_counter
from typing import Any

import mido


def report(message: Any) -> None:
    if message.type in ("note_on", "note_off"):
        velocity = message.velocity * (message.type == "note_on")
        print(json.dumps([perf_counter(), velocity, message.note]), flush=True)


def main(direction: str, name: str | None = None) -> None:
    # Ctrl-C is Descant's to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if name is None:
        print(json.dumps(getattr(mido, f"get_{direction}_names")()))
        return
    try:
        port = mido.open_input(name)
    except (ImportError, NotImplementedError, OSError, ValueError) as error:
        print(str(error) or "no reason given", flush=True)
        return
    with port:
        print(flush=True)
        port.callback = report
        sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
