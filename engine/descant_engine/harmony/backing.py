"""What sounds with a melody: the parts that it came with while they fit, or else its chords."""

from dataclasses import replace

from descant_engine.harmony.chord_part import chord_part
from descant_engine.music import Melody, Score


def backed(melody: Melody, pattern: str | None = None) -> Score:
    """The melody is part 1. A descant's tune, as part 2, and any drums stay whatever the chords."""
    score = melody.score(accompanied=True)
    if not plays_chords(melody):
        return score
    lines = score.parts[: 1 + melody.is_descant]
    parts = filter(None, (*lines, chord_part(melody.tune, pattern)))
    return replace(score, parts=tuple(parts))


def plays_chords(melody: Melody) -> bool:
    """Whether a part made from the chords takes the place of any others."""
    timeline, others = melody.timeline, melody.accompaniment
    accompanied = others and sum(map(bool, others.score.parts)) > others.cantus
    return timeline.has_chords and (timeline.reharmonised or not accompanied)
