"""A chain that can be watched: it moves in short bursts, and leaves a picture after each."""

import time
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compose.settings import Settings
from descant_engine.compose.step import Checkpoint, Step
from descant_engine.model.prediction import Prediction
from descant_engine.music import Melody
from descant_sessions.studio.pacer import Pacer

if TYPE_CHECKING:
    from descant_engine.compose.chain import Chain

BURST_SECONDS = 0.01
TRACE_POINTS = 200
MOST_PASSED_OVER = 500
"""A very cold chain may never propose a change."""


@dataclass(frozen=True, eq=False)
class ChainState:
    """A chain at one iteration. Any thread may read it."""

    model: str
    settings: Settings
    seed: int
    iteration: int
    goal: int
    """Where a run from here stops, or has just stopped."""
    step: Step | None
    passed_over: int
    """The proposals of what was there already, between the last real one and this iteration."""
    prediction: Prediction
    acceptance: float
    outcomes: Ints
    """For each note, the acceptances and the rejections."""
    leaders: Ints
    acceptance_trace: list[float]
    bits_trace: list[float]
    checkpoint: Checkpoint
    """From shortly before, so that the latest real proposal can be taken again."""

    @property
    def melody(self) -> Melody:
        return self.prediction.melody

    @property
    def acceptances(self) -> Floats:
        """The share accepted at each note; NaN where no change has been proposed."""
        tried = self.outcomes.sum(axis=0)
        return np.asarray(self.outcomes[0] / np.where(tried, tried, np.nan))


class ChainRunner:
    def __init__(self, chain: "Chain") -> None:
        self.chain = chain
        self.moment = self._picture(None)

    def next_goal(self, iteration: int) -> int:
        """A finished chain can run on, for as long again."""
        length = max(1, self.chain.goal)
        return (iteration // length + 1) * length

    def next_real(self, iteration: int) -> int:
        """The next iteration to propose a change. The chain looks ahead; `travel` returns."""
        chain = self.chain
        chain.run(iteration - chain.iteration)
        known = bisect(chain.tested, iteration)
        while len(chain.tested) == known and chain.iteration < iteration + MOST_PASSED_OVER:
            chain.run(1)
        return chain.tested[known] if len(chain.tested) > known else chain.iteration

    def travel(self, iteration: int, seconds: float = 0) -> Iterator[ChainState]:
        """Go forwards or back to an iteration, resting `seconds` on each real proposal."""
        chain = self.chain
        if iteration < chain.iteration or chain.iteration != self.moment.iteration:
            # One short, so that the step which led there is taken again and can be shown.
            chain.rewind(iteration - 1)
            self.moment = self._picture(None)
        first, pacer, cost = len(chain.tested), Pacer(seconds), BURST_SECONDS
        while chain.iteration < iteration:
            stop = min(iteration, chain.iteration + pacer.due(len(chain.tested) - first))
            now = time.perf_counter()
            # The burst leaves time for its last step. On a long melody, that is all it holds.
            while chain.iteration < stop - 1 and time.perf_counter() + cost < now + BURST_SECONDS:
                chain.run(1)
            if chain.iteration < stop:
                before = time.perf_counter()
                self.moment = self._picture(chain.step())
                # A proposal that changes nothing is quick, and says little of the next.
                cost = max(time.perf_counter() - before, 0.9 * cost)
            yield self.moment

    def _picture(self, step: Step | None) -> ChainState:
        chain, prediction = self.chain, self.chain.prediction
        marks = chain.trace[:: 1 + len(chain.trace) // TRACE_POINTS]
        earlier = [iteration for iteration in chain.tested[-2:] if iteration < chain.iteration]
        recent = chain.trace[max(len(chain.trace) - 2, 0)]
        return ChainState(
            chain.model.name,
            chain.settings,
            chain.seed,
            chain.iteration,
            self.next_goal(max(0, chain.iteration - 1)),
            step,
            max(0, chain.iteration - 1 - max(earlier, default=recent.iteration)),
            prediction,
            chain.acceptance,
            chain.outcomes,
            chain.leaders,
            [*(mark.acceptance for mark in marks[1:]), chain.acceptance],
            [*(mark.bits_per_note for mark in marks), prediction.bits_per_note],
            recent,
        )
