"""What sounds together in one part, as it was played or written, and in how many voices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.music import Part, Timeline
from descant_engine.voices.chords import covered, struck_together

SPREAD, ROLL = 0.05, 0.1
"""Seconds: between the notes of a played chord, and from the first of them to the last."""
HELD = 0.7
"""The share of the time to the next onset for which a note must last to be more than legato."""
RELEASE = 0.2
"""The share of their length by which the notes of a played chord may end apart."""
INDEPENDENT = 0.1
"""The share of onsets that must be against a held note, or in two hands, for there to be voices."""
APART = 12
"""Semitones. A wider gap than this lies between two hands."""
FULL = 0.12
"""The share of onsets at which every voice must sound."""
RINGING, PEDALLED = 4, 0.3
"""Notes from so many onsets that end at once are under the pedal, if that is this share of all."""
REACH = 7
"""Semitones within which a new note is taken to replace one that rings on under the pedal."""
MOST_VOICES = 6
REGISTER = 25
"""A voice's register is its mean pitch over so many of the nearest onsets at which all sound."""


@dataclass(frozen=True, eq=False)
class Polyphony:
    """A part's notes by onset and then from the top down, with times in seconds."""

    order: Ints
    """Where each is in the part."""
    starts: Floats
    stops: Floats
    pitches: Ints
    velocities: Ints
    moments: Ints
    """The number of each note's onset. A played chord has one."""

    @classmethod
    def of(cls, part: Part, timeline: Timeline) -> Self:
        starts = timeline.seconds(part.onsets)
        stops = np.maximum(timeline.seconds(part.onsets + part.durations), starts + 1e-3)
        moments = struck_together(starts, stops, SPREAD)
        if _is_pedalled(stops, moments):
            stops = np.minimum(stops, _next_nearby(starts, part.pitches, moments))
        order = np.lexsort((-part.pitches, moments))
        velocities = np.zeros_like(part.pitches) if part.velocities is None else part.velocities
        pitches, velocities = part.pitches[order], velocities[order]
        return cls(order, starts[order], stops[order], pitches, velocities, moments[order])

    @cached_property
    def times(self) -> Floats:
        return np.minimum.reduceat(self.starts, self._firsts)

    @cached_property
    def afters(self) -> Ints:
        """For each note, the first onset through which it is not held."""
        lengths = np.maximum.reduceat(self.stops, self._firsts) - self.times
        spans = np.minimum(np.diff(self.times, append=np.inf).clip(ROLL), lengths)
        needed = np.maximum.accumulate(self.times + HELD * spans)
        return np.maximum(np.searchsorted(needed, self.stops), self.moments + 1)

    @cached_property
    def sounding(self) -> Ints:
        """The number of notes at each onset."""
        count = len(self.times)
        begun, ended = (np.bincount(at, minlength=count + 1) for at in (self.moments, self.afters))
        return np.cumsum(begun - ended)[:count]

    @cached_property
    def voice_count(self) -> int:
        """One for a line, for block chords, and for a line with a few double stops."""
        earlier = np.searchsorted(self.times[self.moments], self.times - ROLL)
        held_until = np.r_[0, np.maximum.accumulate(self.afters)][earlier]
        independent = held_until > np.arange(len(self.times))
        gaps = (np.diff(self.moments) == 0) & (np.diff(self.pitches) < -APART)
        independent[self.moments[1:][gaps]] = True
        if independent.mean() < INDEPENDENT:
            return 1
        return int(np.clip(np.quantile(self.sounding, 1 - FULL, method="lower"), 2, MOST_VOICES))

    def in_step(self, notes: Bools, others: Bools) -> Bools:
        """Which of some notes start and end with one of the others."""
        partners = np.flatnonzero(others)
        partners = partners.take(
            np.searchsorted(self.moments[others], self.moments[notes]), mode="clip"
        )
        slack = RELEASE * (self.stops - self.starts)[notes]
        close = np.abs(self.stops[partners] - self.stops[notes]) < slack
        together = self.moments[partners] == self.moments[notes]
        return np.asarray(together & (close | (self.afters[partners] == self.afters[notes])))

    def against(self, notes: Bools, others: Bools) -> Bools:
        """Which of some notes sound with one of the others, and are not in step."""
        begun = np.searchsorted(self.moments[others], self.afters[notes])
        ended = np.r_[0, np.maximum.accumulate(self.afters[others])][begun]
        return np.asarray((ended > self.moments[notes]) & ~self.in_step(notes, others))

    @cached_property
    def _firsts(self) -> Ints:
        return np.flatnonzero(np.diff(self.moments, prepend=-1))

    @cached_property
    def registers(self) -> Floats:
        """[onset, voice]. Where all voices sound, their order from the top says which is which."""
        # The cap keeps the cost linear when thousands of notes are never released.
        held, at = covered(self.moments, np.minimum(self.afters, self.moments + 64))
        pitches = self.pitches[held][np.lexsort((-self.pitches[held], at))]
        sizes = np.bincount(at)
        full = np.flatnonzero(sizes >= min(self.voice_count, sizes.max()))
        tops, registers = (np.cumsum(sizes) - sizes)[full], []
        for depth in np.linspace(0, 1, self.voice_count):
            ranks = np.rint(depth * (sizes[full] - 1)).astype(np.int64)
            line = np.pad(pitches[tops + ranks], REGISTER // 2, "reflect")
            means = np.convolve(line, np.ones(REGISTER) / REGISTER, "valid")
            registers.append(np.interp(self.times, self.times[full], means))
        return np.column_stack(registers)


def _is_pedalled(stops: Floats, moments: Ints) -> bool:
    """Whether the sustain pedal is in the notes' lengths, as transcription programs put it."""
    _, lifts = np.unique(stops.round(2), return_inverse=True)
    onsets = np.bincount(np.unique(lifts * len(lifts) + moments) // len(lifts))
    return bool(np.mean(onsets[lifts] >= RINGING) >= PEDALLED)


def _next_nearby(starts: Floats, pitches: Ints, moments: Ints) -> Floats:
    """For each note, when one within reach is next struck."""
    soonest = np.full(len(starts), np.inf)
    for pitch in np.unique(pitches):
        own, near = pitches == pitch, np.abs(pitches - pitch) <= REACH
        later = np.searchsorted(moments[near], moments[own], side="right")
        soonest[own] = np.r_[starts[near], np.inf][later]
    return np.asarray(np.maximum(soonest, starts + 1e-3))
