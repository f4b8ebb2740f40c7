"""Each sampler, against its target worked out by enumeration."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from descant_engine.compose.chain import Chain
from descant_engine.compose.convergence import convergence
from descant_engine.compose.form import Echo, find_echoes
from descant_engine.compose.settings import Settings, parse_compass
from descant_engine.errors import DescantError
from descant_engine.model.model import Model
from descant_engine.model.systems import System
from descant_engine.music import Key
from descant_engine.music.selection import parse_notes

PITCHES = 60, 62, 64


@pytest.fixture(scope="module")
def small(tune):
    """Lopsided, so that a wrong proposal ratio shows."""
    corpus = [tune(t) for t in ("C4 C4 D4 C4 C4", "C4 C4:2 C4 D4 D4 C4", "C4 E4 C4 C4 C4 D4 C4")]
    return Model(System.of("D", memory="both"), corpus)


@pytest.fixture(scope="module")
def model(chorales):
    return Model(System.of("D"), chorales)


def assert_matches(samples, weights):
    """A seeded chi-squared test, with the rare melodies pooled."""
    counts = Counter(map(tuple, samples))
    assert set(counts) <= set(weights)
    expected = np.array(list(weights.values())) * len(samples) / sum(weights.values())
    seen, rare = np.array([counts[melody] for melody in weights]), expected < 8
    pooled = [np.append(each[~rare], each[rare].sum() + 1e-9) for each in (seen, expected)]
    assert (~rare).sum() >= 5
    assert chisquare(*pooled).pvalue > 0.001


def draw(chain, gap, count=1200):
    for _ in range(count):
        chain.run(gap)
        yield chain.melody.pitches.tolist()


@pytest.mark.parametrize(("sampler", "gap"), [("metropolis", 40), ("block", 15), ("gibbs", 10)])
def test_samples_match_the_target_around_a_locked_note(small, tune, sampler, gap):
    model, base = small, tune("E4 C4 D4 E4")
    weights = {}
    for a, b, d in itertools.product(PITCHES, repeat=3):
        melody = base.with_pitches([a, b, 62, d])
        weights[a, b, 62, d] = model.predict(melody).probabilities.prod()
    chain = Chain(model, base, Settings(sampler=sampler, locks=(2,)), seed=1)
    assert_matches(list(draw(chain, gap, 1500)), weights)


@pytest.mark.parametrize("sampler", ["metropolis", "block", "gibbs"])
def test_every_constraint_holds_together_exactly(small, tune, sampler):
    model, base = small, tune("E4 D4. C4. E4 D4. C4")
    settings = Settings(
        sampler=sampler,
        locks=(5,),
        compass=(60, 64),
        in_key=True,
        temperature=1.7,
        closeness=0.5,
        form="ABAC",
    )

    def steering(pitches):
        return 0.8 * (pitches[0] == pitches[2])

    weights = {}
    for a, b, c in itertools.product(PITCHES, repeat=3):
        pitches = np.array([a, b, c, a, b, 60])
        # The range brings C#4 and D#4 into the alphabet, and the key forbids them.
        heard = Chain(model, base.with_pitches(pitches), settings).prediction.probabilities
        pull = -0.5 * np.sqrt(abs(pitches - base.pitches)).sum() + steering(pitches)
        weights[tuple(pitches)] = np.delete(heard, 4).prod() ** (1 / 1.7) * np.exp(pull)
    chain = Chain(model, base, settings, 2, steering)
    assert_matches(list(draw(chain, 10 if sampler == "gibbs" else 25)), weights)


def test_one_pass_of_the_random_walk_is_an_exact_sample(small, tune):
    model, base = small, tune("E4 C4 D4")
    weights = {
        pitches: model.predict(base.with_pitches(pitches)).probabilities.prod()
        for pitches in itertools.product(PITCHES, repeat=3)
    }
    assert_matches(
        list(draw(Chain(model, base, Settings(sampler="walk"), seed=3), 3, 3000)), weights
    )


@given(st.lists(st.integers(0, 30), max_size=5), st.sampled_from(["metropolis", "block", "walk"]))
def test_a_seed_gives_one_melody_however_it_is_batched(model, chorales, batches, sampler):
    model = model.without(chorales[:1])
    whole, parts = (
        Chain(model, chorales[0], Settings(sampler=sampler, locks=(0, 5)), 7) for _ in "ab"
    )
    whole.run(sum(batches) + len(batches))
    for batch in batches:
        parts.run(batch)
        parts.step()
    assert parts.melody.same_notes(whole.melody)
    assert parts.acceptance == whole.acceptance
    assert (parts.melody.pitches[[0, 5]] == chorales[0].pitches[[0, 5]]).all()


@pytest.mark.parametrize("sampler", ["metropolis", "block"])
@pytest.mark.parametrize("notes", [30, 1000])
def test_what_a_chain_remembers_of_its_model_stays_true(model, tune, sampler, notes):
    base = tune("G4 A4 B4:2 C5 D5. B4 G4:2 A4 F#4 G4. " * (notes // 10))
    chain = Chain(model, base, Settings(sampler=sampler, form="free", temperature=8), seed=5)
    chain.run(30_000 // notes)
    assert not chain.melody.same_notes(base)
    fresh = chain.model.predictor(base).predict(chain.melody.pitches)
    assert np.allclose(chain.prediction.log_ps, fresh.log_ps, rtol=0, atol=1e-9)


def test_a_step_shows_true_arithmetic_and_can_be_taken_back(small, tune):
    model = small
    chain = Chain(model, tune("E4 C4 D4 E4 E4"), Settings(sampler="metropolis"), seed=4)
    steps = []
    for _ in range(60):
        before = model.predict(chain.melody)
        steps.append(step := chain.step())
        pitches = before.melody.pitches.copy()
        pitches[step.note] = step.proposed[0]
        after = model.predict(before.melody.with_pitches(pitches))
        q = dict(before.alternatives(step.note))
        assert step.offered == pytest.approx(q)
        assert step.p_ratio == pytest.approx(
            after.probabilities.prod() / before.probabilities.prod()
        )
        assert step.q_ratio == pytest.approx(q[step.old[0]] / q[step.proposed[0]])
        assert step.chance == pytest.approx(min(step.p_ratio * step.q_ratio * step.weight_ratio, 1))
        verdict = "accepted" if step.draw < step.chance else "rejected"
        assert step.outcome == ("unchanged" if step.old == step.proposed else verdict)
    outcomes = Counter(step.outcome for step in steps)
    assert chain.unchanged == outcomes["unchanged"]
    assert chain.acceptance == outcomes["accepted"] / (outcomes["accepted"] + outcomes["rejected"])
    chain.rewind(33)
    again = [chain.step() for _ in range(5)]
    assert [(s.proposed, s.draw, s.outcome) for s in again] == [
        (s.proposed, s.draw, s.outcome) for s in steps[33:38]
    ]


def test_a_base_is_left_out_in_any_key(model, chorales):
    base = chorales[3].with_pitches(chorales[3].pitches + 2)
    chain = Chain(model, base)
    assert [melody.name for melody in chain.model.left_out] == ["bwv256", "bwv257", "bwv258"]
    others = Model(model.system, chorales[:3] + chorales[6:])
    assert chain.prediction.bits == pytest.approx(Chain(others, base).prediction.bits)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (Settings(locks=(0,), compass=(62, 72)), r"note 1 \(C4\) is outside the range D4-C5"),
        (Settings(locks=(1,), in_key=True), r"note 2 \(F#4\) is outside the key"),
        (Settings(compass=(61, 61), in_key=True), "No pitch is in the range"),
        (Settings(locks=(0, 1, 2, 3)), "No note is free"),
        (Settings(form="ABA"), "has 3 sections"),
        (Settings(form="AA", locks=(0, 2)), "notes 1 and 3"),
    ],
)
def test_impossible_constraints_are_refused_by_name(model, tune, settings, message):
    with pytest.raises(DescantError, match=message):
        Chain(model, tune("C4 F#4. G4 E4"), settings)


def test_notes_outside_a_selection_stay_even_if_out_of_key(model, tune):
    chain = Chain(model, tune("C4 F#4 G#4 E4"), Settings(only=(2, 3), in_key=True))
    chain.run(50)
    assert chain.melody.pitches[:2].tolist() == [60, 66]
    assert set(chain.melody.pitches[2:] % 12) <= Key().scale


def test_repeats_and_sequences_move_together(model, tune):
    phrase = "C5 D5 E5 C5 G4 A4 G4 E4. "
    base = tune(phrase * 2 + "G4 A4 B4 G4 D4 E4 D4 B3.")
    assert find_echoes(base) == [Echo(0, 8, 8, 0), Echo(0, 16, 8, -5)]
    chain = Chain(model, base, Settings(sampler="block", form="base"))
    chain.run(200)
    first, second, third = chain.melody.pitches.reshape(3, 8)
    assert (first == second).all() and set(first - third) <= {5, 6}
    assert (first != base.pitches[:8]).any()


@pytest.mark.parametrize(
    ("sequence", "moves"),
    [("G4 A4 B4 G4 D4 E4 D4 B3", {5, 6}), ("D5 E5 F#5 D5 A4 B4 A4 F#4", {-2})],
)
def test_a_sequence_moves_by_scale_steps_if_the_base_does(model, tune, sequence, moves):
    base = tune("C5 D5 E5 C5 G4 A4 G4 E4. " + sequence)
    chain, found = Chain(model, base, Settings(sampler="walk", form="base"), 1), set()
    assert chain.melody.same_notes(base)
    for _ in range(30):
        chain.run(chain.goal)
        found |= set(np.subtract(*chain.melody.pitches.reshape(2, 8)))
    assert found == moves


def test_in_key_follows_the_mode_and_the_key_in_force(model, tune):
    keys = (0.0, Key.parse("D dorian")), (8.0, Key.parse("E major"))
    base = tune("D4 F4 A4 B4 " * 2 + "G#4 F#4 B4 E4 " * 2).with_timeline(keys=keys)
    chain = Chain(model, base, Settings(sampler="walk", in_key=True, locks=(8,), temperature=3))
    before, after = np.hsplit(np.array(list(draw(chain, chain.goal, 40))) % 12, 2)
    assert [set(before.flat), set(after.flat)] == [key.scale for _, key in keys]
    with pytest.raises(DescantError, match="outside the key, E major"):
        Chain(model, base.with_pitches([65] * 16), Settings(in_key=True, locks=(0, 8)))


def test_quotations_are_found_and_kept_short(model, chorales):
    source = chorales[7]
    base = source.with_pitches([*source.pitches[:-1] - 1, 60])
    found = model.quotations.longest(base.pitches)
    assert (found.length, found.note, found.source) == (len(source) - 1, 0, source.name)
    chain = Chain(model, base, Settings(sampler="block", closeness=5, max_copy=8))
    chain.run(600)
    assert model.quotations.longest(chain.melody.pitches).length <= 9


def test_convergence_tells_mixing_chains_from_stuck_ones(model, chorales):
    def traces(*temperatures):
        for seed, temperature in enumerate(temperatures):
            chain = Chain(
                model, chorales[0], Settings(sampler="block", temperature=temperature), seed
            )
            chain.run(600)
            yield chain.trace

    assert convergence(list(traces(1, 1, 1))).r_hat < 1.1 < convergence(list(traces(1, 3))).r_hat


def test_scattered_chains_start_far_apart_and_come_together(model, chorales):
    first = Chain(model, chorales[0], Settings(sampler="block", locks=(0, 1)))
    chains = [first.scattered(seed) for seed in range(4)]
    starts = [chain.prediction.bits_per_note for chain in chains]
    assert max(starts) > 2 * min(starts)
    for chain in chains:
        assert list(chain.melody.pitches[:2]) == list(chorales[0].pitches[:2])
        chain.run(1000)
    assert convergence([chain.trace for chain in chains]).r_hat < 1.1


def test_notes_and_ranges_are_read_as_people_type_them(tune):
    melody = tune("G4 C5 D5 E5 F5 G5 A5", start=3)
    assert parse_notes("1 - 2, last", melody) == (0, 1, 6)
    assert parse_notes("Bars 0-1", melody) == (0, 1, 2, 3, 4)
    assert {parse_compass(text) for text in ("C4-G5", "c4 to g5", "60–79")} == {(60, 79)}
    with pytest.raises(DescantError, match="notes 1 to 7"):
        parse_notes("8", melody)
