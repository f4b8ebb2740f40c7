"""Played times become written ones: onsets go on a grid, and articulation is taken out."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.inference.beats import follow_beat
from descant_engine.music import TICKS, Part, snap, ticks

NEAR = 0.011
"""Quarter notes by which a sequencer's own rounding may miss the grid."""
DIVISIONS = np.array([1, 2, 4, 3, 6, 8, 5, 7, 12, 16])
USUAL_SHARES = np.exp(-np.array([0.9, 1.0, 1.8, 2.8, 5.0, 5.0, 7.0, 8.0, 8.0, 8.0]))
"""How often a quarter note is divided in each way, before the melody is heard."""
STEADINESS = (0.004, 0.02, 0.06)
"""First guesses at the player's error, in quarter notes."""
LEAST_EVIDENCE = 0.25
"""For each note, the log odds that the grid must win over chance, or there was no click."""
NOTE_VALUES = np.array([1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 1.5, 2, 3, *range(4, 65)])


@dataclass(frozen=True)
class Timing:
    line: Part
    description: str
    speed: float | None = None
    """The player's tempo over the file's, if the player did not follow the file's beat."""


def quantise(line: Part, grid: tuple[float, ...] = ()) -> Timing:
    """Put one line on a grid of these note values, or on the grid that suits it best.

    Of notes that land together, the last is kept: the others were grace notes or slips.
    """
    played, speed = line.onsets, None
    onsets = _nearest(played, grid or (1 / 12, 1 / 8))
    exact = bool(np.abs(onsets - played).max() < NEAR)
    if not grid and not exact:
        evidence, onsets = max((_fit(played, error) for error in STEADINESS), key=lambda f: f[0])
        exact = bool(np.ptp(onsets - played) < NEAR)
        if evidence < LEAST_EVIDENCE * len(line) and len(line) >= 12 and not exact:
            onsets, speed = follow_beat(played)
    onsets = np.maximum.accumulate(onsets.clip(0))
    kept = np.diff(onsets, append=np.inf) > 1e-6
    line, onsets = line.take(kept), onsets[kept]
    durations = _written_durations(line, onsets, speed or 1.0, exact, bool(grid))
    if grid:
        ends = np.maximum(_nearest(onsets + durations, grid), onsets + min(grid))
        durations = np.minimum(ends - onsets, np.diff(onsets, append=np.inf))
    how = "exact" if exact else "played freely" if speed else "rounded"
    line = replace(line, onsets=snap(onsets), durations=snap(durations))
    return Timing(line, f"{_name_grid(onsets, grid)}, {how}", speed)


def _nearest(times: Floats, grid: tuple[float, ...]) -> Floats:
    steps = np.array(grid)[:, None]
    rounded = np.rint(times / steps) * steps
    return np.asarray(rounded[np.abs(rounded - times).argmin(axis=0), np.arange(len(times))])


def _fit(played: Floats, error: float) -> tuple[float, Floats]:
    """Choose a division for each beat, learning the player's error, lag and habits in turn."""
    lag, shares = 0.0, USUAL_SHARES / USUAL_SHARES.sum()
    notes, divisions = np.arange(len(played)), DIVISIONS[:, None]
    for _ in range(4):
        times = played - lag
        fresh = np.diff(np.floor(times + 0.04), prepend=-np.inf) > 0
        rounded = np.rint(times * divisions) / divisions
        # Student's t with nine degrees of freedom, so that one slip does not choose the grid.
        odds = -5 * np.log1p(((times - rounded) / error) ** 2 / 9) + np.log(
            0.388 / error / divisions
        )
        odds[:, :-1] -= 10 * (np.diff(rounded) == 0)
        beats = np.add.reduceat(odds, np.flatnonzero(fresh), axis=1) + np.log(shares)[:, None]
        evidence = np.logaddexp.reduce(beats, axis=0)
        onsets = rounded[beats.argmax(axis=0)[np.cumsum(fresh) - 1], notes]
        lag = float(np.sum(played - onsets) / (len(played) + 0.5))
        error = max(float(np.sqrt(np.mean((played - lag - onsets) ** 2))), STEADINESS[0])
        shares = np.exp(beats - evidence).sum(axis=1) + 4 * USUAL_SHARES
        shares /= shares.sum()
    return float(evidence.sum()), onsets


def _written_durations(
    line: Part, onsets: Floats, speed: float, exact: bool, literal: bool
) -> Floats:
    """Each note lasts until the next, unless it is too short for that by the player's own habit.

    `exact` onsets came from a sequencer. If so, and `literal`, its staccato is taken for rests.
    """
    room = np.diff(onsets, append=np.inf)
    gates = line.durations[:-1] / np.diff(line.onsets)
    held = np.append(gates * room[:-1], line.durations[-1] * speed)
    habit = gates if len(gates) >= 3 else np.ones(1)
    usual = float(np.clip(np.median(habit), 0.05, 1))
    detached = not literal and np.mean(habit > 0.95) <= 0.2
    if detached and np.ptp(np.log(line.durations)) < np.ptp(np.log(room[:-1])) / 2:
        # Every note is the same short stab, so no length means anything.
        return np.minimum(room, np.append(np.full(len(gates), 4.0), np.median(room)))

    meant = held if exact and not detached else held / usual
    on_grid = _nearest(meant, (1 / 8, 1 / 6))
    sequenced = (np.abs(on_grid - meant) < NEAR / usual) & (on_grid > 0)
    sequenced &= (
        exact and np.median(habit) < 1.03 and np.mean(sequenced | (meant >= room - NEAR)) > 0.8
    )

    spread = float(np.median(np.abs(habit.clip(0, 1) - usual)))
    rests = (held < room * min(usual * 0.85 - 3 * spread, 0.77)) & (room > 1)
    rests |= room - meant > 1.5
    value = NOTE_VALUES[np.abs(np.log(meant[:, None] / NOTE_VALUES)).argmin(axis=1)]
    in_tuplet = ticks(onsets) % (TICKS // 32) > 0
    value = np.where(
        in_tuplet, np.maximum(np.rint(onsets + meant), np.ceil(onsets)) - onsets, value
    )
    return np.minimum(room, np.where(sequenced, on_grid, np.where(rests, value, room)))


def _name_grid(onsets: Floats, grid: tuple[float, ...]) -> str:
    """As note values, such as `1/16 and 1/12`."""
    if not grid:
        parts = {Fraction(x).limit_denominator(48).denominator for x in np.unique(snap(onsets % 1))}
        finest = [n for n in sorted(parts) if not any(m % n == 0 for m in parts - {n})]
        grid = tuple(1 / n for n in finest)
    return " and ".join(str(Fraction(step / 4).limit_denominator(1000)) for step in grid)
