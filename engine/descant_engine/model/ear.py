"""Hearing a melody one note at a time: `expect` the next pitch, then `hear` it."""

import math
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Int32s, Ints
from descant_engine.compiled import kernel
from descant_engine.model import ppm
from descant_engine.model.blending import SILENT, combine, doubt
from descant_engine.model.ppm import END, ROOT, Memory, Smoothing, Tally
from descant_engine.model.reading import UNDEFINED, UNISON, Reading, reference, stem
from descant_engine.model.systems import ESCAPES, System

LONG, SHORT = 0, 1
RECALLED = 2**13


class Rules(NamedTuple):
    long: Smoothing
    short: Smoothing
    uses_long: bool
    uses_short: bool
    learns: bool


class Recall(NamedTuple):
    """A frozen memory's recent answers, by a hash of the question."""

    questions: Ints
    answers: Floats


class Desk(NamedTuple):
    """Working space. Each array of one entry a candidate pitch follows the alphabet."""

    tally: Tally
    stems: Int32s
    sharers: Floats
    mass: Floats
    halves: Floats
    half_doubts: Floats


class Ear(NamedTuple):
    reading: Reading
    long: Memory
    short: Memory
    rules: Rules
    biases: Floats
    contexts: Ints
    """[memory, link]: the state that the melody so far has reached."""
    views: Floats
    """[note, memory, link, pitch]: each viewpoint's log probabilities. Notes may share a row."""
    doubts: Floats
    desk: Desk
    recall: Recall


def new_ear(
    system: System, reading: Reading, long: Memory, longest: int, learns: bool, kept: int = 1
) -> Ear:
    """An ear for melodies of up to `longest` notes, which keeps the views of `kept` notes."""
    links, pitches = len(reading.parts), len(reading.alphabet)
    bound = ppm.UNBOUNDED if system.order_bound is None else system.order_bound
    rules = Rules(
        Smoothing(ESCAPES.index(system.ltm_escape), False, bound),
        Smoothing(ESCAPES.index(system.stm_escape), True, bound),
        system.memory != "stm",
        not system.memory.startswith("ltm"),
        learns,
    )
    stems = int(reading.stems.max(axis=2).sum(axis=1).max())
    desk = Desk(
        ppm.new_tally(stems, pitches, reading.offered.shape[1]),
        np.empty(pitches, np.int32),
        *np.empty((2, pitches + 1)),
        np.empty((2, pitches)),
        np.empty(2),
    )
    recalled = 0 if learns else RECALLED
    return Ear(
        reading,
        long,
        ppm.new_memory(links, longest),
        rules,
        np.array([system.viewpoint_bias, system.memory_bias], np.float64),
        np.zeros((2, links), np.int64),
        np.zeros((kept, 2, links, pitches)),
        np.zeros((kept, 2, links)),
        desk,
        Recall(np.full((recalled, 2), -1), np.empty((recalled, pitches + 1))),
    )


@kernel
def study(reading: Reading, link: int, memory: Memory, pitches: Ints, spans: Ints) -> None:
    """Add whole melodies to one link's long-term memory."""
    states, edges, size = memory.states[link], memory.edges[link], memory.sizes[link]
    for melody in range(len(spans)):
        state = np.int64(ROOT)
        for note in range(spans[melody, 0], spans[melody, 1]):
            tail = np.int64(reading.tails[link, note])
            if tail != UNDEFINED:
                heard = stem(reading, link, pitches, note, pitches[note])
                state = ppm.learn(states, edges, size, state, heard, tail)
        ppm.learn(states, edges, size, state, np.int64(END), np.int64(0))


@kernel
def listen(ear: Ear, pitches: Ints, spans: Ints, log_ps: Floats) -> None:
    """Hear whole melodies in turn, and fill `log_ps` with a row for each note."""
    long, row = ear.long, 0
    for melody in range(len(spans)):
        begin(ear)
        for note in range(spans[melody, 0], spans[melody, 1]):
            expect(ear, pitches, note, row, log_ps[row])
            hear(ear, pitches, note)
            row += 1
        if ear.rules.learns:
            for link, state in enumerate(ear.contexts[LONG]):
                end, tail = np.int64(END), np.int64(0)
                ppm.learn(long.states[link], long.edges[link], long.sizes[link], state, end, tail)


@kernel
def begin(ear: Ear) -> None:
    ppm.forget(ear.short)
    for link in range(len(ear.reading.parts)):
        ear.contexts[LONG, link] = ear.contexts[SHORT, link] = ROOT


@kernel
def hear(ear: Ear, pitches: Ints, note: int) -> None:
    reading, long, short, contexts = ear.reading, ear.long, ear.short, ear.contexts
    for link in range(len(reading.parts)):
        tail = np.int64(reading.tails[link, note])
        if tail == UNDEFINED:
            continue
        heard = stem(reading, link, pitches, note, pitches[note])
        states, edges, state = long.states[link], long.edges[link], contexts[LONG, link]
        if ear.rules.learns:
            contexts[LONG, link] = ppm.learn(states, edges, long.sizes[link], state, heard, tail)
        else:
            contexts[LONG, link] = ppm.follow(states, edges, state, heard, tail)
        states, edges, state = short.states[link], short.edges[link], contexts[SHORT, link]
        contexts[SHORT, link] = ppm.learn(states, edges, short.sizes[link], state, heard, tail)


@kernel
def expect(ear: Ear, pitches: Ints, note: int, row: int, log_p: Floats) -> None:
    """Fill `log_p` with the distribution of this note's pitch, given the notes heard so far."""
    reading, desk, rules = ear.reading, ear.desk, ear.rules
    views, doubts = ear.views[row % len(ear.views)], ear.doubts[row % len(ear.views)]
    questions, answers = ear.recall
    for link in range(len(reading.parts)):
        doubts[LONG, link] = doubts[SHORT, link] = SILENT
        if reading.tails[link, note] == UNDEFINED:
            continue
        references, slots = _lay_out(reading, desk, link, pitches, note)
        menu = reading.menus[link, note]
        for memory in range(2):
            if not (rules.uses_long if memory == LONG else rules.uses_short):
                continue
            view, state = views[memory, link], ear.contexts[memory, link]
            question = (state * len(reading.parts) + link) * len(reading.offered) + menu
            entry = -1
            if memory == LONG and len(questions):
                entry = ((question * 0x9E3779B1 + references * 0x85EBCA77) >> 16) % RECALLED
                if questions[entry, 0] == question and questions[entry, 1] == references:
                    for at in range(len(view)):
                        view[at] = answers[entry, at]
                    doubts[memory, link] = answers[entry, len(view)]
                    continue
            held = ear.long if memory == LONG else ear.short
            tails = reading.menu_sizes[menu]
            for slot in range(len(desk.mass)):
                desk.mass[slot] = 0
            floor = ppm.predict(
                held.states[link],
                held.edges[link],
                state,
                rules.long if memory == LONG else rules.short,
                desk.tally,
                reading.offered[menu],
                slots * tails,
                desk.mass,
            )
            doubts[memory, link] = _to_pitches(desk, slots, floor * tails, view)
            if entry >= 0:
                questions[entry, 0], questions[entry, 1] = question, references
                for at in range(len(view)):
                    answers[entry, at] = view[at]
                answers[entry, len(view)] = doubts[memory, link]
        for candidate in desk.stems:
            desk.tally.slots[candidate] = 0
    combine(views, doubts, ear.biases, desk.halves, desk.half_doubts, log_p)


@kernel
def _lay_out(reading: Reading, desk: Desk, link: int, pitches: Ints, note: int) -> tuple[int, int]:
    """Give each candidate's stem a slot. Return the link's references, packed, and the slots used."""
    stems, slots, sharers = desk.stems, desk.tally.slots, desk.sharers
    references = used = 0
    for part, row in enumerate(reading.parts[link]):
        if row >= 0:
            pitch = reference(reading, row, pitches, note)
            references = references * 128 + pitch
            for at, candidate in enumerate(reading.alphabet):
                digit = reading.stems[link, part, UNISON + candidate - pitch]
                stems[at] = stems[at] + digit if part else digit
    for candidate in stems:
        if not slots[candidate]:
            used += 1
            slots[candidate], sharers[used] = used, 0
        sharers[slots[candidate]] += 1
    return references, used


@kernel
def _to_pitches(desk: Desk, slots: int, floor: float, log_p: Floats) -> float:
    """Share each stem's probability among the pitches that give it, and return the doubt."""
    mass, sharers = desk.mass, desk.sharers
    total = slots * floor
    for slot in range(1, slots + 1):
        total += mass[slot]
    entropy, log_floor = 0.0, math.log(floor / total)
    for slot in range(1, slots + 1):
        p = (mass[slot] + floor) / total
        # Most stems have never been met, and logarithms are the slow part.
        plain = mass[slot] == 0 and sharers[slot] == 1
        mass[slot] = log_floor if plain else math.log(p / sharers[slot])
        entropy -= p * mass[slot]
    for at, candidate in enumerate(desk.stems):
        log_p[at] = mass[desk.tally.slots[candidate]]
    return doubt(entropy, len(log_p))
