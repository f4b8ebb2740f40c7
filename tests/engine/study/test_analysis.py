import json
import re
from base64 import b64decode
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize
from scipy import stats as scipy

from descant_engine.study import statistics as stats
from descant_engine.study.agreement import icc_of_all_ratings
from descant_engine.study.analysis import Analysis
from descant_engine.study.descriptors import DESCRIPTORS, PAPER_WEIGHTS
from descant_engine.study.findings import findings
from descant_engine.study.ratings import Rating, Ratings
from descant_engine.study.report import report
from descant_engine.study.summary import summary
from descant_engine.study.synthetic import synthetic_ratings
from descant_engine.study.tables import tables
from descant_engine.study.wilcoxon import rank_sum, signed_rank

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
seeds = st.integers(0, 10**6).map(np.random.default_rng)


def panel(table, systems="ABC"):
    """Synthetic ratings from a table of judges by stimuli, in which 0 is missing."""
    given = [
        Rating(f"j{j}", f"s{s}", r, systems[s % len(systems)], f"m{s // len(systems)}", "fr"[j % 2])
        for (j, s), r in np.ndenumerate(table)
        if r
    ]
    heard = [r._replace(position=i * 5 % 7, recognised=i % 4 == 0) for i, r in enumerate(given)]
    return Ratings(heard, synthetic=True)


@given(seeds)
def test_the_tests_match_scipys_when_ratings_are_missing(random):
    table = random.normal(size=(random.integers(12, 60), 3)).round(random.choice([1, 6]))
    table[random.integers(len(table), size=4), random.integers(3, size=4)] = np.nan
    a, b, _ = table.T
    both = np.isfinite(a + b)
    whole = table[np.isfinite(table).all(axis=1)]
    groups = [stats.present(column) for column in table.T]

    correlation = stats.Correlations("abc", table.T).pairs()[0][2]
    assert (correlation.r, correlation.p) == pytest.approx(tuple(scipy.pearsonr(a[both], b[both])))
    assert stats.t_test(a - b).p == pytest.approx(scipy.ttest_rel(a[both], b[both]).pvalue)
    assert stats.friedman(table).p == pytest.approx(scipy.friedmanchisquare(*whole.T).pvalue)
    assert stats.levene(table.T, "median").p == pytest.approx(scipy.levene(*groups).pvalue)


@pytest.mark.parametrize("test", [signed_rank, rank_sum])
def test_wilcoxons_tests_are_the_same_together_as_one_by_one(test):
    random = np.random.default_rng(0)
    scores = [random.normal(size=12).round(digits) for digits in (0, 0, 1, 6, 6, 6)]
    scores[3][0], scores[1][1:] = np.nan, np.nan
    pairs = list(combinations(scores, 2))
    together = test(pairs)
    assert together == {at: one for at, pair in enumerate(pairs) for one in test([pair]).values()}
    assert len(together) == 10 and {one.exact for one in together.values()} == {True, False}


def test_friedmans_test_takes_two_groups():
    # Five blocks rise, one falls and one is tied: (5 - 1)² / (5 + 1).
    found = stats.friedman(np.array([[1, 2]] * 5 + [[2, 1], [3, 3]], float))
    assert (found.chi2, found.df, found.blocks) == (pytest.approx(16 / 6), 1, 7)


def test_the_mixed_model_maximises_the_restricted_likelihood():
    random = np.random.default_rng(2)
    table = random.normal(size=(6, 1)) + random.normal(size=9) + random.normal(size=(6, 9))
    table[random.random(table.shape) < 0.25] = np.nan
    judge, stimulus = np.nonzero(np.isfinite(table))
    y = table[judge, stimulus]
    alike = np.array([np.equal.outer(of, of) for of in (stimulus, judge, np.arange(len(y)))])

    def deviance(logs):
        inverse = np.linalg.inv(np.tensordot(np.exp(logs), alike, 1))
        rest = y - (inverse @ y).sum() / inverse.sum()
        return rest @ inverse @ rest - np.linalg.slogdet(inverse)[1] + np.log(inverse.sum())

    variances = np.exp(optimize.minimize(deviance, np.zeros(3)).x)
    assert icc_of_all_ratings(table).icc_2_1 == pytest.approx(variances[0] / variances.sum(), 1e-4)


def test_planted_weights_come_back():
    random = np.random.default_rng(3)
    descriptors = random.uniform(0, 2, (200, 10))
    ratings = panel(synthetic_ratings(descriptors, PAPER_WEIGHTS, 40, random))
    analysis = Analysis(ratings, dict(zip(DESCRIPTORS, descriptors.T, strict=True)))
    found = summary(analysis)["regression"]["coefficients"]
    assert [found.get(name, 0) for name in DESCRIPTORS] == pytest.approx(PAPER_WEIGHTS, abs=0.05)
    assert (
        findings(analysis)[0] == "40 synthetic judges gave 8,000 synthetic ratings to 200 melodies."
    )


def test_disagreement_comes_first_even_when_a_large_panel_has_a_high_alpha():
    random = np.random.default_rng(4)
    table = (random.normal(4, 0.3, 12) + random.normal(0, 1, (100, 12))).round().clip(1, 7)
    analysis = Analysis(panel(table))
    assert analysis.reliability.alpha > 0.8
    assert findings(analysis)[0].startswith("The judges disagree")


def test_drift_is_told_from_merit():
    random = np.random.default_rng(5)
    merit = np.linspace(2, 5, 20)

    def drift(planted):
        given = [
            Rating(f"j{j}", f"s{s}", round(value), position=place)
            for j in range(30)
            for place, s in enumerate(range(20)[:: 1 if j % 5 else -1])
            for value in [merit[s] + planted * place / 19 + random.normal(0, 0.5)]
        ]
        return Analysis(Ratings(given)).drift

    assert drift(1).mean == pytest.approx(1, abs=0.25)
    assert drift(0).p > 0.05


VARIED = [[1, 3, 7, 2, 4, 6], [2, 3, 6, 1, 5, 7], [1, 4, 6, 3, 4, 5]]
X = np.array([0.0, 1, 5, 2, 2, 3])


@pytest.mark.parametrize(
    ("table", "descriptors", "sentence"),
    [
        (VARIED[:1], {}, "With one judge"),
        ([*VARIED, [4] * 6], {}, "j3, whose ratings never vary"),
        (VARIED, {"a": X, "b": 2 * X + 1}, "for b: collinear"),
        (VARIED, {"a": X, "b": 0 * X}, "for b: the same in every melody"),
        (VARIED, dict(zip("abcdef", np.eye(6), strict=True)), "at least 8 rated melodies"),
        ([[*row, 5 * (row is VARIED[0])] for row in VARIED], {}, "Only one judge rated s6"),
        (VARIED, {"a": np.where(X == 5, np.nan, X)}, "leaves out s2"),
        ([[1, 0, 3], [0, 2, 4]], {}, "fewer than two melodies were rated by every judge"),
    ],
)
def test_what_cannot_be_computed_is_explained(table, descriptors, sentence):
    assert sentence in " ".join(Analysis(panel(np.array(table)), descriptors).notes)


@given(seeds, st.integers(1, 4), st.integers(1, 7), st.integers(1, 7))
def test_any_small_panel_is_analysed_without_nan(random, judges, stimuli, top):
    table = random.integers(0, top + 1, (judges, stimuli))
    table[0, 0] = 1
    ratings = panel(table, systems="AB")
    descriptors = {name: random.integers(0, 2, len(ratings.stimuli)) * 1.0 for name in "ab"}
    analysis = Analysis(ratings, descriptors, random.choice(["signed-rank", "rank-sum"]))
    text = json.dumps(summary(analysis), allow_nan=False) + str(tables(analysis))
    assert not re.search(r"\b(nan|inf)\b", text)


def test_the_report_is_self_contained_and_keeps_users_text_as_text():
    hostile = "<script>alert(1)</script> $\\oops$ \x07"
    given = [
        Rating(f"{hostile}{j}", f"{hostile}{s}", r, f"{hostile[-9:]}{s % 2}", comment=hostile)
        for (j, s), r in np.ndenumerate(VARIED)
    ]
    page = report(Analysis(Ratings(given, synthetic=True), {"a": X}, title=hostile))
    assert "<script" not in page
    assert "<td>&lt;script&gt;alert(1)&lt;/script&gt;" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(sources) == 3
    for source in sources:
        svg = b64decode(source.removeprefix("data:image/svg+xml;base64,"))
        assert "Synthetic ratings" in "".join(ElementTree.fromstring(svg).itertext())
