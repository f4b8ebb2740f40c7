"""The pitch network's inputs from a note's rhythm and harmony, and from the line so far."""

from typing import Any

from descant_engine.arrays import Ints
from descant_engine.compiled import inlined, wide
from descant_engine.model.general.form import UNKNOWN
from descant_engine.model.general.frame import (
    Frame,
    Line,
    accent,
    latest,
    phrase_end,
    value_class,
)
from descant_engine.model.general.inputs import ABSENT, LOOKAHEAD, REACH, Known, Records, magnitude
from descant_engine.model.general.pitch_inputs import WIDEST, candidate_of

_CHORDS = int(Known.CHORDS)


@inlined
def describe_rhythm(
    frame: Frame, line: Line, note: int, bar: int, phrase: int, context: Any
) -> None:
    onsets, durations, _ = line
    end, count = onsets[note] + durations[note], len(onsets)
    context.value = value_class(durations[note])
    context.accent_after = accent(frame.bars[bar], end - frame.barlines[bar])
    context.rest_before = note > 0 and onsets[note - 1] + durations[note - 1] < onsets[note]
    context.rest_after = note + 1 < count and onsets[note + 1] > end
    for ahead in range(min(2, count - note - 1)):
        context.values_ahead[ahead] = value_class(durations[note + ahead + 1])
    for back in range(min(3, note)):
        context.values[back] = value_class(durations[note - back - 1])
    coming = onsets[note + 1 : note + 1 + LOOKAHEAD]
    context.notes_left_in_phrase = latest(coming, phrase_end(frame, phrase) - 1) + 1
    context.notes_left_in_bar = latest(coming, frame.barlines[bar] + frame.bars[bar].length - 1) + 1
    context.notes_left_in_piece = len(coming)
    if frame.closed[phrase] != UNKNOWN:
        context.closing = 2 * min(context.notes_left_in_phrase, 5) + frame.closed[phrase]
    context.notes_into_phrase = min(
        note - latest(onsets[:note], frame.phrase_starts[phrase] - 1) - 1, 9
    )


@inlined
def describe_figure(frame: Frame, line: Line, note: int, bar: int, context: Any) -> None:
    """The rhythm around a note in relative terms, which hold whatever values it is written in."""
    onsets, durations, pitches = line
    coming, pulse = onsets[note + 1 : note + 1 + LOOKAHEAD], frame.bars[bar].pulse
    earlier, before = durations[max(note - 2, 0)], durations[max(note - 1, 0)]
    own, after = durations[note], durations[min(note + 1, len(onsets) - 1)]
    offset, longer = (onsets[note] - frame.barlines[bar]) % pulse, 0
    context.figure = (
        9 * _compare(before, earlier) + 3 * _compare(own, before) + _compare(after, own)
    )
    context.notes_to_pulse = latest(coming, onsets[note] - offset + pulse - 1) + 1
    while longer < len(coming) and durations[note + longer + 1] <= own:
        longer += 1
    context.notes_to_longer = longer
    if note > 1:
        # The last interval, as a step, a third or a leap, and whether this may be a passing note.
        moved = pitches[note - 1] - pitches[note - 2]
        kind = (moved > 0) + (moved > 2) + (moved > 4) - (moved < 0) - (moved < -2) - (moved < -4)
        passing = 2 if offset else before < pulse
        context.approach = 9 * (kind + 3) + 3 * passing + _compare(own, pulse)


@inlined
def _compare(one: int, other: int) -> int:
    """0 if it is less, 1 if the same and 2 if more."""
    return (one >= other) + (one > other)


@inlined
def _degree(frame: Frame, harmony: Any, pitch: int) -> int:
    bent = frame.known & _CHORDS
    return int(harmony.bent_degrees[pitch % 12] if bent else harmony.degrees[pitch % 12])


@inlined
def describe_harmony(
    frame: Frame, line: Line, note: int, time: int, last: int, context: Any, candidates: Records
) -> int:
    """The key and the chords. Returns the tonic."""
    index, beat = latest(frame.changes, time), frame.bars[0].beat
    harmony, following = (
        frame.harmonies[index],
        frame.harmonies[min(index + 1, len(frame.changes) - 1)],
    )
    context.mode, context.centre_degree = harmony.mode, harmony.degrees[frame.centre % 12]
    context.root, context.quality, context.next_root = harmony.root, harmony.quality, following.root
    context.half_beats_into_chord = min(-(2 * (frame.changes[index] - time) // beat), 9)
    if index + 1 < len(frame.changes):
        context.half_beats_left_in_chord = min(2 * (frame.changes[index + 1] - time) // beat, 9)
    for back in range(min(5, note)):
        then, pitch = line.onsets[note - back - 1], line.pitches[note - back - 1]
        earlier = frame.harmonies[latest(frame.changes, then)]
        context.degrees[back] = _degree(frame, earlier, pitch)
        if back < 2:
            context.last_roles[back] = earlier.roles[pitch % 12]
    for at, candidate in enumerate(candidates):
        pitch = last + at - WIDEST
        candidate.degree = _degree(frame, harmony, pitch)
        # The degrees give the steps within an octave, and the semitones how many octaves.
        rise = candidate.degree // 3 - _degree(frame, harmony, last) // 3
        candidate.steps = rise + 7 * ((7 * (at - WIDEST) - 12 * rise + 42) // 84)
        candidate.role, candidate.next_role = harmony.roles[pitch % 12], following.roles[pitch % 12]
    return wide(harmony.tonic)


@inlined
def describe_motion(
    frame: Frame, line: Line, note: int, phrase: int, context: Any, candidates: Records
) -> None:
    """The last intervals, the notes on the last pulses and downbeats, and the last cadences."""
    onsets, _, pitches = line
    last, first = pitches[note - 1], max(note - REACH, 0)
    degrees = frame.harmonies[latest(frame.changes, onsets[note - 1])].degrees
    for back in range(min(6, note - 1)):
        context.intervals[back] = pitches[note - back - 1] - pitches[note - back - 2]
    for back in range(min(5, note - 2)):
        context.distances[back] = pitches[note - back - 3] - last
    same = run = 1
    while same < min(note, 9) and pitches[note - same - 1] == last:
        same += 1
    way = 0 if note < 2 or same > 1 else 1 if last > pitches[note - 2] else -1
    while run < min(note - 1, 6) and (pitches[note - run - 1] - pitches[note - run - 2]) * way > 0:
        run += 1
    context.repetitions, context.run = same - 1, run * way
    pulses = downbeats = 0
    for earlier in range(note - 1, max(note - 25, -1), -1):
        bar = latest(frame.barlines, onsets[earlier])
        level = accent(frame.bars[bar], onsets[earlier] - frame.barlines[bar])
        if earlier == note - 1:
            context.last_accent = level
        if level <= 2 and pulses < 3:
            context.on_pulses[pulses], pulses = pitches[earlier] - last, pulses + 1
        if level == 0 and downbeats < 2:
            context.downbeat_degrees[downbeats] = degrees[pitches[earlier] % 12]
            downbeats += 1
    opening = cadence = ABSENT
    for back in range(min(2, phrase + 1)):
        start = latest(onsets[:note], frame.phrase_starts[phrase - back] - 1) + 1
        if start > first:
            context.cadence_degrees[back] = degrees[pitches[start - 1] % 12]
        if back == 0 and first <= start < note:
            opening = pitches[start]
        if back == 0 and start > first:
            cadence = pitches[start - 1]
    for at, candidate in enumerate(candidates):
        pitch = last + at - WIDEST
        if note > 1:
            candidate.from_second_last = pitch - pitches[note - 2]
        if pulses:
            candidate.from_last_pulse = at - WIDEST - context.on_pulses[0]
        candidate.landmark = (
            (first == 0 and pitch == pitches[0]) + 2 * (pitch == opening) + 4 * (pitch == cadence)
        )


@inlined
def describe_range(
    frame: Frame, pitches: Ints, note: int, context: Any, candidates: Records
) -> None:
    """The pitches used so far. With no key given, this is how the network finds one."""
    last, first = pitches[note - 1], max(note - REACH, 0)
    low, high, total, repeats, steps, leaps = last, last, 0, 0, 0, 0
    for candidate in candidates:
        candidate.times_heard = 0
    for at in range(12):
        context.pitch_class_use[at] = 0
    for earlier in range(first, note):
        pitch = pitches[earlier]
        low, high, total = min(low, pitch), max(high, pitch), total + pitch
        candidate = candidates[candidate_of(pitch - last)]
        candidate.times_heard += 1
        candidate.recency = note - earlier
        context.pitch_class_use[(pitch - last) % 12] += 3 if note - earlier <= 24 else 1
        size = abs(pitch - pitches[earlier - 1]) if earlier > first else 3
        repeats, steps, leaps = repeats + (size == 0), steps + (0 < size <= 2), leaps + (size > 4)
    heard = note - first
    mean, weight = (2 * total + heard) // (2 * heard), heard + 2 * min(heard, 24)
    context.below_highest, context.above_lowest = high - last, last - low
    context.above_mean, context.highest_above_centre = last - mean, high - frame.centre
    context.drift = (total - heard * frame.centre + 6) // 12
    for at, count in enumerate((2 * repeats, steps, 2 * leaps)):
        context.tenths_by_size[at] = (10 * count + 30) // (heard + 8)
    use = context.pitch_class_use
    for at in range(12):
        use[at] = (use[at] > 0) + min(14 * use[at] // weight, 4)
    for at, candidate in enumerate(candidates):
        pitch, pitch_class = last + at - WIDEST, (at - WIDEST) % 12
        candidate.above_mean = pitch - mean
        candidate.beyond_range = (pitch - high + 1) * (pitch >= high) + (pitch - low - 1) * (
            pitch <= low
        )
        candidate.times_heard = magnitude(candidate.times_heard)
        if candidate.times_heard:
            candidate.recency = magnitude(candidate.recency)
        semitones = (use[(pitch_class + 1) % 12] > 0) + (use[(pitch_class + 11) % 12] > 0)
        candidate.pitch_class_use = 3 * use[pitch_class] + semitones
