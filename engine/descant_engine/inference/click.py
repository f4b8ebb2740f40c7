"""Playing that keeps the file's tempo: where its beat lies among the ticks, and its grid."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.inference.articulation import NEAR

BINS = 96
PLACES = {0: 0.45, 1 / 4: 0.06, 1 / 3: 0.03, 1 / 2: 0.25, 2 / 3: 0.05, 3 / 4: 0.09}
"""How often a note starts at each place in the beat. The rest may start anywhere."""
LOOSENESS = 0.035
LAG = 0.125
"""Quarter notes by which a player may be behind the click, or ahead of it."""
SYNCOPATION = 0.7
"""For each attack, the log odds by which music on the file's grid may seem to be off its beat."""
FEWEST_ATTACKS, SAMPLE = 8, 1000

DIVISIONS = np.array([1, 2, 4, 3, 6, 8, 5, 7, 12, 16])
USUAL_SHARES = np.exp(-np.array([0.9, 1.0, 1.8, 2.8, 5.0, 5.0, 7.0, 8.0, 8.0, 8.0]))
"""How often a quarter note is divided in each way, before the melody is heard."""
FULL_TUPLET = 1.0
"""Log odds for a tuplet with all its notes, and against one with gaps."""
SPARSE = 4.0
"""Log odds against dividing a beat finely for the sake of a note or two."""
STEADINESS = (0.004, 0.02, 0.06)
"""First guesses at the player's error, in quarter notes."""
STRAY = 0.07
"""The error of the odd note that was put in by hand among exact ones, and is no rare tuplet."""


class Offset(NamedTuple):
    quarters: float = 0.0
    """How long after the file's beat the music's comes."""
    sequenced: bool = True
    """Whether most notes are more exact than a hand could play them."""

    @property
    def displaced(self) -> bool:
        """Whether it is more than a player's lag behind the click."""
        return abs(self.quarters) > (0 if self.sequenced else LAG)


def find_offset(times: Floats, accents: Floats, placeholder: bool) -> Offset:
    """Accented attacks count most. Ticks are less to be trusted under a `placeholder` signature."""
    if len(times) < FEWEST_ATTACKS:
        return Offset(0.0, bool(np.abs(_from_grid(times, 1 / 24)).max() < NEAR))
    phases = _from_grid(np.arange(BINS) / BINS, 1)
    misses = _from_grid(phases[:, None] - list(PLACES), 1) / LOOSENESS
    density = np.exp(-(misses**2) / 2) @ list(PLACES.values()) / (2.5 * LOOSENESS)
    template = np.log(density + 1 - sum(PLACES.values()))
    weights = np.exp(0.7 * accents.clip(-2, 2))
    counts = np.bincount(np.rint(times * BINS).astype(int) % BINS, weights / weights.sum(), BINS)
    fits = template[np.arange(BINS) - np.arange(BINS)[:, None]] @ counts

    def refined(phase: float) -> Offset:
        errors = _from_grid(times - phase, 1 / 4)
        errors = errors[np.abs(errors) <= max(2 * LOOSENESS, np.abs(errors).min())]
        quarters = float(phase + np.median(errors))
        exact = np.mean(np.abs(_from_grid(times - quarters, 1 / 12)) < NEAR / 2) > 0.6
        return Offset(quarters, bool(exact))

    lagging = np.where(np.abs(phases) <= LAG, fits, -np.inf).argmax()
    best, near = refined(phases[fits.argmax()]), refined(phases[lagging])
    if np.mean(np.abs(_from_grid(times, 1 / 24)) < NEAR / 4) > 0.9 and fits[0] > 0:
        near = Offset()
    on_grid = abs(near.quarters) < (NEAR if best.sequenced else 2 * LOOSENESS)
    needed = (SYNCOPATION if on_grid and not placeholder else 0) + 2 / len(times)
    found = best if fits.max() - fits[lagging] > needed else near
    slight = abs(found.quarters) < (NEAR if found.sequenced else LOOSENESS)
    return found._replace(quarters=0.0) if slight else found


def _from_grid(times: Floats, step: float) -> Floats:
    return np.asarray(times - np.rint(times / step) * step)


def fit_grid(played: Floats) -> tuple[float, Floats]:
    """The log odds that the best grid wins over chance, and the notes on that grid."""
    fits = {error: _fit(played[:SAMPLE], error) for error in STEADINESS}
    error = max(fits, key=lambda error: fits[error][0])
    return fits[error] if len(played) <= SAMPLE else _fit(played, error)


def _fit(played: Floats, error: float) -> tuple[float, Floats]:
    """Choose a division for each beat, learning the player's error, lag and habits in turn."""
    lag, strays, shares = 0.0, 0.0, USUAL_SHARES / USUAL_SHARES.sum()
    notes, divisions = np.arange(len(played)), DIVISIONS[:, None]
    for _ in range(4):
        times = played - lag
        fresh = np.diff(np.floor(times + 0.04), prepend=-np.inf) > 0
        rounded = np.rint(times * divisions) / divisions
        # Student's t with nine degrees of freedom, so that one slip does not choose the grid.
        odds = -5 * np.log1p(((times - rounded) / error) ** 2 / 9) + np.log(
            0.388 / error / divisions
        )
        if strays:
            loosely = -(((times - rounded) / STRAY) ** 2) / 2 + np.log(0.4 / STRAY / divisions)
            odds = np.logaddexp(odds + np.log1p(-strays), loosely + np.log(strays))
        odds[:, :-1] -= 10 * (np.diff(rounded) == 0)
        beats = np.add.reduceat(odds, np.flatnonzero(fresh), axis=1) + np.log(shares)[:, None]
        counts = np.diff(np.flatnonzero(fresh), append=len(fresh))
        beats += FULL_TUPLET * np.isin(divisions, (3, 5, 7)) * np.where(counts < divisions, -1, 1)
        beats -= SPARSE * (divisions > np.maximum(4 * counts, 8))
        evidence = np.logaddexp.reduce(beats, axis=0)
        onsets = rounded[beats.argmax(axis=0)[np.cumsum(fresh) - 1], notes]
        lag = float(np.sum(played - onsets) / (len(played) + 0.5))
        misses = np.abs(played - lag - onsets)
        error = max(float(np.sqrt(np.mean(misses**2))), STEADINESS[0])
        strays = min(3 * float(np.mean(misses > max(4 * np.median(misses), NEAR))), 0.3)
        shares = np.exp(beats - evidence).sum(axis=1) + 4 * USUAL_SHARES
        shares /= shares.sum()
    return float(evidence.sum()), onsets
