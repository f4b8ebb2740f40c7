"""Chords for a melody whose file names none, but has other parts that play them."""

from dataclasses import replace

import numpy as np

from descant_engine.harmony.analysis import chords_of_parts
from descant_engine.music import Melody, Part, ticks

OVERLAPPING = 0.2
"""The share of notes that must sound with another, for the parts to be more than one line."""
LEAPING = 0.8
"""The share of its intervals that must be leaps, for one line to be a broken chord."""


def with_inferred_chords(melody: Melody) -> Melody:
    """Unchanged if it has chords, or if its other parts leave them open."""
    timeline, others = melody.timeline, melody.accompaniment
    if timeline.has_chords or timeline.reharmonised or not others:
        return melody
    parts = tuple(filter(None, others.parts))
    if not (parts and _chordal(melody, parts) and (chords := chords_of_parts(melody, parts))):
        return melody
    return replace(melody, timeline=replace(timeline, chords=chords, chords_inferred=True))


def _chordal(melody: Melody, parts: tuple[Part, ...]) -> bool:
    """Whether the parts sound chords, whole or broken. A second line alone could fit many."""
    onsets, durations, pitches = (
        np.concatenate([part.columns[column] for part in parts])
        for column in ("onsets", "durations", "pitches")
    )
    _, distinct = np.unique(ticks(onsets) * 12 + pitches % 12, return_index=True)
    onsets, durations, pitches = onsets[distinct], durations[distinct], pitches[distinct]
    if len(onsets) < 3:
        return False
    # Only a note's first half counts, since played legato overlaps a little.
    overlapping = onsets[1:] < np.maximum.accumulate(onsets + durations / 2)[:-1]
    leaping = abs(np.diff(pitches)) > 2
    # With only one note to a beat, the analysis would take each for a new bass.
    quick = np.median(np.diff(onsets)) < 0.75 * melody.meter.pulse
    return bool(overlapping.mean() > OVERLAPPING or (quick and leaping.mean() > LEAPING))
