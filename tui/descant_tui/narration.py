"""The studio in plain words, for the Compose screen and the prompt alike."""

from collections.abc import Sequence
from itertools import count
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from descant_engine.music.selection import written_notes
from descant_sessions.studio.setting_text import written

if TYPE_CHECKING:
    from descant_engine.compose.step import Step
    from descant_engine.inference import Reading
    from descant_engine.model.quotations import Quotation
    from descant_engine.music import Melody
    from descant_sessions.studio.chain_runner import ChainState
    from descant_sessions.studio.sketch import Sketch

SAMPLERS = {
    "metropolis": "Metropolis",
    "block": "Block Metropolis",
    "gibbs": "Gibbs",
    "walk": "Random walk",
}
CORRECTIONS = {
    "part": "Open it with o to choose another.",
    "key": "Press k to correct it.",
    "meter": "To correct it, use :open with --meter.",
}
REBAR = "Press | to move the barlines, or to halve or double the values."
SIGNS = {"accepted": "✓", "rejected": "✗", "unchanged": "="}
UNTESTED = {
    "gibbs": "Gibbs draws from the exact odds given every other note, so it needs no test.",
    "walk": "The walk looks only at the notes before, and makes no test.",
}
NAMED_PITCHES = 4


class StepLine(NamedTuple):
    label: str
    text: str
    brief: str = ""
    """The same in fewer words, for a narrow pane."""


def title(sketch: "Sketch") -> str:
    state = "" if sketch.kept else " (sampled)" if sketch.chain else " (edited)"
    return f"{sketch.melody.name}{state} · {sketch.melody.key} · {sketch.melody.meter}"


def constraints(sketch: "Sketch") -> list[str]:
    """The locks, and the settings that are not at their defaults."""
    locks = written_notes(sketch.settings.locks, len(sketch.melody))
    texts = {"locked": locks, **written(sketch), "model": ""}
    return [
        name.replace("-", " ") if text == "on" else f"{name} {text}"
        for name, text in texts.items()
        if text
    ]


def place(melody: "Melody", note: int) -> str:
    bar, beat = melody.place(note)
    return f"{f'bar {bar}' if bar else 'pickup'}, beat {round(beat, 2):g}"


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


def tell(moment: "ChainState") -> list[StepLine]:
    """The latest step: the proposal, its arithmetic, and last of all the verdict."""
    step, melody = moment.step, moment.melody
    if step is None:
        return [StepLine("Start", "No step has been taken.", "No step yet.")]
    old, new = (_names(melody, step.note, side) for side in (step.old, step.proposed))
    brief = f"Notes {step.note + 1}-{step.note + len(step.old)}"
    proposal = f"{brief} → {new}"
    if step.old_durations or step.proposed_durations:
        brief = f"Rhythm from note {step.note + 1}"
        lengths = " ".join(f"{length:.3g}" for length in step.proposed_durations[:NAMED_PITCHES])
        proposal = f"{brief} → {len(step.proposed)} notes, of {lengths}… beats"
    elif len(step.old) == 1:
        brief = f"Note {step.note + 1}: {old} → {new}"
        echoed = " and its echo" * (step.note in moment.leaders)
        offered = percent(step.offered.get(step.proposed[0], 0))
        proposal = f"Note {step.note + 1}{echoed}: {old} → {new}, offered {offered}."
    lines = [StepLine("Propose", proposal, brief)]
    sign = f"{SIGNS[step.outcome]} {step.outcome.upper()}"
    if step.outcome == "unchanged":
        return [*lines, StepLine(sign, "That is what was there already.", "It was there already.")]
    if untested := UNTESTED.get(str(moment.settings.sampler)):
        return [*lines, StepLine("", untested), StepLine(sign, _result(step, old, new))]
    digits = next((d for d in range(3, 9) if _number(step.draw, d) != _number(step.chance, d)), 3)
    draw, chance = _number(step.draw, digits), _number(step.chance, digits)
    test = f"Drew {draw}, {'under' if step.outcome == 'accepted' else 'over'} {chance}."
    return [*lines, *_arithmetic(step), StepLine(sign, f"{test} {_result(step, old, new)}", test)]


def _arithmetic(step: "Step") -> list[StepLine]:
    terms = [
        ("p", step.p_ratio, "The tune is", "more likely", "less likely"),
        ("q", step.q_ratio, "The way back is", "easier", "harder"),
    ]
    if abs(step.weight_ratio - 1) > 1e-9:
        terms.append(("w", step.weight_ratio, "Its overall fit is", "better", "worse"))
    lines = []
    for name, ratio, subject, more, less in terms:
        factor, way = (ratio, more) if ratio >= 1 else (1 / max(ratio, 1e-300), less)
        text = f"{subject} {_number(factor)} times {way}."
        brief = f"{_number(factor)}× {way}" + " to undo" * (name == "q")
        if _number(factor) == _number(1):
            text, brief = f"{subject} much the same.", "much the same"
        lines.append(StepLine(f"{name} ×{_number(ratio)}", text, brief))
    ratios = [term[1] for term in terms]
    working = f"{' × '.join(map(_number, ratios))} = {_number(prod(ratios))}"
    return [
        *lines,
        StepLine("Chance", working + ", so it is certain." * (step.chance == 1), working),
    ]


def _result(step: "Step", old: str, new: str) -> str:
    if len(step.old) != 1 or step.old_durations:
        return "They are in." if step.outcome == "accepted" else "No change."
    return f"Now {new}." if step.outcome == "accepted" else f"{old} stays."


def _names(melody: "Melody", first: int, pitches: Sequence[int]) -> str:
    notes = (min(note, len(melody) - 1) for note in count(first))
    names = " ".join(
        str(melody.spell(*at)) for at in zip(notes, pitches[:NAMED_PITCHES], strict=False)
    )
    return names + "…" * (len(pitches) > NAMED_PITCHES)


def _number(value: float, digits: int = 3) -> str:
    if not 1e-3 <= value < 1e5:
        return f"{value:.1e}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.{digits}g}"


def about_reading(reading: "Reading", guesses: bool = True) -> str:
    """What was guessed or left out as a file was opened in the app, and how to put it right."""
    lines = [
        f"Inferred {subject} {value}. {CORRECTIONS[subject]}"
        for subject, (value, origin) in reading.decisions.items()
        if guesses and origin == "inferred" and subject in CORRECTIONS
    ]
    doubtful = any("doubtful" in remark for remark in reading.remarks)
    return "\n".join([*lines, *reading.remarks, *[REBAR] * doubtful])
