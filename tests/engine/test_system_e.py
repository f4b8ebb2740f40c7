"""The learned combination: that it is better, and that it never looks where it should not."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.model.encoded_corpus import EncodedCorpus
from descant_engine.model.evaluation import cross_validate, deal
from descant_engine.model.explanation import suggest
from descant_engine.model.learned.combiner import inputs_of
from descant_engine.model.learned.inputs import Known
from descant_engine.model.learned.training import train_combiner
from descant_engine.model.model import Model
from descant_engine.model.systems import System
from descant_engine.music import Key


@pytest.mark.parametrize(("size", "gain"), [(10, 0.1), (60, 0.2)])
def test_it_beats_system_d_even_on_ten_melodies(chorales, size, gain):
    d, e = (cross_validate(System.of(name), chorales[:size], deal(size, 2)) for name in "DE")
    assert e.bits_per_note < d.bits_per_note - gain


def test_it_trains_on_a_single_note(tune):
    heard = Model(System.of("E"), [tune("C4")]).predict(tune("C4 D4 E4"))
    assert np.isfinite(heard.bits).all()


def test_nothing_about_a_test_fold_reaches_the_network(chorales):
    *training, held_out = chorales[:9]
    other = replace(held_out.with_pitches(np.sort(held_out.pitches)), timeline=training[0].timeline)
    first, second = (
        train_combiner(EncodedCorpus(System.of("E"), [*training, last]), np.arange(8))
        for last in (held_out, other)
    )
    assert all(map(np.array_equal, first, second))


def retimed_from(melody, note):
    durations, ends = melody.durations.copy(), melody.phrase_ends.copy()
    durations[note:], ends[note:-1] = 3 * durations[note:], ~ends[note:-1]
    onsets = melody.onsets[0] + np.cumsum(durations) - durations
    return replace(melody, onsets=onsets, durations=durations, phrase_ends=ends)


@pytest.mark.parametrize("rhythm", ["known", "unknown"])
def test_no_input_is_read_before_it_is_known(chorales, rhythm):
    system, melody = System.of("E", rhythm=rhythm), retimed_from(chorales[5], len(chorales[5]))
    notes, model = range(3, len(melody) - 2), Model(system, chorales[:4])
    futures = {
        "pitch": lambda n: melody.with_pitches([*melody.pitches[:n], *melody.pitches[n:][::-1]]),
        "own rhythm": lambda n: retimed_from(melody, n),
        "later rhythm": lambda n: retimed_from(melody, n + 1),
        "ending": lambda n: melody.take(np.arange(n + 2)),
    }
    versions = [melody, *(future(note) for future in futures.values() for note in notes)]
    corpus, inputs = EncodedCorpus(system, versions), [*itertools.chain(*inputs_of(system))]
    names = np.repeat([each.name for each in inputs], [each.size for each in inputs])
    memory, everything = corpus.memory_of(np.array([0])), np.arange(len(versions))
    kept = corpus.predict_melodies(memory, everything, model.combiner, keep=True)[1]
    contexts = np.repeat(kept.contexts[:, None], kept.candidates.shape[1], axis=1)
    values = np.split(np.dstack([contexts, kept.candidates]), corpus.notes.bounds[1:-1])
    moved = {future: set() for future in futures}
    for (future, note), changed in zip(itertools.product(futures, notes), values[1:], strict=True):
        moved[future] |= set(names[(changed[: note + 1] != values[0][: note + 1]).any(axis=(0, 1))])

    def known_from(time):
        return {each.name for each in inputs if each.known >= time and rhythm == "known"}

    assert not moved["pitch"]
    assert moved["later rhythm"] | moved["ending"] == known_from(Known.WHOLE_PIECE)
    assert moved["own rhythm"] <= known_from(Known.WITH_NOTE)
    assert ("length" in moved["own rhythm"]) == (rhythm == "known")


def test_weights_serve_only_the_inputs_that_they_were_trained_on(chorales):
    system = System.of("E")
    model = Model(system, chorales[:2])
    reopened = Model(system, chorales[:2], weights=model.weights)
    assert np.array_equal(reopened.predict(chorales[3]).log_ps, model.predict(chorales[3]).log_ps)
    reordered = system.having(viewpoints=" ".join(system.viewpoints.split()[::-1]))
    retrained = Model(reordered, chorales[:2], weights=model.weights)
    assert all(map(np.array_equal, retrained.combiner, Model(reordered, chorales[:2]).combiner))
    cut = model.combiner._replace(direct=model.combiner.direct[:3]).to_bytes(system)
    for damaged in cut, model.weights[:100]:
        with pytest.raises(DescantError, match="damaged"):
            Model(system, chorales[:2], weights=damaged)


@pytest.fixture(scope="module")
def model(chorales):
    return Model(System.of("E"), chorales[:90])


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
    assert odds(model, tune(text, key=key), 4, own, displaced) > 3
    assert odds(model, tune(text, key=str(Key.parse(key).tonal)), 4, displaced, own) > 1


def test_a_corpus_of_modal_tunes_teaches_how_dorian_differs_from_minor(tune):
    endings = {"D dorian": "G4 E4", "D minor": "G4 A4"}
    openings = [" ".join(each) for each in itertools.permutations(["D4", "F4", "A4", "E4"])]
    corpus = [tune(f"{o} {end}", key=key) for o in openings * 3 for key, end in endings.items()]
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
