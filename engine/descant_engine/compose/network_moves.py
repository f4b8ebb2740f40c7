"""System E's proposals: passages of pitches, or bars of rhythm, drawn from its networks."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.compose.design import Design, design_of
from descant_engine.compose.moves import UNCHANGED, Passage, choose_among, softmax
from descant_engine.compose.plan import LEADS, held_notes, make_plan
from descant_engine.compose.redrawing import MODEL, PROPOSAL, WEIGHT, Draft, redraw, spread
from descant_engine.compose.rhythm_moves import RhythmMoves, Stretch
from descant_engine.compose.sections import sections_of
from descant_engine.compose.settings import Settings
from descant_engine.compose.target import centred, target_of
from descant_engine.errors import DescantError
from descant_engine.model.general.frame import Line
from descant_engine.model.general.inputs import EVERYTHING, LOOKAHEAD, REACH
from descant_engine.model.general.pitch_inputs import PITCH
from descant_engine.model.general.style import PITCHES, Style
from descant_engine.model.model import check_length
from descant_engine.model.ppm.combination import pick
from descant_engine.model.prediction import Prediction
from descant_engine.music import TICKS, Melody

KEEP = -1.0
WITH_VARIATIONS = 0.7
"""How often a passage takes along the bars that vary it. Those that repeat it always go."""


class Scored(NamedTuple):
    draft: Draft
    timing: Floats
    """[term, note]: the rhythm's tempered model and weight. All 0 where the rhythm is fixed."""

    def log_terms(self) -> Floats:
        return np.asarray(self.draft.logs[[MODEL, WEIGHT]].sum(axis=1) + self.timing.sum(axis=1))


class NetworkMoves:
    """`terms` are the further terms of the log target, which Gibbs sampling has to weigh."""

    def __init__(
        self,
        style: Style,
        base: Melody,
        settings: Settings,
        terms: Callable[[Ints], float],
        design: Design | None,
    ) -> None:
        check_length(base)
        self._style, self._base, self._settings, self._terms = style, base, settings, terms
        lettered = not design and sections_of(settings.form)
        plan, start = make_plan(
            base, PITCHES, settings if lettered else replace(settings, form="free")
        )
        self._unheld = ~held_notes(base, settings)
        design = design or design_of(style, base, str(settings.form), plan, ~self._unheld)
        self._frame = style.frame(base, centred(design.form, settings.compass), EVERYTHING)
        self._target = target_of(style, base, settings, plan, design)
        self._rhythm: RhythmMoves | None = None
        if settings.vary != "pitch":
            given = style.weights.rhythm, self._frame, self._target, base, self._unheld
            self._rhythm = RhythmMoves(*given, settings, design.accents)
        self._scratch, self._chances = PITCH.scratch(), np.zeros((2, len(PITCHES)))
        self._changed, self._log_q_ratio, self._notes = UNCHANGED, 0.0, (0, 0, 0)
        self.restore(base.with_pitches(start))
        self.free = int((self._unheld if self._rhythm else plan.free).sum())

    @property
    def melody(self) -> Melody:
        return self._melody_of(self._current.draft.line)

    @cached_property
    def prediction(self) -> Prediction:
        return self._style.advise(self.melody)

    @cached_property
    def leaders(self) -> Ints:
        onsets, target = self._current.draft.line.onsets, self._target
        lags = target.repeat_lags[target.repeat_times.searchsorted(onsets, "right") - 1]
        return np.where(lags > 0, onsets.searchsorted(onsets - lags, "right") - 1, LEADS)

    @property
    def trial_pitches(self) -> Ints:
        return self._trial.draft.line.pitches

    def restore(self, melody: Melody) -> None:
        line, notes = Line.of(melody), len(melody)
        self._trial = Scored(
            Draft(line, self._free_in(line), np.zeros((3, notes))), np.zeros((2, notes))
        )
        self._redraw(np.full(notes, KEEP), 0, notes)
        if self._rhythm:
            self._rhythm.rescore(line, 0, notes, self._trial.timing)
        self.settle(accepted=True)

    def choose(self, iteration: int, random: Random) -> None:
        generator = np.random.default_rng(random.getrandbits(64))
        if self._rhythm and (self._settings.vary == "rhythm" or random.random() < 0.6):
            self._retime(self._rhythm, self._rhythm.choose(random), generator)
            return
        draft, sampler = self._current.draft, self._settings.sampler
        leading = np.flatnonzero(draft.free & (self.leaders == LEADS))
        if not len(leading):
            leading = np.flatnonzero(draft.free)
        if not len(leading):  # The free bars are all rests just now.
            self._trial, self._changed = self._current, UNCHANGED
            return
        first, last = leading[list(choose_among(len(leading), sampler, iteration, random))]
        drawn = np.zeros(len(draft.free), bool)
        drawn[first : last + 1] = draft.free[first : last + 1]
        spread(
            self._frame,
            self._target,
            draft,
            drawn,
            sampler == "block" and random.random() < WITH_VARIATIONS,
        )
        self._notes = int(first), int(last) + 1, int(last) + 1
        if sampler == "gibbs":
            self._gibbs(drawn, random.random())
        else:
            self._repitch(drawn, generator)

    def score(self) -> tuple[int, float, float, float]:
        if self._changed == UNCHANGED:
            return UNCHANGED, 0.0, 0.0, 0.0
        (old, new), onset = (
            (self._current, self._trial),
            self._trial.draft.line.onsets[self._changed],
        )
        model, weight = (new.log_terms() - old.log_terms()).tolist()
        if self._rhythm:
            weight += self._rhythm.log_weight(new.draft.line) - self._rhythm.log_weight(
                old.draft.line
            )
        note = max(int(self._base.onsets.searchsorted((onset + 1) / TICKS)) - 1, 0)
        return note, model, weight, self._log_q_ratio

    def passage(self) -> Passage:
        (first, *stops), lines = self._notes, (self._current.draft.line, self._trial.draft.line)
        sides = [
            Line(*(column[first:stop] for column in line))
            for line, stop in zip(lines, stops, strict=True)
        ]
        old, new = (tuple(side.pitches.tolist()) for side in sides)
        offered = {pitch: q for pitch, q in enumerate(self._chances[0].tolist()) if q > 1e-9}
        if lines[0].onsets is lines[1].onsets:
            return Passage(first, old, new, offered)
        lengths = (tuple((side.durations / TICKS).tolist()) for side in sides)
        return Passage(first, old, new, offered if self._settings.vary == "both" else {}, *lengths)

    def settle(self, accepted: bool) -> None:
        if accepted:
            self._current = self._trial
            vars(self).pop("prediction", None)
            vars(self).pop("leaders", None)

    def afresh(self, seed: int) -> Melody:
        """Everything that is free, drawn in one pass from the first note to the last."""
        generator = np.random.default_rng(seed)
        if not self._rhythm:
            self._repitch(self._current.draft.free, generator)
        elif not self._retime(self._rhythm, self._rhythm.everything(), generator):
            raise DescantError("No rhythm fits so many notes into these bars. Give it more bars.")
        return self._melody_of(self._trial.draft.line)

    def _melody_of(self, line: Line) -> Melody:
        return self._rhythm.melody(line) if self._rhythm else self._base.with_pitches(line.pitches)

    def _free_in(self, line: Line) -> Bools:
        """The notes whose pitches are drawn."""
        free = self._rhythm.is_free(line) if self._rhythm else self._unheld
        return free & (self._settings.vary != "rhythm")

    def _redraw(self, draws: Floats, first: int, stale: int) -> None:
        given = self._style.weights.pitch, self._frame, self._style.memory, self._target
        redraw(*given, self._trial.draft, draws, first, stale, self._scratch, self._chances)

    def _copy(self) -> Draft:
        (line, free, logs), timing = self._current
        self._trial = Scored(
            Draft(line._replace(pitches=line.pitches.copy()), free, logs.copy()), timing
        )
        return self._trial.draft

    def _repitch(self, drawn: Bools, generator: np.random.Generator) -> None:
        old, new = self._current.draft, self._copy()
        self._redraw(np.where(drawn, generator.random(len(drawn)), KEEP), int(drawn.argmax()), 0)
        self._log_q_ratio = float((old.logs[PROPOSAL, drawn] - new.logs[PROPOSAL, drawn]).sum())
        self._find_change()

    def _gibbs(self, drawn: Bools, draw: float) -> None:
        """One note and its repeats take a pitch together, unless they have come apart."""
        line, target, notes = self._current.draft.line, self._target, np.flatnonzero(drawn)
        rows = target.log_weights[target.times.searchsorted(line.onsets[notes], "right") - 1]
        pitches = np.flatnonzero(np.isfinite(rows).all(axis=0) & (np.ptp(line.pitches[notes]) == 0))
        self._trial, self._log_q_ratio, trials, logs = self._current, 0.0, [], []
        for pitch in pitches:
            self._copy().line.pitches[notes] = pitch
            self._redraw(np.full(len(drawn), KEEP), int(notes[0]), int(notes[-1]) + REACH + 2)
            trials.append(self._trial)
            logs.append(self._trial.log_terms().sum() + self._terms(self.trial_pitches))
        if trials:
            self._chances[0] = 0
            self._chances[0, pitches] = chances = softmax(np.array(logs))
            self._trial = trials[pick(chances, draw)]
        self._find_change()

    def _retime(
        self, rhythm: RhythmMoves, stretches: list[Stretch], generator: np.random.Generator
    ) -> bool:
        old, timing = self._current
        if not (made := rhythm.redraw(old.line, stretches, generator)):
            first = (
                min(int(old.line.onsets.searchsorted(stretches[0][0])), len(old.free) - 1)
                if stretches
                else 0
            )
            self._trial, self._changed, self._notes = (
                self._current,
                UNCHANGED,
                (first, first + 1, first + 1),
            )
            return False
        new = Draft(made.line, self._free_in(made.line), old.logs.take(made.kept, axis=1))
        self._trial = Scored(new, timing.take(made.kept, axis=1))
        drawn, stale = new.free & (made.kept < 0), made.stop + REACH + 2
        rhythm.rescore(new.line, made.first, stale, self._trial.timing)
        draws = np.where(drawn, generator.random(len(drawn)), KEEP)
        self._redraw(draws, max(made.first - LOOKAHEAD - 1, 0), stale)
        back = old.logs[PROPOSAL, made.dropped & old.free].sum()
        self._log_q_ratio = float(made.log_q_ratio + back - new.logs[PROPOSAL, drawn].sum())
        self._notes = made.first, made.stop + len(old.free) - len(new.free), made.stop
        self._find_change()
        return True

    def _find_change(self) -> None:
        old, new = np.array(self._current.draft.line), np.array(self._trial.draft.line)
        shared = min(old.shape[1], new.shape[1])
        differs = np.flatnonzero((old[:, :shared] != new[:, :shared]).any(axis=0))
        self._changed = (
            int(differs[0]) if len(differs) else UNCHANGED if old.shape == new.shape else shared - 1
        )
