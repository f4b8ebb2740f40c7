"""What a model expected at each note of a melody."""

from dataclasses import dataclass

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music import Melody

IMPOSSIBLE = -1000.0
"""A log probability that is finite, so that entropies are, and whose exponential is 0."""


def bits_of(log_ps: Floats, alphabet: Ints, pitches: Ints) -> Floats:
    """The information content of each pitch under its row of `log_ps`."""
    return np.asarray(
        abs(log_ps[np.arange(len(pitches)), alphabet.searchsorted(pitches)]) / np.log(2)
    )


def entropies_of(log_ps: Floats) -> Floats:
    return np.asarray((np.exp(log_ps) * log_ps).sum(axis=1) / -np.log(2) + 0.0)


@dataclass(frozen=True, eq=False)
class Prediction:
    melody: Melody
    alphabet: Ints
    log_ps: Floats
    """[note, pitch of the alphabet]"""

    @classmethod
    def normalised(cls, melody: Melody, alphabet: Ints, log_weights: Floats) -> "Prediction":
        totals = np.log(np.exp(log_weights).sum(axis=1, keepdims=True))
        return cls(melody, alphabet, log_weights - totals)

    @property
    def bits(self) -> Floats:
        """Each note's information content: its surprise."""
        return bits_of(self.log_ps, self.alphabet, self.melody.pitches)

    @property
    def probabilities(self) -> Floats:
        return np.asarray(2**-self.bits)

    @property
    def entropies(self) -> Floats:
        """The uncertainty before each note, in bits."""
        return entropies_of(self.log_ps)

    @property
    def bits_per_note(self) -> float:
        return float(self.bits.mean())

    def alternatives(self, note: int) -> list[tuple[int, float]]:
        """Every pitch with its probability at this note, the likeliest first."""
        ranked = np.argsort(-self.log_ps[note], kind="stable")
        chances = np.exp(self.log_ps[note, ranked])
        return list(zip(self.alphabet[ranked].tolist(), chances.tolist(), strict=True))

    def oddest(self, count: int) -> list[int]:
        """The most surprising notes. The first is passed over, as it has nothing to follow."""
        ranked = 1 + np.argsort(-self.bits[1:], kind="stable")
        return ranked[:count].tolist() or [0]
