"""What rhythms and accents to expect in a metre: a Markov chain over the places in its bar.

It starts from what is usual in any piece, and learns the habits of the one at hand.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music import Meter

STEPS = 24
"""To the quarter note."""
LONGEST_BAR = 6
"""Quarter notes. In a longer bar, only the beat is followed."""
RHYTHM_PRIOR, ACCENT_PRIOR = 6.0, 8.0
"""How many notes the expectations are worth, against those of the piece."""


@dataclass(frozen=True, eq=False)
class RhythmModel:
    bar: int
    pulse: int
    places: Ints
    """Where in the bar a note may start. All three are in steps."""
    transitions: Floats
    """[place, next place]: probabilities."""
    accents: Floats
    """The mean accent at each place, in standard deviations."""

    @property
    def steps(self) -> Ints:
        """[place, next place]: the shortest wait."""
        return np.asarray((self.places - self.places[:, None] - 1) % self.bar + 1)

    def learned(self, path: Ints, accents: Floats) -> Self:
        """After hearing these accents at the places with these indices."""
        size, moved = len(self.places), np.diff(path) != 0
        counts = np.zeros((size, size))
        np.add.at(counts, (path[:-1][moved], path[1:][moved]), 1)
        shifts = range(0, size, size * self.pulse // self.bar)
        pooled = sum(np.roll(counts, shift, axis=(0, 1)) for shift in shifts)
        transitions = self.transitions
        for seen in pooled - counts, counts:
            transitions = seen + RHYTHM_PRIOR * transitions
            transitions /= transitions.sum(axis=1, keepdims=True)
        means = np.bincount(path, accents, size) + ACCENT_PRIOR * self.accents
        means /= np.bincount(path, minlength=size) + ACCENT_PRIOR
        return replace(self, transitions=transitions, accents=means)

    def narrowed(self, path: Ints) -> Self:
        """With only the sixteenth notes, and the places in the pulse that are in common use."""
        used = np.bincount(self.places[path] % self.pulse, minlength=self.pulse) > len(path) / 50
        kept = used[self.places % self.pulse] | (self.places % (STEPS // 4) == 0)
        transitions = self.transitions[kept][:, kept]
        return replace(
            self, places=self.places[kept], transitions=transitions, accents=self.accents[kept]
        )


@cache
def usual_rhythms(meter: Meter) -> RhythmModel:
    if meter.bar > LONGEST_BAR or meter.unit > 8:
        meter = Meter(1, 4)
    bar, pulse = round(meter.bar * STEPS), round(meter.pulse * STEPS)
    places = np.array([place for place in range(bar) if place % 3 == 0 or place % 4 == 0])
    within = places % pulse
    # Each kind of place, with the chance of a note there and its mean accent.
    kinds = [
        (places == 0, 0.95, 1.0),
        ((within == 0) & (2 * places == bar), 0.85, 0.4),
        (within == 0, 0.75, 0.0),
        (within % 24 == 0, 0.7, -0.4),
        (within % 12 == 0, 0.45, -0.5),
        (within % 12 == 6, 0.17, -0.7),
        ((within % 8 == 0) & (pulse % 24 == 0), 0.025, -0.7),
        (within >= 0, 0.015, -0.8),
    ]
    where, struck, accents = zip(*kinds, strict=True)
    model = RhythmModel(bar, pulse, places, np.empty(0), np.select(where, accents))
    steps, chances = model.steps, np.tile(np.select(where, struck), (len(places), 1))
    # A note off the beat goes on in its own division, and most often to the very next place in it.
    division = np.gcd(within, STEPS if pulse % STEPS == 0 else STEPS // 2)[:, None]
    fine = division < STEPS // 2
    unfinished = steps < -within[:, None] % np.where(division == 8, STEPS, STEPS // 2)
    foreign = np.where(division % 3, steps % 4, steps % 3) > 0
    chances[fine & unfinished & (foreign | (division == 8) & (steps % 8 > 0))] *= 0.03
    chances[fine & (steps == division)] = 0.85
    passed = np.einsum("ik,ijk->ij", -np.log1p(-chances), steps[:, None] < steps[:, :, None])
    # A note that has outlasted some strong places is likely to outlast more.
    transitions = chances * np.exp(-2.5 * np.log1p(passed / 2))
    return replace(model, transitions=transitions / transitions.sum(axis=1, keepdims=True))
