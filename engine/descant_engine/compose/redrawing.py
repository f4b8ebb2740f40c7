"""The learned sampler's inner loop: draw some pitches from the network, and rescore the rest."""

import math
from typing import NamedTuple

from descant_engine.arrays import Bools, Float32s, Floats, Ints
from descant_engine.compiled import inlined, kernel, wide
from descant_engine.compose.counterpoint import Cantus, counterpoint
from descant_engine.model.general.form import UNKNOWN, Relation
from descant_engine.model.general.frame import ROLES, Frame, Line, lag, latest, phrase_end
from descant_engine.model.general.inputs import REACH
from descant_engine.model.general.memory import CorpusIndex
from descant_engine.model.general.network import Network, Scratch, predict, record
from descant_engine.model.general.pitch import describe, origin
from descant_engine.model.general.pitch_inputs import FAR, FAR_PITCHES, candidate_of
from descant_engine.model.general.residual import ARRIVAL, correct, position
from descant_engine.model.ppm.combination import pick

BROKEN_REPEAT = -16.0
"""The log weight of departing from a passage that is to come back exactly."""
TONIC_AT_CADENCE = (-4.0, 7.0)
"""And of a cadence's being on the tonic, where the form has it open and where closed."""
LOOP, LONGEST_LOOPS = -5.0, (6, 10, 13, 17, 20, 22, 24, 27)
"""And of going on with a loop of 1, 2, 3 ... notes past so many. Any model that learns from the
melody so far finds a loop ever likelier, and real tunes are too seldom stuck to teach it better."""
CHORD_TONE = 0.15
"""For a note on a pulse being in its chord. A tune is rarely as free of its chords as the network
allows, as the chords were chosen to fit it."""
MODEL, WEIGHT, PROPOSAL = range(3)
_SEQUENCE, _LAST_CHORD_TONE = int(Relation.SEQUENCE), ROLES.index("altered tone")


class Wanted(NamedTuple):
    """For one note. Each is -1 where there is none."""

    repeated: int
    closed: int
    """Whether its cadence is."""
    looping: int
    """The pitch that would go on with a loop."""
    harmony: int
    on_pulse: bool


class Target(NamedTuple):
    """The composer's part of the target, by time in ticks, so that it holds for any rhythm."""

    times: Ints
    log_weights: Floats
    """[time, pitch], with -inf where a pitch is forbidden."""
    repeat_times: Ints
    repeat_lags: Ints
    """From each of those times, how far back the passage is that must be repeated; or 0."""
    exponent: float
    cantus: Cantus
    residual: Float32s
    """The model's correction, tempered as the network is."""


class Draft(NamedTuple):
    line: Line
    free: Bools
    logs: Floats
    """[term, note]: the tempered model, the weight, and the chance of proposing this pitch."""


@inlined
def repeat_lag(target: Target, time: int) -> int:
    return wide(target.repeat_lags[latest(target.repeat_times, time)])


@kernel
def spread(frame: Frame, target: Target, draft: Draft, drawn: Bools, loosely: bool) -> None:
    """Mark the notes that repeat those marked or, `loosely`, that vary them."""
    onsets = draft.line.onsets
    for note, onset in enumerate(onsets):
        back, bar = repeat_lag(target, onset), latest(frame.barlines, onset)
        if not back and loosely and frame.bars[bar].relation >= _SEQUENCE:
            back = lag(frame, bar, 0, 0)
        if back and draft.free[note]:
            drawn[note] |= drawn[max(latest(onsets, onset - back), 0)]


@kernel
def redraw(
    network: Network,
    frame: Frame,
    memory: CorpusIndex,
    target: Target,
    draft: Draft,
    draws: Floats,
    first: int,
    stale: int,
    scratch: Scratch,
    chances: Floats,
) -> None:
    """Draw each note that has a draw from 0 up, and bring `logs` up to date from `first` on.

    Notes before `stale` are rescored whatever happens. Row 0 of `chances` is left holding the
    proposal distribution of the first note drawn.
    """
    line, logs, log_p, row = draft.line, draft.logs, scratch.units.log_p, 0
    for note in range(first, len(line.pitches)):
        drawing = draws[note] >= 0
        if note >= stale and not drawing:
            continue
        describe(frame, memory, -1, line, note, scratch)
        record(scratch, frame.known, 0)
        predict(network, scratch.examples, 0, scratch.units, target.exponent)
        wanted, candidates = _wanted(frame, target, line, note), scratch.examples.candidates[0]
        correct(log_p, target.residual[position(frame, line, note)], candidates)
        if wanted.closed == 1:
            correct(log_p, target.residual[ARRIVAL], candidates)
        last, pitch = origin(frame, line.pitches, note), line.pitches[note]
        allowed, offered = target.log_weights[latest(target.times, line.onsets[note])], chances[row]
        if draft.free[note]:
            top, total = -math.inf, 0.0
            for each in range(len(offered)):
                offered[each] = allowed[each]
                if allowed[each] > -math.inf:
                    offered[each] += _log_p(log_p, each - last)
                    offered[each] += _log_weight(frame, target, line, note, each, wanted)
                    top = max(top, offered[each])
            for each in range(len(offered)):
                offered[each] = math.exp(offered[each] - top) if offered[each] > -math.inf else 0
                total += offered[each]
            for each in range(len(offered)):
                offered[each] /= total
            if drawing:
                pitch, row = pick(offered, draws[note]), 1
            logs[PROPOSAL, note] = math.log(max(offered[pitch], 1e-300))
        if pitch != line.pitches[note]:
            line.pitches[note], stale = pitch, max(stale, note + REACH + 2)
        logs[MODEL, note] = _log_p(log_p, pitch - last)
        logs[WEIGHT, note] = _log_weight(frame, target, line, note, pitch, wanted)
        logs[WEIGHT, note] += allowed[pitch] if draft.free[note] else 0


@inlined
def _log_p(log_p: Floats, interval: int) -> float:
    candidate = candidate_of(interval)
    return float(log_p[candidate] - (candidate == FAR) * math.log(FAR_PITCHES))


@inlined
def _wanted(frame: Frame, target: Target, line: Line, note: int) -> Wanted:
    onset, pitches, repeated, looping = line.onsets[note], line.pitches, -1, -1
    back = repeat_lag(target, onset)
    like = latest(line.onsets[:note], onset - back)
    if back and like >= max(note - REACH, 0):
        repeated = pitches[like]
    phrase = max(latest(frame.phrase_starts, onset), 0)
    cadence = note + 1 == len(pitches) or line.onsets[note + 1] >= phrase_end(frame, phrase)
    closed = frame.closed[phrase] if cadence else UNKNOWN
    for period, longest in enumerate(LONGEST_LOOPS, 1):
        length = period
        while (
            length < min(longest, note)
            and pitches[note - length - 1] == pitches[note - length - 1 + period]
        ):
            length += 1
        if length == longest:
            looping = pitches[note - period]
    bar = latest(frame.barlines, onset)
    on_pulse = (onset - frame.barlines[bar]) % frame.bars[bar].pulse == 0
    return Wanted(repeated, closed, looping, latest(frame.changes, onset), on_pulse)


@inlined
def _log_weight(
    frame: Frame, target: Target, line: Line, note: int, pitch: int, wanted: Wanted
) -> float:
    repeated, closed, looping, harmony, on_pulse = wanted
    weight = BROKEN_REPEAT * (repeated >= 0 and pitch != repeated) + LOOP * (pitch == looping)
    if closed != UNKNOWN and pitch % 12 == frame.harmonies[harmony].tonic:
        weight += TONIC_AT_CADENCE[closed]
    if on_pulse and 0 <= frame.harmonies[harmony].roles[pitch % 12] <= _LAST_CHORD_TONE:
        weight += CHORD_TONE
    if len(target.cantus.line.onsets):
        weight += counterpoint(frame, target.cantus, line, note, pitch)
    return float(weight)
