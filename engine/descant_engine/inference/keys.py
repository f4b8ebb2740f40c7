"""The key of a melody, from which degrees it dwells on, starts on, ends on and moves between."""

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.inference.classifiers import logits
from descant_engine.music import Key, Melody, Score

FROM_TONIC = (np.arange(12)[:, None] + np.arange(12)) % 12
MOVES = np.array([-7, -5, -2, -1, 1, 2, 5, 7])
SIGNATURE_ODDS = 4.0
"""Log odds for the two keys of a signature. A Dorian or Mixolydian reading gets half."""
LIKELY_ODDS = 1.5
BASS_ODDS = 3.0
PLAIN_ODDS = 4.0
"""By how much the notes must prefer another tonic to a written one, if they end on that other.
If they do not, it takes twice as much."""
FEWEST_DEGREES = 5
"""A fragment with fewer shows nothing plainly."""


def find_key(melody: Melody, score: Score) -> Key:
    """Major or minor. The score gives hints: its signature, a likely key and its last bass note.

    A likely key that comes with a signature has its tonic written, which stands unless the notes
    plainly deny it.
    """
    heard, bass = key_odds(melody), _last_bass(score)
    if bass is not None:
        heard[bass % 12] += BASS_ODDS
    odds, hinted = heard.copy(), []
    if (sharps := score.signature) is not None:
        hinted = [Key(sharps), Key(sharps, "minor")]
        for key, share in zip(
            [*hinted, Key(sharps + 1), Key(sharps - 1, "minor")], (1, 1, 0.5, 0.5), strict=True
        ):
            odds[key.tonic, int(key.minor)] += SIGNATURE_ODDS * share
    if likely := score.likely_key:
        odds[likely.tonic] += LIKELY_ODDS * (1 if sharps is None else 2)
    if likely and sharps is not None:
        needed = np.full(12, 2 * PLAIN_ODDS)
        if len(score.timeline.keys) == 1:  # A passage may well end away from its tonic.
            finals = (melody.pitches[-1], bass)
            needed[[pitch % 12 for pitch in finals if pitch is not None]] = PLAIN_ODDS
        if len(set(melody.pitches % 12)) < FEWEST_DEGREES:
            needed[:] = np.inf
        needed[likely.tonic] = -np.inf
        odds[heard.max(axis=1) - heard[likely.tonic].max() < needed] = -np.inf
    tonic, minor = divmod(int(odds.argmax()), 2)
    spelled = (
        key for key in hinted if (key.tonic, key.minor) == (tonic, minor) and abs(key.sharps) <= 7
    )
    return next(spelled, Key.of(tonic, "minor" if minor else "major"))


def key_odds(melody: Melody) -> Floats:
    """A row for each tonic: major, then minor."""
    outputs = logits("key", key_features(melody))
    return outputs[:, 1:] - outputs[:, :1]


def key_features(melody: Melody) -> Floats:
    """A row for each possible tonic."""
    count, classes = len(melody), melody.pitches % 12
    waits = np.diff(melody.onsets, append=melody.end)
    waits = (waits / np.median(waits)).clip(0, 4)
    along = np.linspace(0, 1, count)
    leaving = np.diff(melody.pitches, append=melody.pitches[-1])
    weights = np.vstack(
        [
            waits,
            waits * (waits > 1.4),
            waits * along**4,
            waits * (1 - along) ** 4,
            melody.onsets % melody.meter.bar == 0,
            melody.pitches == melody.pitches.min(),
            melody.pitches == melody.pitches.max(),
            np.arange(count) == np.array([0, 1, 2, count - 3, count - 2, count - 1])[:, None],
        ]
    )
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    moves = (leaving == MOVES[:, None]) / count
    profiles = np.sqrt(np.vstack([weights, moves]) @ np.eye(12)[classes])
    profiles = np.vstack([profiles, profiles[0] > 0])
    style = [np.mean(waits == 1), np.mean(np.abs(leaving) <= 2)]
    rotated = profiles[:, FROM_TONIC].transpose(1, 0, 2).reshape(12, -1)
    return np.hstack([rotated, np.tile(style, (12, 1))])


def _last_bass(score: Score) -> int | None:
    """The lowest note of the final chord, or else a root that the symbols begin and end on."""
    parts = [part for part in score.parts if part]
    last = max(part.onsets[-1] for part in parts)
    chord = np.concatenate([p.pitches[p.onsets + p.durations > last + 0.01] for p in parts])
    if len(chord) > 2:
        return int(chord.min())
    roots = [symbol.root for _, symbol in score.timeline.chords if symbol.root is not None]
    framed = len(roots) > 2 and roots[0] == roots[-1] and len(score.timeline.keys) == 1
    return 7 * roots[0] % 12 if framed else None
