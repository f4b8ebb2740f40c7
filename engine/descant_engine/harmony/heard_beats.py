"""The evidence for a chord in each beat of a piece in parts."""

from typing import NamedTuple, Self

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.harmony.beats import DOWNBEAT, Beats, totals
from descant_engine.music import Notes, ticks

NO_BASS = 128
TUNE_WEIGHT, STEPWISE_WEIGHT = 0.8, 0.35


class HeardBeats(NamedTuple):
    weights: Floats
    """[beat, pitch class]: about 1 for a note that sounds throughout, and less if it passes."""
    absences: Floats
    """[beat, pitch class]: from 0 to 1, how far it is missing from here and hereabouts."""
    bass: Ints
    bass_weights: Floats
    """From 0 to 1, how far that pitch is heard as a bass in this beat."""

    @classmethod
    def of(cls, beats: Beats, tune: Notes, parts: tuple[Notes, ...]) -> Self:
        weights = sum((_weights(beats, p) for p in parts), TUNE_WEIGHT * _weights(beats, tune))
        # An orchestra's doublings are little more evidence than one voice.
        weights = np.minimum(weights, 1 + 0.2 * (weights - 1).clip(max=1))
        absences, (bass, bass_weights) = _absent(beats, weights), _bass(beats, parts)
        # In oom-pah, the first bass note is remembered to the end of its bar.
        lingers = np.isin(beats.bars, beats.bars[(bass_weights == 0) & (bass != NO_BASS)])
        absences[lingers, bass[np.searchsorted(beats.bars, beats.bars)][lingers] % 12] = 0
        return cls(weights, absences, bass, bass_weights)


def _weights(beats: Beats, part: Notes) -> Floats:
    ends = part.onsets + part.durations
    note, beat, share = beats.overlaps(part.onsets, ends)
    starts, stops = (ticks(times) * 256 + part.pitches for times in (part.onsets, ends))
    falls = _any_in(stops, starts, (-1, -2))
    left = falls | _any_in(stops, starts, (1, 2))
    approached = _any_in(starts, stops, (-2, -1, 1, 2))
    late = ticks(part.onsets[note]) - ticks(beats.edges[beat])
    ending = ticks(ends[note]) <= ticks(beats.edges[beat + 1])
    passing = (late > 0) & (left | approached)[note]
    suspended = (late < 0) & falls[note] & ending
    # A short chord stands for the beat that it is struck on.
    share = np.where((late == 0) & ~left[note], np.maximum(share, 0.8), share)
    share = np.where(passing | suspended, STEPWISE_WEIGHT * share, np.sqrt(share))
    return totals(beat, part.pitches[note], share, len(beats))


def _any_in(codes: Ints, among: Ints, steps: tuple[int, ...]) -> Bools:
    among, wanted = np.sort(among), codes[:, None] + steps
    found = among[np.searchsorted(among, wanted).clip(max=len(among) - 1)]
    return np.asarray((found == wanted).any(axis=1))


def _bass(beats: Beats, parts: tuple[Notes, ...]) -> tuple[Ints, Floats]:
    bass, counts = np.full(len(beats), NO_BASS), np.zeros(len(beats), np.int64)
    for part in parts:
        note, beat, _ = beats.overlaps(part.onsets, part.onsets + part.durations)
        late = part.onsets[note] >= (beats.onsets + beats.lengths / 4)[beat]
        np.minimum.at(bass, beat[~late], part.pitches[note[~late]])
        counts += np.bincount(beat[~late], minlength=len(beats))
    # The chords that follow a lone note, as in oom-pah, have that note as their bass.
    oom = np.maximum.accumulate(np.where(counts == 1, np.arange(len(beats)), 0))
    pah = (counts > 1) & (counts[oom] == 1) & (beats.bars[oom] == beats.bars)
    pah &= (bass > bass[oom] + 2) & (bass == bass[(oom + 1).clip(max=len(beats) - 1)])
    # Nor is a note far above the last a bass: it is part of a broken chord.
    floor = np.minimum(np.roll(bass, 1), bass[np.searchsorted(beats.bars, beats.bars)])
    weights = np.where((bass - floor > 7) & (beats.accents != DOWNBEAT), 0.3, 1.0)
    return np.where(pah, bass[oom], bass), weights * ~pah * (bass != NO_BASS)


def _absent(beats: Beats, weights: Floats) -> Floats:
    """A note of a broken chord may be in the beat before or after, within the bar."""
    joined = (np.diff(beats.bars) == 0)[:, None]
    # The fewer notes a beat has of its own, the more it relies on them.
    reliance = np.where((weights > 0).sum(axis=1, keepdims=True) < 3, 1.0, 0.5)
    near = 2 * weights
    near[1:] += reliance[1:] * joined * weights[:-1]
    near[:-1] += reliance[:-1] * joined * weights[1:]
    return np.asarray((1 - near).clip(0) * weights.any(axis=1, keepdims=True))
