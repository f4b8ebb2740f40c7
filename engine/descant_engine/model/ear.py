"""Hearing a melody one note at a time: `expect` the next pitch, then `hear` it."""

import math
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import kernel
from descant_engine.model import ppm
from descant_engine.model.blending import SILENT, combine
from descant_engine.model.layout import LANES, Layout, lay_out, new_layout, to_pitches
from descant_engine.model.ppm import END, ROOT, Memory, Smoothing, Tally
from descant_engine.model.reading import UNDEFINED, Reading, stem
from descant_engine.model.systems import ESCAPES, System

LONG, SHORT = 0, 1
RECALLED = 2**15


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
    """Working space."""

    tally: Tally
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
    layout: Layout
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
    desk = Desk(
        ppm.new_tally(pitches, reading.offered.shape[1]),
        np.empty(pitches + LANES),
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
        new_layout(reading),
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
    long, row = ear.long, np.int64(0)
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
    reading, layout, desk, rules = ear.reading, ear.layout, ear.desk, ear.rules
    views, doubts = ear.views[row % len(ear.views)], ear.doubts[row % len(ear.views)]
    (questions, answers), links, mass = ear.recall, len(reading.parts), desk.mass
    for link in range(links):
        if reading.tails[link, note] != UNDEFINED:
            lay_out(layout, reading, link, pitches, note)
    for memory, (held, smoothing, used) in enumerate(
        ((ear.long, rules.long, rules.uses_long), (ear.short, rules.short, rules.uses_short))
    ):
        recalling = memory == LONG and len(questions) > 0
        for link in range(links):
            if not used or reading.tails[link, note] == UNDEFINED:
                doubts[memory, link] = SILENT
                continue
            view, state = views[memory, link], ear.contexts[memory, link]
            menu, references = reading.menus[link, note], layout.references[link]
            question = (state * links + link) * len(reading.offered) + menu
            entry = ((question * 0x9E3779B1 + references) * 0x85EBCA77 >> 32) & (RECALLED - 1)
            if recalling and questions[entry, 0] == question and questions[entry, 1] == references:
                for at in range(len(view)):
                    view[at] = answers[entry, at]
                doubts[memory, link] = answers[entry, len(view)]
                continue

            for slot in range(len(mass)):
                mass[slot] = 0
            slots, offered, tails = layout.slots[link], reading.offered[menu], reading.menu_sizes[menu]
            states, edges, size = held.states[link], held.edges[link], layout.used[link] * tails
            floor = ppm.predict(states, edges, state, smoothing, slots, offered, size, desk.tally, mass)
            doubts[memory, link] = to_pitches(layout, link, mass, floor * tails, view)
            if recalling:
                questions[entry, 0], questions[entry, 1] = question, references
                for at in range(len(view)):
                    answers[entry, at] = view[at]
                answers[entry, len(view)] = doubts[memory, link]
    combine(views, doubts, ear.biases, desk.halves, desk.half_doubts, log_p)
