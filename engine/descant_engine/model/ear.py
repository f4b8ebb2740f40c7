"""Hearing a melody one note at a time: `expect` the next pitch, then `hear` it."""

import math
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Float32s, Floats, Ints
from descant_engine.compiled import kernel, wide
from descant_engine.model import ppm
from descant_engine.model.blending import SILENT, combine, pick
from descant_engine.model.cues import cue_sizes, describe
from descant_engine.model.facts import Facts
from descant_engine.model.layout import LANES, Layout, lay_out, new_layout, to_pitches
from descant_engine.model.network import Network, judge
from descant_engine.model.ppm import END, ROOT, Memory, Smoothing, Tally
from descant_engine.model.reading import UNDEFINED, Reading, stem
from descant_engine.model.systems import ESCAPES, System

LONG, SHORT = 0, 1
RECALLED = 2**15
AS_WRITTEN = np.empty(0)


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
    units: Float32s


class Workings(NamedTuple):
    """What predictions were made from. Each array keeps as many recent notes as it has rows."""

    views: Floats
    """[note, memory, link, pitch]: each viewpoint's log probabilities."""
    doubts: Floats
    scenes: Float32s
    cues: Float32s


class Ear(NamedTuple):
    reading: Reading
    facts: Facts
    long: Memory
    short: Memory
    rules: Rules
    biases: Floats
    network: Network
    contexts: Ints
    """[memory, link]: the state that the melody so far has reached."""
    workings: Workings
    layout: Layout
    desk: Desk
    recall: Recall


def new_ear(
    system: System,
    reading: Reading,
    facts: Facts,
    long: Memory,
    network: Network,
    longest: int,
    learns: bool,
    kept: int = 1,
) -> Ear:
    """An ear for melodies of up to `longest` notes, which keeps the workings of `kept` notes."""
    links, pitches = len(reading.parts), len(reading.alphabet)
    bound = ppm.UNBOUNDED if system.order_bound is None else system.order_bound
    rules = Rules(
        Smoothing(ESCAPES.index(system.ltm_escape), False, bound),
        Smoothing(ESCAPES.index(system.stm_escape), True, bound),
        system.memory != "stm",
        not system.memory.startswith("ltm"),
        learns,
    )
    viewed, cued = (1, kept) if system.learned else (kept, 0)
    scene, cues = cue_sizes(links)
    workings = Workings(
        np.zeros((viewed, 2, links, pitches)),
        np.zeros((viewed, 2, links)),
        np.empty((cued, scene), np.float32),
        np.empty((cued, pitches, cues), np.float32),
    )
    desk = Desk(
        ppm.new_tally(pitches, reading.offered.shape[1]),
        np.empty(pitches + LANES),
        np.empty((2, pitches)),
        np.empty(2),
        np.empty((2, len(network.to_score)), np.float32),
    )
    recalled = 0 if learns else RECALLED
    return Ear(
        reading,
        facts,
        long,
        ppm.new_memory(links, longest),
        rules,
        np.array([system.viewpoint_bias, system.memory_bias], np.float64),
        network,
        np.zeros((2, links), np.int64),
        workings,
        new_layout(reading),
        desk,
        Recall(np.full((recalled, 2), -1), np.empty((recalled, pitches + 1))),
    )


@kernel
def study(reading: Reading, link: int, memory: Memory, pitches: Ints, spans: Ints) -> None:
    """Add whole melodies to one link's long-term memory."""
    states, edges, size = memory.states[link], memory.edges[link], memory.sizes[link]
    for melody in range(len(spans)):
        state = wide(ROOT)
        for note in range(spans[melody, 0], spans[melody, 1]):
            tail = wide(reading.tails[link, note])
            if tail != UNDEFINED:
                heard = stem(reading, link, pitches, note, pitches[note])
                state = ppm.learn(states, edges, size, state, heard, tail)
        ppm.learn(states, edges, size, state, wide(END), wide(0))


@kernel
def listen(ear: Ear, pitches: Ints, spans: Ints, log_ps: Floats, draws: Floats) -> None:
    """Hear whole melodies in turn, and fill `log_ps` with a row for each note.

    Given a uniform draw for each note, take a random walk instead, and write it into `pitches`.
    """
    long, row = ear.long, wide(0)
    for melody in range(len(spans)):
        begin(ear)
        for note in range(spans[melody, 0], spans[melody, 1]):
            expect(ear, pitches, note, row, log_ps[row])
            if len(draws):
                chances = ear.desk.halves[0]
                for at in range(len(chances)):
                    chances[at] = math.exp(log_ps[row, at])
                pitches[note] = ear.reading.alphabet[pick(chances, draws[row])]
            hear(ear, pitches, note)
            row += 1
        if ear.rules.learns:
            for link, state in enumerate(ear.contexts[LONG]):
                end, tail = wide(END), wide(0)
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
        tail = wide(reading.tails[link, note])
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
    kept = ear.workings
    views, doubts = kept.views[row % len(kept.views)], kept.doubts[row % len(kept.views)]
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
            slots, offered, tails = (
                layout.slots[link],
                reading.offered[menu],
                reading.menu_sizes[menu],
            )
            states, edges, size = held.states[link], held.edges[link], layout.used[link] * tails
            floor = ppm.predict(
                states, edges, state, smoothing, slots, offered, size, desk.tally, mass
            )
            doubts[memory, link] = to_pitches(layout, link, mass, floor * tails, view)
            if recalling:
                questions[entry, 0], questions[entry, 1] = question, references
                for at in range(len(view)):
                    answers[entry, at] = view[at]
                answers[entry, len(view)] = doubts[memory, link]
    combine(views, doubts, ear.biases, desk.halves, desk.half_doubts, log_p)
    if len(kept.cues):
        scene, cues = kept.scenes[row % len(kept.cues)], kept.cues[row % len(kept.cues)]
        network = ear.network
        describe(ear.facts, network, reading.alphabet, pitches, note, views, doubts, scene, cues)
        if len(network.to_score):
            judge(network, scene, cues, desk.units, log_p)
