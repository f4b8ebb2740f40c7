"""A Markov chain over the pitches of one rhythm.

Its target is p(melody)^(1/temperature) times the composer's weights, under a frozen long-term
memory. Every sampler but the random walk leaves that target exactly invariant.
"""

import math
import time
from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compose.plan import make_plan
from descant_engine.compose.revision import (
    KEEP,
    UNCHANGED,
    ChainState,
    proposal_distribution,
    revise,
)
from descant_engine.compose.settings import Settings
from descant_engine.compose.step import Outcome, Step
from descant_engine.errors import DescantError
from descant_engine.model.learned.global_score import global_score
from descant_engine.model.model import Model, Predictor
from descant_engine.model.ppm.combination import pick
from descant_engine.model.prediction import Prediction, bits_of
from descant_engine.music import Melody

Steering = Callable[[Ints], float]
"""A further term of the log target, from a melody's pitches."""

ITERATIONS = {"metropolis": 5000, "block": 400, "gibbs": 300}
"""Enough for a chorale. The random walk takes one for each free note."""
MARK_EVERY = 25
REPORT_SECONDS = 0.05
QUOTATION_PENALTY = 6.0


class Mark(NamedTuple):
    """The chain as it stood at one iteration."""

    iteration: int
    bits_per_note: float
    acceptance: float
    pitches: Ints
    verdicts: Ints


class Chain:
    """Not safe to share between threads. The same seed gives the same steps, however batched."""

    def __init__(
        self,
        model: Model,
        base: Melody,
        settings: Settings = Settings(),  # noqa: B008
        seed: int = 0,
        steering: Steering | None = None,
    ) -> None:
        self.model, self.base, self.seed = model.without([base]), base, seed
        self.settings = settings = settings.for_system(model.system.learned)
        compass = range(settings.compass[0], settings.compass[1] + 1) if settings.compass else ()
        self._predictor = Predictor(self.model, base, compass)
        self.plan, start = make_plan(base, self._predictor.alphabet, settings)
        self._free: list[int] = np.flatnonzero(self.plan.free).tolist()
        if not self._free:
            raise DescantError(
                "No note is free to change: locks, range and corpus leave no choice."
            )

        self._steering = steering
        self._terms = [steering] if steering else []
        if len(fitted := model.combiner.global_weights):
            self._terms.append(global_score(fitted, model.combiner.position_priors, base))
        if settings.max_copy:
            excess = self.model.quotations.excess(settings.max_copy)
            self._terms.append(lambda pitches: -QUOTATION_PENALTY * excess(pitches))
        self._random = Random()
        self._draws = np.empty(len(base))
        self._chances = np.empty(len(self._predictor.alphabet))
        self.iteration = 0
        self.verdicts = np.zeros((2, len(base)), np.int64)
        """For each note, the acceptances and the rejections of changes that began there."""
        self._restore(start)
        self.trace: list[Mark] = []
        self._mark()

    @property
    def goal(self) -> int:
        """The iterations that make a finished melody."""
        if self.settings.iterations is not None:
            return self.settings.iterations
        return ITERATIONS.get(str(self.settings.sampler), len(self._free))

    @property
    def melody(self) -> Melody:
        return self.base.with_pitches(self._current.pitches - self._predictor.shift)

    @property
    def prediction(self) -> Prediction:
        return Prediction(self.melody, self._predictor.alphabet, self._current.log_ps.copy())

    @property
    def acceptance(self) -> float:
        """Of the proposals that would have changed something, the share accepted."""
        accepted, rejected = self.verdicts.sum(axis=1).tolist()
        return float(accepted / (accepted + rejected or 1))

    @property
    def unchanged(self) -> int:
        """Proposals of what was already there, which are neither accepted nor rejected."""
        return self.iteration - int(self.verdicts.sum())

    def sibling(self, seed: int) -> "Chain":
        """A fresh chain with the same start and target."""
        return Chain(self.model, self.base, self.settings, seed, self._steering)

    def run(self, iterations: int) -> None:
        for _ in range(iterations):
            self._iterate(reporting=False)

    def finish(self, report: Callable[[], None]) -> None:
        """Run to the goal, calling `report` before each batch."""
        batch = 1
        while self.iteration < self.goal:
            report()
            started = time.perf_counter()
            self.run(min(batch, self.goal - self.iteration))
            # Batches grow only while reports, the chances to cancel, stay frequent.
            batch *= 2 if time.perf_counter() - started < REPORT_SECONDS / 2 else 1

    def step(self) -> Step:
        """One iteration, with all of its arithmetic."""
        step = self._iterate(reporting=True)
        assert step
        return step

    def roughed_out(self) -> Melody:
        """One whole random walk within the constraints. It uses up draws, but takes no step."""
        self._draws[:] = [self._random.random() for _ in self._draws]
        self._revise(0, len(self.base))
        melody = self.base.with_pitches(self._trial.pitches - self._predictor.shift)
        self._trial.pitches[:] = self._current.pitches
        return melody

    def rewind(self, iteration: int) -> None:
        """Go back to an earlier iteration. Going on from there repeats the same steps."""
        iteration = min(max(iteration, 0), self.iteration)
        del self.trace[iteration // MARK_EVERY + 1 :]
        mark = self.trace[-1]
        self.iteration, self.verdicts = mark.iteration, mark.verdicts.copy()
        self._restore(mark.pitches)
        self._reseed()
        self.run(iteration - mark.iteration)

    def _restore(self, pitches: Ints) -> None:
        log_ps = self._predictor.predict(pitches).log_ps
        self._current = ChainState(pitches + self._predictor.shift, log_ps)
        self._trial = ChainState(self._current.pitches.copy(), np.empty_like(log_ps))
        self._term_sum = self._sum_terms(self._current)

    def _mark(self) -> None:
        pitches, alphabet = self._current.pitches - self._predictor.shift, self._predictor.alphabet
        bits = float(bits_of(self._current.log_ps, alphabet, pitches).mean())
        self.trace.append(
            Mark(self.iteration, bits, self.acceptance, pitches, self.verdicts.copy())
        )
        self._reseed()

    def _reseed(self) -> None:
        """The draws after a mark depend only on the seed and the mark, so they can be had again."""
        self._random.seed((self.seed << 32) + self.iteration)

    def _sum_terms(self, state: ChainState) -> float:
        return sum(term(state.pitches - self._predictor.shift) for term in self._terms)

    def _revise(
        self, first: int, stop: int, floor: float = -math.inf
    ) -> tuple[int, float, float, float]:
        state = self._predictor.state
        return revise(state, self.plan, self._current, self._trial, first, stop, self._draws, floor)

    def _passage(self) -> tuple[int, int]:
        """The notes to redraw next. The choice must not depend on the pitches."""
        free, random = self._free, self._random.random
        if self.settings.sampler == "walk":
            first = last = self.iteration % len(free)
        elif self.settings.sampler == "block":
            # Every scale of length is as likely, and a passage may overhang either end.
            length = int((4 * len(free)) ** random())
            first = int(random() * (len(free) + length - 1)) - length + 1
            first, last = max(first, 0), min(first + length, len(free)) - 1
        else:
            first = last = int(random() * len(free))
        return free[first], free[last] + 1

    def _conditional(self, note: int) -> Floats:
        """The target's distribution at one note, given all of the others."""
        alphabet = self._predictor.state.encoding.alphabet
        log_ratios = np.full(len(alphabet), -np.inf)
        self._draws[note] = KEEP
        for at in np.flatnonzero(np.isfinite(self.plan.log_weights[note])):
            self._trial.pitches[note] = alphabet[at]
            _, model, weight, _ = self._revise(note, note + 1)
            log_ratios[at] = model + weight + self._sum_terms(self._trial)
            self._trial.pitches[:] = self._current.pitches
        chances = np.exp(log_ratios - log_ratios.max())
        return np.asarray(chances / chances.sum())

    def _propose(self, reporting: bool) -> slice:
        """Choose a passage, and the draws that will give its new pitches."""
        first, stop = self._passage()
        if self.settings.sampler == "gibbs":
            self._chances = self._conditional(first)
            drawn = pick(self._chances, self._random.random())
            self._trial.pitches[first] = self._predictor.state.encoding.alphabet[drawn]
        else:
            for note in range(first, stop):
                self._draws[note] = self._random.random()
            if reporting:
                proposal_distribution(self.plan, first, self._current.log_ps[first], self._chances)
        return slice(first, stop)

    def _iterate(self, reporting: bool) -> Step | None:
        current, trial = self._current, self._trial
        passage, draw = self._propose(reporting), self._random.random()
        tested = self.settings.sampler in ("metropolis", "block")
        needed = math.log(draw) if tested and draw else -math.inf
        # Scoring may stop at a sure rejection, unless a report or a later term needs all of it.
        floor = -math.inf if reporting or self._terms else needed
        changed, model, weight, proposal = self._revise(passage.start, passage.stop, floor)
        term_sum = (
            self._sum_terms(trial) if self._terms and changed != UNCHANGED else self._term_sum
        )
        weight += term_sum - self._term_sum
        outcome: Outcome = "unchanged"
        if changed != UNCHANGED:
            outcome = "accepted" if model + weight + proposal > needed else "rejected"

        self.iteration += 1
        step = None
        if reporting:
            chance = math.exp(min(model + weight + proposal, 0)) if tested else 1.0
            step = self._report(passage, (model, proposal, weight), chance, draw, outcome)
        if outcome == "accepted":
            self.verdicts[0, changed] += 1
            current.pitches[:], self._term_sum = trial.pitches, term_sum
            current.log_ps[changed + 1 :] = trial.log_ps[changed + 1 :]
        elif outcome == "rejected":
            self.verdicts[1, changed] += 1
            trial.pitches[:] = current.pitches
        if self.iteration % MARK_EVERY == 0:
            self._mark()
        return step

    def _report(
        self, passage: slice, logs: tuple[float, ...], chance: float, draw: float, outcome: Outcome
    ) -> Step:
        shift, alphabet = self._predictor.shift, self._predictor.alphabet.tolist()
        old = tuple((self._current.pitches[passage] - shift).tolist())
        new = tuple((self._trial.pitches[passage] - shift).tolist())
        offered = {p: q for p, q in zip(alphabet, self._chances.tolist(), strict=True) if q}
        p, q, w = (math.exp(min(log, 700)) for log in logs)
        return Step(
            self.iteration, passage.start, old, new, offered, p, q, w, chance, draw, outcome
        )
