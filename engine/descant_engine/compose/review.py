"""What a teacher would mark on a melody: where it is, what is wrong, and what to try.

These are rules of thumb from the textbooks, with the model's own surprise. None is fitted.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools
from descant_engine.model.prediction import Prediction
from descant_engine.model.quotations import Quotation
from descant_engine.music import Melody, ticks
from descant_engine.music.excerpt import bars_named

MOST_OF_A_KIND = 3
ODD_BITS = 7
LONG_QUOTATION, LONG_MONOTONE = 14, 7
WIDE_COMPASS = 19
"""An octave and a fifth, which is as much as most singers have."""
AWKWARD_LEAPS = {6: "a tritone", 10: "a seventh", 11: "a seventh"}
PERFECT = {0: "octaves", 7: "fifths"}


class Remark(NamedTuple):
    notes: range
    place: str
    text: str


Finding = tuple[range, str]


def review(heard: Prediction, quotation: Quotation | None) -> list[Remark]:
    """In the order of the bars, with no more than one remark starting at a note."""
    melody, found = heard.melody, dict[int, Remark]()
    for kind in (
        _clashes(heard),
        _counterpoint(melody),
        _ending(melody),
        _leaps(melody),
        _surprises(heard),
        _monotones(melody),
        _compass(melody),
        _copying(quotation),
    ):
        fresh = [finding for finding in kind if finding[0].start not in found]
        for count, (notes, text) in enumerate(fresh[:MOST_OF_A_KIND], 1):
            if count == MOST_OF_A_KIND and fresh[count:]:
                text += f" There are {len(fresh) - count} more like it."
            found[notes.start] = Remark(notes, _place(melody, notes), text)
    return [found[note] for note in sorted(found)]


def _place(melody: Melody, notes: range) -> str:
    (first, beat), (last, _) = melody.place(notes[0]), melody.place(notes[-1])
    bars = bars_named(first, last).removeprefix("the ").capitalize()
    return f"{bars}, beat {round(beat, 2):g}" if first == last else bars


def _one(note: int) -> range:
    return range(note, note + 1)


def _name(melody: Melody, note: int) -> str:
    return str(melody.spell(note, melody.pitches[note]))


def _resolves(melody: Melody) -> Bools:
    """Whether each note goes on by step, or is sounded again."""
    return np.append(abs(np.diff(melody.pitches)) <= 2, False)


def _clashes(heard: Prediction) -> Iterator[Finding]:
    """On a strong beat, a semitone from a note of the chord, and not resolved."""
    melody = heard.melody
    offsets, resolves = melody.bars.locate(melody.onsets)[1], _resolves(melody)
    for note, (onset, pitch) in enumerate(zip(melody.onsets, melody.pitches.tolist(), strict=True)):
        chord, pulse = melody.timeline.chord_at(onset), melody.bars.meter_at(onset).pulse
        grates = pitch % 12 not in chord.tones and (pitch - 1) % 12 in chord.tones
        strong = not offsets[note] or melody.durations[note] >= pulse
        if grates and strong and (not resolves[note] or melody.durations[note] > 2 * pulse):
            fitting = [each for each, _ in heard.alternatives(note) if each % 12 in chord.tones]
            better = " or ".join(str(melody.spell(note, each)) for each in fitting[:2])
            yield (
                _one(note),
                f"{_name(melody, note)} clashes with {chord}. Try {better or 'another chord'}.",
            )


def _counterpoint(line: Melody) -> Iterator[Finding]:
    if not line.is_descant:
        return
    tune = line.tune
    under = tune.pitches[(ticks(tune.onsets).searchsorted(ticks(line.onsets), "right") - 1).clip(0)]
    intervals = abs(line.pitches - under) % 12
    together = np.sign(np.diff(line.pitches)) * np.sign(np.diff(under)) > 0
    parallel = together & (np.diff(intervals) == 0) & ~line.phrase_ends[:-1]
    for note in np.flatnonzero(parallel & np.isin(intervals[1:], list(PERFECT))).tolist():
        text = (
            f"Parallel {PERFECT[intervals[note]]} with the tune. Move against it, or hold a note."
        )
        yield range(note, note + 2), text
    downbeats = line.bars.locate(line.onsets)[1] == 0
    for note in np.flatnonzero(downbeats & np.isin(intervals, (1, 11)) & ~_resolves(line)).tolist():
        yield _one(note), f"{_name(line, note)} is a semitone from the tune. Resolve it by step."


def _ending(melody: Melody) -> Iterator[Finding]:
    last = len(melody) - 1
    key, pitch = melody.timeline.key_at(melody.onsets[last]), int(melody.pitches[last])
    if pitch % 12 != key.tonic and not melody.is_descant:
        home = melody.spell(last, pitch + (key.tonic - pitch + 6) % 12 - 6)
        yield (
            _one(last),
            f"It ends on {_name(melody, last)}, and sounds open. {home} would close it.",
        )


def _leaps(melody: Melody) -> Iterator[Finding]:
    """A leap between phrases is no matter, since there is a breath in it."""
    moves = np.where(melody.phrase_ends[:-1], 0, np.diff(melody.pitches)).tolist()
    for note, (move, following) in enumerate(zip(moves, [*moves[1:], 0], strict=False)):
        size, turns = abs(move), move * following < 0
        leap = f"{_name(melody, note)} to {_name(melody, note + 1)}" if size > 5 else ""
        if size > 12 or (size in AWKWARD_LEAPS and not (turns and abs(following) <= 2)):
            interval = AWKWARD_LEAPS.get(size, "over an octave")
            yield range(note, note + 2), f"{leap} is {interval}. Narrow it, or step back after it."
        elif size > 7 and move * following > 0 and abs(following) > 2:
            yield range(note, note + 3), f"It leaps from {leap}, and leaps on. Turn back instead."


def _surprises(heard: Prediction) -> Iterator[Finding]:
    melody, bits = heard.melody, heard.bits
    for note in heard.oddest(MOST_OF_A_KIND):
        if note and bits[note] >= ODD_BITS:
            usual = melody.spell(note, heard.alternatives(note)[0][0])
            yield _one(note), f"{_name(melody, note)} is unexpected. The style would have {usual}."


def _monotones(melody: Melody) -> Iterator[Finding]:
    for _, same in groupby(range(len(melody)), lambda note: melody.pitches[note]):
        if len(notes := list(same)) >= LONG_MONOTONE:
            text = f"{_name(melody, notes[0])} comes {len(notes)} times running. Vary these notes."
            yield range(notes[0], notes[-1] + 1), text


def _compass(melody: Melody) -> Iterator[Finding]:
    low, high = int(melody.pitches.argmin()), int(melody.pitches.argmax())
    if melody.syllables is not None or np.median(melody.durations) >= melody.meter.pulse:
        sung = WIDE_COMPASS
    else:
        sung = WIDE_COMPASS + 7  # Quick notes with no words are for an instrument.
    if np.ptp(melody.pitches) > sung:
        text = f"{_name(melody, high)} is far above the {_name(melody, low)} in"
        bar = int(melody.bar_numbers[low])
        yield _one(high), f"{text} {bars_named(bar, bar)}. Set a range, and vary it."


def _copying(quotation: Quotation | None) -> Iterator[Finding]:
    if quotation and quotation.length >= LONG_QUOTATION:
        text = f"These {quotation.length} notes are also in {quotation.source}. Vary some of them."
        yield range(quotation.note, quotation.note + quotation.length), text
