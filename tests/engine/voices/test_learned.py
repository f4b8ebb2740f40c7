from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descant_engine.music import Part, Score
from descant_engine.voices.counterpoint import pull_of_entries
from descant_engine.voices.features import NoteFeatures
from descant_engine.voices.labels import Labels, read_labels
from descant_engine.voices.learned import follow, learned_foreground, shipped, tune_part
from descant_engine.voices.prominence import Prominence, highest_notes
from descant_engine.voices.top_notes import TopNotes

JOY = "E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4 E4:1.5 D4:0.5 D4:2 " * 2
ALBERTI = ("C3:0.5 G3:0.5 E3:0.5 G3:0.5 " * 2 + "B2:0.5 G3:0.5 D3:0.5 G3:0.5 " * 2) * 4


def heard(score):
    notes = TopNotes.of(score)
    chosen = notes.in_order(learned_foreground(notes))
    return list(zip(notes.onsets[chosen].tolist(), notes.pitches[chosen].tolist(), strict=True))


def test_it_follows_a_tune_beneath_a_pedal_and_above_a_busier_bass(ensemble):
    score = ensemble("G5:4 " * 8, "", JOY, ALBERTI, tempo=110)
    assert tune_part(score) == 2
    assert heard(score) == heard(ensemble(JOY, tempo=110))


def test_it_follows_a_subject_that_enters_beneath_the_other_voices(ensemble):
    score = ensemble(
        "G4 A4 B4 D5 C5 B4 A4 B4 "
        + "C5:0.5 D5:0.5 E5 D5:0.5 C5:0.5 B4 A4:0.5 B4:0.5 C5 D5 B4 " * 2,
        "r:8 C4 D4 E4 G4 F4 E4 D4 E4 F4 G4 A4 G4 F4 E4 F4 G4",
        "r:16 G2 A2 B2 D3 C3 B2 A2 B2",
        tempo=120,
    )
    found = dict(heard(score))
    assert [found[beat] for beat in (0, 3, 8, 11, 16, 19)] == [67, 74, 60, 67, 43, 50]


def test_only_an_imitation_counts_as_an_entry(ensemble):
    def pulled(answer):
        notes = TopNotes.of(ensemble("G4 A4 B4 D5 C5 B4 A4 B4 " * 2, f"r:8 {answer}"))
        return pull_of_entries(NoteFeatures(notes))[notes.parts == 1].any()

    assert pulled("C4 D4 E4 G4 F4 E4 D4 E4")
    assert not pulled("C4 B3 A3 G3 A3 B3 C4 D4")


def test_one_voice_is_all_foreground(ensemble):
    assert heard(ensemble("C4")) == [(0, 60)]
    assert heard(ensemble("", "C4+E4 r:20 C2 C2")) == [(0, 64), (21, 36), (22, 36)]


def test_a_piano_gives_its_tune_on_two_staves_or_in_one_track(ensemble):
    staves = ensemble(JOY, ALBERTI, tempo=110)
    columns = ([getattr(p, c) for p in staves.parts] for c in ("onsets", "durations", "pitches"))
    track = Part("Piano", *map(np.concatenate, columns)).in_order()
    tune = heard(ensemble(JOY, tempo=110))
    assert heard(staves) == heard(replace(staves, parts=(track,))) == tune


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_names_order_and_silent_parts_change_nothing(seed):
    random, parts = np.random.default_rng(seed), []
    for name in "Violin", "Melody", "Bass", "Horn":
        lengths = random.choice([0.25, 0.5, 1, 2], random.integers(1, 40))
        pitches = 60 + np.cumsum(random.integers(-2, 3, len(lengths)))
        parts.append(Part(name, np.cumsum(lengths) - lengths, lengths, pitches))
    others = [replace(parts[n], name="") for n in random.permutation(4)]
    found = heard(Score("a", tuple(parts)))
    assert found == heard(Score("b", (parts[0].take(np.arange(0)), *others)))
    assert found


def test_the_path_ignores_a_blip_and_takes_a_real_change(ensemble):
    notes = TopNotes.of(ensemble("C5 " * 8, "C4 " * 8))
    upper = np.array([0.9, 0.4, 0.9, 0.9, 0.1, 0.1, 0.1, 0.1])
    chosen = follow(notes, np.r_[upper, 1 - upper])
    assert notes.parts[notes.in_order(chosen)].tolist() == [0, 0, 0, 0, 1, 1, 1, 1]


def test_the_weights_fit_the_features(ensemble):
    table = NoteFeatures(TopNotes.of(ensemble(JOY, "C3"))).table()
    assert np.isfinite(table).all()
    assert len(shipped().centres) == len(table)


def test_strict_and_tolerant_accuracy_by_hand(ensemble):
    notes = TopNotes.of(ensemble("C5 D5 E5 F5", "C4 D4 G3 G3"))
    melody, doubles, found = (np.isin(range(8), on) for on in ([0, 1, 2, 3], [4, 5], [0, 5, 6]))
    labels = Labels(notes, melody, doubles)
    assert labels.strict(found) == pytest.approx((1 / 3, 1 / 4, 2 / 7))
    assert labels.tolerant(found) == pytest.approx((2 / 3, 1 / 2, 4 / 7))
    assert labels.strict(found & False) == (0, 0, 0)


def test_it_beats_both_baselines_on_songs_that_it_never_trained_on(shared):
    scores = []
    for path in sorted((shared / "voices" / "labelled").glob("pop_*"))[::10]:
        notes = (labels := read_labels(path)).notes
        rivals = highest_notes(notes), Prominence.of(notes, "CD", 2).foreground
        scores.append([labels.strict(found).f for found in (learned_foreground(notes), *rivals)])
    learned, *baselines = np.mean(scores, axis=0)
    assert learned > max(baselines)
