"""Whether several chains have forgotten where they started, and agree on where they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descant_engine.compose.step import Checkpoint
from descant_engine.music import Melody, ticks

AGREEMENT = 1.1


@dataclass(frozen=True)
class Convergence:
    r_hat: float | None
    """Gelman and Rubin's ratio, of bits a note. None until there is enough to compare."""
    start_kept: float
    """The share of notes that are still at their starting pitch."""

    def __str__(self) -> str:
        kept = f"{self.start_kept:.0%} of notes are as they started."
        if self.r_hat is None:
            return f"Too early to compare the chains. {kept}"
        verdict = "agree" if self.r_hat <= AGREEMENT else "do not agree yet"
        return f"The chains {verdict}: R-hat {self.r_hat:.2f}, where 1 is perfect. {kept}"


def convergence(traces: Sequence[Sequence[Checkpoint]]) -> Convergence:
    """From the second half of each chain's `trace`."""
    kept = float(np.mean([_kept(trace[0].melody, trace[-1].melody) for trace in traces]))
    length = min(map(len, traces))
    bits = np.array(
        [[mark.bits_per_note for mark in trace[length // 2 : length]] for trace in traces]
    )
    chains, marks = bits.shape
    if chains < 2 or marks < 4 or not (within := bits.var(axis=1, ddof=1).mean()):
        return Convergence(None, kept)
    between = bits.mean(axis=1).var(ddof=1)
    return Convergence(float(np.sqrt((marks - 1) / marks + between / within)), kept)


def _kept(start: Melody, now: Melody) -> float:
    old, new = (128 * ticks(melody.onsets) + melody.pitches for melody in (start, now))
    return float(np.isin(new, old).mean())
