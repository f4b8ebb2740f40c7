"""Putting an excerpt in place of a stretch of a piece, with all that stands around its notes."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Bools, Floats
from descant_engine.errors import DescantError
from descant_engine.music.accompaniment import Accompaniment
from descant_engine.music.bars import Bars, Changes, Meter, in_force, snap, ticks
from descant_engine.music.chord import NO_CHORD
from descant_engine.music.excerpt import Excerpt, barlines
from descant_engine.music.melody import Melody
from descant_engine.music.notes import Notes
from descant_engine.music.score import Part, Score
from descant_engine.music.timeline import Timeline, without_restatements

T = TypeVar("T")
N = TypeVar("N", bound=Notes)


@dataclass(frozen=True, eq=False)
class Splice:
    """With no excerpt it deletes, and with an empty stretch it inserts."""

    melody: Melody
    start: float
    end: float
    excerpt: Excerpt | None = None
    appends: bool = False
    """Bars inserted at a repeat sign belong to the section before it, and not the one after."""

    @property
    def length(self) -> float:
        """Of what goes in."""
        return self.excerpt.length if self.excerpt else 0.0

    @property
    def growth(self) -> float:
        return float(snap(self.length - (self.end - self.start)))

    def moved(self, times: ArrayLike) -> Floats:
        """Where those of these times that are outside the stretch will be."""
        at = np.asarray(times, float)
        return self._shifted(at[~self._within(at)])

    def result(self) -> Melody:
        melody, source = self.melody, self.excerpt.melody if self.excerpt else None
        spliced, in_place = self._line(source), not self.growth
        if in_place and melody.is_descant:
            return spliced
        timeline = self._timeline(melody.timeline, source.timeline if source else None)
        theirs, others = _same_parts(source, melody) if source else None, melody.accompaniment
        if others and (not in_place or (theirs and self._offset)):
            others = self._accompaniment(others, spliced, theirs)
        # Other parts that did not come with the excerpt may clash with its chords.
        foreign = in_place and not theirs and timeline.chords != melody.timeline.chords
        if foreign or (source and source.timeline.reharmonised):
            timeline = replace(timeline, reharmonised=True, chords_inferred=False)
        return replace(spliced, timeline=timeline, accompaniment=others)

    @property
    def _offset(self) -> float:
        """From the excerpt's own times to its new ones."""
        return self.start - self.excerpt.start if self.excerpt else 0.0

    def _line(self, source: Melody | None) -> Melody:
        """A phrase that ended with the stretch still does."""
        melody = self.melody
        if not (notes := self._notes(Part("", **melody.columns), source, not self.growth)):
            raise DescantError("A melody needs at least one note.")
        spliced = replace(melody, **notes.columns)
        ends = spliced.phrase_ends.copy()
        joins = np.flatnonzero(ticks(spliced.onsets) < ticks(self.start + self.length))[-1:]
        ends[joins] |= melody.phrase_ends[self._within(melody.onsets)][-1:].any()
        ends[-1] = True
        room = np.diff(spliced.onsets, append=np.inf)
        return replace(spliced, phrase_ends=ends, durations=snap(spliced.durations.clip(max=room)))

    def _within(self, times: ArrayLike) -> Bools:
        return (ticks(times) >= ticks(self.start)) & (ticks(times) < ticks(self.end))

    def _shifted(self, times: Floats) -> Floats:
        """A time inside the stretch stays inside whatever takes its place."""
        later = ticks(times) >= ticks(self.end)
        return snap(np.where(later, times + self.growth, times.clip(max=self.start + self.length)))

    def _notes(self, own: Part, theirs: Notes | None, ties: bool = False) -> Part:
        """Only with `ties` is a note held over a join."""
        notes = _between(own, 0, self.start, 0, ties)
        if theirs is not None and self.excerpt:
            notes = notes.joined(
                _between(theirs, self.excerpt.start, self.excerpt.end, self._offset, ties)
            )
        notes = notes.joined(_between(own, self.end, max(own.end, self.end), self.growth))
        times = np.array([onset for onset, _ in own.instrument.events])
        times = np.where(times, self._shifted(times), 0)
        events = tuple(
            zip(times.tolist(), (each for _, each in own.instrument.events), strict=True)
        )
        return replace(notes, instrument=own.instrument._replace(events=events))

    def _changes(self, own: Changes[T], theirs: Changes[T], blank: T) -> Changes[T]:
        """What held after the stretch still does."""

        def at(changes: Changes[T], time: float) -> T:
            return changes[index][1] if (index := int(in_force(changes, time))) >= 0 else blank

        if not (theirs or self.growth):
            return own
        found = {time: value for time, value in own if ticks(time) < ticks(self.start)}

        def enter(changes: Changes[T], start: float, end: float, offset: float) -> None:
            if (opening := at(changes, start)) != at(tuple(found.items()), start + offset):
                found[float(snap(start + offset))] = opening
            for time, value in changes:
                if ticks(start) <= ticks(time) < ticks(end):
                    found[float(snap(time + offset))] = value

        if (excerpt := self.excerpt) and theirs:
            enter(theirs, excerpt.start, excerpt.end, self._offset)
        if ticks(self.end) < ticks(self.melody.end):
            enter(own, self.end, max(self.end, own[-1][0] if own else 0) + 1, self.growth)
        return tuple(found.items())

    def _timeline(self, own: Timeline, theirs: Timeline | None) -> Timeline:
        def signs(times: Floats) -> Floats:
            stays = (ticks(times) == ticks(self.start)) & (not self.appends)
            return np.where(stays, times, self._shifted(times))

        def throughout(changes: Changes[T], others: Changes[T]) -> Changes[T]:
            spliced = self._changes(changes, others, changes[0][1])
            opens = spliced and not spliced[0][0]
            return without_restatements(spliced if opens else (changes[0], *spliced))

        marked = own.moved(signs)
        return replace(
            own,
            bars=self._bars(),
            keys=throughout(own.keys, theirs.keys if theirs else ()),
            tempos=throughout(own.tempos, ()),
            chords=self._changes(own.chords, theirs.chords if theirs else (), NO_CHORD),
            repeats=marked.repeats,
            endings=marked.endings,
        )

    def _bars(self) -> Bars:
        """A bar that was cut short, or that shared its number with the one before, still does."""
        own, excerpt = self.melody.bars, self.excerpt
        rows = _barlines(own, 0, self.start, 0)
        if excerpt:
            rows += _barlines(excerpt.melody.bars, excerpt.start, excerpt.end, self._offset)
        rows += _barlines(own, self.end, barlines(self.melody)[-1], self.growth)
        opening = excerpt.melody.bars.start if excerpt and not excerpt.start else 0.0
        opening = own.start if self.start else opening
        changes, renumbered, number = [(0.0, rows[0][1])], [], int(not opening)
        for onset, meter, step in rows[1:]:
            since, old = changes[-1]
            if meter != old or ticks(onset - since) % ticks(meter.bar):
                changes.append((onset, meter))
            number += step
            renumbered += [(onset, number)] * (step != 1)
        return Bars(tuple(changes), opening, tuple(renumbered))

    def _accompaniment(
        self, others: Accompaniment, spliced: Melody, theirs: Score | None
    ) -> Accompaniment:
        """The piece is no longer the file's, so its parts take the melody's times."""
        own = _at_melody_times(self.melody)

        def parts(kind: str) -> tuple[Part, ...]:
            ours = getattr(own, kind)
            return tuple(map(self._notes, ours, getattr(theirs, kind, [None] * len(ours))))

        timeline = self._timeline(own.timeline, theirs.timeline if theirs else None)
        score = replace(own, parts=parts("parts"), unpitched=parts("unpitched"), timeline=timeline)
        played = self._notes(replace(others.tune, instrument=others.instrument(others.tune)), None)
        tune = Part(others.tune.name, **spliced.columns, instrument=played.instrument)
        return replace(
            others, score=score, tune=tune, written=spliced.onsets, anchors=np.zeros((2, 1))
        )


def _between(notes: N, start: float, end: float, offset: float, ties: bool = False) -> N:
    kept = notes.take((ticks(notes.onsets) >= ticks(start)) & (ticks(notes.onsets) < ticks(end)))
    durations = kept.durations if ties else snap(kept.durations.clip(max=end - kept.onsets))
    return replace(kept, onsets=snap(kept.onsets + offset), durations=durations)


def _barlines(
    bars: Bars, start: float, end: float, offset: float
) -> list[tuple[float, Meter, int]]:
    """Each with its metre, and how far its number is from the one before."""
    lines = bars.lines(end)
    numbers, meters = bars.numbers(lines), (bars.changes[at][1] for at in bars.sections(lines))
    steps = np.diff(numbers, prepend=numbers[:1] - 1).tolist()
    rows = list(zip(snap(lines + offset).tolist(), meters, steps, strict=True))
    return rows[ticks(lines).searchsorted(ticks(start)) :]


def _at_melody_times(melody: Melody) -> Score:
    others = melody.accompaniment
    assert others
    score, moved = others.score, iter(others.parts)
    timeline = replace(score.timeline.moved(others.in_melody), tempos=melody.timeline.tempos)
    parts = tuple(next(moved) if part else part for part in score.parts)
    return replace(score, parts=parts, unpitched=others.unpitched, timeline=timeline, hinted=())


def _same_parts(source: Melody, melody: Melody) -> Score | None:
    """The source's other parts, if they are the melody's too."""

    def named(others: Accompaniment) -> tuple[object, ...]:
        score = others.score
        return score.name, [part.name for part in score.parts], len(score.unpitched)

    theirs, ours = source.accompaniment, melody.accompaniment
    return _at_melody_times(source) if theirs and ours and named(theirs) == named(ours) else None
