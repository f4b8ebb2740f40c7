"""The form of a fragment's continuation, in which its own motif is developed."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from descant_engine.compose.design import Return
from descant_engine.compose.outlining import CANDIDATES, Outliner
from descant_engine.compose.sections import sections_of
from descant_engine.harmony.chord_line import bar_count, parse_chords
from descant_engine.model.general.form import UNKNOWN, Form, Relation
from descant_engine.model.general.frame import STEP
from descant_engine.model.general.outline import NO_CADENCE, BarRole, Outline
from descant_engine.music import NO_CHORD, TICKS, Bars, Melody, Timeline, ticks


def continuation(
    outlines: Sequence[Outline],
    fragment: Melody,
    bars: int,
    letters: str | None,
    chords: str | None,
    random: Random,
) -> tuple[Form, tuple[Return, ...], Timeline]:
    """For the whole melody, the fragment included."""
    given, meter = Form.of(fragment), fragment.bars.meter_at(fragment.end - 1e-3)
    bar, entry = int(ticks(meter.bar)), int(ticks(fragment.bars.locate(fragment.onsets[0])[1]))
    entry -= entry % (3 * STEP)
    # A motif that comes in late in its bar has a pickup. One that comes in early has a rest.
    pickup = bar - entry if bar / 2 <= entry < bar and len(given.sources) > 1 else 0
    rest, have = entry * (entry < bar / 2), len(given.sources) - bool(pickup)
    outliner = Outliner(outlines, meter, random)
    if sections := sections_of(letters):
        outline, returns = outliner.joined(sections, have + bars, pickup)
    else:
        choices = [outliner.whole(have + bars, pickup, signs=False) for _ in range(CANDIDATES)]
        outline, returns = max(choices, key=lambda choice: _development(choice[0], have))
        outline = _developing(outline, have, random)
    # The outline's bars are all alike, and the fragment's need not have been.
    last_line = int(ticks(fragment.bars.lines(fragment.end)[-1]))
    planned, shift = outline.form(), last_line - outline.barline(have - 1)
    starts = planned.phrase_starts + shift
    starts += rest * ((starts - last_line) % bar == 0)
    later, new = starts >= given.end, slice(-bars, None)
    form = Form(
        np.append(given.phrase_starts, starts[later]),
        planned.end + shift,
        np.append(np.full(len(given.closed), UNKNOWN), planned.closed[later]),
        np.concatenate([given.sources[:-1], [UNKNOWN], planned.sources[new]]),
        np.concatenate([given.relations[:-1], [UNKNOWN], planned.relations[new]]),
        np.append(given.same_rhythms, planned.same_rhythms[new]),
        centre=given.centre + (given.centre < outline.centre),
        pace=given.pace,
    )
    form.closed[-1] = 1
    timeline = _with_more_chords(
        fragment, chords, bars, (last_line + bar) / TICKS, form.end / TICKS
    )
    if outline.repeats and not shift:
        timeline = replace(timeline, repeats=outline.repeats, endings=outline.endings)
    return form, tuple((start + shift, end + shift, lag) for start, end, lag in returns), timeline


def _origins(outline: Outline) -> list[int]:
    """For each bar, the earliest that it opens like."""
    origins: list[int] = []
    for index, role in enumerate(outline.roles):
        origins.append(origins[index - role.back] if role.relation >= Relation.OPENING else index)
    return origins


def _development(outline: Outline, have: int) -> tuple[bool, bool]:
    """Whether the opening comes back after the fragment, and whether something else comes too."""
    added = _origins(outline)[have:-1]
    return 0 in added, any(origin >= have for origin in added)


def _developing(outline: Outline, have: int, random: Random) -> Outline:
    """With the opening brought back, and some bars that are new but for the fragment's rhythm."""
    roles = list(outline.roles)
    for index in range(have, len(roles) - 1):
        like = index % have if have > 1 else 0
        if (
            roles[index].relation == Relation.NEW
            and roles[index].lead == NO_CADENCE
            and random.random() < 0.6
        ):
            roles[index] = roles[index]._replace(back=index - like, same_rhythm=True)
    openings = [i for i in range(have, len(roles) - 1) if roles[i - 1].lead != NO_CADENCE]
    if not _development(outline, have)[0] and have < len(roles) - 1:
        at = openings[len(openings) // 2] if openings else have
        roles[at] = BarRole(
            at,
            Relation.EXACT if roles[at].lead == NO_CADENCE else Relation.OPENING,
            True,
            *roles[at][3:],
        )
    return replace(outline, roles=tuple(roles))


def _with_more_chords(
    fragment: Melody, text: str | None, bars: int, barline: float, end: float
) -> Timeline:
    """Chords may be typed for the added bars, or for all. The fragment's last is not held on."""
    timeline = fragment.timeline
    if text and bar_count(text) != bars:
        return replace(timeline, chords=parse_chords(text, timeline.bars, end))
    added = parse_chords(text or "", Bars.of(timeline.bars.meter_at(barline)), end - barline)
    own = tuple(change for change in timeline.chords if change[0] < barline)
    later = tuple(
        (barline + onset, chord) for onset, chord in added or ((0.0, NO_CHORD),) * bool(own)
    )
    return replace(timeline, chords=own + later)
