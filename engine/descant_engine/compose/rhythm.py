"""Rhythms and phrase ends, predicted and sampled with the same PPM as pitch.

A symbol's stem is an event: how long until the next note, and whether this one ends a phrase. Its
tail is the place of the event, which is known. One viewpoint places it in the bar, and a second
in the phrase as well. Times are in ticks of the metre's beat, so 3/4 can teach 3/8 and 6/8.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from random import Random
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import END, ROOT, Memory
from descant_engine.model.ppm.combination import combine, normalise, pick
from descant_engine.model.sequence import LONG_TERM, SHORT_TERM
from descant_engine.music import TICKS, Melody, Meter, ticks

MOST_TEACHERS = 500
ATTEMPTS = 200
CLOSING_BARS = 4
BIASES = np.array([2.0, 7.0])
UNHEARD = 0
"""The stem of an event, or the tail of a place, that the corpus lacks."""


class Event(NamedTuple):
    span: int
    ends_phrase: bool


def events_of(melody: Melody, meter: Meter) -> list[Event]:
    """A rest counts as part of the note before it."""
    spans = ticks(np.diff(melody.onsets, append=melody.end) / meter.beat)
    return list(map(Event, spans.tolist(), melody.phrase_ends.tolist()))


class RhythmModel:
    """Learns from the melodies in `meter` or, failing those, in the metres most like it."""

    def __init__(self, melodies: Sequence[Melody], meter: Meter) -> None:
        def kinship(melody: Melody) -> tuple[bool, bool, int]:
            shared = math.gcd(melody.meter.beats, meter.beats)
            return len(melody.bars.changes) == 1, melody.meter == meter, shared

        closest = max(map(kinship, melodies))
        teachers = [melody for melody in melodies if kinship(melody) == closest]
        teachers = teachers[:: math.ceil(len(teachers) / MOST_TEACHERS)]
        self.bar, self.cycle = meter.beats * TICKS, closest[2] * TICKS
        self.stems = {Event(TICKS, False): 1}
        self.tails: dict[object, int] = {None: UNHEARD}
        self.usual = defaultdict[int, set[int]](set)
        """The stems that occur at each place in the bar."""
        self.endings = set[int]()
        self._phrases: list[int] = []
        self.memory = automaton.new_memory(2, sum(map(len, teachers)) + len(teachers))
        for melody in teachers:
            self._learn(melody)
        self.events = list(self.stems)
        self.shortest_phrase = np.quantile(self._phrases or [0], 0.05)
        """The time before which a phrase hardly ever reaches its last note."""
        self.slots = np.arange(len(self.events) + 1, dtype=np.int32)
        self.tally = automaton.new_tally(len(self.events), len(self.tails))

    def places(self, time: int, phrase_start: int) -> tuple[object, object]:
        return time % self.cycle, (time % self.cycle, time - phrase_start)

    def extend(self, start: int, given: Sequence[Event], end: int, random: Random) -> list[Event]:
        """`given`, which begins at `start`, continued until a phrase ends at the barline `end`."""
        room = len(given) + end // min(event.span for event in self.events) + 1
        body = Rhythm(self, start, room)
        for event in given[:-1]:
            body.add(event)
        if given:
            body.add(body.likelier_phrasing(given[-1].span))
        while body.time < end - CLOSING_BARS * self.bar:
            body.add(body.draw(random, end - self.bar))
        for _ in range(ATTEMPTS):
            rhythm, closed = body.branch(), False
            while rhythm.time < end and not closed:
                onset, event = rhythm.time, rhythm.draw(random, end)
                rhythm.add(event)
                closed = event.ends_phrase and onset >= end - self.bar
            if closed and onset % self.cycle in self.endings:
                break
        # If no attempt reached a cadence in the last bar, the last note makes one.
        return [*rhythm.events[:-1], Event(end - onset, True)]

    def _learn(self, melody: Melody) -> None:
        time = phrase_start = int(ticks(melody.onsets[0] / melody.meter.beat))
        contexts, events = [ROOT, ROOT], events_of(melody, melody.meter)
        for event in events:
            stem = self.stems.setdefault(event, len(self.stems) + 1)
            self.usual[time % self.cycle].add(stem)
            for view, place in enumerate(self.places(time, phrase_start)):
                tail = self.tails.setdefault(place, len(self.tails))
                contexts[view] = _learn(self.memory, view, contexts[view], stem, tail)
            self._phrases += [time - phrase_start] * event.ends_phrase
            time += event.span
            phrase_start = time if event.ends_phrase else phrase_start
        self.endings.add((time - events[-1].span) % self.cycle)
        for view in range(2):
            _learn(self.memory, view, contexts[view], END, UNHEARD)


class Rhythm:
    """A rhythm in the making, and what the model expects of it next."""

    def __init__(self, model: RhythmModel, start: int, room: int) -> None:
        self.model, self.time, self.events = model, start, list[Event]()
        self._phrase_start, self._room = start, room
        self._short = automaton.new_memory(2, room)
        self._contexts = np.zeros((2, 2), np.int64)

    def branch(self) -> "Rhythm":
        other = copy(self)
        other.events, other._contexts = [*self.events], self._contexts.copy()
        other._short = automaton.new_memory(2, self._room, self._short)
        return other

    def add(self, event: Event) -> None:
        long, short = self._contexts
        memory, stem = self.model.memory, self.model.stems.get(event, UNHEARD)
        for view, tail in enumerate(self._tails()):
            long[view] = automaton.follow(
                memory.states[view], memory.edges[view], long[view], stem, tail
            )
            short[view] = _learn(self._short, view, short[view], stem, tail)
        self.events.append(event)
        self.time += event.span
        self._phrase_start = self.time if event.ends_phrase else self._phrase_start

    def expect(self) -> Floats:
        """The probability of each of the model's events."""
        model, size = self.model, len(self.model.events)
        views, entropies, log_p = np.empty((2, 2, size)), np.empty((2, 2)), np.empty(size)
        for view, tail in enumerate(self._tails()):
            here = np.arange(len(model.tails)) == tail
            for kind, (memory, smoothing) in enumerate(
                [(model.memory, LONG_TERM), (self._short, SHORT_TERM)]
            ):
                mass, state = np.zeros(size + 1), self._contexts[kind, view]
                held = memory.states[view], memory.edges[view]
                floor = automaton.predict(
                    *held, state, smoothing, model.slots, here, size, model.tally, mass
                )
                views[kind, view] = np.log(mass[1:] + floor)
                entropies[kind, view] = normalise(views[kind, view])
        combine(views, entropies, BIASES, np.empty((2, size)), np.empty(2), log_p)
        return np.exp(log_p)

    def likelier_phrasing(self, span: int) -> Event:
        """A fragment's last note may or may not end its phrase."""
        chances = dict(zip(self.model.events, self.expect(), strict=True))
        return max(Event(span, True), Event(span, False), key=lambda event: chances.get(event, 0))

    def draw(self, random: Random, limit: int) -> Event:
        """An event that the corpus has at this place in the bar, and that ends by `limit`."""
        model = self.model
        usual = model.usual[self.time % model.cycle]
        too_soon = self.time - self._phrase_start < model.shortest_phrase
        fits = [
            stem in usual and self.time + span <= limit and not (ends_phrase and too_soon)
            for (span, ends_phrase), stem in model.stems.items()
        ]
        if not any(fits):
            return Event(TICKS - self.time % TICKS, False)
        chances = self.expect() * fits
        return model.events[pick(chances / chances.sum(), random.random())]

    def _tails(self) -> list[int]:
        places = self.model.places(self.time, self._phrase_start)
        return [self.model.tails.get(place, UNHEARD) for place in places]


def _learn(memory: Memory, view: int, state: int, stem: int, tail: int) -> int:
    return automaton.learn(
        memory.states[view], memory.edges[view], memory.sizes[view], state, stem, tail
    )
