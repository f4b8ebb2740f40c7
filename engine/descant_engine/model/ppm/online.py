"""Prediction one note at a time: `predict_next`, and then `observe` the pitch that came."""

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import kernel, wide
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import END, ROOT, Memory
from descant_engine.model.ppm.combination import NO_PREDICTION, combine
from descant_engine.model.ppm.encoding import UNDEFINED, Encoding, stem
from descant_engine.model.ppm.inverse_map import invert, to_pitches
from descant_engine.model.ppm.predictor_state import CACHE_SIZE, LONG, SHORT, PredictorState


@kernel
def train_memory(encoding: Encoding, link: int, memory: Memory, pitches: Ints, spans: Ints) -> None:
    """Add whole melodies to one link's long-term memory."""
    states, edges, size = memory.states[link], memory.edges[link], memory.sizes[link]
    for melody in range(len(spans)):
        state = wide(ROOT)
        for note in range(spans[melody, 0], spans[melody, 1]):
            tail = wide(encoding.tails[link, note])
            if tail != UNDEFINED:
                heard = stem(encoding, link, pitches, note, pitches[note])
                state = automaton.learn(states, edges, size, state, heard, tail)
        automaton.learn(states, edges, size, state, wide(END), wide(0))


@kernel
def predict_melodies(predictor: PredictorState, pitches: Ints, spans: Ints, log_ps: Floats) -> None:
    """Predict whole melodies in turn, and fill `log_ps` with a row for each note."""
    long, row = predictor.long, wide(0)
    for melody in range(len(spans)):
        reset(predictor)
        for note in range(spans[melody, 0], spans[melody, 1]):
            predict_next(predictor, pitches, note, row, log_ps[row])
            observe(predictor, pitches, note)
            row += 1
        if predictor.options.learns:
            for link, state in enumerate(predictor.reached[LONG]):
                end, tail = wide(END), wide(0)
                automaton.learn(
                    long.states[link], long.edges[link], long.sizes[link], state, end, tail
                )


@kernel
def reset(predictor: PredictorState) -> None:
    automaton.forget(predictor.short)
    for link in range(len(predictor.encoding.parts)):
        predictor.reached[LONG, link] = predictor.reached[SHORT, link] = ROOT


@kernel
def observe(predictor: PredictorState, pitches: Ints, note: int) -> None:
    encoding, reached = predictor.encoding, predictor.reached
    long, short = predictor.long, predictor.short
    for link in range(len(encoding.parts)):
        tail = wide(encoding.tails[link, note])
        if tail == UNDEFINED:
            continue
        heard = stem(encoding, link, pitches, note, pitches[note])
        states, edges, state = long.states[link], long.edges[link], reached[LONG, link]
        if predictor.options.learns:
            reached[LONG, link] = automaton.learn(
                states, edges, long.sizes[link], state, heard, tail
            )
        else:
            reached[LONG, link] = automaton.follow(states, edges, state, heard, tail)
        states, edges, state = short.states[link], short.edges[link], reached[SHORT, link]
        reached[SHORT, link] = automaton.learn(states, edges, short.sizes[link], state, heard, tail)


@kernel
def predict_next(
    predictor: PredictorState, pitches: Ints, note: int, row: int, log_p: Floats
) -> None:
    """Fill `log_p` with the distribution of this note's pitch, given the notes heard so far."""
    encoding, inverse, scratch = predictor.encoding, predictor.inverse, predictor.scratch
    options, kept = predictor.options, predictor.intermediates
    distributions = kept.distributions[row % len(kept.entropies)]
    entropies = kept.entropies[row % len(kept.entropies)]
    (keys, values), links, mass = predictor.cache, len(encoding.parts), scratch.mass
    for link in range(links):
        if encoding.tails[link, note] != UNDEFINED:
            invert(inverse, encoding, link, pitches, note)
    long = predictor.long, options.long, options.uses_long
    short = predictor.short, options.short, options.uses_short
    for memory, (held, smoothing, used) in enumerate((long, short)):
        caching = memory == LONG and len(keys) > 0
        for link in range(links):
            if not used or encoding.tails[link, note] == UNDEFINED:
                entropies[memory, link] = NO_PREDICTION
                continue
            distribution, state = distributions[memory, link], predictor.reached[memory, link]
            tail_set, references = encoding.tail_sets[link, note], inverse.references[link]
            key = (state * links + link) * len(encoding.tail_masks) + tail_set
            entry = ((key * 0x9E3779B1 + references) * 0x85EBCA77 >> 32) & (CACHE_SIZE - 1)
            if caching and keys[entry, 0] == key and keys[entry, 1] == references:
                for at in range(len(distribution)):
                    distribution[at] = values[entry, at]
                entropies[memory, link] = values[entry, len(distribution)]
                continue

            for slot in range(len(mass)):
                mass[slot] = 0
            mask, tails = encoding.tail_masks[tail_set], encoding.tail_set_sizes[tail_set]
            states, edges, size = held.states[link], held.edges[link], inverse.used[link] * tails
            floor = automaton.predict(
                states,
                edges,
                state,
                smoothing,
                inverse.slots[link],
                mask,
                size,
                scratch.tally,
                mass,
            )
            entropies[memory, link] = to_pitches(inverse, link, mass, floor * tails, distribution)
            if caching:
                keys[entry, 0], keys[entry, 1] = key, references
                for at in range(len(distribution)):
                    values[entry, at] = distribution[at]
                values[entry, len(distribution)] = entropies[memory, link]
    by_memory, memory_entropies = scratch.by_memory, scratch.memory_entropies
    combine(distributions, entropies, predictor.biases, by_memory, memory_entropies, log_p)
