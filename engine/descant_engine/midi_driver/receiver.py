"""A small program that lists the MIDI ports, or reports the keys played on one.

With the argument `input` or `output`, it answers with those ports' names. With `input` and a
port's name, it answers once the port is open. Then it prints `[clock time, velocity, pitch]` for
each key, until its own input ends.
"""

import signal
import sys
from collections.abc import Sequence
from contextlib import closing
from time import perf_counter

from descant_engine.midi_driver.client import NOTE_OFF, NOTE_ON, Client, answer, reporting_failure


def report(message: Sequence[int]) -> None:
    if len(message) == 3 and (kind := message[0] & 0xF0) in (NOTE_ON, NOTE_OFF):
        answer([perf_counter(), message[2] * (kind == NOTE_ON), message[1]])


def main(direction: str, port: str | None = None) -> None:
    # Ctrl-C is Descant's to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with reporting_failure():
        client = Client(direction)
        if port:
            client.connect(port)
        answer({} if port else {"ports": client.ports()})
    with closing(client):
        if port:
            client.listen(report)
            sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
