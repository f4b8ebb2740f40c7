"""The words of a tune, when they are printed under another voice, as in a hymn book."""

import numpy as np

from descant_engine.music import Part, Score, ticks
from descant_engine.music.notes import Syllables

TOGETHER = 0.9
"""The share of a voice's syllables on which the tune must have a note, to be singing them too."""


def sung_words(tune: Part, score: Score) -> Syllables | None:
    """The tune's own, or else those of the first voice that moves with it."""
    if tune.syllables is not None and (tune.syllables != "").any():
        return tune.syllables
    times = ticks(tune.onsets)
    for part in score.parts:
        if part.syllables is None:
            continue
        sung = ((part.syllables != "") & (part.syllables != "_")).any(axis=1)
        onsets, syllables = ticks(part.onsets[sung]), part.syllables[sung]
        shared = np.isin(onsets, times)
        if shared.any() and shared.mean() >= TOGETHER:
            words = np.full((len(tune), syllables.shape[1]), "", dtype=object)
            words[np.searchsorted(times, onsets[shared])] = np.where(
                syllables[shared] == "_", "", syllables[shared]
            )
            return words
    return None
