"""Notes on the clock. Here times are in seconds, and places are in written quarter notes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError

VELOCITY = 80
SLOWEST, FASTEST = 10, 1000
TUNE, DRUMS = 0, 9
"""MIDI channels, from 0 as they are sent."""
INSTANT = 1e-6
"""Times this close differ only by rounding."""


@dataclass(frozen=True, eq=False)
class Performance:
    """Notes in order of starting. At each time in `clock`, the music is at that one of `places`.

    At a repeat, the clock has one time twice: for the place that it leaves, and the one it goes to.
    """

    starts: Floats
    stops: Floats
    pitches: Ints
    velocities: Ints
    channels: Ints
    clock: Floats
    places: Floats
    programs: Mapping[int, int] = field(default_factory=dict)
    """By channel, for those that name an instrument."""
    written: "Performance | None" = None
    """The same music with no repeat taken, if this takes any."""

    @classmethod
    def of_note(cls, pitch: int, seconds: float = 0.5, velocity: int = VELOCITY) -> Self:
        span, note = np.array([0, seconds]), np.array([[pitch], [velocity], [TUNE]])
        return cls(span[:1], span[1:], note[0], note[1], note[2], span, span)

    @property
    def seconds(self) -> float:
        return float(self.clock[-1])

    def place(self, seconds: float) -> float:
        return float(np.interp(seconds, self.clock, self.places))

    def time(self, place: float) -> float:
        """When the music first moves on from a place, or from the next that it plays."""
        ahead = np.flatnonzero((self.places[1:] > place + INSTANT) & (np.diff(self.clock) > 0))
        if not len(ahead):
            return self.seconds
        step = slice(ahead[0], ahead[0] + 2)
        return float(np.interp(place, self.places[step], self.clock[step]))

    def between(self, start: float | None = None, end: float | None = None) -> "Performance":
        """A stretch once, as written or, with no `end`, the rest with the repeats that lie ahead.

        Notes held across either place are cut short.
        """
        if self.written and end is not None:
            return self.written.between(self.places[0] if start is None else start, end)
        first = 0 if start is None else self.time(start)
        last = self.seconds if end is None else max(first, self.time(end))
        kept = (self.stops > first + INSTANT) & (self.starts < last - INSTANT)
        inside = (self.clock > first) & (self.clock < last)
        return replace(
            self.take(np.flatnonzero(kept)),
            starts=np.maximum(self.starts[kept], first) - first,
            stops=np.minimum(self.stops[kept], last) - first,
            clock=np.r_[first, self.clock[inside], last] - first,
            places=np.r_[self.place(first), self.places[inside], self.place(last)],
        )

    def in_same_pass(self, playing: "Performance", seconds: float) -> Self:
        """Less the repeats that `playing` has taken by then, so as to join it in step."""
        ahead = np.count_nonzero((np.diff(playing.places) < 0) & (playing.clock[1:] > seconds))
        passes = [0, *np.flatnonzero(np.diff(self.places) < 0) + 1]
        first = passes[max(0, len(passes) - 1 - int(ahead))]
        return replace(self, clock=self.clock[first:], places=self.places[first:])

    def take(self, notes: Ints) -> Self:
        return replace(
            self,
            starts=self.starts[notes],
            stops=self.stops[notes],
            pitches=self.pitches[notes],
            velocities=self.velocities[notes],
            channels=self.channels[notes],
        )

    def spliced(self, spans: Sequence[tuple[float, float]]) -> "Performance":
        """These stretches of the written music, end to end."""
        pieces = [self.between(*span) for span in spans]
        delays = np.cumsum([0, *(piece.seconds for piece in pieces[:-1])])
        delayed = list(zip(pieces, delays, strict=True))
        return Performance(
            np.concatenate([piece.starts + delay for piece, delay in delayed]),
            np.concatenate([piece.stops + delay for piece, delay in delayed]),
            np.concatenate([piece.pitches for piece in pieces]),
            np.concatenate([piece.velocities for piece in pieces]),
            np.concatenate([piece.channels for piece in pieces]),
            np.concatenate([piece.clock + delay for piece, delay in delayed]),
            np.concatenate([piece.places for piece in pieces]),
            self.programs,
            written=self,
        )

    def paused(self, places: Floats, seconds: Floats) -> Self:
        """With a rest of so many seconds before each place. The place stands still meanwhile."""
        times = np.interp(places, self.places, self.clock)
        delays = np.r_[0, np.cumsum(seconds)]
        notes, marks = (
            delays[np.searchsorted(times, each + INSTANT)] for each in (self.starts, self.clock)
        )
        clock = np.r_[self.clock + marks, times + delays[:-1], times + delays[1:]]
        return replace(
            self,
            starts=self.starts + notes,
            stops=self.stops + notes,
            clock=np.sort(clock),
            places=np.sort(np.r_[self.places, places, places]),
        )


def check_tempo(tempo: float) -> float:
    if not SLOWEST <= tempo <= FASTEST:
        raise DescantError(
            f"Tempo {tempo:g} is not between {SLOWEST} and {FASTEST} quarter notes a minute."
        )
    return tempo
