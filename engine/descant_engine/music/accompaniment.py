"""The rest of the piece that a melody was taken from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music.bars import snap, ticks
from descant_engine.music.key import Key
from descant_engine.music.notes import Notes
from descant_engine.music.score import Instrument, Part, Score


@dataclass(frozen=True, eq=False)
class Accompaniment:
    """It keeps the file's own times, so that it can go back where it came from unchanged."""

    score: Score
    """As it was read, less the tune's notes."""
    part: int
    """The index of the part that had the tune."""
    tune: Part
    """The tune as the file had it, before any rounding."""
    written: Floats
    """For each of those notes, its onset in the melody. Of those that share one, all but the last
    were too quick for the grid."""
    anchors: Floats
    """[melody, score]: times that are the same moment. Between them the two keep in proportion."""
    cantus: bool = False
    """The melody is a descant, and the first of `parts` is the tune that it was written against."""

    @property
    def parts(self) -> tuple[Part, ...]:
        """The pitched parts, at the melody's times."""
        return tuple(self._moved(part) for part in self.score.parts if part)

    @property
    def unpitched(self) -> tuple[Part, ...]:
        return tuple(map(self._moved, self.score.unpitched))

    def in_melody(self, times: Floats) -> Floats:
        """The score's times as the melody has them."""
        return mapped(times, *self.anchors[::-1])

    def in_score(self, times: Floats) -> Floats:
        return mapped(times, *self.anchors)

    def around(self, melody: Notes) -> Score:
        """The score with another tune as its first part, timed as the first was where it can be."""
        tune = self._performed(melody)
        parts = list(self.score.parts)
        if beneath := parts.pop(self.part):
            tune = replace(tune, upper=np.ones(len(tune), bool)).joined(
                replace(beneath, upper=None)
            )
        return replace(self.score, parts=(tune.in_order(), *parts))

    def transposed(self, semitones: int, key: Key, move: Callable[[Floats, Ints], Ints]) -> Self:
        """`move` gives new pitches for notes at the melody's times."""

        def moved(part: Part, onsets: Floats) -> Part:
            return replace(part, pitches=move(onsets.clip(0), part.pitches).clip(0, 127))

        parts = tuple(moved(part, self.in_melody(part.onsets)) for part in self.score.parts)
        # The file's first key may be a mere default, and so no guide to the interval.
        timeline = self.score.timeline.transposed(semitones)
        timeline = timeline.relabelled(timeline.keys[0][1], key)
        score = replace(
            self.score, parts=parts, timeline=timeline, keyed=True, signature=None, likely_key=None
        )
        return replace(self, score=score, tune=moved(self.tune, self.written))

    def instrument(self, part: Part) -> Instrument:
        """A part's instrument, with its events at the melody's times."""
        events = part.instrument.events
        times = self.in_melody(np.array([onset for onset, _ in events])).clip(0).tolist()
        messages = (message for _, message in events)
        return part.instrument._replace(events=tuple(zip(times, messages, strict=True)))

    def _performed(self, melody: Notes) -> Part:
        written, times = ticks(self.written), ticks(melody.onsets)
        old = (np.searchsorted(written, times, side="right") - 1).clip(0)
        stays = written[old] == times
        onsets = np.where(stays, self.tune.onsets[old], self.in_score(melody.onsets).clip(0))
        ends = self.in_score(melody.onsets + melody.durations)
        lasts = stays & (np.append(written[1:], -1)[old] == np.append(times[1:], -1))
        if not self.score.performed:  # Written lengths are the melody's own, unless they overlap.
            lasts &= ticks(melody.onsets + melody.durations) == np.append(times[1:], -1)
            lasts &= self.tune.durations[old] > melody.durations
        durations = np.where(ends > onsets, ends - onsets, melody.durations)
        timed = {
            "onsets": onsets,
            "durations": np.where(lasts, self.tune.durations[old], snap(durations)),
        }
        tune = Part(self.tune.name, **melody.columns | timed, instrument=self.tune.instrument)
        # An ornament comes back with the note that it led to.
        unchanged = times[stays & (melody.pitches == self.tune.pitches[old])]
        ornaments = (np.diff(written, append=-1) == 0) & np.isin(written, unchanged)
        return tune.joined(self.tune.take(ornaments)) if ornaments.any() else tune

    def _moved(self, part: Part) -> Part:
        """An introduction that starts before the melody's time 0 is cut there."""
        starts, ends = self.in_melody(np.array([part.onsets, part.onsets + part.durations])).clip(0)
        moved = replace(
            part, onsets=starts, durations=snap(ends - starts), instrument=self.instrument(part)
        )
        return moved.take(ends > starts)


def mapped(times: Floats, anchors: Floats, targets: Floats) -> Floats:
    """Times in proportion between anchors. Beyond them, time goes on at their mean rate."""
    rate = np.ptp(targets) / np.ptp(anchors) if len(anchors) > 1 else 1
    beyond = times - times.clip(anchors[0], anchors[-1])
    return snap(np.interp(times, anchors, targets) + beyond * rate)
