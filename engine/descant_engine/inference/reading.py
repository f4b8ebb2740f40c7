"""The steps of reading a melody, in order. In each, the user outranks the file."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from descant_engine.inference.line import top_line
from descant_engine.music import Key, Melody, Meter, Score

Source = Literal["you", "file", "inferred"]


@dataclass(frozen=True)
class Choices:
    """What the user has decided. Parts and notes count from 1."""

    part: int | None = None
    key: Key | None = None
    meter: Meter | None = None
    grid: tuple[float, ...] = ()
    """The note values to round to, in quarter notes."""
    pickup: float | None = None
    """Quarter notes from the first note to the first barline."""
    phrase_ends: tuple[int, ...] = ()


class Decision(NamedTuple):
    value: str
    source: Source


@dataclass(frozen=True)
class Reading:
    melody: Melody
    decisions: dict[str, Decision] = field(default_factory=dict)
    parts: tuple[tuple[str, int], ...] = ()
    """The name and number of notes of each part that could have been chosen."""
    remarks: tuple[str, ...] = ()


def interpret(score: Score, choices: Choices | None = None) -> Reading:
    choices = choices or Choices()
    line = top_line(score.parts[(choices.part or 1) - 1], score.performed)
    ends = np.zeros(len(line), bool) if line.phrase_ends is None else line.phrase_ends.copy()
    ends[-1] |= not score.verbatim
    notes = line.onsets, line.durations, line.pitches, ends
    return Reading(Melody(score.name, *notes, score.key or Key(), score.bars, score.tempos[0][1]))
