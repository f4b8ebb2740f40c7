"""Finding the melody as people label it: networks judge each note, then a path links the voices.

The weights come from training/voices.py. Their sources and licence are in WEIGHTS.md.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.compiled import compiled
from descant_engine.music import Score
from descant_engine.voices.chords import covered
from descant_engine.voices.counterpoint import pull_of_entries
from descant_engine.voices.ensemble import Networks
from descant_engine.voices.features import NoteFeatures
from descant_engine.voices.top_notes import TopNotes

WEIGHTS = Path(__file__).with_name("weights.npz")
VOTES = 0.3, 0.4, 0.3
"""The weight of being the part named, of carrying the tune, and of a motif that often does."""
THRESHOLD = 0.22
"""A note of less merit than this counts against the voice that holds it."""
SWITCH = 0.4
"""What a change of voice costs, in notes that are surely melody."""
LOWER_VOICE = 0.5
"""What is left of a note's merit beneath its part's top voice. The networks know only parts."""


@cache
def shipped() -> Networks:
    return Networks.load(WEIGHTS)


def learned_foreground(notes: TopNotes, networks: Networks | None = None) -> Bools:
    neutral, order = in_neutral_order(notes)
    features = NoteFeatures(neutral)
    named, carried = (networks or shipped()).probabilities(features.table(), features.moment.ids)
    elsewhere = features.motif.mean(features.doubling.max(carried))
    merit = np.dot(VOTES, [named, carried, elsewhere]) + pull_of_entries(features)
    merit[notes.separation.ranks[notes.parts[order]] > 0] *= LOWER_VOICE
    chosen = np.empty(len(notes), dtype=bool)
    chosen[order] = follow(neutral, merit)
    unseparated = np.take(notes.separation.counts, notes.separation.parts[notes.parts]) == 1
    return np.asarray(chosen & ~(unseparated & _beneath_a_held_note(notes)))


def tune_part(score: Score, networks: Networks | None = None) -> int:
    """The index of the part that most likely has the tune: the one with most of the foreground."""
    notes = TopNotes.of(score)
    # A tune is mostly single notes, so the top of a chord counts for less.
    votes = learned_foreground(notes, networks) / notes.chord_sizes**2
    return int(np.bincount(notes.parts, votes).argmax())


def in_neutral_order(notes: TopNotes) -> tuple[TopNotes, Ints]:
    """The sounding parts, sorted by their music alone, and where each note was before."""

    def music(part: int) -> tuple[float, bytes]:
        voice = notes.voices[part]
        lines = notes.starts[voice], notes.stops[voice], notes.pitches[voice]
        return -notes.pitches[voice].mean(), np.array([*lines, notes.chord_sizes[voice]]).tobytes()

    parts = sorted(np.unique(notes.parts).tolist(), key=music)
    order = np.concatenate([np.r_[notes.voices[part]] for part in parts])
    score = replace(notes.score, parts=tuple(notes.score.parts[part] for part in parts))
    return TopNotes.of(score), order


def follow(notes: TopNotes, merit: Floats) -> Bools:
    """The notes on the path through the voices that gathers the most melody (Viterbi)."""
    times, moments = np.unique(notes.starts, return_inverse=True)
    gains = np.zeros((len(times), len(notes.voices)))
    # Where nothing looks much like a melody, the best there is must still be worth following.
    gains[moments, notes.parts] = merit - min(THRESHOLD, merit.mean())
    return np.asarray(_best_path(gains, SWITCH)[moments] == notes.parts)


def _beneath_a_held_note(notes: TopNotes) -> Bools:
    """In a part whose notes overlap too seldom to make voices: those that are wholly covered."""
    clock = notes.parts * (notes.stops.max() + 1)
    afters = np.searchsorted(clock + notes.starts, clock + notes.stops)
    held, later = covered(np.arange(len(notes)), afters)
    hidden = (notes.pitches[later] < notes.pitches[held]) & (
        notes.stops[later] <= notes.stops[held]
    )
    return np.isin(np.arange(len(notes)), later[hidden])


@compiled
def _best_path(gains: Floats, switch: float) -> Ints:
    moments, voices = gains.shape
    totals, came_from, leader = np.zeros(voices), np.empty((moments, voices), np.int64), 0
    for moment in range(moments):
        switched = totals[leader] - switch
        for voice in range(voices):
            came_from[moment, voice] = voice if totals[voice] >= switched else leader
            totals[voice] = max(totals[voice], switched) + gains[moment, voice]
        leader = int(totals.argmax())
    path = np.empty(moments, np.int64)
    for moment in range(moments - 1, -1, -1):
        path[moment] = leader
        leader = came_from[moment, leader]
    return path
