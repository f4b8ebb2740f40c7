"""Which part has the tune."""

import re

import numpy as np

from descant_engine.inference.line import top_line
from descant_engine.music import Part, Score

TUNE_NAMES = re.compile(r"(?i)melod|\btune\b|\blead\b|vocal|\bvox\b|sopran|\bvoice$|\bcantus\b")
CERTAIN_NAMES = re.compile(r"(?i)(?<![a-z])(melod(y|ie|[ií]a)|tune|vocals?|vox)(?![a-z])")
"""Names that settle it. A "lead" may be only a synthesiser's sound."""
BACKING_NAMES = re.compile(
    r"(?i)chord|drum|perc|accomp|back|\bbg|harmony|counter|\bsub|\bbass\b|\bpad\b|\barp"
)
ORCHESTRA = 8
"""From this many parts on, the melody finder of the voice analysis chooses better."""
BUSY = 6
"""Notes in four beats. More than this is no more like a tune: it may be figuration."""
BLOCK_CHORDS = 2.8
"""Notes struck at once, on average, in a part that only accompanies."""
HIGH = 74
"""Above this mean pitch lie descants and doublings, more often than tunes."""


def tune_part(score: Score) -> int:
    """The index of the part that is most like a tune: high, busy, single notes, moving by step."""
    sounding = [index for index, part in enumerate(score.parts) if part]
    if len(sounding) == 1 or score.verbatim:  # Descant writes the tune first.
        return sounding[0]
    sounding = [index for index in sounding if _named_the_tune(score.parts[index])] or sounding
    named = any(TUNE_NAMES.search(part.name) for part in score.parts)
    # Loading the finder's compiled code takes longer than all the rest of reading a MIDI file.
    if len(sounding) >= ORCHESTRA and not (named or score.performed):
        from descant_engine.voices import learned

        return learned.tune_part(score)
    return max(sounding, key=lambda index: _tunefulness(score.parts[index], score.performed))


def _named_the_tune(part: Part) -> bool:
    return bool(CERTAIN_NAMES.search(part.name)) and not BACKING_NAMES.search(part.name)


def _tunefulness(part: Part, performed: bool) -> float:
    line = top_line(part, performed)
    steps = np.abs(np.diff(line.pitches, prepend=line.pitches[0]))
    presence = np.unique(line.onsets // 4, return_counts=True)[1].clip(0, BUSY).sum()
    shares = np.unique(line.pitches, return_counts=True)[1] / len(line)
    variety = min(-float(shares @ np.log2(shares)), 2)
    height = float(line.pitches.mean())
    named = bool(TUNE_NAMES.search(part.name)) - 1.5 * bool(BACKING_NAMES.search(part.name))
    return float(
        (0.5 * min(height, HIGH) - 0.2 * max(height - HIGH, 0))
        + 4 * np.log(presence)
        + 4 * len(line) / len(part)
        - 5 * (len(part) >= BLOCK_CHORDS * len(line))
        + 1.5 * (len(line) == len(part))
        + 3 * np.mean((steps > 0) & (steps <= 2))
        - 3 * np.mean(steps > 4)
        + 3 * variety
        + 4 * named
    )
