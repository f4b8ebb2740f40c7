"""Several models sampling from one base, in step."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from descant_engine.progress import Progress
from descant_sessions.studio.chain_runner import ChainState
from descant_sessions.studio.pacer import Pacer
from descant_sessions.studio.sampler import Sampler, begun, reached
from descant_sessions.studio.sketch import Sketchbook
from descant_sessions.studio.sketch_composer import SketchComposer


class Comparison:
    """The chains share a seed, so that under one sampler they visit the same notes and draw the
    same numbers: only the models differ. The studio is untouched until one is adopted."""

    def __init__(
        self,
        book: Sketchbook,
        sampler: Sampler,
        composer: SketchComposer,
        models: Sequence[str],
        progress: Progress,
    ) -> None:
        self._book, self._sampler, self._progress = book, sampler, progress
        start = begun(book.sketch)
        self.base = start.melody
        self._sketches = [replace(start, model=model) for model in models]
        self._runners = [composer.runner(sketch) for sketch in self._sketches]
        self._lock = threading.Lock()
        self._paused = False

    @property
    def moments(self) -> list[ChainState]:
        return [runner.moment for runner in self._runners]

    def step(self, count: int = 1) -> None:
        """Take some iterations or, with a negative count, take them back."""
        self.pause()
        with self._lock:
            stops = [max(0, moment.iteration + count) for moment in self.moments]
            self._travel(stops, stops[0])

    def run(self, seconds: float = 0) -> None:
        """Sample to finished melodies, resting `seconds` on each iteration."""
        with self._lock:
            self._paused = False
            goals = [runner.next_goal(runner.moment.iteration) for runner in self._runners]
            pacer, taken = Pacer(seconds), 0
            while not self._paused and (now := [each.iteration for each in self.moments]) != goals:
                if due := pacer.due(taken):
                    stops = [min(at + due, goal) for at, goal in zip(now, goals, strict=True)]
                    self._travel(stops, goals[0])
                    taken += due

    def pause(self) -> None:
        self._paused = True

    def adopt(self, side: int) -> None:
        """Go on in the studio with one side's model, melody and chain."""
        moment = self.moments[side]
        self._sampler.pause()
        self._book.add(reached(self._sketches[side], moment), f"take {moment.model}'s melody")

    def _travel(self, iterations: list[int], goal: int) -> None:
        legs = zip(self._runners, iterations, strict=True)
        try:
            for _ in zip_longest(*(runner.travel(last) for runner, last in legs)):
                self._progress("Sampling", self.moments[0].iteration, goal)
        finally:
            if len(set(iterations)) == 1:
                level = min(moment.iteration for moment in self.moments)
                for runner in self._runners:
                    list(runner.travel(level))
