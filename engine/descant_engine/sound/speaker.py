"""The built-in piano, through the sound card. $DESCANT_AUDIO names a miniaudio back end to use."""

import os
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import miniaudio
import numpy as np

from descant_engine.errors import DescantError, unknown
from descant_engine.sound.destination import wait_until
from descant_engine.sound.performance import Performance
from descant_engine.sound.synth import RATE, Rendering, pcm

BLOCK_MILLISECONDS = 25

_hushing = threading.RLock()


class Speaker:
    name = "built-in piano"
    audible = True
    lead = 2.5 * BLOCK_MILLISECONDS / 1000
    """The sound card is two blocks ahead, and asks for the next in half a block on average."""

    def __init__(self) -> None:
        # The sound card's thread owns each rendering once it is queued, so nothing needs a lock.
        self._queue: deque[tuple[Rendering, threading.Event]] = deque()
        self._quiet = threading.Event()
        stream = self._stream()
        next(stream)
        self._device = _start_device(stream)

    @property
    def alive(self) -> bool:
        return bool(self._device.running)

    def perform(self, performance: Performance, origin: float, stop: threading.Event) -> None:
        rendering = Rendering(performance)
        if wait_until(origin - self.lead, stop):
            self._queue.append((rendering, stop))
            wait_until(origin - self.lead + performance.seconds, stop)
        if not self.alive:
            raise DescantError("The sound card has gone, so playing stopped.")

    def close(self) -> None:
        # Let the last note die away: cutting it off would click.
        self._quiet.clear()
        self._quiet.wait(0.5)
        with _hushed():
            self._device.close()

    def _stream(self) -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            block = np.zeros((count, 2), np.float32)
            if not self._queue:
                self._quiet.set()
            for _ in range(len(self._queue)):
                rendering, stop = self._queue.popleft()
                if stop.is_set():
                    rendering.release()
                block += rendering.read(count)
                if rendering.frame < rendering.frames:
                    self._queue.append((rendering, stop))
            count = yield pcm(block)


def _start_device(stream: Generator[bytes, int, None]) -> Any:
    known = {back_end.name.lower(): back_end for back_end in miniaudio.Backend}
    wanted = os.environ.get("DESCANT_AUDIO", "").lower()
    if wanted and wanted not in known:
        raise unknown("$DESCANT_AUDIO back end", wanted, known)
    # Left to itself, miniaudio stops at a system with no free card, or else plays to nowhere.
    problem = "There is no sound card for the built-in piano."
    for name in [wanted] if wanted else [name for name in known if name != "null"]:
        with suppress(miniaudio.MiniaudioError), _hushed():
            device = miniaudio.PlaybackDevice(
                sample_rate=RATE,
                buffersize_msec=BLOCK_MILLISECONDS,
                backends=[known[name]],
                app_name="Descant",
            )
            try:
                device.start(stream)
                return device
            except miniaudio.MiniaudioError:
                device.close()
                problem = f"The sound card ({name}) would not start. Another program may hold it."
    raise DescantError(problem)


@contextmanager
def _hushed() -> Iterator[None]:
    """Discard what ALSA and JACK print while they look for devices."""
    with _hushing:
        saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
            os.close(nowhere)
