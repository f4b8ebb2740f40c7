"""An analysis laid out as tables of text, for the shell, the app and the report alike."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from descant_engine.study.analysis import Analysis, GroupComparison
from descant_engine.study.claims import Effect
from descant_engine.study.findings import p_value
from descant_engine.study.statistics import SIGNIFICANT, Correlation, FTest, TTest

NONE = "–"
TOPICS = ("Effects", "Judges", "Systems", "Bases", "Descriptors", "Melodies", "Comments")


class Table(NamedTuple):
    topic: str
    title: str
    caption: str
    headings: list[str]
    rows: list[list[str]]
    detail: bool = False
    """Whether it is too long for a first reading."""


def tables(analysis: Analysis) -> list[Table]:
    made = [
        *_effects(analysis),
        *_agreement(analysis),
        *_means(analysis),
        *_comparison(analysis, "system", analysis.by_system),
        _levene(analysis),
        *_comparison(analysis, "base", analysis.by_base),
        *_descriptors(analysis),
        _comments(analysis),
    ]
    made.sort(key=lambda table: TOPICS.index(table.topic))
    mark = " (synthetic)" if analysis.ratings.synthetic else ""
    return [table._replace(title=table.title + mark) for table in made if table.rows]


def _effects(analysis: Analysis) -> Iterator[Table]:
    def row(name: str, effect: Effect) -> list[str]:
        interval = " to ".join(map(_number, effect.ci95))
        clear = "yes" if effect.claimed else "no"
        return [name, _number(effect.points), interval, _p(effect.p_corrected), clear]

    headings, claims = ["Points", "95% CI", "Corrected p", "Clear"], analysis.claims
    pairs = sorted(claims.differences.items(), key=lambda item: -item[1].points)
    rows = [row(f"{a} above {b}", effect) for (a, b), effect in pairs]
    caption = (
        "For new judges and new melodies. Each interval stands alone, whereas p allows for the"
        " number of tests. The paper's tests, which follow, hold only for these melodies."
    )
    yield Table("Effects", "Differences between systems", caption, ["Pair", *headings], rows)
    rows = [row(_spoken(name), effect) for name, effect in claims.descriptor_effects.items()]
    caption = "From a descriptor's lowest value to its highest, among one system's melodies."
    yield Table("Effects", "Effects of descriptors", caption, ["Descriptor", *headings], rows)


def _agreement(analysis: Analysis) -> Iterator[Table]:
    rows = []
    if found := analysis.agreement:
        rows += [
            [
                "Mean r between judges",
                f"{found.mean_r:.2f} ({found.min_r:.2f} to {found.max_r:.2f})",
            ],
            ["Pairs with p < 0.05", f"{found.significant_pairs:,} of {found.pairs:,}"],
        ]
    caption = ""
    if complete := analysis.reliability:
        caption = f"Alpha and the ICCs use the {complete.stimuli} melodies that every judge rated."
        rows += [
            ["Cronbach's alpha", _number(complete.alpha)],
            ["ICC(2,1), one judge", _number(complete.icc.icc_2_1) + _ci(complete.icc_2_1_ci95)],
            ["ICC(2,k), the panel", _number(complete.icc.icc_2_k) + _ci(complete.icc_2_k_ci95)],
        ]
    if (mixed := analysis.icc_of_all_ratings) and np.isnan(analysis.ratings.values).any():
        both = f"{_number(mixed.icc_2_1)} and {_number(mixed.icc_2_k)}"
        rows.append(["ICCs of all ratings, by REML", both])
    yield Table("Judges", "Agreement", caption, ["Measure", "Value"], rows)

    checks = {
        "Between the two orders": analysis.order,
        "From first trial to last": analysis.drift,
        "Recognised, all melodies": analysis.recognition,
        "Recognised, originals": analysis.recognition_of_originals,
    }
    rows = [[name, _test(check)] for name, check in checks.items() if check]
    yield Table("Judges", "Order and recognition", "", ["Check", "Result"], rows)

    each = found.judge_r if found else {}
    rows = [
        [judge, str(np.isfinite(given).sum()), _number(np.nanmean(given)), _number(each.get(judge))]
        for judge, given in zip(analysis.ratings.judges, analysis.ratings.values, strict=True)
    ]
    headings = ["Judge", "Ratings", "Mean", "Mean r with others"]
    yield Table("Judges", "Each judge", "", headings, rows, detail=True)


def _means(analysis: Analysis) -> Iterator[Table]:
    ratings, systems, bases = analysis.ratings, analysis.by_system, analysis.by_base
    crossed = False
    if systems and bases and len(systems.means) <= 12:
        cells = defaultdict(list)
        for base, system, value in zip(ratings.bases, ratings.systems, analysis.means, strict=True):
            cells[base, system].append(value)
        means = {cell: np.mean(values) for cell, values in cells.items()}
        crossed = len(cells) == len(ratings.stimuli)
        rows = [
            [base, *(_number(means.get((base, system))) for system in systems.means), _number(mean)]
            for base, mean in bases.means.items()
        ]
        rows.append(["Mean", *map(_number, [*systems.means.values(), analysis.means.mean()])])
        headings = ["Base", *systems.means, "Mean"]
        yield Table("Systems", "Mean ratings (Table 2)", "", headings, rows)
    counts = np.isfinite(ratings.values).sum(axis=0)
    rows = [
        [ratings.stimuli[i], ratings.systems[i], str(counts[i]), _number(analysis.means[i])]
        for i in np.argsort(-analysis.means, kind="stable")
    ]
    headings = ["Melody", "System", "Ratings", "Mean"]
    yield Table("Melodies", "Each melody", "", headings, rows, detail=crossed)


def _comparison(analysis: Analysis, factor: str, found: GroupComparison | None) -> Iterator[Table]:
    if found is None:
        return
    topic, by_base = f"{factor.title()}s", factor == "base"
    caption = f"Of each judge's mean rating for each {factor}."
    if test := found.friedman:
        caption += (
            f" Friedman, over {test.blocks} judges: χ²({test.df}) = {test.chi2:.2f},"
            f" {p_value(test.p)}."
        )
    rows = [[name, *map(_number, astuple(spread))] for name, spread in found.quartiles.items()]
    title = f"Quartiles by {factor}" + ("" if by_base else " (Table 3)")
    yield Table(topic, title, caption, [factor.title(), "Median", "Q1", "Q3", "IQR"], rows)
    rows = [
        [f"{pair.a} and {pair.b}", f"{pair.statistic:g}", _p(pair.p), _p(pair.p_holm)]
        for pair in found.pairs
    ]
    caption = f"Wilcoxon's {analysis.wilcoxon} test, with Holm's correction."
    headings = ["Pair", "Statistic", "p", "Corrected p"]
    yield Table(topic, f"Pairs of {factor}s", caption, headings, rows, detail=by_base)


def _levene(analysis: Analysis) -> Table:
    rows = [[found.unit, found.centre, _test(found.test)] for found in analysis.levene]
    caption = "A small p means that the systems' ratings are unequally spread."
    return Table("Systems", "Levene's test", caption, ["Unit", "Centre", "Result"], rows)


def _descriptors(analysis: Analysis) -> Iterator[Table]:
    if found := analysis.regression:
        fit = found.final
        caption = f"R = {fit.r:.2f}, adjusted R² = {fit.adjusted_r2:.2f}"
        caption += f", {_test(fit.f)}." if fit.f else "."
        if found.removed:
            caption += f" Removed by AIC, in order: {', '.join(map(_spoken, found.removed))}."
        rows = [
            [_spoken(name), *map(_number, (term.beta, term.se, term.t)), _p(term.p)]
            for name, term in [("(intercept)", fit.intercept), *fit.terms.items()]
        ]
        headings = ["Predictor", "β", "Std. error", "t", "p"]
        yield Table("Descriptors", "Regression (Table 4)", caption, headings, rows)
    rows = [
        [f"{_spoken(a)} and {_spoken(b)}", _number(found.r), _p(found.p)]
        for a, b, found in analysis.descriptor_correlations
        if found.p < SIGNIFICANT
    ]
    caption = "The pairs with p < 0.05."
    yield Table("Descriptors", "Correlated descriptors", caption, ["Pair", "r", "p"], rows)
    # Five at a time, to fit a narrow terminal.
    for first in range(0, len(analysis.descriptors), 5):
        names = [*analysis.descriptors][first : first + 5]
        rows = [
            [stimulus, *(_number(analysis.descriptors[n][i]).removesuffix(".00") for n in names)]
            for i, stimulus in enumerate(analysis.ratings.stimuli)
        ]
        headings = ["Melody", *(name.replace("_", "\n") for name in names)]
        title = "Descriptors, continued" if first else "Descriptors"
        yield Table("Melodies", title, "", headings, rows, detail=True)


def _comments(analysis: Analysis) -> Table:
    rows = [list(comment) for comment in analysis.ratings.comments]
    headings = ["Melody", "Judge", "Comment"]
    return Table("Comments", "What the judges wrote", "", headings, rows, detail=True)


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _number(value: float | np.floating | None) -> str:
    return NONE if value is None or np.isnan(value) else f"{value:z.2f}"


def _p(p: float) -> str:
    return p_value(p).removeprefix("p ").removeprefix("= ")


def _ci(interval: tuple[float, float] | None) -> str:
    return f" (95% CI {interval[0]:.2f} to {interval[1]:.2f})" if interval else ""


def _test(test: Correlation | TTest | FTest) -> str:
    match test:
        case Correlation():
            figure = f"r({test.df}) = {test.r:.2f}"
        case TTest():
            figure = f"{test.mean:+.2f} points, t({test.df}) = {test.t:.2f}"
        case FTest():
            figure = f"F({test.df1}, {test.df2}) = {test.f:.2f}"
    return f"{figure}, {p_value(test.p)}"
