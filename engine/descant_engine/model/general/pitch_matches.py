"""The pitch network's inputs from like passages: earlier in the melody, or in the corpus."""

from typing import Any

from descant_engine.compiled import inlined
from descant_engine.model.general.form import Relation
from descant_engine.model.general.frame import (
    LAGS,
    Frame,
    Line,
    lag,
    latest,
    value_class,
)
from descant_engine.model.general.inputs import REACH, Records, magnitude
from descant_engine.model.general.memory import (
    CorpusIndex,
    neighbours,
    past,
    shared_order,
)
from descant_engine.model.general.pitch_inputs import (
    LONGEST_MATCH,
    WIDEST,
    candidate_of,
)

_OPENING = int(Relation.OPENING)


@inlined
def describe_matches(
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
        candidate.matches = candidate.match_share = 0
        candidate.interval_share = candidate.interval_use = 0
    exact = transposed = 0
    for earlier in range(first + 1, note):
        reach, shift = min(earlier - first, LONGEST_MATCH), last - pitches[earlier - 1]
        length = timed = 1
        while (
            length < reach and pitches[earlier - length - 1] + shift == pitches[note - length - 1]
        ):
            length += 1
        candidate = candidates[candidate_of(pitches[earlier] - pitches[earlier - 1])]
        candidate.interval_use += 1
        weight = min(length, 5) ** 2 * (1 + (durations[earlier - 1] == durations[note - 1]))
        if length > 1:
            candidate.interval_share += weight
            transposed += weight
        if shift == 0:
            candidate.match_share += weight
            exact += weight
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
        candidate.match_share = _share(candidate.match_share, exact)
        candidate.interval_share = _share(candidate.interval_share, transposed)
        candidate.interval_use = _share(candidate.interval_use, note - first)


@inlined
def describe_returns(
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


@inlined
def describe_corpus(
    memory: CorpusIndex,
    own: int,
    line: Line,
    note: int,
    tonic: int,
    view: int,
    grid: int,
    timed: bool,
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
        candidate.corpus_shares[view] = 0
    total = 0
    for at in range(first, stop):
        order = shared_order(packed, memory.pasts[at])
        if order and memory.melodies[at] != own:
            candidate = candidates[
                candidate_of(anchor + memory.intervals[at] - line.pitches[note - 1])
            ]
            candidate.corpus_matches[view] = max(candidate.corpus_matches[view], order)
            candidate.corpus_votes[view] += 1
            candidate.corpus_majority[view] += order >= longest - 1
            weight = (1 << max(order - longest + 4, 0)) * (
                1 + 3 * (timed and memory.values[at] == value)
            )
            candidate.corpus_shares[view] += weight
            total += weight
            if memory.values[at] == value:
                candidate.timed_corpus_match = max(candidate.timed_corpus_match, order)
    for candidate in candidates:
        candidate.corpus_shares[view] = _share(candidate.corpus_shares[view], total)
        candidate.corpus_votes[view] = magnitude(candidate.corpus_votes[view])
        candidate.corpus_majority[view] = magnitude(candidate.corpus_majority[view])


@inlined
def _share(part: int, whole: int) -> int:
    """Of some votes, in 48ths."""
    return magnitude(48 * part / (whole + 1) + (part > 0))
