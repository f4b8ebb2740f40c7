"""An analysis in a few plain sentences. Doubts about the data come first.

They assert only `Analysis.claims`. The paper's own tests are left to the tables.
"""

from descant_engine.study.agreement import ENOUGH_ALPHA, ENOUGH_R
from descant_engine.study.analysis import Analysis, listed
from descant_engine.study.claims import Effect
from descant_engine.study.statistics import present
from descant_engine.wording import counted

MOST_SAID = 6
CLEAR = 0.01
"""Order and recognition are raised among the findings only at this p."""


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
    rest = _systems(analysis), _descriptors(analysis), _order(analysis), _recognition(analysis)
    return [*opening, *filter(None, rest)]


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _agreement(analysis: Analysis) -> str:
    found = analysis.agreement
    if len(analysis.ratings.judges) == 1:
        return "With one judge, agreement cannot be checked: what follows is one opinion."
    if found is None:
        return "These ratings cannot show that the judges agree, which the paper's tests assume."
    figures = f"mean r = {found.mean_r:.2f}"
    if found.alpha_pairwise is not None:
        gaps = len(present(analysis.ratings.values)) < analysis.ratings.values.size
        figures += f", {'pairwise ' if gaps else ''}alpha = {found.alpha_pairwise:.2f}"
    if found.enough:
        return f"The judges agree ({figures}), so their ratings can be averaged."
    return (
        f"The judges disagree ({figures}; the method needs {ENOUGH_R} and {ENOUGH_ALPHA})."
        " The paper's tests assume that they agree, so do not rely on those."
    )


def _systems(analysis: Analysis) -> str:
    found = analysis.by_system
    if found is None or not analysis.ratings.compares_systems:
        best = int(analysis.means.argmax())
        name, rating = analysis.ratings.stimuli[best], analysis.means[best]
        return f"No melody was rated above {name} ({rating:.2f})."
    ranked = sorted(found.means, key=found.means.__getitem__, reverse=True)
    means = listed([f"{name} {found.means[name]:.2f}" for name in ranked], most=6)
    return f"The mean ratings are {means}. {_pairs(analysis)}"


def _pairs(analysis: Analysis) -> str:
    tested, claimed = analysis.claims.differences, analysis.claims.pairs
    if not tested:
        return (
            "Whether that holds for new judges and melodies cannot be tested: it takes"
            " more judges or more melodies."
        )
    if not claimed:
        (a, b), widest = max(tested.items(), key=lambda item: item[1].points)
        gap = f"{a} is above {b} by {_points(widest)}"
        gap += f", the widest of {len(tested)} gaps" * (len(tested) > 1)
        return f"No difference is clear enough to hold for new judges and melodies. Here {gap}."
    below: dict[str, list[str]] = {}
    clearest = sorted(claimed, key=lambda pair: -tested[pair].points)
    for a, b in clearest[:MOST_SAID]:
        lead = _points(tested[a, b], brief=bool(below))
        below.setdefault(a, []).append(f"{b} by {lead}")
    leads = "; ".join(f"{a} is above {listed(each, MOST_SAID)}" for a, each in below.items())
    if more := clearest[MOST_SAID:]:
        leads += f"; and the table has {counted(len(more), 'more difference')}"
    rest = " No other difference is clear." * (len(claimed) < len(tested))
    return f"For new judges and melodies too, {leads}.{rest}"


def _descriptors(analysis: Analysis) -> str:
    tested, claimed = analysis.claims.descriptor_effects, analysis.claims.descriptors
    if not claimed:
        return "No descriptor has an effect clear enough to hold for new melodies." * bool(tested)
    effects = [
        f"{name.replace('_', ' ')} {'adds' if effect.points > 0 else 'costs'}"
        f" {_points(effect, brief=at > 0)}"
        for at, name in enumerate(claimed)
        for effect in [tested[name]]
    ]
    return f"From its lowest value here to its highest, {listed(effects, len(effects))}."


def _points(effect: Effect, brief: bool = False) -> str:
    """Its size and interval, in the direction that the sentence has given."""
    low, high = sorted(bound if effect.points >= 0 else -bound for bound in effect.ci95)
    unit = "(" if brief else "points (95% CI "
    return f"{abs(effect.points):.1f} {unit}{low:z.1f} to {high:z.1f})"


def _order(analysis: Analysis) -> str:
    order, drift = analysis.order, analysis.drift
    if order and order.r < ENOUGH_R and analysis.agreement and analysis.agreement.enough:
        return f"The two orders gave unlike ratings (r = {order.r:.2f}), so order may matter."
    if drift and drift.p < CLEAR:
        return f"These ratings drifted by {drift.mean:+.2f} through a sitting ({p_value(drift.p)})."
    return ""


def _recognition(analysis: Analysis) -> str:
    found = analysis.recognition
    if found is None or found.p >= CLEAR:
        return ""
    return (
        f"Here, judges who recognised a melody rated it {abs(found.mean):.2f} points"
        f" {'higher' if found.mean > 0 else 'lower'} ({p_value(found.p)})."
    )
