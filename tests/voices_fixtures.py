"""Small scores for the voice analysis."""

import numpy as np
import pytest

from descant_engine.music import Part, Score, Timeline, parse_pitch


@pytest.fixture(scope="session")
def ensemble():
    """Makes a score, at a quarter note a second, from a line such as `C4 D4:0.5 r C4+E4` a part."""

    def part(name, text):
        notes, now = [], 0.0
        for word in text.split():
            chord, _, length = word.partition(":")
            pitches = [] if chord == "r" else chord.split("+")
            notes += [(now, float(length or 1), parse_pitch(pitch)) for pitch in pitches]
            now += float(length or 1)
        onsets, durations, pitches = np.array(notes).reshape(-1, 3).T
        return Part(name, onsets, durations, pitches.astype(np.int64)).in_order()

    def make(*lines, tempo=60.0):
        parts = tuple(part(f"Voice {n}", line) for n, line in enumerate(lines, 1))
        return Score("piece", parts, Timeline(tempos=((0.0, tempo),)))

    return make
