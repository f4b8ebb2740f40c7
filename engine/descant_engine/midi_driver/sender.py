"""A small program that owns one MIDI output and sends each note at its time.

In a process of its own, no busy thread or garbage collection can delay a note, and the notes are
released even if Descant is killed.

Its argument is the port's name; with none, it offers a virtual port. It answers once the port is
open. Then it obeys lines of JSON until they end or the port goes:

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

from descant_engine.midi_driver.client import (
    NAME,
    NOTE_OFF,
    NOTE_ON,
    PROGRAM_CHANGE,
    Client,
    answer,
    reporting_failure,
)

CHECK_SECONDS = 0.25
RELEASE_VELOCITY = 64
DRAIN_SECONDS = 0.05
"""A port that closes straight after sending loses the message."""


class Sender:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._due: list[list[Any]] = []
        self._held: list[tuple[int, int, int]] = []

    def serve(self, orders: "queue.SimpleQueue[str]", watched: str | None) -> None:
        check = 0.0
        while True:
            if perf_counter() >= check:
                # Sending to a vanished port raises nothing.
                if watched and watched not in self._client.ports():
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
            self._client.send(PROGRAM_CHANGE | channel, program)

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
            self._client.send(NOTE_OFF | channel, pitch, RELEASE_VELOCITY)
        if velocity:
            self._held.append((channel, pitch, piece))
            self._client.send(NOTE_ON | channel, pitch, velocity)


def main(port: str | None = None) -> None:
    # A signal to the whole group must leave this process to release the notes.
    for ending in signal.Signals:
        if ending.name in ("SIGHUP", "SIGINT", "SIGTERM"):
            signal.signal(ending, signal.SIG_IGN)
    with reporting_failure():
        # A DAW finds the virtual port again by its name, so that never changes.
        client = Client("output", None if port else NAME)
        if port:
            client.connect(port)
        else:
            client.offer("out")
    answer({})
    orders: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        # Not sys.stdin itself, whose lock a daemon thread must not hold at exit.
        with open(0, encoding="ascii", closefd=False) as lines:
            for line in lines:
                orders.put(line)
        orders.put("")

    threading.Thread(target=listen, daemon=True).start()
    sender = Sender(client)
    try:
        sender.serve(orders, port)
    finally:
        sender.stop()
        sleep(DRAIN_SECONDS)
        client.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
