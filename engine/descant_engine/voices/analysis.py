"""One score under one method, measure and window: its foreground, and how its voices stand."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.voices.learned import learned_foreground
from descant_engine.voices.parameters import parse_measure, parse_method
from descant_engine.voices.prominence import Prominence, highest_notes
from descant_engine.voices.top_notes import TopNotes

LINGER = 400
"""Milliseconds that a bar or a lead outlasts its note, so that staccato does not flicker."""


@dataclass(frozen=True, eq=False)
class VoiceAnalysis:
    """The method finds the foreground. The measure and window give every voice's prominence."""

    notes: TopNotes
    method: str
    measure: str
    window: float
    prominence: Prominence
    foreground: Bools

    @classmethod
    def of(cls, notes: TopNotes, method: str, measure: str, window: float) -> Self:
        method, measure = parse_method(method), parse_measure(measure)
        prominence = Prominence.of(notes, measure, window)
        finder = {"learned": learned_foreground, "highest": highest_notes}.get(method)
        foreground = finder(notes) if finder else prominence.foreground
        return cls(notes, method, measure, window, prominence, foreground)

    def changed(self, method: str, measure: str, window: float) -> Self:
        """The same score under other settings, reusing a foreground that they do not affect."""
        if (method, measure, window) == (self.method, self.measure, self.window):
            return self
        if method != self.method or method == "entropy":
            return self.of(self.notes, method, measure, window)
        prominence = Prominence.of(self.notes, measure := parse_measure(measure), window)
        return replace(self, measure=measure, window=window, prominence=prominence)

    @cached_property
    def ceiling(self) -> float:
        """The bits that fill a bar. A few brief peaks may pass it."""
        return max(1.0, float(np.nanpercentile(self.prominence.bits, 99.5)))

    @property
    def shares(self) -> Floats:
        """Each part's share of the foreground, by time."""
        notes, chosen = self.notes, self.foreground
        seconds = np.bincount(notes.parts[chosen], notes.seconds[chosen], len(notes.voices))
        return np.asarray(seconds / (seconds.sum() or 1))

    @property
    def mean_bits(self) -> Floats:
        """Each part's prominence, averaged over the time that it sounds. 0 if it never does."""
        bits, lengths = self.prominence.bits, np.diff(self.prominence.edges)
        return np.asarray(lengths @ np.nan_to_num(bits) / np.maximum(lengths @ ~np.isnan(bits), 1))

    def levels(self, quarters: ArrayLike) -> Floats:
        """A row for each time and a column for each part's prominence, with NaN in a rest."""
        prominence, now = self.prominence, np.atleast_1d(self.notes.milliseconds(quarters))
        heard = self._last_heard[prominence.periods(now)]
        bits = np.take_along_axis(prominence.bits, heard, axis=0)
        return np.where(now[:, None] < prominence.edges[heard + 1] + LINGER, bits, np.nan)

    def leaders(self, quarters: ArrayLike) -> Ints:
        """The part that leads at each time, or -1 where none does."""
        now = np.atleast_1d(self.notes.milliseconds(quarters))
        starts, stops, parts = self._leads
        latest = np.searchsorted(starts, now, side="right") - 1
        return np.where(now < stops[latest] + LINGER, parts[latest], -1)

    @cached_property
    def _last_heard(self) -> Ints:
        """For each period and part, the latest period in which the part sounded."""
        bits = self.prominence.bits
        return np.maximum.accumulate(np.arange(len(bits))[:, None] * ~np.isnan(bits), axis=0)

    @cached_property
    def _leads(self) -> Ints:
        """The starts, stops and parts of the stretches of leading, after one of nobody's."""
        notes, edges, leaders = self.notes, self.prominence.edges, self.prominence.leaders
        if self.method == "entropy":
            leads = np.array([edges[:-1], edges[1:], leaders])[:, leaders >= 0]
        else:
            leads = np.array([notes.starts, notes.stops, notes.parts])
            leads = leads[:, notes.in_order(self.foreground)]
        return np.insert(leads, 0, -1, axis=1)
