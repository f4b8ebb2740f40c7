"""New tunes, continuations and descants, through the shell."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine.compose.invention import Brief, continued, invented
from descant_engine.compose.settings import Settings
from descant_engine.model.general.style import Style
from descant_engine.model.systems import TEMPOS
from descant_engine.music import Key, Meter

SYNCOPATED = "M:4/4 L:1/8 K:C z E2 G- G A2 z|z c2 A- A G2 z|"
QUICK = "--iterations", 30, "--seed", 1


@pytest.fixture
def composed(descant, session):
    def compose(*arguments, command="compose"):
        made = descant.json(command, *arguments, *QUICK)["melodies"]
        return [session.melodies.find(each["name"]) for each in made]

    return compose


def bars_of(melody, first, last):
    chosen = (melody.bar_numbers >= first) & (melody.bar_numbers <= last)
    return list(
        zip(melody.bars.locate(melody.onsets)[1][chosen], melody.pitches[chosen], strict=True)
    )


@given(
    st.sampled_from(list(TEMPOS)),
    st.sampled_from([None, "4/4", "3/4", "2/4", "6/8", "5/4", "2/2", "7/8", "12/8", "1/4"]),
    st.integers(1, 40),
    st.sampled_from([None, 0, 0.5]),
    st.integers(0, 999),
)
def test_a_tune_has_the_bars_metre_and_pickup_asked_for(tune, name, meter, bars, pickup, seed):
    style, meter = Style.built_in(name), meter and Meter.parse(meter)
    made = invented(style, Brief(Key(2), meter, bars, pickup), Settings(), seed).melody
    assert made.meter == (meter or style.meter) and made.bars.numbers(made.end - 1e-3) == bars
    assert pickup is None or -made.onsets[0] % made.meter.bar == pickup
    assert style.compass[0] <= made.pitches.min() <= made.pitches.max() <= style.compass[1]
    assert (made.onsets[1:] >= (made.onsets + made.durations)[:-1] - 1e-9).all()

    fragment = tune(f"C5:{1 / 3} D5:{1 / 3} E5:{1 / 3}", meter=str(made.meter))
    longer = continued(style, fragment, bars, Settings(), seed).melody
    assert longer.take(np.arange(3)).same_notes(fragment)
    assert longer.bars.numbers(longer.end - 1e-3) == bars + 1


def test_letters_name_sections_that_return_vary_or_differ(composed):
    for made in composed("--model", "jig", "--form", "AA'B4A", "--bars", 28, "--count", 4):
        assert bars_of(made, 1, 7) == bars_of(made, 21, 27)
        assert bars_of(made, 1, 1) == bars_of(made, 9, 9) and bars_of(made, 1, 8) != bars_of(
            made, 9, 16
        )
        assert bars_of(made, 17, 19) != bars_of(made, 1, 3)
        assert made.pitches[-1] % 12 == made.key.tonic


def test_a_repeat_may_have_two_endings(composed):
    (made,) = composed("--model", "reel", "--form", "|:A:|2 |:B:|", "--bars", 17)
    assert [ending.passes for ending in made.timeline.endings] == [(1,), (2,)]
    assert made.score().played_out().end - made.onsets[0] == pytest.approx(32 * 4)


@pytest.mark.parametrize("meter", ["4/4", "3/4", "6/8"])
@pytest.mark.parametrize(("text", "lines"), [("8.6.8.6", [8, 6, 8, 6]), ("8.7 D", [8, 7, 8, 7])])
def test_a_poetic_metre_gives_lines_that_can_be_sung(composed, meter, text, lines):
    for made in composed("--syllables", text, "--meter", meter, "--count", 3):
        assert list(map(len, made.phrases)) == lines
        levels = made.bars.levels(made.onsets)
        for phrase in made.phrases:
            stresses = np.array(phrase[lines[-1] % 2 == 0 :: 2])
            assert (
                levels[stresses[stresses > phrase[0]] - 1] > levels[stresses[stresses > phrase[0]]]
            ).all()


def test_a_continuation_develops_its_motif_to_a_close(composed):
    made = composed(SYNCOPATED, "--bars", 6, "--count", 8, command="continue")
    added = [each.take(each.onsets >= 8) for each in made]
    assert np.mean([(np.diff(m.onsets) > m.durations[:-1]).any() for m in added]) > 0.7
    assert np.mean([((m.onsets % 1 > 0) & (m.durations > 0.5)).any() for m in added]) > 0.7
    openings = [[bars_of(m, bar, bar)[:2] for bar in range(1, 9)] for m in made]
    assert np.mean([first in later for first, _, *later in openings]) > 0.7
    assert all(each.pitches[-1] % 12 == each.key.tonic for each in made)


@pytest.mark.parametrize(("key", "own", "other"), [("D dorian", 11, 10), ("G mixolydian", 5, 6)])
def test_a_modal_tune_has_its_own_degree(composed, key, own, other):
    made = composed("--model", "jig", "--key", key, "--bars", 16, "--count", 8)
    counts = np.bincount(np.concatenate([each.pitches % 12 for each in made]), minlength=12)
    assert counts[own] > 4 * counts[other]


def test_typed_chords_set_the_length_and_the_key(composed):
    made = composed("--chords", "G | Em | C D7 | G", "--count", 10)
    assert [str(chord) for _, chord in made[0].timeline.chords] == ["G", "Em", "C", "D7", "G"]
    assert (str(made[0].key), made[0].bar_numbers[-1]) == ("G major", 4)
    downbeats = [
        (m.timeline.chord_at(t), p)
        for m in made
        for t, p in zip(m.onsets, m.pitches, strict=True)
        if t % 2 == 0
    ]
    assert np.mean([pitch % 12 in chord.tones for chord, pitch in downbeats]) > 0.8


@pytest.mark.parametrize("side", [[], ["--below"]])
def test_a_descant_keeps_the_rules_of_two_part_writing(composed, chorales, side):
    tune = chorales[10]
    (line,) = composed("--against", f"chorales/{tune.name}", *side)
    beats = np.arange(np.ceil(tune.onsets[0]), tune.end)
    ours, theirs = (m.pitches[m.onsets.searchsorted(beats, "right") - 1] for m in (line, tune))
    intervals = abs(ours - theirs) % 12
    assert np.isin(intervals, (0, 3, 4, 7, 8, 9)).mean() > 0.85 and (intervals == 0).mean() < 0.3
    assert not (
        np.isin(intervals[1:], (0, 7)) & (np.diff(intervals) == 0) & (np.diff(ours) != 0)
    ).any()
    assert (ours.mean() < theirs.mean()) == bool(side)
    assert line.accompaniment.parts[0].pitches.tolist() == tune.pitches.tolist()


def test_a_descant_is_not_credited_to_the_composer_of_its_tune(descant):
    tune = "X:1\nT:Air\nC:Trad.\nM:4/4\nL:1/4\nK:C\nCDEF|GAGE|FDEC|D2C2|"
    (line,) = descant.json("compose", "--against", tune, *QUICK)["melodies"]
    assert line["credits"] == [{"role": "source", "text": "Tune by Trad."}]


def test_the_style_that_suits_is_used_and_named(descant):
    jig = "M:6/8 L:1/8 K:D A|dfd ecA|dfa agf|gfe fed|cde ABc|dfd ecA|dfa agf|gec ABc|d3 d2"
    for base, style in (jig, "jig"), ("chorales/bwv359", "chorale"):
        assert descant.json("compose", "--base", base, *QUICK)["melodies"][0]["model"] == style


def test_ten_tunes_train_a_model_that_keeps_to_their_compass(descant, session, composed, chorales):
    low = [melody.with_pitches(melody.pitches - 12) for melody in chorales[:10]]
    session.corpora.create("a", low[:5])
    session.corpora.create("b", low[5:])
    assert descant.json("train", "mine", "--corpus", "a,b")["melodies"] == 10
    known = np.concatenate([melody.pitches for melody in low])
    for made in composed("--model", "mine", "--key", "E minor", "--bars", 8, "--count", 3):
        assert known.min() <= made.pitches.min() <= made.pitches.max() <= known.max()


def test_a_rhythm_is_stepped_and_taken_back_across_sessions(descant, session):
    descant("open", "M:4/4 L:1/4 K:C CDEF|GAGE|FDEC|D2C2|")
    descant("lock", "last")
    descant("set", "vary", "both")
    descant("set", "seed", "1")
    descant("step", 12)
    reached = session.studio.sketch
    descant("step", 30)
    descant("back", 30)
    assert session.studio.melody.same_notes(reached.melody) and len(reached.melody) != 14
    assert reached.settings.locks == (len(reached.melody) - 1,)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--bars", 8, "--phrase-ends", "4"], "--phrase-ends does not apply"),
        (["--bars", 8, "--vary", "both"], "--vary does not apply"),
        (["--bars", 7, "--form", "AABA"], "shared equally"),
        (["--bars", 4, "--chords", "G | C"], "fill 2 bars"),
        (["--chords", "G | Hm"], "'Hm' in bar 2"),
        (["--syllables", "8.6.8.6", "--bars", 2], "4 lines"),
        (["--syllables", "lots"], "not a poetic metre"),
        (["--bars", 4, "--pickup", 5], "pickup in 4/4"),
        (["--base", "chorales/bwv359", "--syllables", "8.6"], "--syllables does not apply"),
        (["--against", "chorales/bwv359", "--model", "A"], "hears neither chords"),
    ],
)
def test_an_option_is_obeyed_or_refused(descant, arguments, complaint):
    assert complaint in descant.refusal("compose", *arguments)
