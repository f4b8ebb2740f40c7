import numpy as np
import pytest

from descant_engine.music import Bars, Key, Meter
from descant_engine.study.descriptors import (
    DESCRIPTORS,
    PAPER_WEIGHTS,
    Norms,
    describe,
    in_found_key,
    points_lost,
)
from descant_engine.study.prediction import learn, steering

NORMS = Norms(64, 10)


def described(melody):
    return dict(zip(DESCRIPTORS, describe([melody], NORMS)[0], strict=True))


def test_the_chorales_have_the_papers_figures(reference):
    norms = Norms.of(reference)
    assert (round(norms.mean_pitch, 2), round(norms.mean_range, 1)) == (69.99, 11.8)
    totals = dict(zip(DESCRIPTORS, describe(reference, norms).sum(axis=0), strict=True))
    assert (totals["interval_size"], totals["interval_dissonance"]) == (0, 8)


def test_the_key_finder_gives_the_seven_bases_their_keys(reference):
    right = {melody.name for melody in reference if in_found_key(melody).key == melody.key}
    assert right >= {f"bwv{number}" for number in (260, 310, 359, 361, 377, 409, 427)}
    assert round(100 * len(right) / len(reference)) == 69


def test_each_descriptor_of_a_small_tune(tune):
    melody = tune("C4:2 E4 G4. C#5:0.5 B3:0.5 C4 E4:2 G4:2")
    assert described(melody) == pytest.approx(
        {
            "pitch_centre": 0.25,
            "pitch_range": 4,
            "interval_size": 1,
            "interval_dissonance": 1,
            "chromaticism": 1,
            "harmonic_closure": 1,
            "phrase_length": 1,
            "rhythmic_density": 0.8,
            "rhythmic_variability": np.log(2) * np.std([1, 0, 0, -1, -1, 0, 1, 1]),
            "syncopation": np.mean([1, 2, 3, 1, 4, 3, 2, 1]),
        }
    )
    lost = 0.21 * 0.25 + 0.29 * 4 + 0.70 + 0.27 + 0.53
    assert points_lost(describe([melody], NORMS)).sum() == pytest.approx(lost)


def test_the_stated_key_counts_and_minor_admits_its_raised_notes(tune):
    melody = tune("A4:2 C5 B4 A4:2 E4:2. F#4 G#4 A4 C5 A4:4", key="Db major")
    assert (described(melody)["chromaticism"], described(melody)["harmonic_closure"]) == (6, 1)
    assert str(in_found_key(melody).key) == "A minor"
    found = described(in_found_key(melody))
    assert found["chromaticism"] == found["harmonic_closure"] == found["phrase_length"] == 0


def test_a_modal_melody_is_judged_in_its_written_keys(tune):
    melody = tune("A4 G4 E4 G4 D4:2 G4 B4. C5 A4 F#4 E4", key="A mixolydian")
    assert (described(melody)["chromaticism"], described(melody)["harmonic_closure"]) == (1, 1)
    moved = described(melody.with_timeline(keys=((0, melody.key), (8, Key.parse("E minor")))))
    assert moved["chromaticism"] == moved["harmonic_closure"] == 0


def test_beats_follow_the_metre(tune):
    melody = tune("C4 D4 E4 F4. G4:2 F4:2 D4:2 C4:2")
    found = described(melody.with_timeline(bars=Bars(((0, Meter(4, 4)), (4, Meter(2, 2))))))
    assert (found["rhythmic_density"], found["phrase_length"]) == (1, 0)


def test_one_note_can_be_described(tune):
    assert np.isfinite(describe([tune("C4")], NORMS)).all()


def test_steering_prefers_what_loses_fewer_points_in_any_octave(tune):
    good, bad = tune("C4 E4 G4 A4 G4 C4:3"), tune("C4 F#4 G4 A4 G4 C4:3")
    score = steering(good, NORMS, PAPER_WEIGHTS, strength=1)
    lost = points_lost(describe([good, bad], NORMS)).sum(axis=1)
    assert [score(good.pitches), score(bad.pitches)] == pytest.approx(-lost)
    bass = good.with_pitches(good.pitches - 24)
    assert steering(bass, NORMS, PAPER_WEIGHTS, strength=1)(bass.pitches) == pytest.approx(-lost[0])


def test_the_predictors_error_is_an_honest_forecast():
    random = np.random.default_rng(0)
    descriptors = random.uniform(0, 2, (1200, 10))
    descriptors[:, 2], descriptors[:, 9] = 0, descriptors[:, 8]
    ratings = 6 + descriptors @ PAPER_WEIGHTS + random.normal(0, 0.3, 1200)
    predictor = learn(descriptors[:200], ratings[:200])
    unseen = np.sqrt(np.mean((predictor(descriptors[200:]) - ratings[200:]) ** 2))
    assert predictor.weights == pytest.approx(PAPER_WEIGHTS, abs=0.1)
    assert predictor.error == pytest.approx(unseen, rel=0.15)
    assert predictor.error < 0.6 * predictor.baseline_error

    guesswork = [learn(descriptors[:14], random.uniform(1, 7, 14)) for _ in range(20)]
    assert np.mean([found.error / found.baseline_error for found in guesswork]) > 1
