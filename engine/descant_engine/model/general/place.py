"""The inputs that both networks have: where a time falls in its bar, its phrase and its form."""

from typing import Any

from descant_engine.compiled import inlined
from descant_engine.model.general.form import UNKNOWN
from descant_engine.model.general.frame import METERS, STEP, Frame, accent, latest, phrase_end
from descant_engine.model.general.inputs import Input, Known, magnitude

STYLES = ("chorale", "hymn", "song", "air", "jig", "reel", "hornpipe", "waltz",
          "dance", "lied", "broad", "plain", "pentatonic")  # fmt: skip
"""The second row is learned from, and not offered: see training/melody.py."""

METER, ENDS, FORM = Known.METER, Known.ENDS, Known.FORM | Known.METER
PLACE = (
    Input("style", 0, len(STYLES) - 1, Known.STYLE),
    Input("meter", 0, len(METERS), METER),
    Input("in_bar", 0, 72, METER),
    Input("accent", 0, 6, METER),
    Input("pulses_left_in_bar", 0, 4, METER),
    Input("bar_of_eight", 0, 7, METER),
    Input("bar", 0, 34, METER),
    Input("pickup", 0, 8, METER),
    Input("notes_so_far", 0, 12),
    Input("phrase", 0, 8, Known.PHRASE_STARTS),
    Input("pulses_into_phrase", 0, 17, Known.PHRASE_STARTS | METER),
    Input("half_beats_left_in_phrase", 0, 25, ENDS | METER),
    Input("phrases_left", 0, 4, ENDS),
    Input("bars_left", 0, 17, ENDS | METER),
    Input("eighths_of_piece", 0, 7, ENDS),
    Input("closes", 0, 1, FORM),
    Input("relation", 0, 9, FORM),
    Input("next_relation", 0, 4, FORM),
)


@inlined
def describe_place(frame: Frame, time: int, notes: int, context: Any) -> tuple[int, int]:
    """Returns the bar and the phrase."""
    index = max(latest(frame.barlines, time), 0)
    phrase = max(latest(frame.phrase_starts, time), 0)
    bar, offset, start = frame.bars[index], time - frame.barlines[index], frame.phrase_starts[0]
    context.style, context.meter = frame.style, bar.meter
    context.in_bar, context.accent = min(offset // (2 * STEP), 99), accent(bar, offset)
    context.pulses_left_in_bar = (bar.length - offset - 1) // bar.pulse
    context.bar_of_eight, context.bar = bar.number % 8, min(bar.number, 99)
    context.pickup = -start % frame.bars[0].length * 2 // frame.bars[0].beat
    context.notes_so_far, context.phrase = magnitude(notes), min(phrase, 99)
    context.pulses_into_phrase = min(-((frame.phrase_starts[phrase] - time) // bar.pulse), 99)
    context.half_beats_left_in_phrase = min(2 * (phrase_end(frame, phrase) - time) // bar.beat, 99)
    context.phrases_left = min(len(frame.phrase_starts) - phrase - 1, 99)
    context.bars_left = min(len(frame.bars) - index - 1, 99)
    context.eighths_of_piece = 8 * (time - start) // max(frame.end - start, 1)
    if frame.closed[phrase] != UNKNOWN:
        context.closes = frame.closed[phrase]
    if bar.relation != UNKNOWN:
        context.relation = 2 * bar.relation + bar.same_rhythm
    if index + 1 < len(frame.bars) and frame.bars[index + 1].relation != UNKNOWN:
        context.next_relation = frame.bars[index + 1].relation
    return index, phrase
