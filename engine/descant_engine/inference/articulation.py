"""How long played notes are on paper: staccato and overlaps are taken out, and rests are kept.

A note's room is the time until the next one, and its gate is the share of that for which it sounds.
"""

import numpy as np

from descant_engine.arrays import Bools, Floats
from descant_engine.inference.leaks import neighbourhoods
from descant_engine.music import TICKS, Part, ticks

NEAR = 0.011
"""Quarter notes by which a sequencer's own rounding may miss the grid."""
NOTE_VALUES = np.array([1 / 8, 1 / 4, 1 / 2, 1, 1.5, 2, 3, *range(4, 65)])
"""The lengths that a played note is given before a rest."""
NEIGHBOURS = 3


def written_durations(
    line: Part, onsets: Floats, speed: float, exact: bool, literal: bool
) -> Floats:
    """Each note lasts until the next, unless it is too short for that by the player's own habit.

    `exact` onsets came from a sequencer. If so, and `literal`, its staccato is taken for rests.
    """
    room = np.diff(onsets, append=np.inf)
    gates = line.durations[:-1] / np.diff(line.onsets)
    held = np.append(gates * room[:-1], line.durations[-1] * speed)
    habitual = len(gates) >= 3
    detached = habitual and not literal and np.quantile(gates, 0.8) < 0.75
    if detached and np.ptp(np.log(line.durations)) < np.ptp(np.log(room[:-1])) / 2:
        # Every note is the same short stab, so no length means anything.
        return np.minimum(room, np.append(np.full(len(gates), 4.0), np.median(room)))

    usual, spread = _touch(gates) if habitual else (np.ones(len(held)), 0.0)
    lengths = _by_ear(held, onsets, room, usual, spread)
    if exact:
        meant = _without_gate(held, room) if habitual and not literal else held
        triplets = literal or _in_tuplet(onsets).any()
        on_grid = nearest(meant, (1 / 8, 1 / 6) if triplets else (1 / 8,))
        stated = (np.abs(on_grid - meant) < NEAR / np.median(usual)) & (on_grid > 0)
        stated &= np.mean(stated | (meant >= room - NEAR)) > 0.8
        stated[-1] &= not (meant > room + NEAR)[-2:].any()
        # Note after note with a scrap of silence behind it is a staccato passage.
        short = meant < 0.8 * room
        stated &= literal or ~(_in_runs(short) & (room - meant < 0.5 - NEAR))
        lengths = np.where(stated, on_grid, lengths)
    return np.minimum(room, lengths)


def nearest(times: Floats, grid: tuple[float, ...]) -> Floats:
    """Each time, rounded to a multiple of whichever of these note values brings it least far."""
    rounded = np.array([np.rint(times / step) * step for step in grid])
    best = np.abs(rounded - times).argmin(axis=0, keepdims=True)
    return np.asarray(np.take_along_axis(rounded, best, axis=0)[0])


def _touch(gates: Floats) -> tuple[Floats, float]:
    """The gate to expect of each note, the last included, and how far gates stray from that."""
    gates = gates.clip(0.05, 1)
    nearby, overall = neighbourhoods(gates, NEIGHBOURS)[:, NEIGHBOURS], np.median(gates)
    usual = np.where(np.abs(nearby - overall) > 0.2, nearby, overall)
    return np.append(usual, usual[-1]), float(np.median(np.abs(gates - usual)))


def _by_ear(held: Floats, onsets: Floats, room: Floats, usual: Floats, spread: float) -> Floats:
    meant = held / usual
    rests = held < room * np.minimum(usual * 0.85, usual - 3.3 * spread).clip(max=0.77)
    rests &= (room > 1) & ~_in_runs(rests)
    rests |= room - meant > 1.5
    plain = NOTE_VALUES[np.searchsorted(np.sqrt(NOTE_VALUES[:-1] * NOTE_VALUES[1:]), meant)]
    to_a_beat = np.maximum(np.rint(onsets + meant), np.ceil(onsets)) - onsets
    return np.where(rests, np.where(_in_tuplet(onsets), to_a_beat, plain), room)


def _in_tuplet(onsets: Floats) -> Bools:
    return ticks(onsets) % (TICKS // 32) > 0


def _without_gate(held: Floats, room: Floats) -> Floats:
    """A sequencer changes every note's length by one ratio, or by one amount. This undoes that."""
    ratio = max(np.median(held[:-1] / room[:-1]), 0.05)
    readings = held, held / ratio, held - np.median(held[:-1] - room[:-1])
    meant = max(readings, key=lambda lengths: np.count_nonzero(np.abs(lengths - room) < NEAR))
    return np.asarray(meant)


def _in_runs(marked: Bools) -> Bools:
    """The marked notes that are among three or more in a row."""
    runs = np.cumsum(~marked)
    return np.asarray(marked & (np.bincount(runs, marked)[runs] >= 3))
