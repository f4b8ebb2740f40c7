"""The same music written another way: with its barlines elsewhere, or in other note values.

It sounds as it did, and its chords, keys, words, repeats and other parts stay with their notes.
"""

from dataclasses import replace

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError
from descant_engine.music.bars import Bars, snap, ticks
from descant_engine.music.editing import LONGEST, SHORTEST
from descant_engine.music.melody import Melody

SLOWEST, FASTEST = 10, 1000
"""Quarter notes a minute."""
EARLY = 0.125
"""Another part that starts this little before a sixteenth note was meant to start on it."""


def with_barlines_moved(melody: Melody, quarters: float) -> Melody:
    """Every barline later in the music by so many quarter notes, or earlier if that is negative."""
    return _rewritten(melody, 1, -quarters, 0)


def with_values_scaled(melody: Melody, factor: float) -> Melody:
    """Note values doubled for 2, or halved for 0.5. The metre and the first downbeat stay."""
    durations, tempo = melody.durations * factor, melody.tempo * factor
    if factor < 1 and (durations.min() < SHORTEST or tempo < SLOWEST):
        raise DescantError("The note values cannot be made any shorter.")
    if factor > 1 and (durations.max() > LONGEST or tempo > FASTEST):
        raise DescantError("The note values cannot be made any longer.")
    into_bar = float(melody.bars.locate(melody.onsets[0])[1])
    downbeat = melody.onsets[0] + -into_bar % melody.bars.meter_at(melody.onsets[0]).bar
    shift = float(-downbeat * factor)
    return _rewritten(melody, factor, shift, shift)


def _rewritten(melody: Melody, factor: float, shift: float, meter_shift: float) -> Melody:
    """Times are scaled and shifted, and then moved by whole bars to start in the bar they did."""
    bar, others, start = melody.meter.bar, melody.accompaniment, float(melody.onsets[0])
    for part in (*others.parts, *others.unpitched) if others else ():
        if part and part.onsets[0] < start - EARLY:
            start = round(4 * part.onsets[0]) / 4
    was, now = ticks([start, start * factor + shift]) // ticks(bar)
    padding = float((was - now) * bar)

    def moved(times: Floats) -> Floats:
        return snap(times * factor + shift + padding)

    changes = {0.0: melody.meter}
    for onset, meter in melody.bars.changes[1:]:
        changes[max(float(snap(onset * factor + meter_shift + padding)), 0.0)] = meter
    timeline = melody.timeline.moved(moved)
    timeline = replace(
        timeline,
        bars=Bars(tuple(changes.items())).opening_at(float(moved(np.array(start)))),
        tempos=tuple((onset, tempo * factor) for onset, tempo in timeline.tempos),
    )
    if others:
        anchors = others.anchors
        if anchors.shape[1] == 1 and factor != 1:  # One anchor cannot tell a change of pace.
            anchors = anchors + np.array([0, 1])
        anchors = np.array([moved(anchors[0]), anchors[1]])
        others = replace(others, written=moved(others.written), anchors=anchors)
    return replace(
        melody,
        onsets=moved(melody.onsets),
        durations=snap(melody.durations * factor),
        timeline=timeline,
        accompaniment=others,
    )
