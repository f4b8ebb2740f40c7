import runpy
from pathlib import Path

import pytest

MODES = runpy.run_path(str(Path(__file__).parents[3] / "training" / "harmony_modes.py"))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("minor", "Cm Fm G7 Cm"), ("dorian", "Cm F Bb Cm"), ("mixolydian", "C F Bb C")],
)
def test_a_recast_tune_still_fits_its_chords(sheet, mode, expected):
    melody = MODES["recast"](sheet("M:2/4 L:1/4 K:C ce|fa|dB|c2", "C | F | G7 | C"), mode)
    assert " ".join(str(chord) for _, chord in melody.timeline.chords) == expected
    for onset, pitch in zip(melody.onsets, melody.pitches, strict=True):
        assert pitch % 12 in melody.timeline.chord_at(onset).tones
