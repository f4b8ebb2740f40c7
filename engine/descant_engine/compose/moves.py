"""What a chain asks of the two kinds of model: proposals, and their ratios."""

from random import Random
from typing import NamedTuple, Protocol

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.model.prediction import Prediction
from descant_engine.music import Melody

UNCHANGED = -1
LONGEST_PASSAGE = 2048
NOTHING_FREE = "No note is free to change: locks, range and corpus leave no choice."


class Passage(NamedTuple):
    """A proposal, as it is shown."""

    note: int
    old: tuple[int, ...]
    proposed: tuple[int, ...]
    offered: dict[int, float]
    old_durations: tuple[float, ...] = ()
    proposed_durations: tuple[float, ...] = ()


class Moves(Protocol):
    """It holds the current melody, and between `choose` and `settle` a trial one."""

    @property
    def free(self) -> int:
        """How many notes are drawn."""

    @property
    def melody(self) -> Melody: ...

    @property
    def prediction(self) -> Prediction: ...

    @property
    def leaders(self) -> Ints:
        """The earlier note that each note repeats, or -1."""

    @property
    def trial_pitches(self) -> Ints: ...

    def restore(self, melody: Melody) -> None: ...

    def choose(self, iteration: int, random: Random) -> None:
        """Decide what to redraw, and take every random number that will be needed."""

    def score(self) -> tuple[int, float, float, float]:
        """The base's note where the trial departs, or UNCHANGED, and three log ratios: the
        tempered model's and the weights', new over old, and the proposal's, old over new."""

    def passage(self) -> Passage: ...

    def settle(self, accepted: bool) -> None: ...


def choose_among(
    count: int, sampler: str | None, iteration: int, random: Random
) -> tuple[int, int]:
    """The first and last of some notes or bars to redraw. It must not depend on what they hold."""
    if not count:
        raise DescantError(NOTHING_FREE)
    if sampler == "block":
        # Every scale of length is as likely, and a passage may overhang either end.
        length = int(min(4 * count, LONGEST_PASSAGE) ** random.random())
        first = int(random.random() * (count + length - 1)) - length + 1
        return max(first, 0), min(first + length, count) - 1
    first = iteration % count if sampler == "walk" else int(random.random() * count)
    return first, first


def softmax(logs: Floats) -> Floats:
    chances = np.exp(logs - logs.max())
    return np.asarray(chances / chances.sum())
