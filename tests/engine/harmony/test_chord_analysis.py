from dataclasses import replace

import numpy as np
import pytest

from descant_engine import built_in
from descant_engine.harmony.analysis import chords_of_parts, infer_chords
from descant_engine.harmony.chord_part import PATTERNS, chord_part
from descant_engine.music import Part


def symbols(chords):
    return " ".join(str(chord) for _, chord in chords)


def test_a_chorale_has_its_textbook_chords():
    assert symbols(infer_chords(built_in.chorale("bwv269"))[:7]) == "G C/E D/F# G D Em C"


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize(
    ("key", "line"),
    [("C", "C | A7 | Dm | Fm | Ab | G7/B | C"), ("E", "E | G#7 | C#m | A/C# | F#7 | B | E")],
)
def test_played_chords_are_found_and_spelled_for_the_key(sheet, pattern, key, line):
    notes = {"C": "e4|e4|f4|f4|_e4|d4|c4", "E": "g4|g4|g4|a4|f4|f4|e4"}[key]
    melody = sheet(f"M:4/4 L:1/4 K:{key} {notes}", line)
    assert chords_of_parts(melody, (chord_part(melody, pattern),)) == melody.timeline.chords


@pytest.mark.parametrize("below", [None, 12, 3, "drone"])
def test_thin_parts_imply_nothing(sheet, below):
    melody = sheet("M:4/4 L:1/4 K:C cdef|gfed|cegc|d2c2")
    if below is None:
        assert infer_chords(melody) == ()
        return
    pitches = np.full(len(melody), 48) if below == "drone" else melody.pitches - below
    assert chords_of_parts(melody, (Part("", melody.onsets, melody.durations, pitches),)) == ()


def test_an_unaccompanied_bar_has_no_chord(sheet):
    melody = sheet("M:4/4 L:1/4 K:C cege|fafc|dgbg|c4", "C | N.C. | G | C")
    assert symbols(chords_of_parts(melody, (chord_part(melody),))) == "C N.C. G C"


def test_any_melody_gives_chords_in_order(odd_melody):
    part = chord_part(odd_melody)
    late = replace(part, onsets=part.onsets + 3)
    chords = chords_of_parts(odd_melody, (part, late))
    onsets = [onset for onset, _ in chords]
    assert onsets == sorted(set(onsets))
    assert all(chord.understood and onset < odd_melody.end for onset, chord in chords)
