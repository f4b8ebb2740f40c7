"""The pitch network's inputs. Its candidates are the pitches around the last note."""

from typing import Any

from descant_engine.arrays import Ints
from descant_engine.compiled import kernel, wide
from descant_engine.model.general.form import UNKNOWN, Relation
from descant_engine.model.general.frame import (
    LAGS,
    ROLES,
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
    ABSENT,
    LOOKAHEAD,
    REACH,
    Input,
    Inputs,
    Known,
    Records,
    magnitude,
)
from descant_engine.model.general.memory import (
    EVERY_NOTE,
    CorpusIndex,
    neighbours,
    past,
    shared_order,
)
from descant_engine.model.general.network import Architecture, Scratch, record
from descant_engine.model.general.place import FORM, METER, PLACE, describe_place

WIDEST = 19
FAR = 2 * WIDEST + 1
"""The last candidate stands for all the pitches beyond the widest interval."""
FAR_PITCHES = 128 - FAR
FIRST_PITCH = 66
"""What a first note is measured from, where the register is not known."""
LONGEST_MATCH = 12

KEY, RHYTHM, PHRASES = Known.KEY, Known.RHYTHM, Known.PHRASE_STARTS
CHORDS, CORPUS, REGISTER = Known.CHORDS | KEY, Known.CORPUS | KEY, Known.MEANS
DEGREE, VALUE, ROLE = (0, 20), (0, len(VALUES) - 1), (0, len(ROLES) - 1)
CONTEXT = Inputs(
    *PLACE,
    Input("value", *VALUE, RHYTHM),
    Input("rest_before", 0, 1, RHYTHM),
    Input("rest_after", 0, 1, RHYTHM),
    Input("accent_after", 0, 6, RHYTHM | METER),
    Input("values_ahead", *VALUE, RHYTHM, times=2),
    Input("notes_left_in_phrase", 0, LOOKAHEAD, RHYTHM | Known.ENDS),
    Input("notes_left_in_bar", 0, LOOKAHEAD, RHYTHM | METER),
    Input("notes_into_phrase", 0, 6, PHRASES),
    Input("values", *VALUE, times=3),
    Input("last_accent", 0, 6, METER),
    Input("intervals", -12, 12, times=6),
    Input("distances", -12, 12, times=5),
    Input("degrees", *DEGREE, KEY, times=5),
    Input("mode", 0, 6, KEY),
    Input("on_pulses", -12, 12, METER, times=3),
    Input("downbeat_degrees", *DEGREE, KEY | METER, times=2),
    Input("cadence_degrees", *DEGREE, KEY | PHRASES, times=2),
    Input("repetitions", 0, 8),
    Input("run", -6, 6),
    Input("below_highest", 0, 16),
    Input("above_lowest", 0, 16),
    Input("above_mean", -10, 10),
    Input("above_centre", -10, 10, REGISTER),
    Input("highest_above_centre", -2, 14, REGISTER),
    Input("centre_degree", *DEGREE, REGISTER | KEY),
    Input("tenths_by_size", 0, 8, times=3),
    Input("pitch_class_use", 0, 5, times=12),
    Input("climax", -3, 1, FORM),
    Input("root", *DEGREE, CHORDS),
    Input("quality", 0, 7, CHORDS),
    Input("next_root", *DEGREE, CHORDS),
    Input("last_roles", *ROLE, CHORDS, times=2),
    Input("half_beats_into_chord", 0, 4, CHORDS),
    Input("half_beats_left_in_chord", 0, 8, CHORDS),
    Input("source_agreement", 0, 13, FORM),
    Input("source_sequence", 0, 6, FORM),
    Input("source_departures", 0, 4, FORM),
    Input("source_distance", -12, 12, FORM),
    Input("bar_agreements", 0, 13, METER, times=4),
    Input("bar_sequences", 0, 6, METER, times=4),
    Input("phrase_agreements", 0, 13, PHRASES, times=2),
    Input("phrase_sequences", 0, 6, PHRASES, times=2),
    Input("goal", -12, 12, FORM),
    Input("longest_match", 0, LONGEST_MATCH),
    Input("corpus_matches", 0, 12, CORPUS, times=2),
)
CANDIDATE = Inputs(
    Input("interval", -WIDEST, WIDEST + 1),
    Input("degree", *DEGREE, KEY),
    Input("role", *ROLE, CHORDS),
    Input("next_role", *ROLE, CHORDS),
    Input("above_centre", -16, 16, REGISTER),
    Input("above_mean", -12, 12),
    Input("beyond_range", -6, 6),
    Input("from_second_last", -8, 8),
    Input("from_last_pulse", -8, 8, METER),
    Input("times_heard", 0, 8),
    Input("recency", 0, 8),
    Input("pitch_class_use", 0, 17),
    Input("landmark", 0, 7, PHRASES),
    Input("match", 0, LONGEST_MATCH),
    Input("matches", 0, 5),
    Input("transposed_match", 0, 7),
    Input("metrical_match", 0, 7, METER),
    Input("from_source", -7, 7, FORM),
    Input("source_interval", -2, 2, FORM),
    Input("from_bars", -3, 3, METER, times=4),
    Input("bar_intervals", -2, 2, METER, times=4),
    Input("from_phrases", -3, 3, PHRASES, times=2),
    Input("phrase_intervals", -2, 2, PHRASES, times=2),
    Input("to_goal", -8, 8, FORM),
    Input("corpus_matches", 0, 12, CORPUS, times=2),
    Input("corpus_votes", 0, 9, CORPUS, times=2),
    Input("corpus_majority", 0, 5, CORPUS, times=2),
    Input("timed_corpus_match", 0, 12, CORPUS | RHYTHM),
)
PITCH = Architecture(CONTEXT, CANDIDATE, FAR + 1, units=256)
_RHYTHM, _CHORDS, _REGISTER = int(RHYTHM), int(Known.CHORDS), int(REGISTER)
_OPENING = int(Relation.OPENING)


@kernel
def origin(frame: Frame, pitches: Ints, note: int) -> int:
    """The pitch that a note's candidates lie around."""
    if note:
        return int(pitches[note - 1])
    return frame.centre if frame.known & _REGISTER else FIRST_PITCH


@kernel
def candidate_of(interval: int) -> int:
    return interval + WIDEST if abs(interval) <= WIDEST else FAR


@kernel
def describe(
    frame: Frame, memory: CorpusIndex, own: int, line: Line, note: int, scratch: Scratch
) -> None:
    """Fill in a note's inputs. `own` is the melody's number in the memory, which is passed over."""
    context, candidates, pitches = scratch.context[0], scratch.candidates, line.pitches
    time, last = line.onsets[note], origin(frame, pitches, note)
    if note and not frame.known & _RHYTHM:
        time = line.onsets[note - 1] + line.durations[note - 1]
    bar, phrase = describe_place(frame, time, note, context)
    for at, candidate in enumerate(candidates):
        candidate.interval = at - WIDEST
        candidate.above_centre = last + at - WIDEST - frame.centre
    context.above_centre = last - frame.centre
    if frame.climax != UNKNOWN:
        context.climax = max(min(bar - frame.climax, 1), -3)
    _describe_rhythm(frame, line, note, bar, phrase, context)
    tonic = _describe_harmony(frame, line, note, time, last, context, candidates)
    if note:
        _describe_motion(frame, line, note, phrase, context, candidates)
        _describe_range(frame, pitches, note, context, candidates)
        _describe_matches(frame, line, note, time, bar, context, candidates)
        _describe_returns(frame, line, note, time, bar, phrase, context, candidates)
        for view, grid in enumerate((EVERY_NOTE, frame.bars[0].pulse)):
            if time % grid == 0:
                _describe_corpus(memory, own, line, note, tonic, view, grid, context, candidates)
    for at in range(1, scratch.candidate_values.shape[1]):
        scratch.candidate_values[FAR, at] = ABSENT


@kernel
def _describe_rhythm(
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
    context.notes_into_phrase = min(
        note - latest(onsets[:note], frame.phrase_starts[phrase] - 1) - 1, 9
    )


@kernel
def _degree(frame: Frame, harmony: Any, pitch: int) -> int:
    bent = frame.known & _CHORDS
    return int(harmony.bent_degrees[pitch % 12] if bent else harmony.degrees[pitch % 12])


@kernel
def _describe_harmony(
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
        candidate.role, candidate.next_role = harmony.roles[pitch % 12], following.roles[pitch % 12]
    return wide(harmony.tonic)


@kernel
def _describe_motion(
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


@kernel
def _describe_range(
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


@kernel
def _describe_matches(
    frame: Frame, line: Line, note: int, time: int, bar: int, context: Any, candidates: Records
) -> None:
    """Each earlier note backs its own pitch and interval, as far as its past is like this one's."""
    onsets, durations, pitches = line
    last, first = pitches[note - 1], max(note - REACH, 0)
    half_bar = frame.bars[bar].length // (
        1 + (frame.bars[bar].length % (2 * frame.bars[bar].pulse) == 0)
    )
    context.longest_match = 0
    for candidate in candidates:
        candidate.matches = 0
    for earlier in range(first + 1, note):
        reach, shift = min(earlier - first, LONGEST_MATCH), last - pitches[earlier - 1]
        length = timed = 1
        while (
            length < reach and pitches[earlier - length - 1] + shift == pitches[note - length - 1]
        ):
            length += 1
        candidate = candidates[candidate_of(pitches[earlier] - pitches[earlier - 1])]
        if shift == 0:
            candidate.match, candidate.matches = max(candidate.match, length), candidate.matches + 1
            context.longest_match = max(context.longest_match, length)
            if (time - onsets[earlier]) % half_bar == 0:
                while timed <= length and durations[earlier - timed] == durations[note - timed]:
                    timed += 1
                candidate.metrical_match = max(candidate.metrical_match, timed - 1)
        elif length > 1:
            candidate.transposed_match = max(candidate.transposed_match, length - 2)
    for candidate in candidates:
        candidate.matches = magnitude(candidate.matches)


@kernel
def _describe_returns(
    frame: Frame,
    line: Line,
    note: int,
    time: int,
    bar: int,
    phrase: int,
    context: Any,
    candidates: Records,
) -> None:
    """What sounded at like places in earlier bars and phrases, and how it has been followed."""
    onsets, _, pitches = line
    last, first = pitches[note - 1], max(note - REACH, 0)
    for which in range(LAGS):
        back = lag(frame, bar, phrase, which)
        like = latest(onsets[:note], time - back)
        if back == 0 or like < first:
            continue
        same = alike = 0
        while same < min(like - first, 6) and pitches[like - same - 1] == pitches[note - same - 1]:
            same += 1
        while alike < min(like - first, 7) - 1:
            theirs = pitches[like - alike - 1] - pitches[like - alike - 2]
            if abs(pitches[note - alike - 1] - pitches[note - alike - 2] - theirs) > 1:
                break
            alike += 1
        agreement = 2 * same + (onsets[like] == time - back)
        distance, interval = pitches[like] - last, pitches[like] - pitches[max(like - 1, first)]
        if which == 0:
            context.source_agreement, context.source_sequence = agreement, alike
            context.source_distance, context.source_departures = distance, 0
            for earlier in range(latest(onsets[:note], frame.barlines[bar] - 1) + 1, note):
                theirs = pitches[max(latest(onsets[:note], onsets[earlier] - back), first)]
                context.source_departures += pitches[earlier] != theirs
        elif which <= 4:
            context.bar_agreements[which - 1], context.bar_sequences[which - 1] = agreement, alike
        else:
            context.phrase_agreements[which - 5], context.phrase_sequences[which - 5] = (
                agreement,
                alike,
            )
        for at, candidate in enumerate(candidates):
            off, unlike = at - WIDEST - distance, at - WIDEST - interval
            if which == 0:
                candidate.from_source, candidate.source_interval = off, unlike
            elif which <= 4:
                candidate.from_bars[which - 1], candidate.bar_intervals[which - 1] = off, unlike
            else:
                candidate.from_phrases[which - 5], candidate.phrase_intervals[which - 5] = (
                    off,
                    unlike,
                )
    if bar + 1 < len(frame.bars) and frame.bars[bar + 1].relation >= _OPENING:
        goal = latest(onsets[:note], frame.barlines[frame.bars[bar + 1].source] - 1) + 1
        if first <= goal < note:
            context.goal = pitches[goal] - last
            for at, candidate in enumerate(candidates):
                candidate.to_goal = at - WIDEST - context.goal


@kernel
def _describe_corpus(
    memory: CorpusIndex,
    own: int,
    line: Line,
    note: int,
    tonic: int,
    view: int,
    grid: int,
    context: Any,
    candidates: Records,
) -> None:
    """How the corpus went on after the pasts that are most like this one."""
    packed, anchor = past(line, note, tonic, grid)
    first, stop = neighbours(memory, packed) if packed >= 0 else (0, 0)
    longest, value = 0, value_class(line.durations[note])
    for at in range(first, stop):
        if memory.melodies[at] != own:
            longest = max(longest, shared_order(packed, memory.pasts[at]))
    context.corpus_matches[view] = longest
    for candidate in candidates:
        candidate.corpus_votes[view] = candidate.corpus_majority[view] = 0
    for at in range(first, stop):
        order = shared_order(packed, memory.pasts[at])
        if order and memory.melodies[at] != own:
            candidate = candidates[
                candidate_of(anchor + memory.intervals[at] - line.pitches[note - 1])
            ]
            candidate.corpus_matches[view] = max(candidate.corpus_matches[view], order)
            candidate.corpus_votes[view] += 1
            candidate.corpus_majority[view] += order >= longest - 1
            if memory.values[at] == value:
                candidate.timed_corpus_match = max(candidate.timed_corpus_match, order)
    for candidate in candidates:
        candidate.corpus_votes[view] = magnitude(candidate.corpus_votes[view])
        candidate.corpus_majority[view] = magnitude(candidate.corpus_majority[view])


@kernel
def record_notes(
    frame: Frame, memory: CorpusIndex, own: int, line: Line, scratch: Scratch, first: int
) -> None:
    """Make each note an example, from the `first` of the scratch's on."""
    for note, pitch in enumerate(line.pitches):
        describe(frame, memory, own, line, note, scratch)
        record(scratch, frame.known, first + note)
        scratch.examples.answers[first + note] = candidate_of(
            pitch - origin(frame, line.pitches, note)
        )
