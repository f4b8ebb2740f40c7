"""A composer's constraints, as the arrays that the sampler reads."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.compose.form import echoed, find_echoes, marked_echoes
from descant_engine.compose.sections import sections_of
from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.music import Melody, Timeline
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
    form, held = str(settings.form).strip(), held_notes(base, settings)
    marked = bool(sections_of(form))
    echoes = (
        marked_echoes(base, form) if marked else find_echoes(base) if form.lower() == "base" else []
    )

    exponents = np.full(len(base), 1 / settings.temperature)
    for echo in echoes:
        images = echoed(base, echo, alphabet + offsets[echo.source : echo.source + echo.length])
        for step, image in enumerate(images):
            source, note = echo.source + step, echo.start + step
            # A repeat that was only found gives way to anything that was asked for.
            if not marked and (held[source] or held[note]):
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


def held_notes(base: Melody, settings: Settings) -> Bools:
    """Those that are locked, or outside the selection."""
    if wrong := [note for note in settings.locks if not 0 <= note < len(base)]:
        raise DescantError(f"Cannot lock note {wrong[0] + 1}: '{base.name}' has {len(base)}.")
    notes = np.arange(len(base))
    return np.asarray(
        np.isin(notes, settings.locks) | (bool(settings.only) & ~np.isin(notes, settings.only))
    )


def permitted(timeline: Timeline, times: Floats, alphabet: Ints, settings: Settings) -> Bools:
    """[time, pitch]: whether it is in range and, where that is asked, in the key or the chord."""
    low, high = settings.compass or (0, 127)
    allowed = np.tile((alphabet >= low) & (alphabet <= high), (len(times), 1))
    if settings.in_key:
        keys = np.array([np.isin(alphabet % 12, list(key.scale)) for _, key in timeline.keys])
        tones = [*(chord.tones for _, chord in timeline.chords), {}]
        chords = np.array([[pitch % 12 in each for pitch in alphabet.tolist()] for each in tones])
        allowed &= keys[in_force(timeline.keys, times)] | chords[in_force(timeline.chords, times)]
    if len(empty := np.flatnonzero(~allowed.any(axis=1))):
        raise DescantError(
            f"No pitch is in {' and in '.join(_rules(timeline, times[empty[0]], settings))}."
        )
    return allowed


def _rules(timeline: Timeline, time: float, settings: Settings) -> list[str]:
    key = timeline.key_at(time)
    ranges = (
        ["the range " + "-".join(str(key.spell(end)) for end in settings.compass)]
        if settings.compass
        else []
    )
    return ranges + [f"the key, {key}"] * settings.in_key


def _allowed(base: Melody, alphabet: Ints, settings: Settings) -> Bools:
    allowed, held = (
        permitted(base.timeline, base.onsets, alphabet, settings),
        held_notes(base, settings),
    )
    written, (low, high) = alphabet == base.pitches[:, None], settings.compass or (0, 127)
    for note in settings.locks:
        if not allowed[note, written[note]].all():
            pitch, rules = (
                int(base.pitches[note]),
                _rules(base.timeline, base.onsets[note], settings),
            )
            rule = rules[-1 if low <= pitch <= high else 0]
            raise DescantError(
                f"Locked note {note + 1} ({base.spell(note, pitch)}) is outside {rule}."
            )
    return np.where(held[:, None], written, allowed)
