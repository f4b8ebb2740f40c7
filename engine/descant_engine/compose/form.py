"""Passages that move together: the pattern-preserving sampling that the paper proposes."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.compose.sections import Section, measured, sections_of
from descant_engine.errors import DescantError
from descant_engine.music import Key, Melody, ticks
from descant_engine.wording import counted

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


def lettered(melody: Melody, form: str) -> list[tuple[Section, range]]:
    """Each section of a form with its notes: a phrase each if there are as many, or else bars."""
    sections, phrases = sections_of(form), melody.phrases
    if any(section.repeated for section in sections):
        raise DescantError("Repeat signs are for a new tune. A variant keeps those of its base.")
    if len(sections) == len(phrases) and not any(section.bars for section in sections):
        return list(zip(sections, phrases, strict=True))
    lines = melody.bars.lines(melody.end)[bool(melody.bars.start) :]
    try:
        sections = measured(sections, len(lines), 0)
    except DescantError as error:
        raise DescantError(
            f"The form {form} has {len(sections)} sections, but '{melody.name}' has"
            f" {counted(len(phrases), 'phrase')} and {counted(len(lines), 'bar')}."
            " Give each its length in bars, as in A4 B6."
        ) from error
    starts = lines[np.cumsum([section.bars for section in sections[:-1]], dtype=int)]
    pickup = lines[0] - melody.onsets[0] if melody.bars.start else 0
    edges = [0, *melody.onsets.searchsorted(starts - pickup - 1e-6).tolist(), len(melody)]
    spans = map(range, edges, edges[1:])
    return [(section, notes) for section, notes in zip(sections, spans, strict=True) if notes]


def marked_echoes(melody: Melody, form: str) -> list[Echo]:
    """The echoes of a form such as `A A B A`.

    Two sections in different rhythms share the notes that fall at the same time from their starts.
    """
    first: dict[str, range] = {}
    onsets, echoes = ticks(melody.onsets), []
    for section, phrase in lettered(melody, form):
        model = first.setdefault(section.name, phrase)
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
