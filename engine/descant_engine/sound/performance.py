"""Notes on the clock. Here times are in seconds, and places are in quarter notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.music import Melody, Score

VELOCITY = 80
ACCENTS = np.array([100, 86, 76, 68])
"""Velocities from the downbeat to the finest metrical level."""
SLOWEST, FASTEST = 10, 1000
LIFT = 0.02
"""Keys come up this early, so that a repeated note is struck again."""


@dataclass(frozen=True, eq=False)
class Performance:
    """Notes in order of starting. At each time in `clock`, the music is at that one of `places`."""

    starts: Floats
    stops: Floats
    pitches: Ints
    velocities: Ints
    clock: Floats
    places: Floats

    @classmethod
    def of_note(cls, pitch: int, seconds: float = 0.5, velocity: int = VELOCITY) -> Self:
        span = np.array([0, seconds])
        return cls(span[:1], span[1:], np.array([pitch]), np.array([velocity]), span, span)

    @property
    def seconds(self) -> float:
        return float(self.clock[-1])

    def place(self, seconds: float) -> float:
        return float(np.interp(seconds, self.clock, self.places))

    def time(self, place: float) -> float:
        return float(np.interp(place, self.places, self.clock))

    def between(self, start: float | None = None, end: float | None = None) -> "Performance":
        """The stretch between two places. Notes held across either are cut short."""
        first = 0 if start is None else self.time(start)
        last = self.seconds if end is None else max(first, self.time(end))
        kept = (self.stops > first) & (self.starts < last - 1e-9)
        inside = self.clock[(self.clock > first) & (self.clock < last)]
        clock = np.concatenate([[first], inside, [last]])
        return Performance(
            np.maximum(self.starts[kept], first) - first,
            np.minimum(self.stops[kept], last) - first,
            self.pitches[kept],
            self.velocities[kept],
            clock - first,
            np.interp(clock, self.clock, self.places),
        )


def perform(
    melody: Melody, tempo: float | None = None, accents: bool = False, phrase_rests: bool = False
) -> Performance:
    """A melody from its first note, with metrical accents and a beat's rest between phrases."""
    quarter = 60 / check_tempo(melody.tempo if tempo is None else tempo)
    pulses = np.array([meter.pulse for _, meter in melody.bars.changes])
    rests = pulses[melody.bars.sections(melody.onsets)] * melody.phrase_starts * phrase_rests
    rests[0] = 0
    starts = (melody.onsets - melody.onsets[0] + np.cumsum(rests)) * quarter
    lengths = melody.durations * quarter
    velocities = np.full(len(melody), VELOCITY)
    if accents:
        velocities = ACCENTS[np.minimum(melody.bars.levels(melody.onsets), len(ACCENTS)) - 1]
    # The place stands still during an added rest.
    clock = np.column_stack([starts - rests * quarter, starts]).ravel()
    return Performance(
        starts,
        _released(starts, starts + lengths),
        melody.pitches,
        velocities,
        np.append(clock, starts[-1] + lengths[-1]),
        np.append(melody.onsets.repeat(2), melody.end),
    )


def perform_score(
    score: Score, heard: Sequence[Bools | bool] | None = None, tempo: float | None = None
) -> Performance:
    """A score from time 0. `tempo` is the opening one; later tempos keep their proportion.

    `heard` says for each part whether it sounds, or which of its notes do.
    """
    parts = score.parts
    onsets = np.concatenate([part.onsets for part in parts])
    ends = onsets + np.concatenate([part.durations for part in parts])
    pitches = np.concatenate([part.pitches for part in parts])
    choices = zip(parts, [True] * len(parts) if heard is None else heard, strict=True)
    kept = np.flatnonzero(np.concatenate([np.full(len(p.onsets), notes) for p, notes in choices]))
    kept = kept[np.argsort(onsets[kept], kind="stable")]

    end = ends.max(initial=0)
    places = np.array([0, *(onset for onset, _ in score.timeline.tempos if 0 < onset < end), end])
    stretch = 1 if tempo is None else score.timeline.tempos[0][1] / check_tempo(tempo)
    starts, stops, clock = (
        score.timeline.seconds(q) * stretch for q in (onsets[kept], ends[kept], places)
    )
    velocities = np.full(len(kept), VELOCITY)
    return Performance(starts, _released(starts, stops), pitches[kept], velocities, clock, places)


def check_tempo(tempo: float) -> float:
    if not SLOWEST <= tempo <= FASTEST:
        raise DescantError(
            f"Tempo {tempo:g} is not between {SLOWEST} and {FASTEST} quarter notes a minute."
        )
    return tempo


def _released(starts: Floats, stops: Floats) -> Floats:
    return np.asarray(np.maximum(stops - np.minimum(LIFT, (stops - starts) / 4), starts + 0.001))
