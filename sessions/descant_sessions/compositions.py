"""Chains run to their ends, on every core, and what comes of each."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from descant_engine.compose.chain import Chain
from descant_engine.compose.step import Checkpoint
from descant_engine.errors import DescantError
from descant_engine.model.quotations import Quotation
from descant_engine.music import Melody
from descant_engine.progress import Progress
from descant_engine.threads import CORES, map_threads

MAX_COUNT = 10_000
SAVE_SECONDS = 0.1
"""Melodies that come faster than this share a transaction."""


@dataclass(frozen=True)
class Composition:
    melody: Melody
    seed: int
    acceptance: float
    bits_per_note: float
    quotation: Quotation | None
    """The longest passage that is also in the corpus."""
    origin: dict[str, Any]
    trace: list[Checkpoint]


Finished = Callable[[list[Composition]], object]
"""Is told of the melodies finished since it was last called, perhaps in another thread."""


class Batch:
    """`keep` saves some melodies and returns them as named: all at the end or, if there is
    someone to tell, as they come."""

    def __init__(
        self,
        start: Callable[[int], Chain],
        base: str | Melody | None,
        keep: Callable[[list[Composition]], list[Composition]],
        finished: Finished | None,
        progress: Progress,
    ) -> None:
        self._start, self._base, self._keep = start, base, keep
        self._finished, self._progress = finished, progress
        self._waiting: dict[int, Composition] = {}
        self._kept: list[Composition] = []
        self._done, self._due = 0, 0.0

    def run(self, seed: int, count: int) -> list[Composition]:
        if not 1 <= count <= MAX_COUNT:
            raise DescantError(f"The count must be from 1 to {MAX_COUNT:,}.")

        def finish(place: int, report: Progress) -> None:
            chain = self._start(seed + place)
            goal = chain.goal
            chain.finish(
                lambda: report("Composing", self._done * goal + chain.iteration, count * goal)
            )
            self._waiting[place] = composition_of(chain, self._base)
            self._done += 1
            if self._done < count:
                report("Composing", self._done * goal, count * goal)

        # One round leaves some cores idle. If it is the first, its melodies come the sooner.
        odd = count % CORES
        for places in (range(odd), range(odd, count)):
            map_threads(finish, places, self._report)
            if self._finished or places.stop == count:
                self._hand_over()
        return self._kept

    def _report(self, task: str, done: int, total: int) -> None:
        """Reports come one at a time, and often, so they also hand over what is ready."""
        if self._finished and time.monotonic() >= self._due:
            self._hand_over()
        self._progress(task, done, total)

    def _hand_over(self) -> None:
        ready: list[Composition] = []
        while made := self._waiting.pop(len(self._kept) + len(ready), None):
            ready.append(made)
        if ready:
            ready = self._keep(ready)
            self._kept += ready
            if self._finished:
                self._finished(ready)
            self._due = time.monotonic() + SAVE_SECONDS


def composition_of(chain: Chain, base: str | Melody | None) -> Composition:
    melody, bits = chain.melody, chain.prediction.bits_per_note
    # All that it takes to make the melody again, even if the base is gone.
    origin = {
        "model": chain.model.name,
        "base": base.name if isinstance(base, Melody) else base,
        "base_pitches": chain.base.pitches.tolist(),
        "left_out": [each.name for each in chain.model.left_out],
        "settings": asdict(replace(chain.settings, iterations=chain.iteration)),
        "seed": chain.seed,
        "acceptance": chain.acceptance,
        "bits_per_note": bits,
    }
    quotation = chain.model.quotations.longest(melody.pitches)
    return Composition(melody, chain.seed, chain.acceptance, bits, quotation, origin, chain.trace)
