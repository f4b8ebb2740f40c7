"""The composer's weights for a learned model: range, key, closeness, chords and a cantus."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compose.counterpoint import NO_CANTUS, Cantus
from descant_engine.compose.descant import TOP
from descant_engine.compose.design import Design
from descant_engine.compose.plan import Plan, permitted
from descant_engine.compose.redrawing import Target
from descant_engine.compose.settings import Settings
from descant_engine.model.general.fine_tuning import familiar
from descant_engine.model.general.form import Form
from descant_engine.model.general.frame import ROLES, Line, harmonies_of
from descant_engine.model.general.style import PITCHES, Style
from descant_engine.model.general.weights import STAGES
from descant_engine.music import TICKS, Melody, Timeline, in_force, ticks

CLASH = -5.0
"""The log weight of a note that the chord has altered: C over A7, say."""
SHARPNESS = 1.15
"""A built-in style stands for several books at once, and is the better for being a little tamer."""
OUT_OF_MODE = -2.5
"""For a raised seventh in Dorian, say. The books' modal tunes are few, and waver."""
NO_OWN_DEGREE, WHOLE_TUNE = -6.0, 32
"""For having so many free notes and never Dorian's sixth, say. It is only minor without that."""
CHROMATIC = -4.0
"""In a descant, of a note in neither key nor chord: an easy way round the rules, and an ugly."""
REMEMBERED = -0.12
"""Of the base's own note, where the built-in styles learned from that tune and would recite it."""
LEEWAY, HEADROOM = 3, 5
"""Semitones: by which a variant may pass its base's range, and from a centre to a range's edge."""


def centred(form: Form, compass: tuple[int, int] | None) -> Form:
    """With its mean pitch well inside a range that is asked for."""
    if not compass:
        return form
    low, high = compass
    middle, room = (low + high) // 2, max((high - low) // 2 - HEADROOM, 0)
    return replace(form, centre=int(np.clip(form.centre, middle - room, middle + room)))


def target_of(style: Style, base: Melody, settings: Settings, plan: Plan, design: Design) -> Target:
    times, log_weights = base.onsets, plan.log_weights.copy()
    changes, harmonies = harmonies_of(base.timeline)
    if settings.vary != "pitch":
        times = np.union1d(ticks(times), changes) / TICKS
        near = base.pitches[(base.onsets.searchsorted(times + 1e-6) - 1).clip(0), None]
        pull = -settings.closeness * np.sqrt(abs(PITCHES - near))
        log_weights = np.where(permitted(base.timeline, times, PITCHES, settings), pull, -np.inf)
    elif not style.melodies and familiar(STAGES[0], [base])[0]:
        log_weights[np.arange(len(base)), base.pitches] += REMEMBERED
    roles = harmonies["roles"][changes.searchsorted(ticks(times), "right") - 1][:, PITCHES % 12]
    log_weights += CLASH * (roles == ROLES.index("displaced"))
    log_weights += _modal(style, base.timeline)[in_force(base.timeline.keys, times)]
    if base.is_descant:
        log_weights += CHROMATIC * ~permitted(base.timeline, times, PITCHES, Settings(in_key=True))
    if not settings.compass:
        log_weights += _within_reach(style, base)
    return Target(
        ticks(times),
        log_weights,
        *design.lags(),
        (1 if style.melodies else SHARPNESS) / settings.temperature,
        _cantus(base),
        style.residual / np.float32(settings.temperature),
    )


def modal_terms(base: Melody, free: int) -> list[Callable[[Ints], float]]:
    """For a tune in a church mode, a term against its lacking the degree that tells which."""
    key = base.key
    own = np.isin((PITCHES - key.tonic) % 12, list({*key.degrees} - {*key.tonal.degrees}))
    if free < WHOLE_TUNE or not own.any():
        return []
    return [lambda pitches: NO_OWN_DEGREE * (not own[pitches].any())]


def _modal(style: Style, timeline: Timeline) -> Floats:
    """[key, pitch]. A mode that the user's own corpus has is left as the corpus has it."""
    weights, learned = np.zeros((len(timeline.keys), 12)), {m.key.mode for m in style.melodies}
    for row, (_, key) in zip(weights, timeline.keys, strict=True):
        if key.mode not in learned and key != key.tonal:
            row[:] = OUT_OF_MODE
            row[list(key.scale)] = 0
    return weights[:, PITCHES % 12]


def _within_reach(style: Style, base: Melody) -> Floats:
    """The style's compass or, for a base that lies outside it, a little more than the base's."""
    (low, high), lowest, highest = style.compass, base.pitches.min(), base.pitches.max()
    low = low if lowest >= low else lowest - LEEWAY
    high = high if highest <= high else highest + LEEWAY
    if base.is_descant:
        high = max(TOP, highest)
    return np.where((low <= PITCHES) & (high >= PITCHES), 0, -np.inf)


def _cantus(base: Melody) -> Cantus:
    if not (base.accompaniment and base.accompaniment.cantus):
        return NO_CANTUS
    tune = base.accompaniment.parts[0]
    return Cantus(Line.of(tune), 1 if base.pitches.mean() >= tune.pitches.mean() else -1)
