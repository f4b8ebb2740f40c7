"""Small scores for the voice analysis."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest

from descant_engine.formats import midi_writer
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


@pytest.fixture(scope="session")
def on_one_track():
    def merge(score):
        bare = (Part("Piano", part.onsets, part.durations, part.pitches) for part in score.parts)
        return replace(score, parts=(reduce(Part.joined, bare).in_order(),))

    return merge


@pytest.fixture
def piano_and_bass(tmp_path, ensemble, on_one_track):
    """A MIDI file whose first part has a tune over a slower voice."""
    piano = on_one_track(ensemble("E5 E5 F5 G5 G5 F5 E5 D5", "G4:2 A4:2 B4:2 G4:2"))
    score = replace(piano, parts=(*piano.parts, *ensemble("C3:4 G2:4").parts))
    (path := tmp_path / "piano.mid").write_bytes(midi_writer.write(score))
    return path
