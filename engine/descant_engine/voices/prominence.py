"""The paper's model: the most complex voice is the one that a listener follows.

A half-open window slides over the score, and counts as a new one whenever a note enters or leaves.
A period runs from one window's start to the next. A voice's prominence in a period is its mean
complexity over the windows that overlap the period, and the most prominent sounding voice leads.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.voices.chords import covered
from descant_engine.voices.measures import complexity
from descant_engine.voices.parameters import check_window, parse_measure
from descant_engine.voices.top_notes import TopNotes

TIE = 1e-7
"""Bits. Anything closer is the noise of long sums."""


@dataclass(frozen=True, eq=False)
class Prominence:
    edges: Ints
    """Where each period starts, then where the last one ends, in milliseconds."""
    bits: Floats
    """A row for each period and a column for each part, with NaN while it rests."""
    leaders: Ints
    """The leading part in each period, or -1 in silence."""
    foreground: Bools

    @classmethod
    def of(cls, notes: TopNotes, measure: str, window: float) -> Self:
        check_window(window)
        length = max(1, round(min(1000 * window, notes.stops.max() + 1)))
        entries = np.maximum(notes.starts - length + 1, 0)
        edges = np.unique(np.concatenate([[0], entries, notes.stops]))
        lefts = edges[:-1]
        values = complexity(notes, parse_measure(measure), lefts, length).T
        oldest = np.searchsorted(lefts, lefts - length, side="right")

        held, periods = covered(
            np.searchsorted(edges, notes.starts, side="right") - 1,
            np.searchsorted(edges, notes.stops),
        )
        parts = notes.parts[held]
        present = ~np.isnan(values)
        total, count = (
            _sums_between(grid, parts, oldest[periods], periods + 1)
            for grid in (np.where(present, values, 0), present)
        )
        bits = np.full(values.T.shape, np.nan)
        bits[periods, parts] = mean = total / count

        tied = mean >= np.fmax.reduce(bits, axis=1)[periods] - TIE
        leaders = _highest(notes, held[tied], periods[tied], len(lefts))
        foreground = np.zeros(len(notes), dtype=bool)
        foreground[held[leaders[periods] == parts]] = True
        return cls(edges, bits, leaders, foreground)

    def periods(self, milliseconds: Ints) -> Ints:
        """The period at each time; the last one from the end onwards."""
        return np.searchsorted(self.edges[1:-1], milliseconds, side="right")


def highest_notes(notes: TopNotes) -> Bools:
    """The baseline: every note that starts as the highest one sounding."""
    times, moments = np.unique(notes.starts, return_inverse=True)
    held, at = covered(moments, np.searchsorted(times, notes.stops))
    top = np.zeros(len(times), dtype=np.int64)
    np.maximum.at(top, at, notes.pitches[held])
    tops = np.flatnonzero(notes.pitches == top[moments])
    highest = _highest(notes, tops, moments[tops], len(times))[moments] == notes.parts
    # A played chord's lower note may start a moment before its top.
    return np.asarray(highest & (notes.depths == 0))


def _highest(notes: TopNotes, rivals: Ints, steps: Ints, count: int) -> Ints:
    """At each step, the part of the highest rival note. In unison, the first part."""
    width = len(notes.voices)
    best = np.full(count, -1)
    np.maximum.at(best, steps, (notes.pitches[rivals] + 1) * width - 1 - notes.parts[rivals])
    return np.where(best < 0, -1, width - 1 - best % width)


def _sums_between(grid: Floats | Bools, rows: Ints, firsts: Ints, afters: Ints) -> Floats:
    sums = np.zeros((grid.shape[0], grid.shape[1] + 1))
    np.cumsum(grid, axis=1, out=sums[:, 1:])
    return sums[rows, afters] - sums[rows, firsts]
