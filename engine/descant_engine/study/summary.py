"""An analysis as plain data, ready to print as JSON."""

from dataclasses import is_dataclass
from typing import Any

import numpy as np

from descant_engine.study.analysis import Analysis
from descant_engine.study.findings import findings
from descant_engine.study.statistics import Correlation

MOST_LISTED = 200
"""Past this many judges, their pairs are summarised but not listed."""


def summary(analysis: Analysis) -> dict[str, Any]:
    """The headline figures, then everything behind them. What cannot be computed is None."""
    ratings, systems, fit = analysis.ratings, analysis.by_system, analysis.regression
    agreement, complete, claims = analysis.agreement, analysis.reliability, analysis.claims
    stimuli = zip(ratings.stimuli, ratings.systems, ratings.bases, analysis.means, strict=True)
    data = {
        "title": analysis.title,
        "synthetic": ratings.synthetic,
        "findings": findings(analysis),
        "claims": {"pairs": claims.pairs, "descriptors": claims.descriptors},
        "differences": [
            {"a": a, "b": b, **vars(effect)} for (a, b), effect in claims.differences.items()
        ],
        "descriptor_effects": claims.descriptor_effects,
        "notes": analysis.notes,
        "judges": len(ratings.judges),
        "ratings": int(np.isfinite(ratings.values).sum()),
        "judges_agree": agreement and agreement.enough,
        "mean_judge_r": agreement and agreement.mean_r,
        "order_r": analysis.order and analysis.order.r,
        "alpha": complete and complete.alpha,
        "icc_2_1": complete and complete.icc.icc_2_1,
        "icc_2_k": complete and complete.icc.icc_2_k,
        "friedman": systems and systems.friedman,
        "wilcoxon": analysis.wilcoxon,
        "pairs": systems.pairs if systems else [],
        "regression": fit
        and {
            "coefficients": {name: term.beta for name, term in fit.final.terms.items()},
            "intercept": fit.final.intercept.beta,
            **vars(fit),
        },
        "agreement": agreement,
        "reliability": complete,
        "icc_of_all_ratings": analysis.icc_of_all_ratings,
        "order": analysis.order,
        "drift": analysis.drift,
        "recognised": int(np.nansum(ratings.recognised)),
        "recognition": analysis.recognition,
        "recognition_of_originals": analysis.recognition_of_originals,
        "levene": analysis.levene,
        "by_system": systems,
        "by_base": analysis.by_base,
        "stimuli": [
            {
                "name": name,
                "system": system,
                "base": base,
                "mean": mean,
                "descriptors": {key: values[i] for key, values in analysis.descriptors.items()},
            }
            for i, (name, system, base, mean) in enumerate(stimuli)
        ],
    }
    few = len(ratings.judges) <= MOST_LISTED
    return {key: _plain(value) for key, value in data.items()} | {
        "descriptor_correlations": _pairs(analysis.descriptor_correlations),
        "judge_correlations": _pairs(analysis.judges.pairs()) if few else None,
    }


def _pairs(pairs: list[tuple[str, str, Correlation]]) -> list[dict[str, Any]]:
    return [{"a": a, "b": b, **vars(correlation)} for a, b, correlation in pairs]


def _plain(value: object) -> Any:
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return None if np.isnan(value) else float(value)
    return value
