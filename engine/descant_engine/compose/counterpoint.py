"""What makes a second line go with a tune, as log weights in the sampler's target.

The network makes the line a melody and fits it to the chords. These add the rules of two-part
writing: consonance on the beat, no parallel fifths or octaves, and each line on its own side.
"""

from typing import NamedTuple

import numpy as np

from descant_engine.compiled import inlined
from descant_engine.model.general.frame import Frame, Line, latest
from descant_engine.music import TICKS

#                    1st   m2    M2    m3   M3   4th   tt    5th   m6   M6   m7    M7
ON_BEAT = np.array([-1.6, -6.0, -3.0, 0.0, 0.0, -2.2, -3.0, -0.4, 0.0, 0.0, -2.8, -6.0])
OFF_BEAT = np.array([-0.3, -1.5, -0.4, 0.0, 0.0, -0.2, -0.4, 0.0, 0.0, 0.0, -0.3, -1.5])
PARALLELS, HIDDEN_PARALLELS, SIMILAR_MOTION = -12.0, -0.8, -0.35
UNISON, CROSSING, WIDEST = -1.0, -1.2, 16
"""Crossing costs so much for each semitone, and so does a third of any distance past the widest."""
REPEATED_NOTE = -0.8
"""Staying put breaks no rule, and would otherwise be the answer to everything."""
LONGEST_HOLD = 6
"""In beats. A note is heard against the tune on no more than these."""


class Cantus(NamedTuple):
    """The tune that a line is written against."""

    line: Line
    side: int
    """1 if the new line lies above it, and -1 if below."""


NO_CANTUS = Cantus(Line(*np.empty((3, 0), np.int64)), 1)


@inlined
def _sounding(line: Line, notes: int, time: int) -> int:
    """The pitch at a time among the first `notes`, or -1 in a rest."""
    note = latest(line.onsets[:notes], time)
    held = note >= 0 and time < line.onsets[note] + line.durations[note]
    return int(line.pitches[note]) if held else -1


@inlined
def counterpoint(frame: Frame, cantus: Cantus, line: Line, note: int, pitch: int) -> float:
    tune, onset, length = cantus.line, line.onsets[note], line.durations[note]
    index, notes = latest(frame.barlines, onset), len(tune.onsets)
    bar = frame.bars[index]
    beat = bar.pulse // 2 if bar.pulse >= 2 * TICKS else bar.pulse
    late, theirs = (onset - frame.barlines[index]) % beat, _sounding(tune, notes, onset)
    weight = OFF_BEAT[abs(pitch - theirs) % 12] if late and theirs >= 0 else 0.0
    for time in range(onset + -late % beat, onset + min(length, LONGEST_HOLD * beat), beat):
        heard = _sounding(tune, notes, time)
        if heard >= 0:
            weight += ON_BEAT[abs(pitch - heard) % 12] * (1 if time == onset else 0.8)
    if theirs < 0:
        return weight
    apart = (pitch - theirs) * cantus.side
    weight += UNISON * (apart == 0) + CROSSING * (max(-apart, 0) + max(apart - WIDEST, 0) / 3)
    if note == 0:
        return weight
    weight += REPEATED_NOTE * (pitch == line.pitches[note - 1])
    # Parallels are heard from the last sound, from this line's last note, and from the last beat.
    perfect, parallel = abs(apart) % 12 == 0 or abs(apart) % 12 == 7, False
    for time in (onset - 1, line.onsets[note - 1], onset - (late if late else beat)):
        ours_then, theirs_then = _sounding(line, note, time), _sounding(tune, notes, time)
        moved = min(ours_then, theirs_then) >= 0 and ours_then != pitch and theirs_then != theirs
        parallel |= moved and perfect and abs(ours_then - theirs_then) % 12 == abs(apart) % 12
    before = _sounding(tune, notes, line.onsets[note - 1])
    similar = before >= 0 and (pitch - line.pitches[note - 1]) * (theirs - before) > 0
    return float(
        weight + PARALLELS * parallel + similar * (HIDDEN_PARALLELS if perfect else SIMILAR_MOTION)
    )
