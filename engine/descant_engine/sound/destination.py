"""What every destination for sound has in common. Clock times are `time.perf_counter`'s."""

import threading
from time import perf_counter
from typing import Protocol

from descant_engine.sound.performance import Performance


class Output(Protocol):
    name: str
    audible: bool
    lead: float
    """Seconds by which a note must be sent ahead of its time."""

    @property
    def alive(self) -> bool:
        """False once the port or the sound card has gone."""

    def perform(self, performance: Performance, origin: float, stop: threading.Event) -> None:
        """Sound a performance from clock time `origin`, until its end or `stop`.

        However this ends, no note is left held.
        """

    def close(self) -> None: ...


class Silence:
    """Keeps time and makes no sound, so that playheads still move."""

    name = "no sound"
    audible = False
    alive = True
    lead = 0.0

    def perform(self, performance: Performance, origin: float, stop: threading.Event) -> None:
        wait_until(origin + performance.seconds, stop)

    def close(self) -> None:
        pass


def wait_until(time: float, stop: threading.Event) -> bool:
    """Whether the time came before `stop` did."""
    return not stop.wait(max(0, time - perf_counter()))
