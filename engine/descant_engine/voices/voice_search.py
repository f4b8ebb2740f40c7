"""Finding the voices in one part, from its notes alone.

A beam search takes the notes in order and gives each to a voice, at the least total cost. The
costs follow the rules of voice leading: small steps, few rests, one note at a time, no crossing.
"""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import compiled
from descant_engine.voices.polyphony import Polyphony

BEAM = 16


class Costs(NamedTuple):
    """What a voice pays to take a note. They come from training/voice_separation.py."""

    leap: float = 1.0
    """For the logarithm of the interval. The others are relative to this."""
    wide_leap: float = 0.1
    register: float = 0.036
    """This and `wide_leap` are for each semitone."""
    entry: float = 1.0
    rest: float = 1.0
    overlap: float = 3.5
    chord: float = 4.0
    chord_span: float = 0.1
    uneven_chord: float = 2.8
    crossing: float = 1.4
    crossing_a_rest: float = 0.3
    rhythm: float = 0.28
    """For a change of note value."""
    dynamics: float = 0.08


COSTS = Costs()


def search_voices(notes: Polyphony, costs: Costs = COSTS) -> Ints:
    """The voice of each note, from 0 at the top."""
    usual = np.median(notes.stops - notes.starts)
    columns = notes.starts / usual, notes.stops / usual, notes.pitches, notes.velocities
    return _search(*columns, notes.moments, notes.afters, notes.registers, costs)


@compiled
def _search(
    starts: Floats,
    stops: Floats,
    pitches: Ints,
    velocities: Ints,
    moments: Ints,
    afters: Ints,
    registers: Floats,
    costs: Costs,
) -> Ints:
    """A state is each voice's latest note, or -1. A chord is known by its top note."""
    count, width = len(pitches), registers.shape[1]
    states, totals, alive = np.full((BEAM, width), -1), np.zeros(BEAM), 1
    following, offers = states.copy(), np.empty(BEAM * width)
    taken = np.empty((count, BEAM), np.int16)
    for note in range(count):
        pitch, now, length = pitches[note], moments[note], stops[note] - starts[note]
        for offer in range(alive * width):
            state, voice = offer // width, offer % width
            last = states[state, voice]
            cost = totals[state] + costs.register * abs(pitch - registers[now, voice])
            if last < 0:
                cost += costs.entry + 2 * (costs.rest + costs.leap)
            elif moments[last] == now:
                cost += costs.chord + costs.chord_span * (pitches[last] - pitch)
                cost += costs.uneven_chord * (afters[last] != afters[note])
            else:
                interval, rest = abs(pitch - pitches[last]), max(starts[note] - stops[last], 0)
                # The longer the rest, the less it matters where the voice left off.
                link = costs.leap * np.log1p(interval / 2) + costs.wide_leap * interval
                link += costs.rhythm * abs(np.log(length / (stops[last] - starts[last])))
                cost += link * (0.5 + 2 / (4 + rest)) + costs.rest * np.log1p(rest)
                cost += costs.entry * min(rest, 1) + costs.overlap * (afters[last] > now)
                cost += costs.dynamics * abs(velocities[note] - velocities[last])
            for other in range(width):
                theirs = states[state, other]
                if theirs >= 0 and (pitches[theirs] - pitch) * (other - voice) > 0:
                    cost += costs.crossing if afters[theirs] > now else costs.crossing_a_rest
            offers[offer] = cost

        offered, alive = alive * width, 0
        while alive < BEAM:
            best = int(offers[:offered].argmin())
            if offers[best] == np.inf:
                break
            state, voice = best // width, best % width
            for other in range(width):
                following[alive, other] = states[state, other]
            if states[state, voice] < 0 or moments[states[state, voice]] != now:
                following[alive, voice] = note
            totals[alive], taken[note, alive], offers[best] = offers[best], best, np.inf
            alive += _is_new(following, alive)
        states, following = following, states

    voices, state = np.empty(count, np.int64), 0
    for note in range(count - 1, -1, -1):
        state, voices[note] = taken[note, state] // width, taken[note, state] % width
    return voices


@compiled
def _is_new(states: Ints, row: int) -> bool:
    """Of two ways to one state, only the cheaper and earlier is worth keeping."""
    for earlier in range(row):
        voice = 0
        while voice < states.shape[1] and states[earlier, voice] == states[row, voice]:
            voice += 1
        if voice == states.shape[1]:
            return False
    return True
