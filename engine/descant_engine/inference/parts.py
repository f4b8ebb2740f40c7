"""Which part has the tune."""

import re

import numpy as np

from descant_engine.inference.line import top_line
from descant_engine.music import Part, Score

TUNE_NAMES = re.compile(r"(?i)melod|\btune\b|\blead\b|vocal|\bvox\b|sopran|\bvoice$|\bcantus\b")
BACKING_NAMES = re.compile(r"(?i)chord|accomp|backing|harmony|counter|\bbass\b|\bpad\b|\barp")


def tune_part(score: Score) -> int:
    """The index of the part that is most like a tune: high, busy, single notes, moving by step."""
    sounding = [index for index, part in enumerate(score.parts) if part]
    if len(sounding) == 1:
        return sounding[0]
    length = max(float(score.parts[index].onsets[-1]) for index in sounding) + 1
    return max(sounding, key=lambda index: _tunefulness(score.parts[index], score, length))


def _tunefulness(part: Part, score: Score, length: float) -> float:
    line = top_line(part, score.performed)
    steps = np.abs(np.diff(line.pitches, prepend=line.pitches[0]))
    presence = len(np.unique(line.onsets // 4)) / np.ceil(length / 4)
    shares = np.unique(line.pitches, return_counts=True)[1] / len(line)
    variety = min(-float(shares @ np.log2(shares)), 2.2)
    height = float(line.pitches.mean())
    named = bool(TUNE_NAMES.search(part.name)) - 1.5 * bool(BACKING_NAMES.search(part.name))
    return float(
        (min(height, 78) + 0.1 * height) / 4
        + 3 * np.log(presence)
        + 4 * len(line) / len(part)
        + 1.5 * np.mean((steps > 0) & (steps <= 2))
        - 3 * np.mean(steps > 4)
        + 1.5 * variety
        + 3 * named
    )
