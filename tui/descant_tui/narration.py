"""The studio in plain words, for the Compose screen and the prompt alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from descant_sessions.studio.wishes import written, written_notes

if TYPE_CHECKING:
    from descant_engine.compose.step import Step
    from descant_engine.model.quotations import Quotation
    from descant_engine.music import Melody
    from descant_sessions.studio.sketch import Sketch
    from descant_sessions.studio.take import Moment
    from descant_sessions.studio.variants import Variant

SAMPLERS = {
    "metropolis": "Metropolis",
    "block": "Block Metropolis",
    "gibbs": "Gibbs",
    "walk": "Random walk",
}
SIGNS = {"accepted": "✓", "rejected": "✗", "unchanged": "="}
UNTESTED = {
    "gibbs": "Gibbs draws from the exact odds given every other note, so it needs no test.",
    "walk": "The walk looks only at the notes before, and makes no test.",
}
FIGURES = {None: "Bits", "paper": "Lost", "ratings": "Likely"}
"""The heading over the variants' figures, for each way of ranking them."""
NAMED_PITCHES = 4
DEEPEST = 4


class Line(NamedTuple):
    label: str
    text: str


def title(sketch: "Sketch") -> str:
    state = "" if sketch.kept else " (sampled)" if sketch.chain else " (edited)"
    return f"{sketch.melody.name}{state} · {sketch.melody.key} · {sketch.melody.meter}"


def constraints(sketch: "Sketch") -> list[str]:
    """The locks, and the settings that are not at their defaults."""
    locks = written_notes(sketch.settings.locks, len(sketch.melody))
    texts = {"locked": locks, **written(sketch), "model": ""}
    return [
        "in key" if name == "in-key" else f"{name} {text}" for name, text in texts.items() if text
    ]


def place(melody: "Melody", note: int) -> str:
    bar, beat = melody.place(note)
    return f"bar {bar}, beat {round(beat, 2):g}"


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}" if share < 0.095 else f"{share:.0%}"


def quoted(quotation: "Quotation | None") -> str:
    if quotation is None:
        return "It shares no passage with the corpus."
    first, last = quotation.note + 1, quotation.note + quotation.length
    return (
        f"Longest copied passage: {quotation.length} notes ({first}-{last}),"
        f" from {quotation.source}."
    )


def cells(variant: "Variant") -> tuple[str, str, str, str]:
    """A variant's place in the tree, its star and rating, its figure, and what made it."""
    in_tree = variant.depth and variant.score is None
    branch = " " * min(variant.depth - 1, DEEPEST) + "└" if in_tree else ""
    marks = "★" * variant.starred + (f"{variant.rating}/7" if variant.rating else "")
    figure = variant.bits_per_note if variant.score is None else variant.score
    maker = "hand" if variant.depth else "original"
    if variant.model:
        maker = f"{variant.model}, seed {variant.seed}"
    return branch + variant.name, marks, "" if figure is None else f"{figure:.2f}", maker


def tell(moment: "Moment") -> list[Line]:
    """The latest step: the proposal, its arithmetic, and last of all the verdict."""
    step, melody = moment.step, moment.melody
    if step is None:
        return [Line("", "The chain is at its start.")]
    old, new = _names(melody, step.old), _names(melody, step.proposed)
    if len(step.old) == 1:
        offered = percent(step.offered.get(step.proposed[0], 0))
        proposal = f"Note {step.note + 1}: {old} → {new}, offered {offered}."
    else:
        proposal = f"Notes {step.note + 1}-{step.note + len(step.old)} → {new}"
    lines, sign = [Line("Propose", proposal)], f"{SIGNS[step.outcome]} {step.outcome.upper()}"
    if step.outcome == "unchanged":
        return [*lines, Line(sign, "That is what was there already.")]
    if untested := UNTESTED.get(str(moment.settings.sampler)):
        return [*lines, Line("", untested), Line(sign, _result(step, old, new))]
    digits = next((d for d in range(3, 9) if _number(step.draw, d) != _number(step.chance, d)), 3)
    draw, chance = _number(step.draw, digits), _number(step.chance, digits)
    test = f"Drew {draw}, {'under' if step.outcome == 'accepted' else 'over'} {chance}."
    return [*lines, *_arithmetic(step), Line(sign, f"{test} {_result(step, old, new)}")]


def _arithmetic(step: "Step") -> list[Line]:
    ratios = {"p": step.p_ratio, "q": step.q_ratio}
    meanings = {
        "p": f"The tune is {_times(step.p_ratio)} likely.",
        "q": f"The way back is {_times(step.q_ratio, 'easier', 'harder')}.",
    }
    if abs(step.wish_ratio - 1) > 1e-9:
        ratios["w"] = step.wish_ratio
        meanings["w"] = f"It meets wishes {_times(step.wish_ratio, 'better', 'worse')}."
    product = step.p_ratio * step.q_ratio * step.wish_ratio
    working = f"{' × '.join(map(_number, ratios.values()))} = {_number(product)}"
    return [
        *(Line(f"{name} ×{_number(ratio)}", meanings[name]) for name, ratio in ratios.items()),
        Line("Chance", working + (", so it is certain." if step.chance == 1 else "")),
    ]


def _result(step: "Step", old: str, new: str) -> str:
    if len(step.old) > 1:
        return "It is in." if step.outcome == "accepted" else "No change."
    return f"Now {new}." if step.outcome == "accepted" else f"{old} stays."


def _names(melody: "Melody", pitches: Sequence[int]) -> str:
    names = " ".join(str(melody.key.spell(pitch)) for pitch in pitches[:NAMED_PITCHES])
    return names + "…" * (len(pitches) > NAMED_PITCHES)


def _times(ratio: float, more: str = "more", less: str = "less") -> str:
    factor = ratio if ratio >= 1 else 1 / max(ratio, 1e-300)
    return f"{_number(factor)} times {more if ratio >= 1 else less}"


def _number(value: float, digits: int = 3) -> str:
    if not 1e-4 <= value < 1e5:
        return f"{value:.1e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.{digits}g}"
