"""The paper's model, against IDyOM's own figures and the plain statement of its maths."""

import csv
import importlib.util
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine import formats
from descant_engine.errors import DescantError
from descant_engine.model.evaluation import cross_validate, deal, deal_by_tune
from descant_engine.model.explanation import suggest
from descant_engine.model.model import Model
from descant_engine.model.selection import select
from descant_engine.model.sequence import short_term_bits
from descant_engine.model.systems import ESCAPES, MEMORIES, RHYTHMS, System
from descant_engine.model.viewpoints import VIEWPOINTS, OfPitch
from descant_engine.music import Bars, Key, Melody, Meter, Timeline

COLUMNS = ["A ltm", "A ltm+", "A stm", "A both", "A both+", "B both+", "C both+"]
COLUMNS += ["D ltm", "D both", "D both+"]


def random_corpus(seed, size=12):
    """Few pitches and some repeats, so that long and deterministic contexts occur."""
    random = np.random.default_rng(seed)
    melodies = []
    for number in range(size):
        length = random.integers(1, 30)
        pitches = np.resize(random.choice([55, 60, 62, 64, 67, 72], random.integers(1, 20)), length)
        durations = random.choice([0.5, 1, 1, 1.5, 2], length)
        onsets = np.cumsum(durations + (random.random(length) < 0.1)) - durations + number % 3
        key = Key(int(random.integers(-2, 2)), "minor" if random.random() < 0.3 else "major")
        bars = Bars.of([Meter(4, 4), Meter(3, 4), Meter(6, 8)][number % 3])
        ends = random.random(length) < 0.2
        melodies.append(
            Melody(f"m{number}", onsets, durations, pitches, ends, Timeline.of(bars, key))
        )
    return melodies


def bits(system, melodies, folds=10):
    found = cross_validate(system, melodies, deal(len(melodies), folds))
    return np.concatenate(list(found.bits.values()))


@pytest.fixture(scope="module")
def plain(shared):
    spec = importlib.util.spec_from_file_location("plain", shared / "reference/plain_model.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize("column", COLUMNS)
def test_agrees_with_idyom_note_by_note(shared, reference, column):
    with (shared / "reference/idyom-bits.csv").open() as file:
        idyom = np.array([float(row[column]) for row in csv.DictReader(file)])
    name, memory = column.split()
    ours = bits(System.of(name, memory=memory), reference)
    assert np.abs(ours - idyom).mean() <= 0.01
    assert ours.mean() == pytest.approx(idyom.mean(), abs=0.005)


@pytest.mark.parametrize("name", "ABCD")
@pytest.mark.parametrize(
    ("seed", "memory"), list(enumerate(["ltm", "ltm+", "stm", "both", "both+"]))
)
def test_agrees_with_the_plain_model_on_random_corpora(plain, tmp_path, name, seed, memory):
    melodies = random_corpus(seed + ord(name))
    table = tmp_path / "corpus.csv"
    content = formats.render(melodies, ".csv")
    table.write_bytes(content.encode() if isinstance(content, str) else content)
    theirs = list(plain.read_table(table).values())
    found = cross_validate(System.of(name, memory=memory), melodies, deal(12, 3))
    oracle = plain.Model(name, [m for i, m in enumerate(theirs) if i % 3 != 1], theirs)
    for index in range(1, 12, 3):
        expected = [bits for _, bits in oracle.walk(theirs[index], memory)]
        assert found.bits[f"m{index}"] == pytest.approx(expected, abs=1e-7)


@given(
    st.sampled_from(MEMORIES),
    st.sampled_from(RHYTHMS),
    st.sampled_from(ESCAPES),
    st.sampled_from([None, 0, 2]),
    st.integers(0, 1000),
)
def test_a_fold_leaves_no_trace_in_the_memory_that_predicts_it(memory, rhythm, escape, bound, seed):
    """The fold is a melody and its copy. They bring no pitch or value of their own."""
    viewpoints = "Interval*Duration ScaleDegree Tessitura*Contour"
    settings = {"memory": memory, "rhythm": rhythm, "order_bound": bound, "ltm_escape": escape}
    system, others = System.of(viewpoints=viewpoints, **settings), random_corpus(seed, 5)
    source = max(others, key=len)
    held = replace(source, name="held", pitches=np.roll(source.pitches, 1))
    melodies = [*others, held, replace(held, name="copy")]
    found = cross_validate(system, melodies, [np.arange(5), np.array([5, 6])])
    assert found.bits["held"] == pytest.approx(Model(system, others).predict(held).bits)


@pytest.mark.parametrize(
    ("escape", "discount", "novel"),
    [("A", 0, 1), ("B", 1, 2), ("C", 0, 2), ("D", 0.5, 1), ("X", 0, 2)],
)
def test_escapes_at_order_zero(tune, escape, discount, novel):
    system = System.of("A", memory="ltm", order_bound=0, ltm_escape=escape)
    heard = Model(system, [tune("C4 C4 C4 D4")]).predict(tune("C4 D4 E4"))
    weights = np.array([3 - discount, 1 - discount, 0]) + novel / (3 + 1 - 2)
    assert heard.probabilities == pytest.approx(weights / weights.sum())


def test_an_order_bound_forgets_what_came_earlier(tune):
    corpus = [tune("C4 D4 E4 G4 D4 F4 C4 D4 E4")]

    def last(bound, text):
        system = System.of("A", memory="ltm", order_bound=bound)
        return Model(system, corpus).predict(tune(text)).bits[-1]

    assert last(1, "C4 D4 E4") == pytest.approx(last(1, "G4 D4 E4"))
    assert last(2, "C4 D4 E4") < last(2, "G4 D4 E4") - 0.5


def test_only_a_known_rhythm_tells_a_note_its_own_duration(tune):
    corpus = [tune("C4 D4:2 C4 E4 " * 4)]

    def chance(rhythm, text):
        system = System.of(viewpoints="Pitch*Duration", rhythm=rhythm)
        return Model(system, corpus).predict(tune(text)).probabilities[-1]

    assert chance("unknown", "C4 D4:2") == pytest.approx(chance("unknown", "C4 D4"))
    assert chance("known", "C4 D4:2") > 0.8 > 0.2 > chance("known", "C4 D4")


def test_a_bias_of_zero_is_a_plain_geometric_mean():
    corpus, melody = random_corpus(1), random_corpus(2)[1]
    each = [
        Model(System.of(viewpoints=name, memory="ltm", viewpoint_bias=0), corpus).predict(melody)
        for name in ("Pitch", "ScaleDegree", "Pitch ScaleDegree")
    ]
    mean = np.exp((each[0].log_ps + each[1].log_ps) / 2)
    assert np.exp(each[2].log_ps) == pytest.approx(mean / mean.sum(axis=1, keepdims=True))


@given(
    st.lists(
        st.sampled_from([v.name for v in VIEWPOINTS if isinstance(v, OfPitch)]),
        min_size=1,
        max_size=2,
    ),
    st.lists(
        st.sampled_from([v.name for v in VIEWPOINTS if not isinstance(v, OfPitch)]), max_size=2
    ),
    st.sampled_from(["known", "unknown"]),
    st.sampled_from("ABCDX"),
    st.integers(0, 1000),
)
def test_any_link_gives_every_pitch_a_probability(pitched, others, rhythm, escape, seed):
    link = "*".join(pitched + others)
    system = System.of(viewpoints=link, rhythm=rhythm, ltm_escape=escape, stm_escape=escape)
    *corpus, melody = random_corpus(seed, 3)
    strange = replace(melody, pitches=melody.pitches + seed % 5, durations=melody.durations / 3)
    chances = np.exp(Model(system, corpus).predict(strange).log_ps)
    assert (chances > 0).all()
    assert chances.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    "text",
    ["pitch, interval ⊗ duration", "(cpitch (cpint dur))", "cpitch (cpint dur)", "Pitch;CPINT*dur"],
)
def test_viewpoints_go_by_the_papers_names_or_idyoms(text):
    assert System.of(viewpoints=text).viewpoints == "Pitch Interval*Duration"


def test_a_viewpoint_that_cannot_predict_pitch_is_refused():
    with pytest.raises(DescantError, match="Interval\\*Duration"):
        System.of(viewpoints="Duration")


def test_predicting_does_not_teach_the_model():
    model, melody = Model(System.of("D"), random_corpus(1)), random_corpus(2)[1]
    assert model.predict(melody).bits.tolist() == model.predict(melody).bits.tolist()


def test_a_bass_line_is_heard_in_the_corpus_register(chorales):
    model, melody = Model(System.of("D"), chorales[1:]), chorales[0]
    bass = model.advise(melody.with_pitches(melody.pitches - 24))
    assert bass.bits_per_note < model.advise(melody).bits_per_note + 0.4
    assert bass.alphabet.max() < 65


def test_short_term_bits_by_hand():
    assert short_term_bits(np.array([0, 0]), 2) == pytest.approx([1, math.log2(3 / 2)])


def test_explanations_quote_real_counts(tune):
    corpus = [tune("C4 D4 E4")] * 9 + [tune("C4 D4 G4")] * 4
    opening, found = suggest(Model(System.of("A"), corpus), tune("C4 D4 G4"), [0, 2])
    assert opening.written.why == "An opening on the tonic, as in 13 of 13 like passages."
    assert found.written.why == "A fourth up to the fifth, as in 4 of 13 like passages."
    assert found.alternatives[0].why == "A step up to the third, as in 9 of 13 like passages."


def test_selection_reports_what_its_system_scores(chorales):
    melodies, folds = chorales[:30], deal(30, 5)
    pool = System.of(viewpoints="Pitch Interval ScaleDegree*Mode Contour Tessitura")
    found = select(pool, melodies, folds)
    figures = [stage.bits_per_note for stage in found.stages]
    assert len(figures) > 1 and figures == sorted(figures, reverse=True)
    ours, theirs = (cross_validate(s, melodies, folds) for s in (found.system, System.of("C")))
    assert figures[-1] == pytest.approx(ours.bits_per_note)
    assert found.tests[0].difference == pytest.approx(theirs.bits_per_note - ours.bits_per_note)


def test_versions_of_a_tune_share_a_fold(chorales):
    melodies = [*chorales[:8], chorales[2].with_pitches(chorales[2].pitches + 2)]
    assert any({2, 8} <= set(fold) for fold in deal_by_tune(melodies, 4))
