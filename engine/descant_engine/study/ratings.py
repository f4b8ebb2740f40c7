"""A panel's ratings on one scale, as tables of judges by stimuli."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats
from descant_engine.errors import DescantError

LOWEST, HIGHEST = 1, 7
POINTS = range(LOWEST, HIGHEST + 1)
ORIGINAL = "Original"
"""The system of a melody that no model made."""

MOST_JUDGES, MOST_STIMULI = 2_000, 5_000
CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {ord("\n")}, " ")
"""Kept out of what is shown, since a terminal would obey them."""


class Rating(NamedTuple):
    judge: str
    stimulus: str
    rating: int
    system: str = ""
    base: str = ""
    order_group: str = ""
    position: int | None = None
    recognised: bool | None = None
    comment: str = ""


class Ratings:
    """Takes at most one rating for each judge and stimulus. NaN marks what is missing."""

    def __init__(self, given: Sequence[Rating], synthetic: bool = False) -> None:
        if not given:
            raise DescantError("There are no ratings to analyse yet.")
        self.synthetic = synthetic
        self.judges = levels(rating.judge for rating in given)
        self.stimuli = levels(rating.stimulus for rating in given)
        if len(self.judges) > MOST_JUDGES or len(self.stimuli) > MOST_STIMULI:
            raise DescantError(
                f"{len(self.judges):,} judges by {len(self.stimuli):,} melodies is past the limit"
                f" of {MOST_JUDGES:,} by {MOST_STIMULI:,}."
            )
        self.comments = sorted(
            (r.stimulus, r.judge, r.comment.translate(CONTROLS)) for r in given if r.comment
        )
        by_judge = {rating.judge: rating for rating in given}
        by_stimulus = {rating.stimulus: rating for rating in given}
        self.order_groups = [by_judge[judge].order_group for judge in self.judges]
        self.systems = [by_stimulus[stimulus].system for stimulus in self.stimuli]
        self.bases = [by_stimulus[stimulus].base for stimulus in self.stimuli]

        row = {judge: index for index, judge in enumerate(self.judges)}
        column = {stimulus: index for index, stimulus in enumerate(self.stimuli)}
        cells = [row[r.judge] for r in given], [column[r.stimulus] for r in given]
        tables = np.full((3, len(row), len(column)), np.nan)
        tables[:, *cells] = np.array([(r.rating, r.position, r.recognised) for r in given], float).T
        self.values: Floats = tables[0]
        self.positions: Floats = tables[1]
        self.recognised: Floats = tables[2]

    @property
    def compares_systems(self) -> bool:
        """If not, as when one person rates variants of one base, the melodies are the point."""
        variants = len(self.judges) == 1 and len(levels(self.bases)) == 1
        return len(levels(self.systems)) > 1 and not variants


def levels(labels: Iterable[str]) -> list[str]:
    """The labels in use, as a reader would sort them: m2 before m10, and the originals last."""

    def place(label: str) -> tuple[bool, str, str]:
        padded = re.sub(r"\d+", lambda number: number[0].zfill(12), label.casefold())
        return is_original(label), padded, label

    return sorted(set(labels) - {""}, key=place)


def members(labels: Sequence[str]) -> dict[str, Bools]:
    """For each label in use, which entries have it."""
    column = np.array(labels)
    return {level: column == level for level in levels(labels)}


def is_original(system: str) -> bool:
    return system.casefold() == ORIGINAL.casefold()
