"""A small program that owns one MIDI output and sends each note at its time.

In a process of its own, no busy thread or garbage collection can delay a note, and the notes are
released even if Descant is killed. To start quickly, it imports nothing of Descant's.

Its arguments are the port's name and, for a virtual port, the client's. It prints one line: empty
once the port is open, or else the reason why not. Then it obeys lines of JSON until they end or
the port goes:

    ["programs", [[channel, program], ...]]
    ["keys", [[clock time, velocity, channel, pitch, piece], ...]]    velocity 0 lifts the key
    ["stop", piece]
"""

import heapq
import json
import queue
import signal
import sys
import threading
from contextlib import suppress
from time import perf_counter, sleep
from typing import Any

import mido

CHECK_SECONDS = 0.25
DRAIN_SECONDS = 0.05
"""A port that closes straight after sending loses the message."""


class Sender:
    def __init__(self, port: Any) -> None:
        self._port = port
        self._due: list[list[Any]] = []
        self._held: list[tuple[int, int, int]] = []

    def serve(self, orders: "queue.SimpleQueue[str]", watch: bool) -> None:
        check = 0.0
        while True:
            if perf_counter() >= check:
                # Sending to a vanished port raises nothing. mido's own listing opens two new
                # clients, which would take long enough to delay notes, so ask the one that is open.
                if watch and self._port.name not in self._port._rt.get_ports():
                    return
                check = perf_counter() + CHECK_SECONDS
            wake = min(check, self._due[0][0]) if self._due else check
            with suppress(queue.Empty):
                line = orders.get(timeout=max(0, wake - perf_counter()))
                if not line.endswith("\n"):
                    return
                order, argument = json.loads(line)
                getattr(self, order)(argument)
            while self._due and self._due[0][0] <= perf_counter():
                self._key(*heapq.heappop(self._due)[1:])

    def programs(self, programs: list[list[int]]) -> None:
        for channel, program in programs:
            self._port.send(mido.Message("program_change", channel=channel, program=program))

    def keys(self, keys: list[list[Any]]) -> None:
        for key in keys:
            heapq.heappush(self._due, key)

    def stop(self, piece: int | None = None) -> None:
        self._due = sorted(key for key in self._due if piece not in (None, key[-1]))
        for channel, pitch, owner in self._held.copy():
            if piece in (None, owner):
                self._key(0, channel, pitch, owner)

    def _key(self, velocity: int, channel: int, pitch: int, piece: int) -> None:
        """Unisons on a channel share a key: each strikes it, and the last to let go lifts it."""
        if not velocity:
            self._held.remove((channel, pitch, piece))
        if any(held[:2] == (channel, pitch) for held in self._held) == bool(velocity):
            self._port.send(mido.Message("note_off", channel=channel, note=pitch))
        if velocity:
            self._held.append((channel, pitch, piece))
            self._port.send(mido.Message("note_on", channel=channel, note=pitch, velocity=velocity))


def main(name: str, client: str | None = None) -> None:
    # A signal to the whole group must leave this process to release the notes.
    for ending in signal.Signals:
        if ending.name in ("SIGHUP", "SIGINT", "SIGTERM"):
            signal.signal(ending, signal.SIG_IGN)
    try:
        port = mido.open_output(name, client_name=client)
    except (ImportError, NotImplementedError, OSError, ValueError) as error:
        print(str(error) or "no reason given", flush=True)
        return
    print(flush=True)
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        # Not sys.stdin itself, whose lock a daemon thread must not hold at exit.
        with open(0, encoding="ascii", closefd=False) as lines:
            for line in lines:
                orders.put(line)
        orders.put("")

    threading.Thread(target=listen, daemon=True).start()
    sender = Sender(port)
    try:
        sender.serve(orders, watch=client is None)
    finally:
        sender.stop()
        sleep(DRAIN_SECONDS)
        port.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
