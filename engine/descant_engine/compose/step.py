"""The records of a chain: one iteration, and its state between two."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from descant_engine.arrays import Ints
from descant_engine.music import Melody

Outcome = Literal["accepted", "rejected", "unchanged"]


@dataclass(frozen=True)
class Step:
    """A proposal and its fate. It is accepted when `draw` < `chance`.

    Gibbs sampling and the random walk make no test: their chance is always 1.
    """

    iteration: int
    note: int
    """The first note redrawn, counted from 0."""
    old: tuple[int, ...]
    proposed: tuple[int, ...]
    """One pitch, or a whole passage from the block sampler."""
    offered: dict[int, float]
    """The distribution that the first pitch was drawn from."""
    p_ratio: float
    """The melody's probability, new over old, at the chain's temperature."""
    q_ratio: float
    """The chance of proposing the old pitches over that of proposing the new."""
    weight_ratio: float
    """What closeness, steering and the limit on quotation make of the change."""
    chance: float
    draw: float
    outcome: Outcome
    old_durations: tuple[float, ...] = ()
    proposed_durations: tuple[float, ...] = ()
    """In quarter notes, where the rhythm was redrawn too."""


class Checkpoint(NamedTuple):
    """The chain as it stood at one iteration."""

    iteration: int
    bits_per_note: float
    acceptance: float
    melody: Melody
    outcomes: Ints
