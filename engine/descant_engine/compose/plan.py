"""A composer's constraints, as the arrays that the sampler reads."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.compose.form import find_echoes, letters_of, marked_echoes
from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.music import Melody

LEADS = -1


class Plan(NamedTuple):
    leanings: Floats
    """[note, pitch of the alphabet]: a log weight in the target, or -inf where it is forbidden."""
    leaders: Ints
    """The earlier note that each note follows, or LEADS."""
    offsets: Ints
    """Semitones from the leader."""
    free: Bools
    """The notes that are drawn: leaders with more than one pitch to choose from."""
    exponents: Floats
    """The power of each note's probability in the target: 1 / temperature, or 0."""


def make_plan(base: Melody, alphabet: Ints, settings: Settings) -> tuple[Plan, Ints]:
    """The plan, and the pitches nearest to the base's that satisfy it."""
    allowed = _allowed(base, alphabet, settings)
    leaders, offsets = np.full(len(base), LEADS), np.zeros(len(base), np.int64)
    form, held = str(settings.form).strip(), {*settings.locks, *_untouched(base, settings)}
    marked = bool(letters_of(form))
    echoes = (
        marked_echoes(base, form) if marked else find_echoes(base) if form.lower() == "base" else []
    )

    exponents = np.full(len(base), 1 / settings.temperature)
    for echo in echoes:
        for step in range(echo.length):
            source, note = echo.source + step, echo.start + step
            # A repeat that was only found gives way to anything that was asked for.
            if not marked and {source, note} & held:
                continue
            leader = source if leaders[source] == LEADS else leaders[source]
            offset = offsets[source] + echo.semitones
            both = allowed[leader] & np.isin(alphabet + offset, alphabet[allowed[note]])
            if both.any():
                allowed[leader], leaders[note], offsets[note] = both, leader, offset
                # An exact repeat is scored only where it joins. Scoring the same passage twice
                # would favour the dullest.
                if step and not offset and leaders[note - 1] != LEADS:
                    exponents[note] = 0
            elif marked:
                raise DescantError(
                    f"The form {form} needs notes {leader + 1} and {note + 1} to match,"
                    " but they are locked to different pitches."
                )

    distances = abs(alphabet - base.pitches[:, None])
    leanings = np.where(allowed, -settings.closeness * np.sqrt(distances), -np.inf)
    start = alphabet[np.where(allowed, _awkwardness(base, alphabet, settings), np.inf).argmin(1)]
    start = np.where(leaders == LEADS, start, start[leaders] + offsets)
    free = (leaders == LEADS) & (allowed.sum(axis=1) > 1)
    return Plan(leanings, leaders, offsets, free, exponents), start


def _awkwardness(base: Melody, alphabet: Ints, settings: Settings) -> Ints:
    """Distance from the base, moved by whole octaves if the range lies elsewhere."""
    mean, (low, high) = base.pitches.mean(), settings.compass or (0, 127)
    octaves = 0 if low <= mean <= high else round(((low + high) / 2 - mean) / 12)
    return np.asarray(abs(alphabet - (base.pitches[:, None] + 12 * octaves)))


def _untouched(base: Melody, settings: Settings) -> set[int]:
    return set(range(len(base))).difference(settings.only) if settings.only else set()


def _allowed(base: Melody, alphabet: Ints, settings: Settings) -> Bools:
    rules = {}
    if settings.compass:
        low, high = settings.compass
        name = f"the range {base.key.spell(low)}-{base.key.spell(high)}"
        rules[name] = (alphabet >= low) & (alphabet <= high)
    if settings.in_key:
        rules[f"the key, {base.key}"] = np.isin(alphabet % 12, list(base.key.scale))
    anywhere = np.all([np.ones(len(alphabet), np.bool_), *rules.values()], axis=0)
    if not anywhere.any():
        raise DescantError(f"No pitch is in {' and in '.join(rules)}.")

    allowed = np.tile(anywhere, (len(base), 1))
    for note in _untouched(base, settings):
        allowed[note] = alphabet == base.pitches[note]
    for note in settings.locks:
        if not 0 <= note < len(base):
            raise DescantError(f"Cannot lock note {note + 1}: '{base.name}' has {len(base)}.")
        allowed[note] = alphabet == base.pitches[note]
        for name, inside in rules.items():
            if not inside[allowed[note]].all():
                pitch = base.key.spell(int(base.pitches[note]))
                raise DescantError(f"Locked note {note + 1} ({pitch}) is outside {name}.")
    return allowed
