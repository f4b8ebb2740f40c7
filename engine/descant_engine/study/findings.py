"""An analysis in a few plain sentences. Doubts about the data come first."""

from descant_engine.study.agreement import ENOUGH_ALPHA, ENOUGH_R
from descant_engine.study.analysis import Analysis, listed
from descant_engine.study.statistics import SIGNIFICANT, present
from descant_engine.wording import counted


def findings(analysis: Analysis) -> list[str]:
    ratings = analysis.ratings
    kind = "synthetic " if ratings.synthetic else ""
    size = (
        f"{counted(len(ratings.judges), kind + 'judge')} gave"
        f" {counted(len(present(ratings.values)), kind + 'rating')} to"
        f" {counted(len(ratings.stimuli), 'melody', 'melodies')}."
    )
    agreed = analysis.agreement is not None and analysis.agreement.enough
    opening = [size, _agreement(analysis)] if agreed else [_agreement(analysis), size]
    rest = _systems(analysis), _regression(analysis), _order(analysis), _recognition(analysis)
    return [*opening, *filter(None, rest)]


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _agreement(analysis: Analysis) -> str:
    found = analysis.agreement
    if len(analysis.ratings.judges) == 1:
        return "With one judge, agreement cannot be checked: what follows is one opinion."
    if found is None:
        return "These ratings cannot show that the judges agree, so what follows may not hold."
    figures = f"mean r = {found.mean_r:.2f}"
    if found.alpha_pairwise is not None:
        gaps = len(present(analysis.ratings.values)) < analysis.ratings.values.size
        figures += f", {'pairwise ' if gaps else ''}alpha = {found.alpha_pairwise:.2f}"
    if found.enough:
        return f"The judges agree ({figures}), so their ratings can be averaged."
    return (
        f"The judges disagree ({figures}; the method needs {ENOUGH_R} and {ENOUGH_ALPHA})."
        " It holds only if they agree, so do not rely on what follows."
    )


def _systems(analysis: Analysis) -> str:
    found = analysis.by_system
    if found is None or not analysis.ratings.compares_systems:
        best = int(analysis.means.argmax())
        name, rating = analysis.ratings.stimuli[best], analysis.means[best]
        return f"No melody was rated above {name} ({rating:.2f})."
    ranked = sorted(found.means, key=found.means.__getitem__, reverse=True)
    means = listed([f"{name} {found.means[name]:.2f}" for name in ranked], most=6)
    sentence = f"The mean ratings are {means}."
    if found.friedman is None:
        return sentence
    test = f"(Friedman, {p_value(found.friedman.p)})"
    if found.friedman.p >= SIGNIFICANT:
        return f"{sentence} The differences could be chance {test}."
    clear = [pair for pair in found.pairs if pair.p_holm < SIGNIFICANT]
    if not clear:
        return f"{sentence} The systems differ {test}, but no pair does on its own."
    if len(clear) == len(ranked) * (len(ranked) - 1) // 2:
        return f"{sentence} The systems differ {test}, each from every other."
    beaten: dict[str, list[str]] = {name: [] for name in ranked}
    for pair in clear:
        winner, loser = sorted((pair.a, pair.b), key=ranked.index)
        beaten[winner].append(loser)
    wins = [f"{name} is above {listed(losers)}" for name, losers in beaten.items() if losers]
    return f"{sentence} The systems differ {test}: {'; '.join(wins[:4])}."


def _regression(analysis: Analysis) -> str:
    if analysis.regression is None:
        return ""
    fit = analysis.regression.final
    strongest = sorted(fit.terms.items(), key=lambda item: item[1].p)
    effects = [
        f"{name.replace('_', ' ')} ({term.beta:+.2f})"
        for name, term in strongest
        if term.p < SIGNIFICANT
    ]
    if not effects:
        return "No descriptor clearly explains the ratings."
    return (
        f"The descriptors explain {max(0, fit.adjusted_r2):.0%} of the variance in mean ratings"
        f" (adjusted). The clearest effects, in points for each unit: {listed(effects[:3])}."
    )


def _order(analysis: Analysis) -> str:
    order, drift = analysis.order, analysis.drift
    if order and (order.r < 0 or order.p >= SIGNIFICANT):
        return f"The two orders gave unlike ratings (r = {order.r:.2f}), so order may matter."
    if drift and drift.p < SIGNIFICANT:
        return f"Ratings drifted by {drift.mean:+.2f} through a sitting ({p_value(drift.p)})."
    return ""


def _recognition(analysis: Analysis) -> str:
    found = analysis.recognition
    if found is None or found.p >= SIGNIFICANT:
        return ""
    return (
        f"Judges who recognised a melody rated it {abs(found.mean):.2f} points"
        f" {'higher' if found.mean > 0 else 'lower'} ({p_value(found.p)})."
    )
