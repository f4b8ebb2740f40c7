"""Every figure that R gave for the synthetic reference ratings."""

import json

import pytest

from descant_engine.study.analysis import Analysis
from descant_engine.study.ratings import members
from descant_engine.study.sheets import read_ratings
from descant_engine.study.summary import summary
from descant_engine.study.wilcoxon import rank_sum, signed_rank


@pytest.fixture(scope="module")
def r(shared):
    return json.loads((shared / "ratings/expected.json").read_text())


@pytest.fixture(scope="module")
def data(shared):
    return read_ratings(shared / "ratings/ratings.csv", shared / "ratings/descriptors.csv")


@pytest.fixture(scope="module")
def ours(data):
    return summary(Analysis(*data))


def same(ours, theirs, keys):
    """`keys` are written `ours=theirs` where the two names differ."""
    for key in keys.split():
        mine, _, its = key.partition("=")
        assert ours[mine] == pytest.approx(theirs[its or mine], rel=1e-6, abs=0), key


def same_pairs(ours, theirs, keys):
    for mine, its in zip(ours, theirs, strict=True):
        assert (mine["a"], mine["b"]) == (its["a"], its["b"])
        same(mine, its, keys)


def test_agreement(ours, r):
    same(ours, r["interjudge"], "mean_judge_r=mean_r")
    same(ours["agreement"], r["interjudge"], "min_r max_r mean_r_fisher=mean_r_fisher_z")
    same(ours["agreement"], r["interjudge"], "pairs=n_pairs significant_pairs=n_significant_05")
    same_pairs(ours["judge_correlations"], r["interjudge"]["pairs"], "r df p")


def test_reliability(ours, r):
    expected, forms = r["reliability"], "icc_2_1 icc_2_k icc_3_1 icc_3_k"
    anova = expected["icc_anova_listwise"]
    same(ours, expected, "alpha=alpha_listwise")
    same(ours["agreement"], expected, "alpha_pairwise")
    same(ours["agreement"], expected, "alpha_standardised=alpha_standardised_pairwise")
    same(ours, anova, "icc_2_1 icc_2_k")
    same(ours["reliability"], anova, "icc_2_1_ci95 icc_2_k_ci95")
    same(ours["reliability"]["icc"], anova, forms)
    same(ours["reliability"]["f"], anova, "f=F df1 df2")
    same(ours["icc_of_all_ratings"], expected["icc_lmer_all_ratings"], forms)


def test_order_and_recognition(ours, r):
    same(ours["order"], r["order_groups"], "r df p")
    same(ours, r["order_groups"], "order_r=r")
    expected, keys = r["recognition"], "t df p mean=mean_difference"
    same(ours, expected, "recognised=n_recognised")
    same(ours["recognition"], expected["all_stimuli_by_stimulus"], keys)
    same(ours["recognition_of_originals"], expected["originals_by_stimulus"], keys)


def test_means_and_levene(ours, r):
    assert {s["name"]: s["mean"] for s in ours["stimuli"]} == pytest.approx(r["means"]["stimulus"])
    same(ours["by_system"], r["means"], "means=system_from_stimulus_means")
    same(ours["by_base"], r["means"], "means=base_from_stimulus_means")
    assert len(ours["levene"]) == 6
    for found in ours["levene"]:
        unit = found["unit"].replace(" ", "_").replace("ratings", "raw_ratings")
        same(found["test"], r["levene_by_system"][unit][found["centre"]], "f=F df1 df2 p")


@pytest.mark.parametrize("factor", ["by_system", "by_base"])
@pytest.mark.parametrize("wilcoxon", ["signed-rank", "rank-sum"])
def test_comparisons(data, r, factor, wilcoxon):
    ours, expected = summary(Analysis(*data, wilcoxon))[factor], r[factor]
    same(ours["friedman"], expected["friedman"], "chi2 df p")
    for level, quartiles in expected["quartiles"].items():
        same(ours["quartiles"][level], quartiles, "q1 median q3 iqr")
    same_pairs(ours["pairs"], expected[wilcoxon.replace("-", "_")], "statistic p p_holm")


@pytest.mark.parametrize("test", [signed_rank, rank_sum])
def test_small_samples_are_exact_where_r_is(data, r, test):
    means = data[0].values.mean(axis=0)
    systems = members(data[0].systems)
    for pair in r["by_system_on_stimulus_means"][test.__name__]:
        found = test([(means[systems[pair["a"]]], means[systems[pair["b"]]])])[0]
        same(found._asdict(), pair, "statistic p")
        assert found.exact == (pair["method"] == "exact")


def test_regression(ours, r):
    same_pairs(ours["descriptor_correlations"], r["predictor_correlations"], "r df p")
    found, expected = ours["regression"], r["regression"]
    assert found["removed"] == expected["removed_in_order"]
    assert list(found["coefficients"]) == expected["final"]["predictors"]
    same(found, expected, "aic_path")
    for model in ("full", "final"):
        same(found[model], expected[model], "r=R r2 adjusted_r2=adj_r2 rss aic=extract_aic")
        same(found[model]["f"], expected[model], "f=F df1 df2 p")
        terms = {"(Intercept)": found[model]["intercept"], **found[model]["terms"]}
        for name, term in expected[model]["coefficients"].items():
            same(terms[name], term, "beta=estimate se t p")
