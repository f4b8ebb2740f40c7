"""When a choir's lower voices move, and what they must fit at each move."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.harmony.beats import WEAK, Beats
from descant_engine.music import NO_CHORD, TICKS, Chord, Key, Melody, in_force, ticks

CADENCE, STATED, FREE = 14.0, 6.0, 1.0
"""What an inversion costs: at a cadence, where the user's symbol starts, and elsewhere."""


class Sonority(NamedTuple):
    chord: Chord
    key: Key
    tune: tuple[int, ...]
    """The soprano's pitches from here to the next."""
    inversion_cost: float
    """For the third in the bass. Other inversions cost more."""
    six_four: bool
    """Whether a cadence's dominant follows, a fifth above and on a weaker beat."""


def find_sonorities(melody: Melody, stated_from: float) -> tuple[Floats, Floats, list[Sonority]]:
    """With their starts and ends. Chords before `stated_from` are not the user's."""
    timeline, beats = melody.timeline, Beats.of(melody.bars, melody.end)
    onsets, releases = ticks(melody.onsets), ticks(melody.onsets + melody.durations)
    changes = ticks([onset for onset, _ in timeline.chords])
    starts = np.union1d(onsets[_supported(melody, beats)], changes[changes >= onsets[0]])
    stops = np.append(starts[1:], releases[-1])
    firsts, lasts = np.searchsorted(releases, starts, "right"), np.searchsorted(onsets, stops)
    chords = _chords_at(melody, starts)
    sung = np.flatnonzero((firsts < lasts) & [bool(chord.tones) for chord in chords])
    starts, stops, firsts, lasts = starts[sung], stops[sung], firsts[sung], lasts[sung]
    chords = [chords[at] for at in sung]
    keys = [timeline.keys[at][1] for at in in_force(timeline.keys, starts / TICKS)]

    roots = np.array([chord.root for chord in chords], dtype=np.int64)
    closing = (np.diff(firsts, append=len(melody)) > 0) & melody.phrase_ends[firsts]
    closing[-1:] = True
    dominant = np.roll(closing, -1) & (roots - np.roll(roots, -1) == 1) & ~closing
    six_four = np.roll(dominant, -1) & (np.roll(roots, -1) - roots == 1) & ~closing
    six_four &= np.roll([(3, 0) in chord.degrees for chord in chords], -1).astype(bool)
    levels = melody.bars.levels(starts / TICKS)
    six_four &= levels < np.roll(levels, -1)
    stated = np.isin(starts, changes) & (starts / TICKS >= stated_from)
    costs = np.where(closing | dominant, CADENCE, np.where(stated, STATED, FREE))
    costs[:1] = CADENCE
    sonorities = [
        Sonority(
            chord, key, tuple(melody.pitches[first:last].tolist()), float(cost), bool(cadential)
        )
        for chord, key, first, last, cost, cadential in zip(
            chords, keys, firsts, lasts, costs, six_four & ~stated, strict=True
        )
    ]
    return starts / TICKS, np.minimum(stops, releases[lasts - 1]) / TICKS, sonorities


def _supported(melody: Melody, beats: Beats) -> Bools:
    """The notes with which a chord is struck: on a weak beat, not passing or quick ones."""
    onsets, releases = ticks(melody.onsets), ticks(melody.onsets + melody.durations)
    beat = beats.containing(melody.onsets)
    chords = _chords_at(melody, onsets)
    belongs = [
        pitch % 12 in chord.tones for pitch, chord in zip(melody.pitches, chords, strict=True)
    ]
    slow = np.diff(onsets, append=releases[-1]) >= 0.6 * ticks(beats.lengths[beat])
    wanted = (beats.accents[beat] != WEAK) | (slow & belongs) | melody.phrase_starts
    rests = onsets - np.append(-TICKS, releases[:-1])
    entering = (rests >= TICKS) | ((rests > 0) & melody.phrase_starts)
    on_beat = onsets == ticks(beats.onsets[beat])
    return np.asarray((wanted & on_beat) | entering)


def _chords_at(melody: Melody, times: Ints) -> list[Chord]:
    symbols = [*(chord for _, chord in melody.timeline.chords), NO_CHORD]
    return [symbols[at] for at in in_force(melody.timeline.chords, times / TICKS)]
