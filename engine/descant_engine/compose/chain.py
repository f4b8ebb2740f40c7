"""A Markov chain over melodies.

Its target is p(melody)^(1/temperature) times the composer's weights. Every sampler but the random
walk leaves that target exactly invariant.
"""

import math
import time
from bisect import bisect
from collections.abc import Callable
from dataclasses import replace
from random import Random

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.compose.descant import in_background
from descant_engine.compose.design import Design
from descant_engine.compose.moves import NOTHING_FREE, UNCHANGED, Moves
from descant_engine.compose.settings import Settings
from descant_engine.compose.step import Checkpoint, Outcome, Step
from descant_engine.compose.target import modal_terms
from descant_engine.errors import DescantError
from descant_engine.model.model import Model
from descant_engine.model.prediction import Prediction
from descant_engine.music import Melody

Steering = Callable[[Ints], float]
"""A further term of the log target, from a melody's pitches."""

ITERATIONS = {"metropolis": 5000, "block": 200, "gibbs": 300}
"""Enough for a chorale. The random walk takes one for each free note."""
NOTES_A_BLOCK = 20
"""In a very long melody, the block sampler takes an iteration for each so many notes."""
CHECKPOINT_EVERY = 25
REPORT_SECONDS = 0.05
QUOTATION_PENALTY = 6.0
SCATTERING = (0.05, 20.0, 1.0, 3.0)
"""The temperatures at which the starts of scattered chains are drawn."""


class Chain:
    """Not safe to share between threads. The same seed gives the same steps, however batched.

    A learned model follows a `design` if given one, and otherwise the base's own.
    """

    def __init__(
        self,
        model: Model,
        base: Melody,
        settings: Settings = Settings(),  # noqa: B008
        seed: int = 0,
        steering: Steering | None = None,
        design: Design | None = None,
    ) -> None:
        self.model, self.base, self.seed = model.without([base]), base, seed
        self.settings = settings = settings.for_system(model.system.learned)
        self._steering, self._design = steering, design
        self._terms = [steering] if steering else []
        if settings.max_copy and self.model.melodies:
            excess = self.model.quotations.excess(settings.max_copy)
            self._terms.append(lambda pitches: -QUOTATION_PENALTY * excess(pitches))
        if (others := base.accompaniment) and others.cantus and settings.vary == "pitch":
            self._terms.append(in_background(base, others.parts[0]))
        self._moves = self._new_moves()
        if not self._moves.free:
            raise DescantError(NOTHING_FREE)
        if self.model.style:
            self._terms += modal_terms(base, self._moves.free)
        self._random = Random()
        self.iteration = 0
        self._outcomes = np.zeros((2, len(base)), np.int64)
        self.tested: list[int] = []
        """The iterations whose proposal would have changed something."""
        self._term_sum = self._sum_terms(self.melody.pitches)
        self.trace: list[Checkpoint] = []
        self._checkpoint()

    @property
    def goal(self) -> int:
        """The iterations that make a finished melody."""
        sampler, free = str(self.settings.sampler), self._moves.free
        if self.settings.iterations is not None:
            return self.settings.iterations
        return max(ITERATIONS.get(sampler, free), free // NOTES_A_BLOCK * (sampler == "block"))

    @property
    def melody(self) -> Melody:
        return self._moves.melody

    @property
    def prediction(self) -> Prediction:
        return self._moves.prediction

    @property
    def leaders(self) -> Ints:
        """The earlier note that each note repeats, or -1."""
        return self._moves.leaders

    @property
    def outcomes(self) -> Ints:
        """For each note, the acceptances and the rejections of changes that began there."""
        notes = np.searchsorted(self.base.onsets, self.melody.onsets + 1e-6) - 1
        return np.asarray(self._outcomes[:, notes.clip(0)])

    @property
    def acceptance(self) -> float:
        """Of the proposals that would have changed something, the share accepted."""
        accepted, rejected = self._outcomes.sum(axis=1).tolist()
        return float(accepted / (accepted + rejected or 1))

    @property
    def unchanged(self) -> int:
        """Proposals of what was already there, which are neither accepted nor rejected."""
        return self.iteration - int(self._outcomes.sum())

    def sibling(self, seed: int) -> "Chain":
        """A fresh chain with the same start and target."""
        return Chain(self.model, self.base, self.settings, seed, self._steering, self._design)

    def scattered(self, seed: int) -> "Chain":
        """A fresh chain with the same target, which starts far from its neighbours: by its seed,
        from the tamest melody, the wildest, or something between."""
        sampler = "walk" if self.settings.vary == "pitch" else "block"
        heat = SCATTERING[seed % len(SCATTERING)]
        loose = replace(self.settings, temperature=heat, closeness=0, sampler=sampler)
        scout = Chain(self.model, self.base, loose, seed, None, self._design)
        scout.run(self._moves.free)
        chain = self.sibling(seed)
        start = scout.prediction
        chain.trace[0] = chain.trace[0]._replace(
            melody=start.melody, bits_per_note=start.bits_per_note
        )
        chain.rewind(0)
        return chain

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

    def rewind(self, iteration: int) -> None:
        """Go back to an earlier iteration. Going on from there repeats the same steps."""
        iteration = min(max(iteration, 0), self.iteration)
        del self.trace[bisect(self.trace, iteration, key=lambda mark: mark.iteration) :]
        self._restore(self.trace[-1])
        self.run(iteration - self.iteration)

    def skip_to(self, mark: Checkpoint) -> None:
        """Go ahead to where this chain stood in an earlier run, unless its model has changed."""
        now = self.iteration
        if mark.iteration > now and np.isin(mark.melody.pitches, self.prediction.alphabet).all():
            self._restore(mark)
            if math.isclose(self.prediction.bits_per_note, mark.bits_per_note):
                self.trace.append(mark)
            else:
                self.rewind(now)

    def _restore(self, mark: Checkpoint) -> None:
        self.iteration, self._outcomes = mark.iteration, mark.outcomes.copy()
        del self.tested[bisect(self.tested, mark.iteration) :]
        self._moves.restore(mark.melody)
        self._term_sum = self._sum_terms(mark.melody.pitches)
        self._reseed()

    def _new_moves(self) -> Moves:
        """Each kind has compiled code of its own, which is loaded only if it is needed."""
        settings, style = self.settings, self.model.style
        if settings.vary != "pitch" and (self._steering or not style):
            cause = "Steering" if style else f"Model {self.model.name}, as in the paper,"
            raise DescantError(f"{cause} works on pitches only, and cannot vary the rhythm.")
        if style:
            from descant_engine.compose.network_moves import NetworkMoves

            return NetworkMoves(style, self.base, settings, self._sum_terms, self._design)
        from descant_engine.compose.ppm_moves import PpmMoves

        return PpmMoves(self.model, self.base, settings, self._sum_terms)

    def _checkpoint(self) -> None:
        heard = self.prediction
        figures = self.iteration, heard.bits_per_note, self.acceptance
        self.trace.append(Checkpoint(*figures, heard.melody, self._outcomes.copy()))
        self._reseed()

    def _reseed(self) -> None:
        """Draws depend only on the seed and the last checkpoint, so they can be had again."""
        self._random.seed((self.seed << 32) + self.iteration)

    def _sum_terms(self, pitches: Ints) -> float:
        return sum(term(pitches) for term in self._terms)

    def _iterate(self, reporting: bool) -> Step | None:
        moves = self._moves
        moves.choose(self.iteration, self._random)
        draw, tested = self._random.random(), self.settings.sampler in ("metropolis", "block")
        needed = math.log(draw) if tested and draw else -math.inf
        note, model, weight, proposal = moves.score()
        term_sum = self._term_sum
        if self._terms and note != UNCHANGED:
            term_sum = self._sum_terms(moves.trial_pitches)
        weight += term_sum - self._term_sum
        outcome: Outcome = "unchanged"
        if note != UNCHANGED:
            outcome = "accepted" if model + weight + proposal > needed else "rejected"
        self.iteration += 1
        step = None
        if reporting:
            chance = math.exp(min(model + weight + proposal, 0)) if tested else 1.0
            p, q, w = (math.exp(min(log, 700)) for log in (model, proposal, weight))
            shown = moves.passage()
            step = Step(self.iteration, *shown[:4], p, q, w, chance, draw, outcome, *shown[4:])
        if outcome != "unchanged":
            self._outcomes[int(outcome == "rejected"), note] += 1
            self.tested.append(self.iteration)
            moves.settle(outcome == "accepted")
        if outcome == "accepted":
            self._term_sum = term_sum
        if self.iteration % CHECKPOINT_EVERY == 0:
            self._checkpoint()
        return step
