"""A bass note and a close chord for each symbol, moving as little as they can, under the tune."""

from functools import lru_cache
from itertools import pairwise, product, starmap
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.harmony.shortest_path import shortest_path
from descant_engine.music import Chord, Melody

BASS, UPPER = range(38, 53), range(48, 70)
BASS_CENTRE, UPPER_CENTRE = 46, 58
NEEDED_FIRST = ("third", "fourth", "second", "seventh", "sixth", "thirteenth", "eleventh", "ninth")


class KeyboardVoicing(NamedTuple):
    bass: int
    upper: tuple[int, ...]
    """Rising."""
    alternate: int
    """The bass that an oom-pah turns to: the fifth, unless the symbol names its bass."""


def voice_under(melody: Melody) -> list[KeyboardVoicing | None]:
    """One for each of the melody's chords, or None where it has no notes."""
    changes = melody.timeline.chords
    times = [*(onset for onset, _ in changes), melody.end]
    firsts = np.searchsorted(melody.onsets + melody.durations, times, "right")
    stops = np.searchsorted(melody.onsets, times)
    sounding = [at for at, (_, chord) in enumerate(changes) if chord.tones]
    options = [_voicings(changes[at][1]) for at in sounding]
    # A tune in the bass has the chords above it.
    high = np.median(melody.pitches) > UPPER[4]
    tunes = [melody.pitches[firsts[at] : stops[at + 1] if high else 0] for at in sounding]
    moves = [np.zeros((1, 1)), *starmap(_motion, pairwise(options))]
    steps = (move + _placing(o, tune) for move, o, tune in zip(moves, options, tunes, strict=False))
    voicings: list[KeyboardVoicing | None] = [None] * len(changes)
    for at, rows, row in zip(sounding, options, shortest_path(steps), strict=True):
        bass, *upper = rows[row].tolist()
        chord = changes[at][1]
        fifth = bass - 5 if bass - 5 >= BASS[0] or bass + 7 >= upper[0] else bass + 7
        turns = chord.bass is None and (5, 0) in chord.degrees
        voicings[at] = KeyboardVoicing(bass, tuple(sorted({*upper})), fifth if turns else bass)
    return voicings


@lru_cache(maxsize=512)
def _voicings(chord: Chord) -> Ints:
    """[voicing, bass and three notes above]"""
    roles = {tone: chord.role(tone) for tone in chord.tones}
    altered = ("fifth",) * ((5, 0) not in chord.degrees)
    order = (*NEEDED_FIRST[:5], *altered, *NEEDED_FIRST[5:], "root", "fifth", "bass")
    ranked = sorted(roles, key=lambda tone: order.index(roles[tone] or "bass"))
    if "eleventh" in roles.values() and (3, 0) in chord.degrees and (11, 0) in chord.degrees:
        ranked = [tone for tone in ranked if roles[tone] != "third"]
    choices = [(ranked * 3)[:3]]
    if [roles[tone] for tone in ranked[2:]] == ["root", "fifth"] and chord.bass is None:
        choices.append([*ranked[:2], ranked[3]])
    uppers = {
        tuple(sorted(low + (tone - low) % 12 for tone in tones))
        for tones in choices
        for low in UPPER
        if low % 12 in tones
    }
    basses = [pitch for pitch in BASS if pitch % 12 == next(iter(chord.tones))]
    return np.array([(b, *u) for b, u in product(basses, sorted(uppers)) if u[0] - b >= 3])


def _placing(options: Ints, tune: Ints) -> Floats:
    bass, upper = options[:, 0], options[:, 1:]
    gaps = np.diff(upper)
    costs = 0.4 * abs(bass - BASS_CENTRE) + 0.5 * abs(upper.mean(axis=1) - UPPER_CENTRE)
    costs += 6 * (gaps == 1).any(axis=1) + 3 * ((gaps[:, 0] < 3) & (upper[:, 0] < 53))
    costs += 3 * (upper[:, 0] - bass < 7) + 0.5 * (upper[:, 0] - bass - 12).clip(0)
    if len(tune):
        costs += 8 * (upper[:, -1] + 1 - min(tune)).clip(0)
    return np.asarray(costs)


def _motion(before: Ints, after: Ints) -> Floats:
    return np.asarray(abs(before[:, None] - after) @ np.array([0.5, 0.7, 0.7, 1.0]))
