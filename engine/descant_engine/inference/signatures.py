"""How far a MIDI file's time signatures are to be believed."""

import numpy as np

from descant_engine.music import Meter, Score

COMMON_METERS = {Meter(4, 4): 0.0, Meter(3, 4): 0.5, Meter(6, 8): 1.0}
"""With the log odds against each."""
DEFAULTS = (Meter(4, 4), Meter(2, 4))
"""What a sequencer writes when nobody has told it otherwise."""
DEFAULT_ODDS = 2.0


def main_meter(score: Score) -> Meter:
    """The one that holds longest."""
    starts, meters = zip(*score.bars.changes, strict=True)
    lengths = np.diff(np.minimum(starts, score.end), append=score.end)
    totals: dict[Meter, float] = dict.fromkeys(meters, 0.0)
    for meter, length in zip(meters, lengths, strict=True):
        totals[meter] += length
    return max(totals, key=totals.__getitem__)


def has_placeholder(score: Score) -> bool:
    """One beat to the bar is how a program says that it knows of no bars."""
    return score.performed and main_meter(score).beats == 1 and main_meter(score).bar <= 1


def possible_meters(score: Score, chosen: Meter | None, ignored: bool) -> dict[Meter, float]:
    """With the log odds against each. The music may have `ignored` the file's beat."""
    if chosen:
        return {chosen: 0.0}
    if has_placeholder(score) or (ignored and not score.metered):
        return COMMON_METERS
    stated = main_meter(score)
    if not score.metered or (ignored and stated in DEFAULTS):
        return {meter: odds + DEFAULT_ODDS for meter, odds in COMMON_METERS.items()} | {stated: 0.0}
    return {stated: 0.0}
