"""Filling a span of time with notes and rests from the rhythm network.

A backward pass over a simple Markov model of note values says which events can still lead to the
span's end and, where the words fix the number of notes, how likely each is to. That steers the
proposal only: the target is the network's, so the chain stays exact.
"""

import math
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import inlined, kernel, wide
from descant_engine.compose.redrawing import BROKEN_REPEAT, Target, repeat_lag
from descant_engine.model.general.frame import STEP, VALUES, Frame, Line, accent, latest
from descant_engine.model.general.network import Network, Scratch, predict, record
from descant_engine.model.general.rhythm import REST, describe, event_at, next_barline
from descant_engine.model.ppm.combination import pick

EVENTS = 2 * REST
ENDING_ON = np.array([1, 1, 1, 0.35, 0.08, 0.004, 0.01])
"""In the simple model, the odds of an event's ending on each kind of accent."""
REST_ODDS, EVENNESS = 0.03, 2.0
FAILED = -1


class Span(NamedTuple):
    start: int
    end: int
    accents: Ints
    """If the notes are counted, a row for each: the strongest and the weakest accent for it."""
    completions: Floats
    """[notes left, step, 1 if it may be a rest]: the simple model's chance of filling the rest of
    the span. The last row is for any number of notes."""


@inlined
def _accent_at(frame: Frame, time: int) -> int:
    bar = latest(frame.barlines, time)
    return accent(frame.bars[bar], time - frame.barlines[bar])


@inlined
def _fits(frame: Frame, span: Span, time: int, event: int) -> bool:
    """Whether an event stays inside the span and can be written down plainly."""
    end = wide(time + VALUES[event % REST])
    if end > span.end or (event >= REST and (end > next_barline(frame, time) or end == frame.end)):
        return False
    if event >= REST and frame.phrase_starts[max(latest(frame.phrase_starts, time), 0)] == time:
        return False
    barline, half = wide(frame.barlines[latest(frame.barlines, time)]), 48 * STEP
    start, end = time - barline, end - barline
    if start % (3 * STEP) == 0 and end % (3 * STEP) == 0:
        return True
    return start % (4 * STEP) == 0 and end % (4 * STEP) == 0 and start // half == (end - 1) // half


@inlined
def _after(frame: Frame, span: Span, time: int, event: int, left: int) -> float:
    """The chance of completing the span after an event, when `left` notes were still to come."""
    end, counted = time + VALUES[event % REST], left < len(span.completions) - 1
    may_rest = event < REST or end == next_barline(frame, time)
    if counted and event < REST:
        strongest, weakest = span.accents[min(len(span.accents) - left, len(span.accents) - 1)]
        if left == 0 or not strongest <= _accent_at(frame, time) <= weakest:
            return 0.0
        left -= 1
    return float(span.completions[left, (end - span.start) // STEP, int(may_rest)])


@kernel
def complete(frame: Frame, span: Span, odds: Floats) -> None:
    """Fill in the span's completions. `odds` is working space."""
    table, usual = span.completions, (span.end - span.start) / max(len(span.accents), 1)
    for kind in range(2):
        table[0, -1, kind] = table[-1, -1, kind] = 1
    for step in range(table.shape[1] - 2, -1, -1):
        time, total = span.start + step * STEP, 0.0
        for event in range(EVENTS):
            odds[event], value = 0, VALUES[event % REST]
            if _fits(frame, span, time, event):
                odds[event] = ENDING_ON[_accent_at(frame, time + value)] * (
                    REST_ODDS if event >= REST else 1
                )
                odds[event] *= min(value / usual, usual / value) ** EVENNESS
                total += odds[event]
        for event in range(EVENTS):
            for left in range(len(table) if odds[event] else 0):
                chance = odds[event] / total * _after(frame, span, time, event, left)
                table[left, step, 0] += chance * (event < REST)
                table[left, step, 1] += chance


@kernel
def fill(
    network: Network,
    frame: Frame,
    target: Target,
    span: Span,
    line: Line,
    note: int,
    draws: Floats,
    scratch: Scratch,
    chances: Floats,
) -> tuple[int, float]:
    """Write the span's notes into the line from `note` on or, with no draws, follow those there.

    Returns the index after the last of them, or FAILED, and the log chance of proposing them.
    """
    time, log_q, may_rest = span.start, 0.0, True
    any_number = len(span.completions) - 1
    left = len(span.accents) if len(span.accents) else any_number
    while time < span.end:
        _expect(network, frame, target, line, note, time, scratch)
        heard, total = Line(line.onsets[:note], line.durations[:note], line.pitches), 0.0
        repeated = _repeated(frame, target, heard, time)
        for event in range(EVENTS):
            chances[event] = 0
            on_grid = (time - span.start) % STEP == 0
            if on_grid and (may_rest or event < REST) and _fits(frame, span, time, event):
                completion = _after(frame, span, time, event, left)
                if completion > 0:
                    weight = BROKEN_REPEAT * (repeated >= 0 and event != repeated)
                    chances[event] = math.exp(scratch.units.log_p[event] + weight) + 1e-200
                    chances[event] *= completion / _after(frame, span, time, event, any_number)
                    total += chances[event]
        for event in range(EVENTS):
            chances[event] /= total if total else 1
        if len(draws):
            if not total:
                return FAILED, 0.0
            event = pick(chances, draws[(time - span.start) // STEP])
            end = time + VALUES[event % REST]
            if event < REST:
                line.onsets[note], line.durations[note] = time, end - time
        else:
            event, end = event_at(frame, line, note, time)
        # A rhythm that cannot be proposed is left for good, so any finite chance will do for it.
        log_q += math.log(chances[event]) if chances[event] else 0
        may_rest = event < REST or end == next_barline(frame, time)
        left -= event < REST and 0 < left < any_number
        note, time = note + (event < REST), end
    return note, log_q


@kernel
def rescore(
    network: Network,
    frame: Frame,
    target: Target,
    line: Line,
    first: int,
    stop: int,
    logs: Floats,
    scratch: Scratch,
) -> None:
    """For each of some notes and the rests before it: the tempered model, and the weight."""
    for note in range(first, stop):
        time = line.onsets[note - 1] + line.durations[note - 1] if note else line.onsets[0]
        heard, event = Line(line.onsets[:note], line.durations[:note], line.pitches), REST
        logs[0, note] = logs[1, note] = 0
        while event >= REST:
            _expect(network, frame, target, line, note, time, scratch)
            repeated = _repeated(frame, target, heard, time)
            event, time = event_at(frame, line, note, time)
            logs[0, note] += scratch.units.log_p[event]
            logs[1, note] += BROKEN_REPEAT * (repeated >= 0 and event != repeated)


@inlined
def _expect(
    network: Network,
    frame: Frame,
    target: Target,
    line: Line,
    notes: int,
    time: int,
    scratch: Scratch,
) -> None:
    describe(frame, line, notes, time, scratch)
    record(scratch, frame.known, 0)
    predict(network, scratch.examples, 0, scratch.units, target.exponent)


@inlined
def _repeated(frame: Frame, target: Target, heard: Line, time: int) -> int:
    """The event that is to come back at this time, or -1."""
    back = repeat_lag(target, time)
    if not back:
        return -1
    return wide(event_at(frame, heard, latest(heard.onsets, time - back - 1) + 1, time - back)[0])
