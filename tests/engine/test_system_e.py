"""The learned model: that it is better, and that it never looks where it should not."""

import io
import itertools
import json
from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine import built_in, formats
from descant_engine.compose.chain import Chain
from descant_engine.compose.invention import Brief, invented
from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.inference import Choices, interpret
from descant_engine.model.evaluation import cross_validate, deal
from descant_engine.model.explanation import suggest
from descant_engine.model.general.backpropagation import gradient
from descant_engine.model.general.fine_tuning import familiar
from descant_engine.model.general.rhythm import RHYTHM
from descant_engine.model.general.training import Tune, rhythm_examples
from descant_engine.model.model import Model
from descant_engine.model.systems import SHIPPED, System
from descant_engine.music import Chord, Key, Meter, Notes

LISTENING = Model(SHIPPED["listener"])


@pytest.mark.parametrize(("size", "gain"), [(10, 0.1), (60, 0.2)])
def test_it_beats_system_d_even_on_ten_melodies(chorales, size, gain):
    d, e = (cross_validate(System.of(name), chorales[:size], deal(size, 2)) for name in "DE")
    assert e.bits_per_note < d.bits_per_note - gain


def test_it_trains_on_a_single_note(tune):
    heard = Model(System.of("E"), [tune("C4")]).predict(tune("C4 D4 E4"))
    assert np.isfinite(heard.bits).all()


def test_nothing_about_a_test_melody_reaches_the_others_in_its_fold(chorales):
    *training, kept, changed = chorales[:8]
    folds = [np.arange(6), np.array([6, 7])]
    first, second = (
        cross_validate(System.of("E"), [*training, kept, last], folds).bits[kept.name]
        for last in (changed, replace(kept, name="twin"))
    )
    assert first == pytest.approx(second)


def test_no_figure_comes_from_weights_that_have_met_the_collection(chorales):
    path = built_in.corpus_folder() / "oneills1850" / "0701-0720.abc"
    jigs = [interpret(score).melody for score in formats.read(path)]
    starts = [
        cross_validate(System.of("E"), melodies, deal(6, 2)).start
        for melodies in (built_in.essen("kinder0")[:6], chorales[:6], jigs[:6])
    ]
    assert starts == ["general", "foundation", "nothing"]


def test_the_tunes_kept_for_listeners_are_in_no_shipped_weights():
    for name in "bwv159.5", "bwv379":
        (score,) = formats.read(built_in.corpus_folder() / "bach" / f"{name}.mxl")
        assert familiar("general", [interpret(score, Choices(part=1)).melody]) == [False]


def altered_after(melody, note, random):
    """Other pitches, lengths, rests and phrase ends from this note on, and another length."""
    count = int(random.integers(1, 12))
    lengths, rests = random.choice([0.5, 1, 3], count), random.choice([0, 0, 1], count)
    onsets = (
        melody.onsets[note - 1] + melody.durations[note - 1] + np.cumsum(lengths + rests) - lengths
    )
    later = Notes("", onsets, lengths, random.integers(55, 80, count), random.random(count) < 0.3)
    return melody.take(np.arange(note)).joined(later)


@given(st.integers(0, 184), st.integers(1, 20), st.integers(0, 999), st.booleans())
def test_with_the_rhythm_unknown_nothing_ahead_is_seen(
    model, chorales, index, note, seed, listening
):
    melody, model = chorales[index], LISTENING if listening else copy(model)
    model.system = replace(model.system, rhythm="unknown")
    other = altered_after(melody, note, np.random.default_rng(seed))
    ours, theirs = (model.predict(each).log_ps for each in (melody, other))
    assert ours[:note] == pytest.approx(theirs[:note], abs=1e-4)


def test_the_listener_is_told_no_key_phrase_or_chord(chorales):
    melody = chorales[3]
    other = melody.with_timeline(keys=((0.0, Key(-4)),), chords=((0.0, Chord.parse("Db")),))
    other = replace(other, phrase_ends=~melody.phrase_ends)
    assert np.array_equal(*(LISTENING.predict(each).log_ps for each in (melody, other)))


def test_weights_come_back_as_they_were_and_only_for_their_own_inputs(model, chorales):
    reopened = Model(model.system, model.melodies, weights=model.weights)
    assert np.array_equal(reopened.predict(chorales[99]).log_ps, model.predict(chorales[99]).log_ps)
    arrays = dict(np.load(io.BytesIO(model.weights)))
    arrays["__inputs__"] = json.dumps(dict(reversed(json.loads(str(arrays["__inputs__"])).items())))
    np.savez(reordered := io.BytesIO(), **arrays)
    for weights, complaint in (
        (reordered.getvalue(), "other inputs"),
        (model.weights[:99], "damaged"),
    ):
        with pytest.raises(DescantError, match=complaint):
            Model(model.system, model.melodies, weights=weights)


def test_the_gradient_is_that_of_the_loss(chorales):
    tunes, random = [Tune.of(melody, 0) for melody in chorales[:2]], np.random.default_rng(0)
    network, examples = RHYTHM.untrained(random), rhythm_examples(tunes, [t.frame for t in tunes])
    kept = 2 * (random.random((2, len(examples.answers), RHYTHM.units)) < 0.5).astype("f")
    slopes = gradient(network, examples, kept)[1]
    for name, slope in slopes._asdict().items():
        step = 0.01 * slope / np.linalg.norm(slope)
        up, down = (
            gradient(
                network._replace(**{name: getattr(network, name) + way * step}), examples, kept
            )[0]
            for way in (1, -1)
        )
        assert (up - down) / 2 == pytest.approx((slope * step).sum(), rel=0.03)


def test_settings_of_ppm_are_refused():
    with pytest.raises(DescantError, match="--order-bound is a setting of PPM"):
        System.of("E", order_bound=3)


def test_suggestions_hear_the_chord(tune):
    melody = tune("G4 B4 C5 A4", key="G major").with_timeline(
        chords=((0.0, Chord.parse("G")), (2.0, Chord.parse("D7")))
    )
    (found,) = suggest(Model(SHIPPED["hymn"]), melody, [2])
    assert "the seventh of D7" in found.written.why


@pytest.fixture(scope="module")
def model(chorales):
    return Model(System.of("E"), chorales[:40])


def odds(model, melody, note, pitch, other):
    chances = dict(model.predict(melody).alternatives(note))
    return chances[pitch] / chances[other]


@pytest.mark.parametrize(
    ("key", "text", "own", "displaced"),
    [
        ("D dorian", "D4 F4 G4 A4 B4 A4 D4", 71, 70),
        ("G mixolydian", "G4 B4 A4 G4 F4 G4", 65, 66),
        ("E phrygian", "E4 B4 A4 G4 F4 E4", 65, 66),
        ("F lydian", "F4 A4 G4 A4 B4 C5", 71, 70),
    ],
)
def test_a_mode_has_its_own_degree_though_the_corpus_has_none(
    model, tune, key, text, own, displaced
):
    assert odds(model, tune(text, key=key), 4, own, displaced) > 1
    assert odds(model, tune(text, key=str(Key.parse(key).tonal)), 4, displaced, own) > 1


def test_a_corpus_of_modal_tunes_teaches_how_dorian_differs_from_minor(tune):
    endings = {"D dorian": "G4 E4", "D minor": "G4 A4"}
    openings = [" ".join(each) for each in itertools.permutations(["D4", "F4", "A4", "E4"])]
    corpus = [tune(f"{o} {end}", key=key) for o in openings * 40 for key, end in endings.items()]
    model = Model(System.of("E"), corpus)
    assert odds(model, tune("F4 F4 D4 F4 G4 E4", key="D dorian"), 5, 64, 69) > 3
    assert odds(model, tune("F4 F4 D4 F4 G4 E4", key="D minor"), 5, 69, 64) > 3


def test_only_system_e_follows_the_mode_and_a_change_of_key(model, chorales, tune):
    plain = tune("D4 E4 F4 G4 A4 G4 F4 D4. A4 B4 D5 C#5 B4 A4", key="D minor")
    marked = plain.with_timeline(keys=((0.0, Key.parse("D dorian")), (8.0, Key.parse("A major"))))
    assert odds(model, marked, 11, 73, 72) > 10 * odds(model, plain, 11, 73, 72)
    for name in "ABCD":
        first, second = (Model(System.of(name), [*chorales[:9], m]) for m in (plain, marked))
        assert np.array_equal(first.predict(plain).log_ps, second.predict(marked).log_ps)


def test_suggestions_name_degrees_in_the_key_and_mode_at_the_note(model, tune):
    keys = (0.0, Key.parse("D dorian")), (3.0, Key.parse("G major"))
    melody = tune("D4 A4 B4 A4 G4").with_timeline(keys=keys)
    modal, major = suggest(model, melody, [2, 4])
    why = {each.pitch: each.why for each in modal.alternatives}
    assert "to the sixth" in why[71] and "lowered sixth" in why[70]
    assert "to the seventh" in why[72] and "raised seventh" in why[73]
    assert "to the tonic" in major.written.why


def test_a_trained_style_closes_as_its_tunes_do(chorales):
    """Nine chorales in ten come to their last note by a step, or stay on it."""
    model, steps = Model(System.of("E"), chorales[:120]), []
    for seed, base in enumerate(chorales[120:180]):
        chain = Chain(model, base.with_timeline(chords=()), seed=seed)
        chain.run(chain.goal)
        steps.append(abs(np.diff(chain.melody.pitches[-2:])[0]) <= 2)
    assert np.mean(steps) > 0.8


def test_a_variant_keeps_its_cadences_open_or_closed(tune):
    base = tune("C4 D4 E4 G4 F4 E4 D4:2. E4 F4 G4 E4 D4 D4 C4:2. E4 G4 A4 G4 F4 E4 D4:2")
    for seed in range(8):
        chain = Chain(Model(SHIPPED["hymn"]), base, seed=seed)
        chain.run(chain.goal)
        assert (chain.melody.pitches[[6, 13, 20]] % 12 == 0).tolist() == [False, True, False]


def test_pitches_typed_at_random_are_only_a_rhythm(chorales):
    for seed, melody in enumerate(chorales[:8]):
        pitches = np.random.default_rng(seed).integers(60, 76, len(melody))
        base = melody.with_pitches(pitches).with_timeline(chords=())
        chain = Chain(Model(SHIPPED["chorale"]), base, seed=seed)
        chain.run(chain.goal)
        assert chain.melody.pitches[-1] % 12 == melody.key.tonic


@pytest.mark.parametrize(("name", "most"), [("song", 0.07), ("jig", 0.02), ("hymn", 0.03)])
def test_a_built_in_style_keeps_mostly_to_its_key(name, most):
    model, chromatic = Model(SHIPPED[name]), []
    for seed in range(12):
        melody, settings, design = invented(model.style, Brief(Key()), Settings(), seed)
        chain = Chain(model, melody, settings, seed, design=design)
        chain.run(60)
        chromatic += [pitch % 12 not in Key().scale for pitch in chain.melody.pitches]
    assert np.mean(chromatic) < most


def test_a_last_section_ends_as_it_did_before_though_that_was_in_a_rest():
    style, rests = Model(SHIPPED["hymn"]).style, 0
    for seed in range(20):
        brief = Brief(meter=Meter(3, 4), bars=16, pickup=0)
        melody = invented(style, brief, Settings(form="A A B A"), seed).melody
        first, last = (melody.take(melody.onsets // 12 == section) for section in (0, 3))
        assert first.pitches.tolist() == last.pitches.tolist()
        rests += first.end < 12
    assert rests


def test_the_corpus_s_register_counts_in_predicting_and_not_in_advising(model, chorales):
    melody = chorales[99]
    low = melody.with_pitches(melody.pitches - 24)
    assert model.advise(low).bits[1:] == pytest.approx(model.advise(melody).bits[1:], abs=1e-3)
    assert model.predict(low).bits[1:] != pytest.approx(model.predict(melody).bits[1:], abs=0.01)


def test_a_chorale_in_minor_does_not_close_by_a_whole_step_up():
    model, arrivals = Model(SHIPPED["chorale"]), []
    for seed in range(40):
        melody, settings, design = invented(model.style, Brief(Key.parse("Am")), Settings(), seed)
        chain = Chain(model, melody, settings, seed, design=design)
        chain.run(100)
        pitches, closes = chain.melody.pitches, melody.phrase_ends
        arrivals += np.diff(pitches)[(closes & (pitches % 12 == 9))[1:]].tolist()
    assert len(arrivals) > 60 and arrivals.count(2) <= 2


def test_a_rhythm_on_one_pitch_is_given_a_form():
    model, returning = Model(SHIPPED["jig"]), []
    for seed in range(6):
        jig = invented(model.style, Brief(), Settings(), seed).melody
        chain = Chain(model, jig.with_pitches(np.full(len(jig), 71)), seed=seed)
        chain.run(chain.goal)
        bars = [tuple(chain.melody.pitches[jig.bar_numbers == n]) for n in range(1, 17)]
        returning.append(16 - len(set(bars)))
        assert len(set(chain.melody.pitches)) > 5
    assert np.mean(returning) > 3
