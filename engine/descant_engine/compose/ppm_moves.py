"""The paper's proposals: new pitches on the base's rhythm, from PPM under a frozen memory."""

from collections.abc import Callable
from random import Random

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compose.moves import Passage, choose_among, softmax
from descant_engine.compose.plan import make_plan
from descant_engine.compose.revision import KEEP, PitchState, proposal_distribution, reviser
from descant_engine.compose.settings import Settings
from descant_engine.model.model import Model
from descant_engine.model.ppm.combination import pick
from descant_engine.model.prediction import Prediction
from descant_engine.music import Melody


class PpmMoves:
    """`terms` are the further terms of the log target, which Gibbs sampling has to weigh."""

    def __init__(
        self, model: Model, base: Melody, settings: Settings, terms: Callable[[Ints], float]
    ) -> None:
        compass = range(settings.compass[0], settings.compass[1] + 1) if settings.compass else ()
        self._base, self._sampler, self._terms = base, settings.sampler, terms
        self._predictor = model.predictor(base, compass)
        self._plan, start = make_plan(base, self._predictor.alphabet, settings)
        self._free: list[int] = np.flatnonzero(self._plan.free).tolist()
        self.free, self.leaders = len(self._free), self._plan.leaders
        self._draws = np.empty(len(base))
        self._chances = np.empty(len(self._predictor.alphabet))
        self._first = self._stop = self._changed = 0
        shape = len(base), len(self._chances)
        self._current, self._trial = (PitchState(start.copy(), np.empty(shape)) for _ in range(2))
        states = self._predictor.state, self._plan, self._current, self._trial
        self._revise = reviser(*states, self._draws)
        self.restore(base.with_pitches(start))

    @property
    def melody(self) -> Melody:
        return self._base.with_pitches(self._current.pitches - self._predictor.shift)

    @property
    def prediction(self) -> Prediction:
        return Prediction(self.melody, self._predictor.alphabet, self._current.log_ps.copy())

    @property
    def trial_pitches(self) -> Ints:
        return self._trial.pitches - self._predictor.shift

    def restore(self, melody: Melody) -> None:
        self._current.log_ps[:] = self._predictor.predict(melody.pitches).log_ps
        self._current.pitches[:] = self._trial.pitches[:] = melody.pitches + self._predictor.shift

    def choose(self, iteration: int, random: Random) -> None:
        first, last = choose_among(self.free, self._sampler, iteration, random)
        self._first, self._stop = self._free[first], self._free[last] + 1
        if self._sampler == "gibbs":
            self._chances = self._conditional(self._first)
            drawn = pick(self._chances, random.random())
            self._trial.pitches[self._first] = self._predictor.state.encoding.alphabet[drawn]
        else:
            for note in range(self._first, self._stop):
                self._draws[note] = random.random()

    def score(self) -> tuple[int, float, float, float]:
        scored = self._revise(self._first, self._stop)
        self._changed = scored[0]
        return scored

    def passage(self) -> Passage:
        first, notes = self._first, slice(self._first, self._stop)
        if self._sampler != "gibbs":
            proposal_distribution(self._plan, first, self._current.log_ps[first], self._chances)
        chances = zip(self._predictor.alphabet.tolist(), self._chances.tolist(), strict=True)
        old, new = self.melody.pitches[notes].tolist(), self.trial_pitches[notes].tolist()
        return Passage(first, tuple(old), tuple(new), {pitch: q for pitch, q in chances if q})

    def settle(self, accepted: bool) -> None:
        current, trial = self._current, self._trial
        if accepted:
            current.pitches[:] = trial.pitches
            current.log_ps[self._changed + 1 :] = trial.log_ps[self._changed + 1 :]
        else:
            trial.pitches[:] = current.pitches

    def _conditional(self, note: int) -> Floats:
        """The target's distribution at one note, given all of the others."""
        alphabet = self._predictor.state.encoding.alphabet
        log_ratios = np.full(len(alphabet), -np.inf)
        self._draws[note] = KEEP
        for at in np.flatnonzero(np.isfinite(self._plan.log_weights[note])):
            self._trial.pitches[note] = alphabet[at]
            _, model, weight, _ = self.score()
            log_ratios[at] = model + weight + self._terms(self.trial_pitches)
            self.settle(accepted=False)
        return softmax(log_ratios)
