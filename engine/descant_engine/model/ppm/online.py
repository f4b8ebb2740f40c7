"""Learning melodies and predicting them, note by note.

Links are independent until they are combined. So each takes all the notes in its turn, and only
its own automata need be in the processor's cache.
"""

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import kernel, unsigned, wide
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import END, ROOT, Automaton, automaton_of
from descant_engine.model.ppm.cache import look_up
from descant_engine.model.ppm.combination import add_weighted, combine, new_pool, weight_of
from descant_engine.model.ppm.encoding import UNDEFINED, Encoding, references_of, stem_of
from descant_engine.model.ppm.inverse_map import invert, to_pitches
from descant_engine.model.ppm.predictor_state import LONG, SHORT, PredictorState
from descant_engine.model.ppm.smoothing import predict


@kernel
def train(
    encoding: Encoding, link: int, long: Automaton, pitches: Ints, spans: Ints, times: int
) -> None:
    """Add whole melodies to one link's long-term memory or, with `times` of -1, count them out."""
    states, edges, size = long
    for melody in range(len(spans)):
        state = wide(ROOT)
        for note in range(spans[melody, 0], spans[melody, 1]):
            tail = wide(encoding.tails[link, note])
            if tail != UNDEFINED:
                stem = stem_of(encoding, link, pitches, note)
                state = automaton.extend(states, edges, size, state, stem, tail)
                automaton.count(states, state, times)
        state = automaton.extend(states, edges, size, state, wide(END), wide(0))
        automaton.count(states, state, times)


def predict_melodies(predictor: PredictorState, pitches: Ints, spans: Ints, log_ps: Floats) -> None:
    """Predict whole melodies in turn, and fill `log_ps` with a row for each note."""
    pool = new_pool(*log_ps.shape)
    for link, long in enumerate(predictor.long_term(len(log_ps) + len(spans))):
        hear_spans(predictor, predictor.encoding, link, long, pitches, spans, pool, False)
    combine(pool, predictor.options.memory_bias, log_ps)


@kernel
def hear_spans(
    predictor: PredictorState,
    actual: Encoding,
    link: int,
    long: Automaton,
    pitches: Ints,
    spans: Ints,
    pool: Floats,
    resuming: bool,
) -> None:
    """Each span is a new melody, unless `resuming`. The pool has a row for each of their notes."""
    row = 0
    for melody in range(len(spans)):
        if melody and predictor.options.learns:
            state = predictor.reached[LONG, link]
            automaton.learn(long.states, long.edges, long.size, state, wide(END), wide(0))
        if not resuming:
            reset(predictor, link)
        start, stop = spans[melody, 0], spans[melody, 1]
        hear(predictor, actual, link, long, pitches, start, stop, pool[row : row + stop - start])
        row += stop - start


@kernel
def reset(predictor: PredictorState, link: int) -> None:
    automaton.clear(automaton_of(predictor.short, link))
    predictor.reached[LONG, link] = predictor.reached[SHORT, link] = ROOT


@kernel
def hear(
    predictor: PredictorState,
    actual: Encoding,
    link: int,
    long: Automaton,
    pitches: Ints,
    start: int,
    stop: int,
    pool: Floats,
) -> None:
    """Take one link through some notes, adding its predictions of the last few to the pool's rows.

    The predictor's own encoding has each note as it is expected, and `actual` as it comes. If
    `pitches` stops short of the last note, that one is predicted but is still to be heard.
    """
    expected, options, cache = predictor.encoding, predictor.options, predictor.cache
    first, known = stop - len(pool), min(stop, len(pitches))
    references, stems = predictor.scratch.references, predictor.scratch.stems
    for note in range(start, stop):
        references[unsigned(note - start)] = references_of(expected, link, pitches, note)
    for note in range(start, known):
        stems[unsigned(note - start)] = stem_of(actual, link, pitches, note)

    for memory in range(options.first_memory, options.last_memory + 1):
        held = long if memory == LONG else automaton_of(predictor.short, link)
        frozen, state = memory == LONG and not options.learns, predictor.reached[memory, link]
        for note in range(start, stop):
            stem, measured = stems[unsigned(note - start)], references[unsigned(note - start)]
            at = look_up(cache, frozen and cache.ways > 0, link, note, state, measured)
            entry, terms = cache.entries[at], cache.terms[at]
            if note >= first and expected.tails[link, unsigned(note)] != UNDEFINED:
                if not entry.weight:
                    invert(predictor.inverse, expected, link, measured)
                    entry.weight = _predict(predictor, memory, link, held, state, note, terms)
                add_weighted(pool[unsigned(note - first), memory], terms, entry.weight)

            tail = wide(actual.tails[link, unsigned(note)])
            if note >= known or tail == UNDEFINED:
                continue
            if frozen:
                if entry.stem != stem:
                    entry.stem = stem
                    entry.next = automaton.follow(held.states, held.edges, state, stem, tail)
                state = entry.next
            else:
                state = automaton.learn(held.states, held.edges, held.size, state, stem, tail)
        predictor.reached[memory, link] = state


@kernel
def _predict(
    predictor: PredictorState,
    memory: int,
    link: int,
    held: Automaton,
    state: int,
    note: int,
    terms: Floats,
) -> float:
    """Fill in the terms of one automaton's distribution, and return the weight that it earns."""
    encoding, inverse, options = predictor.encoding, predictor.inverse, predictor.options
    tally, mass = predictor.scratch.tally, predictor.scratch.mass
    for slot in range(len(mass)):
        mass[slot] = 0
    tail_set = unsigned(encoding.tail_sets[link, unsigned(note)])
    mask, tails = encoding.tail_masks[tail_set], encoding.tail_set_sizes[tail_set]
    slots, size = inverse.slots[link], inverse.used[link] * tails
    smoothing = options.long if memory == LONG else options.short
    floor = predict(held.states, held.edges, state, smoothing, slots, mask, size, tally, mass)
    entropy = to_pitches(inverse, link, mass, floor * tails, terms)
    return weight_of(entropy, len(encoding.alphabet), options.viewpoint_bias)
