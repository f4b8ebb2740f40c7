"""A form for a base that is only a rhythm: that of one of the style's tunes, which suits it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.model.general.form import UNKNOWN, Form, Relation, bar_contents
from descant_engine.model.general.outline import Outline
from descant_engine.model.general.style import Style
from descant_engine.music import Melody

FEWEST_PITCHES = 4
CHANCE_MARGIN = 0.5
"""In bits a note."""
AGREEMENT = 0.9
"""Given the right form, the chance that two bars which it says have one rhythm do."""
OTHER_LENGTH, OTHER_METER = -0.5, -3.0
"""Log weights, the first for each bar."""


def only_a_rhythm(style: Style, base: Melody, form: Form) -> bool:
    """It has next to no pitches, or ones that seldom return and are no likelier than chance."""
    pitches = len(np.unique(base.pitches))
    if pitches < FEWEST_PITCHES:
        return True
    if np.mean(form.relations == Relation.EXACT) > 0.15:
        return False
    # Without its chords, which may be new ones that it is yet to be fitted to.
    bits = style.advise(base.with_timeline(chords=())).bits_per_note
    return bits > math.log2(max(pitches, 7)) + CHANCE_MARGIN


def borrowed(form: Form, base: Melody, outlines: Sequence[Outline]) -> Form:
    """Drawn by how well each outline accounts for which bars share a rhythm. A rhythm always
    draws the same one, so that all of its chains have one target."""
    rhythms, first = _rhythms(base), int(base.onsets[0] > 0)
    by_chance = np.clip(np.bincount(rhythms)[rhythms] / len(rhythms), 0.05, AGREEMENT).tolist()

    def log_weight(outline: Outline) -> float:
        total = OTHER_LENGTH * abs(first + len(outline) - len(rhythms))
        total += OTHER_METER * (outline.meter != base.meter)
        for bar, role in zip(range(first, len(rhythms)), outline.roles, strict=False):
            if role.same_rhythm and rhythms[bar] == rhythms[bar - role.back]:
                total += math.log(AGREEMENT / by_chance[bar])
            elif role.same_rhythm:
                total += math.log((1 - AGREEMENT) / (1 - by_chance[bar]))
        return total

    logs = np.array([log_weight(outline) for outline in outlines])
    (chosen,) = Random(rhythms.tobytes()).choices(outlines, np.exp(logs - logs.max()).tolist())
    sources, relations = np.full((2, len(rhythms)), UNKNOWN)
    for bar, role in zip(range(first, len(rhythms)), chosen.roles, strict=False):
        sources[bar], relations[bar] = bar - role.back if role.back else UNKNOWN, role.relation
    same = (sources != UNKNOWN) & (rhythms == rhythms[sources])
    relations[~same & (relations == Relation.EXACT)] = Relation.OPENING
    relations[~same & (relations == Relation.SEQUENCE)] = Relation.NEW
    return replace(form, sources=sources, relations=relations, same_rhythms=same)


def _rhythms(base: Melody) -> Ints:
    """A number for each bar, which those in the same rhythm share."""
    each = [tuple(bar.rhythm) for bar in bar_contents(base)]
    numbers = {rhythm: number for number, rhythm in enumerate(each)}
    return np.array([numbers[rhythm] for rhythm in each])
