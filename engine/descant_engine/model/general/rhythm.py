"""The rhythm network's inputs. Its candidates are a note of each value, and then a rest of each.

A rest lasts until the next note or barline, so that a rhythm has one spelling.
"""

from typing import Any

from descant_engine.compiled import inlined, kernel
from descant_engine.model.general.form import UNKNOWN
from descant_engine.model.general.frame import (
    LAGS,
    VALUES,
    Frame,
    Line,
    accent,
    lag,
    latest,
    phrase_end,
    value_class,
)
from descant_engine.model.general.inputs import (
    REACH,
    Input,
    Inputs,
    Known,
    Records,
    magnitude,
)
from descant_engine.model.general.network import Architecture, Scratch, record
from descant_engine.model.general.place import ENDS, FORM, METER, PLACE, describe_place

REST = len(VALUES)
"""The first candidate that is a rest."""
LONGEST_MATCH = 12

PHRASES, CHORDS = Known.PHRASE_STARTS, Known.CHORDS
VALUE = 0, len(VALUES) - 1
CONTEXT = Inputs(
    *PLACE,
    Input("values", *VALUE, times=8),
    Input("rests", *VALUE, times=3),
    Input("notes_in_bar", 0, 12, METER),
    Input("notes_in_last_bar", 0, 12, METER),
    Input("notes_into_phrase", 0, 16, PHRASES),
    Input("pace", 3, 28, Known.MEANS),
    Input("commonest_value", *VALUE),
    Input("rest_use", 0, 6),
    Input("syncopation_use", 0, 6, METER),
    Input("half_beats_left_in_chord", 0, 12, CHORDS),
    Input("source_agreement", 0, 17, FORM),
    Input("bar_agreements", 0, 17, METER, times=4),
    Input("phrase_agreements", 0, 17, PHRASES, times=2),
    Input("longest_match", 0, LONGEST_MATCH, METER),
)
CANDIDATE = Inputs(
    Input("event", 0, 2 * REST - 1),
    Input("end", 0, 41, METER),
    Input("half_beats_to_phrase_end", -1, 17, ENDS | METER),
    Input("chord_change", 0, 2, CHORDS),
    Input("times_used", 0, 9),
    Input("times_used_here", 0, 5, METER),
    Input("times_used_after_like", 0, 5),
    Input("match", 0, LONGEST_MATCH, METER),
    Input("like_source", 0, 2, FORM),
    Input("like_bars", 0, 2, METER, times=4),
    Input("like_phrases", 0, 2, PHRASES, times=2),
)
RHYTHM = Architecture(CONTEXT, CANDIDATE, 2 * REST, units=160)


@inlined
def next_barline(frame: Frame, time: int) -> int:
    bar = latest(frame.barlines, time)
    if bar + 1 < len(frame.bars):
        return int(frame.barlines[bar + 1])
    length = frame.bars[bar].length
    return int(time + length - (time - frame.barlines[bar]) % length)


@inlined
def event_at(frame: Frame, line: Line, note: int, time: int) -> tuple[int, int]:
    """The candidate that a line has at a time, when `note` is the next to start, and its end."""
    if note < len(line.onsets) and line.onsets[note] <= time:
        return value_class(line.durations[note]), int(time + line.durations[note])
    end = next_barline(frame, time)
    if note < len(line.onsets):
        end = min(end, line.onsets[note])
    return REST + value_class(end - time), end


@inlined
def describe(frame: Frame, line: Line, notes: int, time: int, scratch: Scratch) -> None:
    """Fill in the inputs for what happens at `time`, after the first `notes` of the line."""
    context, candidates = scratch.context[0], scratch.candidates
    index, phrase = describe_place(frame, time, notes, context)
    bar, barline, onsets = frame.bars[index], frame.barlines[index], line.onsets[:notes]
    before = latest(onsets, barline - 1) + 1
    context.notes_in_bar = min(notes - before, 99)
    context.notes_in_last_bar = min(before - latest(onsets, barline - bar.length - 1) - 1, 99)
    context.notes_into_phrase = min(notes - latest(onsets, frame.phrase_starts[phrase] - 1) - 1, 99)
    if frame.pace != UNKNOWN:
        context.pace = min(frame.pace, 99)
    harmony = latest(frame.changes, time) + 1
    change = frame.changes[harmony] if harmony < len(frame.changes) else frame.end
    context.half_beats_left_in_chord = min(2 * (change - time) // bar.beat, 99)
    cadence, level = phrase_end(frame, phrase), accent(bar, time - barline)
    for event, candidate in enumerate(candidates):
        end = time + VALUES[event % REST]
        tied = end - barline > bar.length
        # A syncopation is held over a pulse that is stronger than its start.
        over = level > 2 and (end - barline - 1) // bar.pulse > (time - barline) // bar.pulse
        candidate.event = event
        candidate.end = (
            21 * (event >= REST) + 7 * (2 if tied else over) + accent(bar, end - barline)
        )
        candidate.half_beats_to_phrase_end = (
            min(-(2 * (end - cadence) // bar.beat), 99) if end <= cadence else -1
        )
        candidate.chord_change = (end >= change) + (end > change)
    _describe_history(frame, line, notes, time, index, context, candidates)
    for which in range(LAGS):
        _describe_return(
            frame, line, notes, time, lag(frame, index, phrase, which), which, context, candidates
        )


@inlined
def _describe_history(
    frame: Frame, line: Line, notes: int, time: int, index: int, context: Any, candidates: Records
) -> None:
    """The last values and rests, and what the rhythm so far has been made of."""
    onsets, durations, _ = line
    bar, barline, first = frame.bars[index], frame.barlines[index], max(notes - REACH // 2, 0)
    for back in range(min(8, notes)):
        note = notes - back - 1
        context.values[back] = value_class(durations[note])
        rest = (onsets[note + 1] if back else time) - onsets[note] - durations[note]
        if back < 3 and rest > 0:
            context.rests[back] = value_class(rest)
    for candidate in candidates:
        candidate.times_used = candidate.times_used_here = candidate.times_used_after_like = 0
    rests = syncopations = context.longest_match = 0
    for note in range(first, notes):
        start, end = onsets[note], onsets[note] + durations[note]
        off_pulse = (start - barline) % bar.pulse
        syncopations += (off_pulse > 0) & (off_pulse + durations[note] > bar.pulse)
        _count(
            line,
            first,
            notes,
            time,
            note,
            start,
            value_class(end - start),
            bar,
            context,
            candidates,
        )
        if note + 1 < notes and onsets[note + 1] > end:
            rests += 1
            event = REST + value_class(
                min(onsets[note + 1] - end, bar.length - (end - barline) % bar.length)
            )
            _count(line, first, notes, time, note + 1, end, event, bar, context, candidates)
    context.rest_use = magnitude((rests > 0) + 40 * rests / (notes - first + 8))
    context.syncopation_use = magnitude(
        (syncopations > 0) + 40 * syncopations / (notes - first + 8)
    )
    most = 0
    for event, candidate in enumerate(candidates):
        if event < REST and candidate.times_used > most:
            context.commonest_value, most = event, candidate.times_used
        candidate.times_used = magnitude(candidate.times_used)
        candidate.times_used_here = magnitude(candidate.times_used_here)
        candidate.times_used_after_like = magnitude(candidate.times_used_after_like)


@inlined
def _count(
    line: Line,
    first: int,
    notes: int,
    time: int,
    then: int,
    start: int,
    event: int,
    bar: Any,
    context: Any,
    candidates: Records,
) -> None:
    """Credit an event that began at `start`, after `then` notes."""
    candidate, length = candidates[event], 0
    while length < min(then - first, LONGEST_MATCH):
        if start - line.onsets[then - length - 1] != time - line.onsets[notes - length - 1]:
            break
        length += 1
    candidate.times_used += 1
    candidate.times_used_after_like += length > 0
    if (time - start) % bar.length == 0:
        candidate.times_used_here += 1
        candidate.match, context.longest_match = (
            max(candidate.match, length),
            max(context.longest_match, length),
        )


@inlined
def _describe_return(
    frame: Frame,
    line: Line,
    notes: int,
    time: int,
    back: int,
    which: int,
    context: Any,
    candidates: Records,
) -> None:
    """Each candidate beside the rhythm `back` ticks ago: 2 is the same, 1 ends with it."""
    heard, then = Line(line.onsets[:notes], line.durations[:notes], line.pitches), time - back
    like, first = latest(heard.onsets, then - 1) + 1, max(notes - REACH, 0)
    if back == 0 or like < first + (first > 0) or notes == 0 or then < heard.onsets[0]:
        return
    same = 0
    while (
        same < min(like - first, 8)
        and heard.onsets[like - same - 1] + back == heard.onsets[notes - same - 1]
    ):
        same += 1
    held = like > 0 and heard.onsets[like - 1] + heard.durations[like - 1] > then
    if which == 0:
        context.source_agreement = 2 * same + held
    elif which <= 4:
        context.bar_agreements[which - 1] = 2 * same + held
    else:
        context.phrase_agreements[which - 5] = 2 * same + held
    theirs, ahead = -1 if held else event_at(frame, heard, like, then)[0], like
    for value in range(REST):
        while ahead < notes and heard.onsets[ahead] < then + VALUES[value]:
            ahead += 1
        meets = ahead < notes and heard.onsets[ahead] == then + VALUES[value]
        for event in (value, REST + value):
            likeness, candidate = 2 if event == theirs else meets, candidates[event]
            if which == 0:
                candidate.like_source = likeness
            elif which <= 4:
                candidate.like_bars[which - 1] = likeness
            else:
                candidate.like_phrases[which - 5] = likeness


@kernel
def record_events(frame: Frame, line: Line, scratch: Scratch, example: int) -> int:
    """Make each note and rest an example, while there is room. Returns the next free one."""
    note, time = 0, line.onsets[0]
    while note < len(line.onsets) and example < len(scratch.examples.answers):
        describe(frame, line, note, time, scratch)
        record(scratch, frame.known, example)
        event, time = event_at(frame, line, note, time)
        scratch.examples.answers[example] = event
        note, example = note + (event < REST), example + 1
    return example
