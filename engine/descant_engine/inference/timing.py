"""Played times become written ones: onsets go on a grid, and articulation is taken out."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.inference.articulation import NEAR, nearest, written_durations
from descant_engine.inference.beats import follow_beat
from descant_engine.music import TICKS, Part, snap, ticks

DIVISIONS = np.array([1, 2, 4, 3, 6, 8, 5, 7, 12, 16])
USUAL_SHARES = np.exp(-np.array([0.9, 1.0, 1.8, 2.8, 5.0, 5.0, 7.0, 8.0, 8.0, 8.0]))
"""How often a quarter note is divided in each way, before the melody is heard."""
FULL_TUPLET = 1.0
"""Log odds for a tuplet with all its notes, and against one with gaps."""
STEADINESS = (0.004, 0.02, 0.06)
"""First guesses at the player's error, in quarter notes."""
LEAST_EVIDENCE = 0.25
"""For each note, the log odds that the grid must win over chance, or there was no click."""
OFF_THE_BEAT = 0.55
"""If fewer of the beats than this are struck, the file's beat is in doubt."""


@dataclass(frozen=True)
class Timing:
    line: Part
    written: Floats
    """For each note that was played, its onset on the grid, even if it was left out."""
    description: str
    speed: float | None = None
    """The player's tempo over the file's, if the player did not follow the file's beat."""


def quantise(line: Part, grid: tuple[float, ...] = ()) -> Timing:
    """Put one line on a grid of these note values, or on the grid that suits it best.

    Of notes that land together, the last is kept: the others were grace notes or slips.
    """
    played, speed = line.onsets, None
    onsets = nearest(played, grid or (1 / 12, 1 / 8))
    exact = bool(np.abs(onsets - played).max() < NEAR)
    if not grid and not exact:
        evidence, onsets = max((_fit(played, error) for error in STEADINESS), key=lambda f: f[0])
        exact = bool(np.ptp(onsets - played) < NEAR)
        if len(line) >= 12:
            clicked = exact or evidence >= LEAST_EVIDENCE * len(line)
            # Steady playing at another tempo can fit too, as an unlikely run of tuplets.
            if not clicked or _struck(onsets) < OFF_THE_BEAT:
                followed, pace = follow_beat(played)
                better = abs(pace - 1) > 0.04 and _struck(followed) > _struck(onsets) + 0.3
                if not clicked or better:
                    onsets, speed, exact = followed, pace, False
    written = onsets = np.maximum.accumulate(onsets.clip(0))
    kept = np.diff(onsets, append=np.inf) > 1e-6
    line, onsets = line.take(kept), onsets[kept]
    durations = written_durations(line, onsets, speed or 1.0, exact, bool(grid))
    if grid:
        ends = np.maximum(nearest(onsets + durations, grid), onsets + min(grid))
        durations = np.minimum(ends - onsets, np.diff(onsets, append=np.inf))
    how = "exact" if exact else "played freely" if speed else "rounded"
    line = replace(line, onsets=snap(onsets), durations=snap(durations))
    return Timing(line, snap(written), f"{_name_grid(onsets, grid)}, {how}", speed)


def _struck(onsets: Floats) -> float:
    """Of the beats in which a note starts, the share that begin with one."""
    beats, offsets = np.divmod(ticks(onsets), TICKS)
    return float(np.count_nonzero(offsets == 0) / (np.count_nonzero(np.diff(beats)) + 1))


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
        counts = np.diff(np.flatnonzero(fresh), append=len(fresh))
        beats += FULL_TUPLET * np.isin(divisions, (3, 5, 7)) * np.where(counts < divisions, -1, 1)
        evidence = np.logaddexp.reduce(beats, axis=0)
        onsets = rounded[beats.argmax(axis=0)[np.cumsum(fresh) - 1], notes]
        lag = float(np.sum(played - onsets) / (len(played) + 0.5))
        error = max(float(np.sqrt(np.mean((played - lag - onsets) ** 2))), STEADINESS[0])
        shares = np.exp(beats - evidence).sum(axis=1) + 4 * USUAL_SHARES
        shares /= shares.sum()
    return float(evidence.sum()), onsets


def _name_grid(onsets: Floats, grid: tuple[float, ...]) -> str:
    """As note values, such as `1/16 and 1/12`."""
    if not grid:
        parts = {Fraction(x).limit_denominator(48).denominator for x in np.unique(snap(onsets % 1))}
        finest = [n for n in sorted(parts) if not any(m % n == 0 for m in parts - {n})]
        grid = tuple(1 / n for n in finest)
    return " and ".join(str(Fraction(step / 4).limit_denominator(1000)) for step in grid)
