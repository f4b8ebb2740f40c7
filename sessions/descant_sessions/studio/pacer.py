"""Holding a run back to a rate at which it can be watched."""

import time

from descant_engine.compose.settings import MAX_ITERATIONS

REST_SECONDS = 0.01


class Pacer:
    """One step is due at once, and another every `seconds`. With 0, all are due at once."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._began = seconds, time.perf_counter()

    def due(self, taken: int) -> int:
        """How many more steps to take now. They are few, and any wait for them is short, so the
        caller can soon stop."""
        if not self._seconds:
            return MAX_ITERATIONS
        due = 1 + int((time.perf_counter() - self._began) / self._seconds) - taken
        if due <= 0:
            time.sleep(REST_SECONDS)
            return 0
        return min(due, 1 + int(2 * REST_SECONDS / self._seconds))
