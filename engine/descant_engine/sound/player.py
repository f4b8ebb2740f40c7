"""Playing in the background, on schedule."""

import atexit
import sys
import threading
from time import perf_counter

from descant_engine.errors import DescantError
from descant_engine.sound.destination import Output
from descant_engine.sound.performance import Performance

SWITCH_INTERVAL = 0.001
"""How long a busy thread may keep the GIL from the built-in piano. Python's default is 5 ms."""


class Playback:
    """One hearing of a performance. It starts at once, and any thread may watch or stop it."""

    def __init__(self, output: Output, performance: Performance, loop: bool = False) -> None:
        self._output = output
        self.performance = performance
        self.loop = loop
        self.finished = False
        """True once it has played to the end; never, if it was stopped first."""
        self.error: DescantError | None = None
        self.origin = perf_counter() + output.lead
        """The clock time at which this time through began."""
        self._stop = threading.Event()
        self._ended = threading.Event()
        sys.setswitchinterval(min(SWITCH_INTERVAL, sys.getswitchinterval()))
        atexit.register(self.stop)
        threading.Thread(target=self._run, name="playback", daemon=True).start()

    @property
    def playing(self) -> bool:
        return not self._ended.is_set()

    @property
    def elapsed(self) -> float:
        """Seconds since this time through began."""
        return perf_counter() - self.origin

    @property
    def position(self) -> float | None:
        """The place in quarter notes, or None once it has ended."""
        return self.performance.place(self.elapsed) if self.playing else None

    def stop(self) -> None:
        """Release every note, and play no more."""
        self._stop.set()
        self._ended.wait()

    def wait(self) -> None:
        """Block until the end, and raise what went wrong, if anything. Ctrl-C stops the sound."""
        try:
            # Windows cannot interrupt a wait that has no timeout.
            while not self._ended.wait(0.2):
                pass
        finally:
            self.stop()
        if self.error:
            raise self.error

    def _run(self) -> None:
        try:
            while True:
                self._output.perform(self.performance, self.origin, self._stop)
                if self._stop.is_set():
                    break
                if not (self.loop and self.performance.seconds):
                    self.finished = True
                    break
                self.origin += self.performance.seconds
        except DescantError as error:
            self.error = error
        finally:
            atexit.unregister(self.stop)
            self._ended.set()
