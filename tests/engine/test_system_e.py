"""The learned combination: that it is better, and that it never looks where it should not."""

from dataclasses import replace

import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.model.corpus import Corpus
from descant_engine.model.evaluation import cross_validate, deal
from descant_engine.model.learning import train_network
from descant_engine.model.model import Model
from descant_engine.model.network import Network
from descant_engine.model.systems import System


@pytest.mark.parametrize(("size", "gain"), [(10, 0.1), (60, 0.25)])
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
        train_network(Corpus(System.of("E"), [*training, last]), np.arange(8))
        for last in (held_out, other)
    )
    assert all(map(np.array_equal, first, second))


@pytest.mark.parametrize("rhythm", ["known", "unknown"])
def test_a_prediction_uses_only_what_it_may(chorales, rhythm):
    model, melody = Model(System.of("E", rhythm=rhythm), chorales[:12]), chorales[5]
    before = model.predict(melody).log_ps

    def reversed_from(values, note):
        return np.concatenate([values[:note], values[note:][::-1]])

    for note in range(9, 16):
        repitched = melody.with_pitches(reversed_from(melody.pitches, note))
        assert np.array_equal(model.predict(repitched).log_ps[: note + 1], before[: note + 1])
        durations = reversed_from(melody.durations, note)
        retimed = replace(
            melody,
            onsets=melody.onsets[0] + np.cumsum(durations) - durations,
            durations=durations,
            phrase_ends=reversed_from(melody.phrase_ends, note),
        )
        unmoved = np.array_equal(model.predict(retimed).log_ps[: note + 1], before[: note + 1])
        assert unmoved == (rhythm == "unknown")


def test_damaged_weights_are_refused(chorales):
    network = Model(System.of("E"), chorales[:2]).network
    with pytest.raises(DescantError, match="damaged"):
        Network.from_bytes(network.to_bytes()[:100])
    with pytest.raises(DescantError, match="damaged"):
        Model(
            System.of("E"),
            chorales[:2],
            weights=network._replace(direct=network.direct[:3]).to_bytes(),
        )
