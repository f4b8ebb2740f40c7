"""System E's chain, against its target worked out from whole melodies by another route."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from descant_engine.compose.chain import Chain
from descant_engine.compose.design import Design
from descant_engine.compose.settings import Settings
from descant_engine.compose.target import SHARPNESS
from descant_engine.errors import DescantError
from descant_engine.model.general.backpropagation import gradient
from descant_engine.model.general.form import Form
from descant_engine.model.general.inputs import EVERYTHING
from descant_engine.model.general.residual import CADENCE, CLOSE, OPENING
from descant_engine.model.general.training import Tune, pitch_examples, rhythm_examples
from descant_engine.model.model import Model
from descant_engine.model.systems import SHIPPED, SYSTEMS
from descant_engine.music import Chord, ticks

SONG = Model(SHIPPED["song"])


def log_p(melody, form, rhythm):
    """From whole melodies' examples, as training takes them and the sampler does not."""
    style, total = SONG.style, 0.0
    tunes, frames = [Tune.of(melody, 0)], [style.frame(melody, form, EVERYTHING)]
    routes = [(style.weights.pitch, pitch_examples), (style.weights.rhythm, rhythm_examples)]
    for network, examples_of in routes[: 1 + rhythm]:
        examples = examples_of(tunes, frames)
        kept = np.ones((2, len(examples.answers), len(network.hidden)), "f")
        total -= gradient(network, examples, kept)[0] * len(examples.answers)
    _, candidates, answers = pitch_examples(tunes, frames)
    chosen = candidates[range(len(melody)), answers, :2]
    return total + float(style.residual[positions(melody)[:, None], chosen].sum()) / SHARPNESS


def positions(melody):
    found = (melody.bars.locate(melody.onsets)[1] % melody.meter.pulse == 0).astype(int)
    for phrase in melody.phrases:
        found[phrase[0]] = OPENING
        for left, note in enumerate(phrase[::-1][:3]):
            found[note] = left + (CLOSE if phrase[-1] + 1 == len(melody) else CADENCE)
    return found


def notes_of(melody):
    return tuple(map(tuple, (ticks(melody.onsets), ticks(melody.durations), melody.pitches)))


def visited(chain, gap, count):
    for _ in range(count):
        chain.run(gap)
        yield chain.melody


@pytest.mark.parametrize(
    ("settings", "gap"),
    [
        (Settings(sampler="metropolis"), 25),
        (Settings(sampler="block"), 8),
        (Settings(sampler="gibbs"), 8),
        (Settings(vary="both", compass=(62, 64)), 10),
        (Settings(vary="rhythm", closeness=1), 8),
    ],
    ids=lambda each: f"{each.sampler}-{each.vary}" if isinstance(each, Settings) else "",
)
def test_samples_match_the_target_before_a_locked_note(tune, settings, gap):
    """Among the melodies that a first run met most, a second visits each as often as it should."""
    base = tune("E4:0.25 D4:1.25 E4:0.25 D4:0.25 D4:2", meter="2/4")
    form = replace(Form.phrased(base), centre=63)
    settings = replace(
        settings,
        temperature=SHARPNESS,
        locks=(4,),
        compass=settings.compass or (60, 65),
        in_key=True,
    )
    form = replace(form, centre=sum(settings.compass) // 2)
    first, second = (Chain(SONG, base, settings, seed, design=Design(form)) for seed in (1, 2))
    met = {notes_of(melody): melody for melody in list(visited(first, 3, 200))[20:]}
    weights = {notes: np.exp(log_p(m, form, settings.vary != "pitch")) for notes, m in met.items()}
    usual = sorted(weights, key=weights.get)[-6:]
    counts = Counter(map(notes_of, visited(second, gap, 500)))
    seen, expected = (np.array([each[notes] for notes in usual]) for each in (counts, weights))
    assert len(usual) == 6 and seen.sum() > 100
    assert chisquare(seen, expected * seen.sum() / expected.sum()).pvalue > 0.001


@pytest.mark.parametrize("vary", ["pitch", "both"])
def test_a_change_is_rescored_as_far_as_it_reaches(chorales, vary):
    base = chorales[0]
    for other in chorales[1:9]:
        base = base.joined(replace(other, onsets=other.onsets + np.ceil(base.end / 4) * 4))
    base = replace(base, syllables=None).with_timeline(chords=())
    form = Form.phrased(base)
    chain = Chain(
        SONG,
        base,
        Settings(vary=vary, only=tuple(range(3, 30)), temperature=SHARPNESS),
        1,
        design=Design(form),
    )
    before, checked = chain.melody, 0
    assert len(base) > 350
    for _ in range(12):
        if (step := chain.step()).outcome == "accepted":
            gain = log_p(chain.melody, form, vary == "both") - log_p(before, form, vary == "both")
            assert np.log(step.p_ratio) == pytest.approx(gain, abs=0.01)
            before, checked = chain.melody, checked + 1
    assert checked


@given(st.integers(0, 60), st.integers(0, 99), st.sampled_from(["pitch", "rhythm", "both"]))
def test_only_the_chosen_bars_change_and_steps_can_be_taken_back(chorales, index, seed, vary):
    base = replace(chorales[index], syllables=None)
    chosen = np.isin(base.bar_numbers, (2, 3))
    only = np.flatnonzero(chosen).tolist()
    locks = tuple(only[2:3])
    chain = Chain(SONG, base, Settings(vary=vary, only=tuple(only), locks=locks), seed)
    steps = [chain.step() for _ in range(30)]
    made = chain.melody
    chosen[list(locks)] = False
    kept = made.take(np.isin(made.onsets, base.onsets[~chosen]))
    assert kept.same_notes(base.take(~chosen))
    assert np.isin(made.bar_numbers[~np.isin(made.onsets, kept.onsets)], (2, 3, 4)).all()
    assert (made.onsets[1:] >= (made.onsets + made.durations)[:-1] - 1e-9).all()
    assert np.array_equal(made.onsets[made.phrase_starts], base.onsets[base.phrase_starts])
    assert vary != "rhythm" or np.array_equal(made.pitches, base.pitches)
    chain.rewind(27)
    assert [chain.step() for _ in range(3)] == steps[27:]


def test_a_new_rhythm_is_new_and_keeps_its_words(tune):
    base = tune("C4 D4 E4 F4 G4 E4 G4:2. A4 G4 F4 E4 D4 D4 C4:2")
    base = replace(base, syllables=np.array([[f"s{n}"] for n in range(len(base))], object))
    for seed in range(4):
        chain = Chain(SONG, base, Settings(vary="both"), seed)
        chain.run(60)
        made = chain.melody
        assert made.syllables.tolist() == base.syllables.tolist() and made.phrases == base.phrases
        assert not np.array_equal(made.durations, base.durations)
        assert (made.onsets[base.onsets % 4 == 0] % 1 == 0).all()


def test_a_chromatic_chord_bends_the_tune_even_in_key(tune):
    chords = tuple(
        (4.0 * bar, Chord.parse(name)) for bar, name in enumerate(["C", "A7", "D7", "C"])
    )
    base = tune("C4 E4 G4 E4 A4 G4 E4 G4 A4 D4 E4 D4 E4 G4 E4 C4").with_timeline(chords=chords)
    chain = Chain(SONG, base, Settings(in_key=True, form="free"))
    pitches = np.array([melody.pitches % 12 for melody in visited(chain, 10, 40)])
    assert (pitches[:, 4:8] == 1).sum() > 10 * (pitches[:, 4:8] == 0).sum()
    assert (pitches[:, 8:12] == 6).sum() > 10 * (pitches[:, 8:12] == 5).sum()
    assert not np.isin(pitches[:, :4], (1, 6)).any()


@pytest.mark.parametrize("temperature", [0.05, 1])
def test_a_monotone_is_left_at_once(tune, temperature):
    chain = Chain(SONG, tune("D5 " * 47), Settings(temperature=temperature), 3)
    chain.run(40)
    assert np.bincount(chain.melody.pitches).max() < 30


def test_the_papers_systems_refuse_to_vary_rhythm(chorales):
    with pytest.raises(DescantError, match="pitches only"):
        Chain(Model(SYSTEMS["A"], chorales[:3]), chorales[4], Settings(vary="both"))
