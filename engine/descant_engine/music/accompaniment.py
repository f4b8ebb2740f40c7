"""The rest of the piece that a melody was taken from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music.bars import snap, ticks
from descant_engine.music.key import Key
from descant_engine.music.notes import Notes
from descant_engine.music.score import Part, Score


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
    """For each of those notes, its onset in the melody."""
    anchors: Floats
    """[melody, score]: times that are the same moment. Between them the two keep in proportion."""

    @property
    def parts(self) -> tuple[Part, ...]:
        """The pitched parts, at the melody's times."""
        return tuple(self._moved(part) for part in self.score.parts if part)

    @property
    def unpitched(self) -> tuple[Part, ...]:
        return tuple(map(self._moved, self.score.unpitched))

    def around(self, melody: Notes) -> Score:
        """The score with another tune as its first part, timed as the first was where it can be."""
        onsets = _mapped(melody.onsets, *self.anchors)
        durations = _mapped(melody.onsets + melody.durations, *self.anchors) - onsets
        written, times = ticks(self.written), ticks(melody.onsets)
        old = np.searchsorted(written, times).clip(max=len(written) - 1)
        stays = written[old] == times
        lasts = stays & (np.append(written[1:], -1)[old] == np.append(times[1:], -1))
        timed = {
            "onsets": np.where(stays, self.tune.onsets[old], onsets),
            "durations": np.where(lasts, self.tune.durations[old], durations),
        }
        tune = Part(self.tune.name, **melody.columns | timed, instrument=self.tune.instrument)
        parts = list(self.score.parts)
        beneath = parts.pop(self.part)
        return replace(self.score, parts=(tune.joined(beneath).in_order(), *parts))

    def transposed(self, semitones: int, key: Key, move: Callable[[Floats, Ints], Ints]) -> Self:
        """`move` gives new pitches for notes at the melody's times."""

        def moved(part: Part) -> Part:
            onsets = _mapped(part.onsets, *self.anchors[::-1]).clip(0)
            return replace(part, pitches=move(onsets, part.pitches).clip(0, 127))

        parts, timeline = self.score.parts, self.score.timeline.transposed(semitones, key)
        score = replace(self.score, parts=tuple(map(moved, parts)), timeline=timeline)
        return replace(self, score=score, tune=moved(self.tune))

    def _moved(self, part: Part) -> Part:
        """An introduction that starts before the melody's time 0 is cut there."""
        starts, ends = (
            _mapped(times, *self.anchors[::-1]).clip(0)
            for times in (part.onsets, part.onsets + part.durations)
        )
        times = _mapped(
            np.array([onset for onset, _ in part.instrument.events]), *self.anchors[::-1]
        )
        messages = (message for _, message in part.instrument.events)
        events = tuple(zip(times.clip(0).tolist(), messages, strict=True))
        instrument = part.instrument._replace(events=events)
        moved = replace(part, onsets=starts, durations=snap(ends - starts), instrument=instrument)
        return moved.take(ends > starts)


def _mapped(times: Floats, anchors: Floats, targets: Floats) -> Floats:
    """Beyond the anchors, time goes on at their mean rate."""
    rate = np.ptp(targets) / np.ptp(anchors) if len(anchors) > 1 else 1
    beyond = times - times.clip(anchors[0], anchors[-1])
    return snap(np.interp(times, anchors, targets) + beyond * rate)
