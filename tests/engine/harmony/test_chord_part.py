import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.harmony.chord_part import PATTERNS, chord_part, default_pattern


def strokes(part):
    """How many notes are struck at each onset."""
    onsets, counts = np.unique(part.onsets, return_counts=True)
    return dict(zip(onsets.tolist(), counts.tolist(), strict=True))


@pytest.mark.parametrize(
    ("abc", "pattern", "expected"),
    [
        ("M:3/4 L:1/4 K:C ceg|c3", "oom-pah", {0: 1, 1: 3, 2: 3, 3: 4}),
        ("M:6/8 L:1/8 K:C ceg ceg|c6", "oom-pah", {0: 1, 1: 3, 1.5: 1, 2.5: 3, 3: 4}),
        ("M:2/4 L:1/4 K:C ce|c2", "broken", {0: 1, 0.5: 1, 1: 1, 1.5: 1, 2: 4}),
        ("M:4/4 L:1/4 K:C cege|c4", "held", {0: 4, 4: 4}),
    ],
)
def test_patterns_keep_the_metre_and_close_on_a_chord(sheet, abc, pattern, expected):
    assert strokes(chord_part(sheet(abc, "C | %"), pattern)) == expected


def test_a_pickup_is_silent_or_has_one_chord(sheet):
    abc = "M:3/4 L:1/4 K:C GA|ceg|c3"
    assert min(strokes(chord_part(sheet(abc, "C | C"), "oom-pah"))) == 3
    assert list(strokes(chord_part(sheet(abc, "G7 | C | C"), "oom-pah")).items())[:2] == [
        (1, 4),
        (3, 1),
    ]


def test_chords_lie_under_the_tune_with_their_own_bass_and_move_little(sheet):
    melody = sheet("M:4/4 L:1/4 K:G G4|A4|G4|E4|F4|G4", "G | D/F# | Em | C | D7 | G")
    rows = chord_part(melody, "held").pitches.reshape(-1, 4)
    assert (rows[:, 0] < melody.pitches).all()
    assert (rows[:, 3] % 12).tolist() == [7, 6, 4, 0, 2, 7]
    assert abs(np.diff(rows[:, :3], axis=0)).max() <= 4


def test_the_default_suits_the_tune(sheet):
    assert default_pattern(sheet("M:4/4 L:1/4 K:C cdef|g4", "C G C F | G")) == "held"
    assert default_pattern(sheet("M:4/4 L:1/8 K:C cdef gfed|cege c4", "C G | C")) == "oom-pah"
    assert default_pattern(sheet("M:4/4 L:1/4 K:C c2e2|g4", "C | G")) == "broken"


def test_no_chords_give_no_notes_and_a_wrong_pattern_is_refused(sheet):
    melody = sheet("M:4/4 L:1/4 K:C cdef|g4")
    assert not chord_part(melody)
    with pytest.raises(DescantError, match="Nearest: oom-pah"):
        chord_part(melody, "oompah")


@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_note_belongs_to_its_chord_from_start_to_end(odd_melody, pattern):
    part, timeline = chord_part(odd_melody, pattern), odd_melody.timeline
    assert bool(part) == any(chord.tones for _, chord in timeline.chords)
    assert (part.durations > 0).all()
    assert part.end <= odd_melody.end
    for onset, duration, pitch in zip(part.onsets, part.durations, part.pitches, strict=True):
        assert pitch % 12 in timeline.chord_at(onset).tones
        assert timeline.chord_at(onset + duration - 0.01) == timeline.chord_at(onset)
