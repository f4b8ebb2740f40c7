"""Proposals of new rhythm: some bars are redrawn, and every other note stays where it was."""

from dataclasses import replace
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.compose.design import ANY_ACCENT
from descant_engine.compose.moves import choose_among
from descant_engine.compose.redrawing import Target
from descant_engine.compose.retiming import EVENTS, FAILED, Span, complete, fill, rescore
from descant_engine.compose.settings import Settings
from descant_engine.model.general.form import UNKNOWN, Relation
from descant_engine.model.general.frame import STEP, VALUES, Frame, Line
from descant_engine.model.general.network import Network
from descant_engine.model.general.rhythm import RHYTHM
from descant_engine.music import TICKS, Melody, snap

LARGEST_TABLE = 400_000
SAME_RHYTHM, SAME_BAR = -9.0, 1.2
"""Log weights: of leaving the whole rhythm as it was, and of each bar's for a unit of closeness.
Where only the rhythm varies, its pitches pull it back so hard that closeness starts from -1."""

Stretch = tuple[int, int]


class Retimed(NamedTuple):
    line: Line
    kept: Ints
    """For each note, its index in the old line, or -1 if it has been redrawn."""
    dropped: Bools
    """The old line's notes that were redrawn."""
    first: int
    stop: int
    log_q_ratio: float


class RhythmMoves:
    """With `accents`, each phrase keeps its number of notes."""

    def __init__(
        self,
        network: Network,
        frame: Frame,
        target: Target,
        base: Melody,
        free: Bools,
        settings: Settings,
        accents: Ints | None,
    ) -> None:
        self._network, self._frame, self._target, self._base = network, frame, target, base
        self._line, self._free, self._sampler = Line.of(base), free, settings.sampler
        if accents is None and settings.vary == "rhythm":
            accents = np.tile(ANY_ACCENT, (len(base), 1))
        self._accents, self.counted = accents, accents is not None
        self._edges = np.append(frame.barlines, max(frame.end, frame.barlines[-1] + 1))
        self._regions = self._free_time()
        inside = [range(self._bar(start), self._bar(end - 1) + 1) for start, end in self._regions]
        self._bars = sorted({bar for bars in inside for bar in bars})
        self._pull = SAME_BAR * (settings.closeness - (settings.vary == "rhythm"))
        self._must_change = not settings.closeness
        self._base_bars = self._bar_hashes(self._line)
        self._spans: dict[tuple[int, ...], Span | None] = {}
        self._scratch, self._chances = RHYTHM.scratch(), np.empty(EVENTS)

    def is_free(self, line: Line) -> Bools:
        return np.asarray(np.searchsorted(np.ravel(self._regions), line.onsets, "right") % 2 == 1)

    def choose(self, random: Random) -> list[Stretch]:
        """Some bars, with those that return to them, cut at phrases and at the notes held."""
        first, last = choose_among(len(self._bars), self._sampler, 0, random)
        frame, target = self._frame, self._target
        chosen = np.zeros(len(frame.bars), bool)
        chosen[self._bars[first : last + 1]] = True
        ends = np.column_stack([self._edges[:-1], self._edges[1:] - 1])
        lags = target.repeat_lags[target.repeat_times.searchsorted(ends, "right") - 1]
        parents = (self._edges.searchsorted(ends - lags, "right") - 1).clip(0).tolist()
        near = (frame.bars["relation"] >= Relation.SEQUENCE) | (frame.bars["same_rhythm"] > 0)
        sources = np.where(near, frame.bars["source"], UNKNOWN).tolist()
        for bar in self._bars[last + 1 :]:
            chosen[bar] = chosen[parents[bar]].any() or (sources[bar] >= 0 and chosen[sources[bar]])
        runs = self._edges[np.flatnonzero(np.diff(chosen, prepend=False, append=False))].reshape(
            -1, 2
        )
        return self._cut(runs.tolist())

    def everything(self) -> list[Stretch]:
        return self._cut([(0, int(self._edges[-1]))])

    def redraw(
        self, old: Line, stretches: list[Stretch], random: np.random.Generator
    ) -> Retimed | None:
        """None if a note is held over the edge of a stretch, or no rhythm can fill one."""
        edges = np.ravel(stretches)
        firsts = old.onsets.searchsorted(edges)
        if (
            not len(edges)
            or ((firsts > 0) & ((old.onsets + old.durations)[firsts - 1] > edges)).any()
        ):
            return None
        room = len(old.onsets) + sum(end - start for start, end in stretches) // VALUES[0]
        *columns, kept = np.full((4, room), -1)
        new, dropped = Line(*columns), np.zeros(len(old.onsets), bool)
        taken = made = 0
        log_q_ratio, tools = 0.0, (self._scratch, self._chances)

        def copy(stop: int) -> int:
            own = slice(made, made + stop - taken)
            for ours, theirs in zip((*new, kept), (*old, np.arange(len(dropped))), strict=True):
                ours[own] = theirs[taken:stop]
            return int(own.stop)

        for (start, end), (first, stop) in zip(
            stretches, firsts.reshape(-1, 2).tolist(), strict=True
        ):
            if self.counted and first == stop:
                continue
            if (span := self._span(start, end, first, stop)) is None:
                return None
            given, note = (self._network, self._frame, self._target, span), copy(first)
            made, forward = fill(*given, new, note, random.random(len(span.completions[0])), *tools)
            if made == FAILED:
                return None
            log_q_ratio += fill(*given, old, first, np.empty(0), *tools)[1] - forward
            new.pitches[note:made] = old.pitches[first:stop] if self.counted else old.pitches[0]
            dropped[first:stop], taken = True, stop
        after, length = made, copy(len(dropped))
        line = Line(*(column[:length].copy() for column in new))
        return Retimed(line, kept[:length], dropped, int(firsts[0]), after, log_q_ratio)

    def rescore(self, line: Line, first: int, stop: int, logs: Floats) -> None:
        rescore(
            self._network,
            self._frame,
            self._target,
            line,
            first,
            min(stop, len(line.onsets)),
            logs,
            self._scratch,
        )

    def log_weight(self, line: Line) -> float:
        """For being like the base, or unlike it."""
        same = (self._bar_hashes(line) == self._base_bars)[self._bars]
        return float(self._pull * same.sum() + SAME_RHYTHM * (self._must_change and same.all()))

    def melody(self, line: Line) -> Melody:
        """Each note takes its words and marks from the base's note in its place."""
        base, starts = self._base, self._frame.phrase_starts
        ends = np.append(np.isin(line.onsets[1:], starts), True)
        source = np.arange(len(ends))
        if not self.counted:
            source = (self._line.onsets.searchsorted(line.onsets, "right") - 1).clip(0)
            source[ends] = [phrase[-1] for phrase in base.phrases]
            held = ~self.is_free(line)
            source[held] = np.flatnonzero(~self._free)
        like, free = base.take(source), self.is_free(line)
        return replace(
            like,
            onsets=np.where(free, snap(line.onsets / TICKS), like.onsets),
            durations=np.where(free, snap(line.durations / TICKS), like.durations),
            pitches=line.pitches.copy(),
            phrase_ends=ends,
            fermatas=None
            if like.fermatas is None
            else like.fermatas & (ends | ~free | self.counted),
        )

    def _bar(self, time: int) -> int:
        return int(self._frame.barlines.searchsorted(time, "right")) - 1

    def _bar_hashes(self, line: Line) -> Ints:
        bars = self._frame.barlines.searchsorted(line.onsets, "right") - 1
        return np.bincount(
            bars, (line.onsets * 8191 + line.durations) ** 2 % 1_000_003, len(self._frame.bars)
        )

    def _free_time(self) -> list[Stretch]:
        """Each run of free notes, with the rests around it as far as its barlines."""
        (onsets, durations, _), regions = self._line, []
        for first, stop in np.flatnonzero(np.diff(self._free, prepend=False, append=False)).reshape(
            -1, 2
        ):
            start, end = (
                onsets[first],
                self._edges[self._bar(onsets[stop - 1] + durations[stop - 1] - 1) + 1],
            )
            if start not in self._frame.phrase_starts:
                start = max(onsets[first - 1] + durations[first - 1], self._edges[self._bar(start)])
            regions.append(
                (int(start), int(min(end, onsets[stop]) if stop < len(onsets) else self._frame.end))
            )
        return regions

    def _cut(self, runs: list[Stretch]) -> list[Stretch]:
        stretches, starts = list[Stretch](), self._frame.phrase_starts
        for run in runs:
            for region in self._regions:
                start, end = max(run[0], region[0]), min(run[1], region[1])
                if start < end:
                    stretches += pairwise(
                        [start, *starts[(starts > start) & (starts < end)].tolist(), end]
                    )
        return stretches

    def _span(self, start: int, end: int, first: int, stop: int) -> Span | None:
        key = (start, end, first, stop) if self.counted else (start, end)
        if key not in self._spans:
            accents = (
                np.empty((0, 2), np.int64) if self._accents is None else self._accents[first:stop]
            )
            shape, span = (len(accents) + 2, (end - start) // STEP + 1, 2), None
            if (end - start) % STEP == 0 and np.prod(shape) <= LARGEST_TABLE:
                span = Span(start, end, accents, np.zeros(shape))
                complete(self._frame, span, self._chances)
            self._spans[key] = span
        return self._spans[key]
