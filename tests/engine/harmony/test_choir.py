from itertools import combinations, pairwise

import numpy as np
import pytest

from descant_engine import built_in, formats
from descant_engine.harmony.choir import choir

RANGES = [(55, 74), (48, 67), (40, 60)]


def sung(score):
    """The four pitches at each onset of any part."""
    times = np.unique(np.concatenate([part.onsets for part in score.parts]))
    notes = [part.pitches[np.searchsorted(part.onsets, times, "right") - 1] for part in score.parts]
    return np.column_stack(notes)


@pytest.mark.parametrize("name", ["bwv269", "bwv277", "bwv311", "bwv351"])
def test_a_chorale_tune_is_set_without_parallels_or_crossing(name):
    melody = built_in.chorale(name).with_timeline(chords=())
    score = choir(melody)
    assert score.parts[0].pitches.tolist() == melody.pitches.tolist()
    assert (np.diff(sung(score)) <= 0).all()
    for (old, new), (a, b) in [
        (x, y) for x in pairwise(sung(score)) for y in combinations(range(4), 2)
    ]:
        perfect = (old[a] - old[b]) % 12 == (new[a] - new[b]) % 12 in (0, 7)
        assert not (perfect and (new[a] - old[a]) * (new[b] - old[b]) > 0)


def test_the_seventh_falls_and_the_leading_note_rises(sheet):
    *_, dominant, tonic = sung(choir(sheet("M:4/4 L:1/4 K:C e2f2|d2c2", "C F | G7 C")))
    moves = dict(zip((dominant % 12).tolist(), (tonic - dominant).tolist(), strict=True))
    assert (moves[5], moves[11]) == (-1, 1)
    assert (dominant[3] % 12, tonic[3] % 12) == (7, 0)


def test_a_slash_bass_is_sung_and_passing_notes_get_no_chord(sheet):
    melody = sheet("M:4/4 L:1/8 K:C edcd efgf|e8", "C C/E | Am")
    bass = choir(melody).parts[3]
    assert (bass.onsets.tolist(), (bass.pitches % 12).tolist()) == ([0, 2, 4], [0, 4, 9])


def test_every_voice_has_every_syllable_and_the_score_can_be_written(sheet, tmp_path):
    melody = sheet("abc:M:3/4\nL:1/8\nK:G\nD2|G3A B2|A4 G2|HG4|]\nw:The day Thou gav-est, Lord")
    path = tmp_path / "choir.musicxml"
    path.write_text(formats.render([choir(melody)], ".musicxml"), "utf-8")
    (score,) = formats.read(path)
    assert [part.name for part in score.parts] == ["Soprano", "Alto", "Tenor", "Bass"]
    for part in score.parts:
        words = [word for word in part.syllables[:, 0] if word not in ("", "_")]
        assert words == ["The", "day", "Thou", "gav-", "est,", "Lord"]
        assert part.fermatas[-1]


def test_a_tune_out_of_reach_is_moved_by_octaves_or_reported(sheet):
    low = sheet("M:4/4 L:1/4 K:C C,D,E,G,|C4")
    score = choir(low)
    assert score.parts[0].pitches.tolist() == (low.pitches + 12).tolist()
    assert score.remarks == ("The tune is moved up 1 octave, for sopranos.",)
    assert "1 note outside" in choir(sheet("M:4/4 L:1/4 K:C CEGc|c'4")).remarks[0]


def test_a_few_low_notes_do_not_send_a_tune_above_the_sopranos(sheet):
    tune = sheet("M:4/4 L:1/4 K:A A,A,A,B,|Ac A,B,|A,4")
    score = choir(tune)
    assert score.parts[0].pitches.tolist() == tune.pitches.tolist()
    assert "7 notes outside" in score.remarks[0]


@pytest.mark.parametrize("own_chords", [True, False])
def test_any_melody_gets_lines_of_chord_notes_in_range(odd_melody, own_chords):
    score = choir(odd_melody if own_chords else odd_melody.with_timeline(chords=()))
    for part, (low, high) in zip(score.parts[1:], RANGES, strict=True):
        assert part or own_chords
        assert ((low <= part.pitches) & (part.pitches <= high) & (part.durations > 0)).all()
        assert (np.diff(part.onsets) >= part.durations[:-1] - 1e-9).all()
        for onset, pitch in zip(part.onsets, part.pitches, strict=True):
            assert pitch % 12 in score.timeline.chord_at(onset).tones
