from dataclasses import replace

import numpy as np
import pytest

from descant_engine import formats
from descant_engine.built_in import chorale_score
from descant_engine.music import Part
from descant_engine.voices.analysis import VoiceAnalysis
from descant_engine.voices.labels import read_labels
from descant_engine.voices.separation import Separation
from descant_engine.voices.top_notes import TopNotes

TUNE = "E5 E5 F5 G5 G5 F5 E5 D5 C5 C5 D5 E5 E5:1.5 D5:0.5 D5:2"
CHORDS = "C4+E4+G4:4 B3+D4+G4:4 C4+E4+A4:4 B3+D4+G4:4"


def lines(score):
    return [part.pitches.tolist() for part in score.parts]


def separated(score):
    return Separation.of(score).score


def played(score, seed, legato=1.0):
    """With each note a little early or late, and let go early or held over."""
    random, (part,) = np.random.default_rng(seed), score.parts
    onsets = part.onsets + random.uniform(0, 0.025, len(part))
    durations = part.durations * legato * random.uniform(0.9, 1.1, len(part))
    return replace(score, parts=(replace(part, onsets=onsets, durations=durations).in_order(),))


def test_a_chorale_on_one_track_comes_apart_into_its_voices(on_one_track):
    chorale = chorale_score("bwv359")
    found = separated(on_one_track(chorale))
    assert len(found.parts) == 4
    for ours, true in zip(found.parts, chorale.parts, strict=True):
        notes = [{*zip(part.onsets, part.pitches, strict=True)} for part in (ours, true)]
        assert len(notes[0] & notes[1]) >= 0.9 * len(true)


def test_a_voice_that_opens_alone_keeps_its_place_when_a_higher_one_enters(ensemble, on_one_track):
    fugue = ensemble(
        "r:4 G4 A4 B4 C5 D5:2 C5:2 B4:4",
        "C4 D4 E4 F4 E4:2 D4:0.5 E4:1.5 F4 G4:2 F4 G4:4",
        "r:8 C3 D3 E3 F3 G3:4",
    )
    assert lines(separated(on_one_track(fugue))) == lines(fugue)


@pytest.mark.parametrize("seed", range(4))
def test_a_played_tune_parts_from_its_chords_and_they_stay_whole(ensemble, on_one_track, seed):
    score = ensemble(TUNE, CHORDS)
    tune, chords = lines(separated(played(on_one_track(score), seed)))
    assert tune == lines(score)[0]
    assert sorted(chords) == sorted(lines(score)[1])


def test_a_detached_left_hand_is_a_voice_though_nothing_is_held(ensemble, on_one_track):
    score = ensemble(TUNE, "C3 r G2 r C3 r G2 r E3 r D3 r")
    assert lines(separated(on_one_track(score))) == lines(score)


@pytest.mark.parametrize(
    ("line", "legato"),
    [(CHORDS, 1), (f"{TUNE} G4+E5 {TUNE} G3+D4+B4+G5", 1), (TUNE.partition(" E5:")[0], 1.45)],
    ids=["block chords", "double stops", "legato"],
)
def test_one_voice_stays_one(ensemble, line, legato):
    assert Separation.of(played(ensemble(line), 0, legato)).counts == [1]


def test_a_files_own_voices_stand_even_in_block_chords_that_cross(tmp_path):
    (path := tmp_path / "shared.abc").write_text("X:1\nL:1/4\nK:C\nCDcF & GAEB|\n")
    found = separated(formats.read(path)[0])
    assert lines(found) == [[67, 69, 64, 71], [60, 62, 72, 65]]
    assert [part.name for part in found.parts] == ["Part 1, voice 1", "Part 1, voice 2"]


def test_a_written_voice_of_a_note_or_two_is_only_a_double_stop(tmp_path):
    (path := tmp_path / "violin.abc").write_text(f"X:1\nL:1/4\nK:C\n{'cdef|' * 8}gfed & G4|\n")
    assert Separation.of(formats.read(path)[0]).counts == [1]


@pytest.mark.parametrize("seed", range(25))
def test_any_notes_are_each_in_one_voice_and_can_be_analysed(ensemble, seed):
    random = np.random.default_rng(seed)
    count = random.integers(1, 10 * seed + 3)
    onsets = random.integers(0, 3 * seed + 1, count) / random.choice([1, 4, 50])
    durations = random.choice([0.001, 0.25, 1, 30], count)
    part = Part("", onsets, durations, random.integers(30, 90, count)).in_order()
    score = ensemble("r", "C4")
    separation = Separation.of(replace(score, parts=(*score.parts, part)))
    assert all(separation.score.parts[1:])
    assert separation.counts[2] <= 6
    whole = np.r_[60, part.pitches]
    assert whole[separation.places].tolist() == [
        p for line in lines(separation.score) for p in line
    ]
    assert VoiceAnalysis.of(TopNotes.by_voice(separation), "learned", "CD", 2).shares.sum() > 0.99


@pytest.mark.parametrize("method", ["learned", "highest"])
def test_a_pianists_left_hand_is_not_the_foreground(shared, method):
    (score,) = formats.read(shared / "files" / "mozart_k265_var1.mid")
    notes = TopNotes.by_voice(Separation.of(score))
    assert len(notes.names) == 2
    assert notes.pitches[notes.parts == 1].max() < notes.pitches[notes.parts == 0].min()
    assert VoiceAnalysis.of(notes, method, "CD", 2).shares[0] > 0.9


def test_a_tune_is_followed_when_the_pedal_is_in_the_notes_lengths(ensemble, on_one_track):
    score = ensemble("A5 G5 F5 E5 G5 F5 E5 D5 " * 2, "C3:4 G2:4 " * 2)
    (part,) = on_one_track(score).parts
    ringing = replace(score, parts=(replace(part, durations=4 - part.onsets % 4),))
    notes = TopNotes.by_voice(Separation.of(ringing))
    assert lines(notes.score) == lines(score)
    found = VoiceAnalysis.of(notes, "learned", "CD", 2).foreground
    assert notes.pitches[found].tolist() == lines(score)[0]


def test_a_labelled_table_may_name_its_voices(tmp_path):
    rows = "1,0,1,64,0,tenor\n1,0,1,60,1,bass\n1,1,1,65,0,tenor\n1,1,1,62,1,bass\n"
    (path := tmp_path / "men.csv").write_text(f"part,onset,duration,pitch,is_melody,voice\n{rows}")
    labels = read_labels(path, by_voice=True)
    assert lines(labels.notes.score) == [[64, 65], [60, 62]]
    assert labels.notes.pitches[labels.melody].tolist() == [60, 62]
