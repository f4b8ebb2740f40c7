"""A composer's constraints, as the arrays that the sampler reads."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.compose.form import echoed, find_echoes, letters_of, marked_echoes
from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.music import Melody
from descant_engine.music.bars import in_force

LEADS = -1


class Plan(NamedTuple):
    log_weights: Floats
    """[note, pitch of the alphabet]: a log weight in the target, or -inf where it is forbidden."""
    leaders: Ints
    """The earlier note that each note follows, or LEADS."""
    offsets: Ints
    """[note, the leader's pitch in the alphabet]: semitones from the leader."""
    free: Bools
    """The notes that are drawn: leaders with more than one pitch to choose from."""
    exponents: Floats
    """The power of each note's probability in the target: 1 / temperature, or 0."""


def make_plan(base: Melody, alphabet: Ints, settings: Settings) -> tuple[Plan, Ints]:
    """The plan, and the pitches nearest to the base's that satisfy it."""
    allowed = _allowed(base, alphabet, settings)
    leaders, offsets = np.full(len(base), LEADS), np.zeros(allowed.shape, np.int64)
    form, held = str(settings.form).strip(), {*settings.locks, *_untouched(base, settings)}
    marked = bool(letters_of(form))
    echoes = (
        marked_echoes(base, form) if marked else find_echoes(base) if form.lower() == "base" else []
    )

    exponents = np.full(len(base), 1 / settings.temperature)
    for echo in echoes:
        images = echoed(base, echo, alphabet + offsets[echo.source : echo.source + echo.length])
        for step, image in enumerate(images):
            source, note = echo.source + step, echo.start + step
            # A repeat that was only found gives way to anything that was asked for.
            if not marked and {source, note} & held:
                continue
            leader = source if leaders[source] == LEADS else leaders[source]
            offset = image - alphabet
            both = allowed[leader] & np.isin(image, alphabet[allowed[note]])
            if both.any():
                allowed[leader], leaders[note], offsets[note] = both, leader, offset
                # An exact repeat is scored only where it joins. Scoring the same passage twice
                # would favour the dullest.
                if step and not offset.any() and leaders[note - 1] != LEADS:
                    exponents[note] = 0
            elif marked:
                raise DescantError(
                    f"The form {form} needs notes {leader + 1} and {note + 1} to match,"
                    " but they are locked to different pitches."
                )

    distances = abs(alphabet - base.pitches[:, None])
    log_weights = np.where(allowed, -settings.closeness * np.sqrt(distances), -np.inf)
    nearest = np.where(allowed, _displacement(base, alphabet, settings), np.inf).argmin(axis=1)
    nearest = np.where(leaders == LEADS, nearest, nearest[leaders])
    start = alphabet[nearest] + offsets[np.arange(len(base)), nearest]
    free = (leaders == LEADS) & (allowed.sum(axis=1) > 1)
    return Plan(log_weights, leaders, offsets, free, exponents), start


def _displacement(base: Melody, alphabet: Ints, settings: Settings) -> Ints:
    """Distance from the base, moved by whole octaves if the range lies elsewhere."""
    mean, (low, high) = base.pitches.mean(), settings.compass or (0, 127)
    octaves = 0 if low <= mean <= high else round(((low + high) / 2 - mean) / 12)
    return np.asarray(abs(alphabet - (base.pitches[:, None] + 12 * octaves)))


def _untouched(base: Melody, settings: Settings) -> set[int]:
    return set(range(len(base))).difference(settings.only) if settings.only else set()


def _allowed(base: Melody, alphabet: Ints, settings: Settings) -> Bools:
    keys, sections = base.timeline.keys, in_force(base.timeline.keys, base.onsets)
    limits: dict[int, dict[str, Bools]] = {section: {} for section in sections.tolist()}
    allowed = np.empty((len(base), len(alphabet)), np.bool_)
    for section, rules in limits.items():
        key = keys[section][1]
        if settings.compass:
            low, high = settings.compass
            name = f"the range {key.spell(low)}-{key.spell(high)}"
            rules[name] = (alphabet >= low) & (alphabet <= high)
        if settings.in_key:
            rules[f"the key, {key}"] = np.isin(alphabet % 12, list(key.scale))
        inside = np.all([np.ones(len(alphabet), np.bool_), *rules.values()], axis=0)
        if not inside.any():
            raise DescantError(f"No pitch is in {' and in '.join(rules)}.")
        allowed[sections == section] = inside

    for note in _untouched(base, settings):
        allowed[note] = alphabet == base.pitches[note]
    for note in settings.locks:
        if not 0 <= note < len(base):
            raise DescantError(f"Cannot lock note {note + 1}: '{base.name}' has {len(base)}.")
        allowed[note] = alphabet == base.pitches[note]
        for name, inside in limits[sections[note]].items():
            if not inside[allowed[note]].all():
                pitch = base.spell(note, int(base.pitches[note]))
                raise DescantError(f"Locked note {note + 1} ({pitch}) is outside {name}.")
    return allowed
