import numpy as np
import pytest
from scipy import stats

from descant_engine.study.analysis import Analysis
from descant_engine.study.claims import Claims
from descant_engine.study.findings import findings
from descant_engine.study.power import detectable
from descant_engine.study.ratings import Rating, Ratings
from descant_engine.study.summary import summary
from descant_engine.study.synthetic import Spread, synthetic_panel

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CROSSED = [(system, f"b{base}") for system in "ABCD" for base in range(7)]
UNCROSSED = [(system, "") for system, _ in CROSSED]
VARIANTS = [(system, f"{system}{base}") for system in "AB" for base in (1, 2, 3) for _ in range(4)]
EVERYONE = np.ones((6, 28), bool)


def panels(count, labels=CROSSED, heard=EVERYONE, lead=0, **spread):
    random = np.random.default_rng(0)
    merits = np.array([4 + lead * ((system == "A") - 0.5) for system, _ in labels])
    for _ in range(count):
        yield synthetic_panel(labels, merits, heard, Spread(**spread), random), random


def ratings_of(table, labels):
    return Ratings([Rating(f"j{j}", f"m{m}", r, *labels[m]) for (j, m), r in np.ndenumerate(table)])


@pytest.mark.parametrize(
    ("labels", "heard", "spread"),
    [
        (CROSSED, EVERYONE, {"melody": 1}),
        (CROSSED, EVERYONE[:3], {"taste": 0.8}),
        (UNCROSSED, np.arange(168).reshape(6, 28) % 5 > 0, {"melody": 1, "base": 0}),
        (UNCROSSED, np.arange(12)[:, None] % 4 == np.arange(28) // 7, {"leniency": 1}),
        (VARIANTS, EVERYONE[:, :24], {"base": 1}),
    ],
)
def test_a_study_with_no_effect_seldom_claims_one(labels, heard, spread):
    bases = np.unique([base for _, base in labels], return_inverse=True)[1]
    claimed = 0
    for ratings, random in panels(150, labels, heard, **spread):
        pitch, rhythm = random.exponential(size=(2, len(labels)))
        claims = Claims(ratings, {"pitch": pitch, "rhythm": rhythm[bases]})
        assert claims.differences
        claimed += bool(claims.pairs or claims.descriptors)
    assert claimed <= stats.binom.ppf(0.95, 150, 0.05)


def test_the_lead_that_a_design_promises_is_found():
    leads = [detectable(CROSSED, judges) for judges in (6, 12, 24)]
    assert 2 >= leads[0] > leads[1] > leads[2]
    found = [("A", "B") in Claims(each, {}).pairs for each, _ in panels(300, lead=leads[0])]
    assert np.mean(found) == pytest.approx(0.9, abs=0.04)
    assert detectable(CROSSED[::7], 24) is None is detectable(CROSSED[:7], 24)


def test_a_complete_design_has_the_quasi_f_ratio():
    ratings, _ = next(panels(1, UNCROSSED[:14], EVERYONE[:, :14], melody=1, taste=1.5))
    table = ratings.values.reshape(6, 2, 7)
    melodies, tastes = table.mean(axis=0), table.mean(axis=2)
    rest = table - melodies - tastes[..., None] + melodies.mean(axis=1)[:, None]
    over_melodies = melodies.var(axis=1, ddof=1).sum() / 7
    over_judges = np.diff(tastes).var(ddof=1) / 6
    variance = over_melodies + over_judges - 2 * (rest**2).sum() / (5 * 12) / 42
    df = variance**2 / (over_melodies**2 / 12 + over_judges**2 / 5)
    gap = abs(np.diff(melodies.mean(axis=1))[0])
    (effect,) = Claims(ratings, {}).differences.values()
    assert effect.ci95 == pytest.approx(stats.t.interval(0.95, df, gap, variance**0.5))


def test_six_judges_who_all_agree_are_believed():
    table = np.tile([6, 7, 6, 7, 6, 1, 2, 1, 1, 2], (6, 1))
    found = summary(Analysis(ratings_of(table, [(s, b) for s in "BA" for b in "vwxyz"])))
    assert found["claims"] == {"pairs": [["B", "A"]], "descriptors": []}
    assert "B is above A by 5.0 points (95% CI 4.1 to 5.9)" in " ".join(found["findings"])


@pytest.mark.parametrize(
    ("table", "systems"), [([[7, 7, 6, 1, 1, 2]], "AAABBB"), ([[7, 1], [6, 1], [7, 2]] * 4, "AB")]
)
def test_one_judge_or_one_melody_supports_no_claim(table, systems):
    analysis = Analysis(ratings_of(np.array(table), [(system, "") for system in systems]))
    assert not analysis.claims.differences
    assert "cannot be tested" in " ".join(findings(analysis))


def test_a_descriptor_is_claimed_but_not_what_goes_along_with_it_or_with_a_system():
    random = np.random.default_rng(1)
    labels = [(system, f"b{base}") for system in "AB" for base in range(20)]
    cause, leads = random.uniform(0, 3, 40), np.arange(40) < 20
    merits = 5 - cause + 1.5 * leads
    ratings = synthetic_panel(labels, merits, np.ones((12, 40), bool), Spread(melody=0.3), random)
    descriptors = {
        "echo": cause + random.normal(0, 0.7, 40),
        "cause": cause / 1000,
        "badge": leads + random.normal(0, 0.2, 40),
    }
    analysis = Analysis(ratings, descriptors)
    assert analysis.claims.descriptors == ["cause"]
    low, high = analysis.claims.descriptor_effects["cause"].ci95
    assert low < -np.ptp(cause) < high < low + 2
    assert "cause costs" in " ".join(findings(analysis))
