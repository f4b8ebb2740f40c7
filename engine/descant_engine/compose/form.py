"""Passages that move together: the pattern-preserving sampling that the paper proposes."""

import re
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.errors import DescantError
from descant_engine.music import Key, Melody, ticks

# Shorter passages come back by chance, and transposed ones more often: every scale is one.
SHORTEST_REPEAT = 6
SHORTEST_SEQUENCE = 8


class Echo(NamedTuple):
    """`length` notes from `start` repeat those from `source`, moved by `semitones`."""

    source: int
    start: int
    length: int
    semitones: int


def find_echoes(melody: Melody) -> list[Echo]:
    """Repeated and transposed passages: the same intervals and rhythm, on a like beat."""
    steps = list(
        zip(np.diff(melody.pitches).tolist(), np.diff(ticks(melody.onsets)).tolist(), strict=True)
    )
    levels = melody.bars.levels(melody.onsets).tolist()
    # A half-bar apart still feels the same, and a phrase often comes back that way.
    keys = [
        (max(levels[note], 2), *steps[note : note + SHORTEST_REPEAT - 1])
        for note in range(len(melody) - SHORTEST_REPEAT + 1)
    ]
    earlier: dict[object, list[int]] = {}
    for note, key in enumerate(keys):
        earlier.setdefault(key, []).append(note)

    def echo(source: int, start: int) -> Echo:
        length = 1
        while (
            source + length < start
            and start + length < len(melody)
            and steps[source + length - 1] == steps[start + length - 1]
        ):
            length += 1
        return Echo(source, start, length, int(melody.pitches[start] - melody.pitches[source]))

    echoes, start = [], 0
    while start < len(keys):
        found = [echo(source, start) for source in earlier[keys[start]][:16] if source < start]
        found = [
            e for e in found if e.length >= (SHORTEST_SEQUENCE if e.semitones else SHORTEST_REPEAT)
        ]
        best = max(found, key=lambda e: (e.length, not e.semitones), default=None)
        echoes += [best] if best else []
        start += best.length if best else 1
    return echoes


def echoed(melody: Melody, echo: Echo, pitches: Ints) -> Ints:
    """Pitches with a row for each note of the echo's source, as they come back.

    A transposition moves by steps of the scale if the melody's own does, so that it stays in key.
    """
    if echo.semitones % 12 == 0:
        return pitches + echo.semitones
    source, copy = (np.arange(echo.length) + first for first in (echo.source, echo.start))
    rows = np.column_stack([melody.pitches[source], pitches])
    moved, distance = np.empty_like(rows), None
    for at, notes in enumerate(zip(source, copy, strict=True)):
        old, new = (_scale(melody.timeline.key_at(melody.onsets[note])) for note in notes)
        steps = old.searchsorted(rows[at], "right") - 1
        if distance is None:
            distance = new.searchsorted(melody.pitches[echo.start], "right") - 1 - steps[0]
        moved[at] = new.take(steps + distance, mode="clip") + rows[at] - old[steps]
    diatonic = np.array_equal(moved[:, 0], melody.pitches[copy])
    return moved[:, 1:] if diatonic else pitches + echo.semitones


def _scale(key: Key) -> Ints:
    """Every pitch of the signature, with room beyond MIDI's range."""
    return np.asarray(key.tonic + np.add.outer(12 * np.arange(-2, 13), key.degrees)).ravel()


def letters_of(form: str | None) -> list[str]:
    """The letters of a form such as `A A' B A`. There are none in `free` or `base`."""
    if not form or form.strip().lower() in ("free", "base"):
        return []
    letters = re.findall(r"[A-Z]['′]*", form.upper())
    if not letters or re.sub(r"[\s,-]", "", form.upper()) != "".join(letters):
        raise DescantError(f"'{form}' is not a form. Write free, base, or letters such as AABA.")
    return letters


def marked_echoes(melody: Melody, form: str) -> list[Echo]:
    """The echoes of a form such as `A A B A`, which has a letter for each phrase.

    Two phrases in different rhythms share the notes that fall at the same time from their starts.
    """
    letters, phrases = letters_of(form), melody.phrases
    if len(letters) != len(phrases):
        raise DescantError(
            f"The form {form} has {len(letters)} phrases, but '{melody.name}' has {len(phrases)}."
        )
    onsets, echoes = ticks(melody.onsets), []
    for letter, phrase in zip(letters, phrases, strict=True):
        model = phrases[letters.index(letter)]
        if model == phrase:
            continue
        if len(model) == len(phrase):
            echoes.append(Echo(model.start, phrase.start, len(phrase), 0))
            continue
        times = {onsets[note] - onsets[model.start]: note for note in model}
        pairs = {note: times.get(onsets[note] - onsets[phrase.start]) for note in phrase}
        pairs[phrase[-1]] = model[-1]
        echoes += [Echo(source, note, 1, 0) for note, source in pairs.items() if source is not None]
    return echoes
