"""Describing a note to the pitch network."""

from descant_engine.arrays import Ints
from descant_engine.compiled import inlined, kernel
from descant_engine.model.general.form import UNKNOWN
from descant_engine.model.general.frame import Frame, Line
from descant_engine.model.general.inputs import ABSENT, Known
from descant_engine.model.general.memory import EVERY_NOTE, CorpusIndex
from descant_engine.model.general.network import Scratch, record
from descant_engine.model.general.pitch_context import (
    describe_figure,
    describe_harmony,
    describe_motion,
    describe_range,
    describe_rhythm,
)
from descant_engine.model.general.pitch_inputs import FAR, FIRST_PITCH, WIDEST, candidate_of
from descant_engine.model.general.pitch_matches import (
    describe_corpus,
    describe_matches,
    describe_returns,
)
from descant_engine.model.general.place import describe_place

_RHYTHM, _REGISTER = int(Known.RHYTHM), int(Known.MEANS)


@inlined
def origin(frame: Frame, pitches: Ints, note: int) -> int:
    """The pitch that a note's candidates lie around."""
    if note:
        return int(pitches[note - 1])
    return frame.centre if frame.known & _REGISTER else FIRST_PITCH


@inlined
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
    describe_rhythm(frame, line, note, bar, phrase, context)
    describe_figure(frame, line, note, bar, context)
    tonic = describe_harmony(frame, line, note, time, last, context, candidates)
    if note:
        describe_motion(frame, line, note, phrase, context, candidates)
        describe_range(frame, pitches, note, context, candidates)
        describe_matches(frame, line, note, time, bar, context, candidates)
        describe_returns(frame, line, note, time, bar, phrase, context, candidates)
        for view, grid in enumerate((EVERY_NOTE, frame.bars[0].pulse)):
            if time % grid == 0:
                describe_corpus(
                    memory,
                    own,
                    line,
                    note,
                    tonic,
                    view,
                    grid,
                    frame.known & _RHYTHM > 0,
                    context,
                    candidates,
                )
    for at in range(1, scratch.candidate_values.shape[1]):
        scratch.candidate_values[FAR, at] = ABSENT


@kernel
def record_notes(
    frame: Frame,
    memory: CorpusIndex,
    own: int,
    line: Line,
    notes: Ints,
    scratch: Scratch,
    first: int,
) -> None:
    """Make some notes examples. The line's first note is the scratch's `first`."""
    for note in notes:
        describe(frame, memory, own, line, note, scratch)
        record(scratch, frame.known, first + note)
        interval = line.pitches[note] - origin(frame, line.pitches, note)
        scratch.examples.answers[first + note] = candidate_of(interval)
