"""The key of a melody, from which degrees it dwells on, starts on, ends on and moves between."""

from dataclasses import replace

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.inference.network import logits
from descant_engine.music import Changes, Key, Melody, Score, in_force, ticks
from descant_engine.music.timeline import without_restatements

FROM_TONIC = (np.arange(12)[:, None] + np.arange(12)) % 12
MOVES = np.array([-7, -5, -2, -1, 1, 2, 5, 7])
SIGNATURE_ODDS = 4.0
"""Log odds for the two keys of a signature. A Dorian or Mixolydian reading gets half."""
LIKELY_ODDS = 1.5
BASS_ODDS = 3.0
FOREIGN = 0.1
"""The share of the notes that a key signature must explain less of, to be disbelieved."""
MODAL = {"major": ("mixolydian", 10, (11,)), "minor": ("dorian", 9, (8, 11))}
"""The mode with one note changed: its name, that note's degree, and the degrees that deny it."""
PLAINLY = 5
"""How many times as often as the degrees that deny it a mode's own degrees must be heard."""
FEWEST_MODAL = 3
"""How often a mode's own note must be heard, where no signature speaks for it."""


def find_keys(melody: Melody, score: Score) -> Changes[Key]:
    """The melody's keys, which are the score's at its own times, with what is unstated inferred."""
    keys = melody.timeline.keys
    written = score.timeline.keys[-len(keys) :]  # Any before the melody's time 0 are gone.
    hinted = np.isin(ticks([onset for onset, _ in written]), ticks(score.hinted)).tolist()
    first = score.timeline.keys[0][1]
    opening = first.sharps if score.signature is None else score.signature
    # Passages under one signature are judged together, and the opening's are called None.
    labels: list[Key | int | None] = [
        None
        if not onset or (key.sharps == opening if hint else score.keyed and key == first)
        else key.sharps
        if hint
        else key
        for (onset, key), hint in zip(written, hinted, strict=True)
    ]
    sections = in_force(keys, melody.onsets)
    found: dict[Key | int | None, Key] = {}
    for label in set(labels):
        here = np.array([each == label for each in labels])[sections]
        if isinstance(label, Key) or not here.any():
            found[label] = keys[labels.index(label)][1]
        elif label is not None:
            found[label] = _under_signature(melody.take(here), label)
        elif not score.key:
            found[label] = _heard(melody.take(here), score, whole=bool(here[-1]))
        elif score.performed and score.key == score.key.tonal:
            found[label] = checked_key(score.key, melody.take(here), score, bool(here[-1]))
        else:
            found[label] = score.key
    return without_restatements(
        tuple((onset, found[label]) for (onset, _), label in zip(keys, labels, strict=True))
    )


def _heard(passage: Melody, score: Score, whole: bool) -> Key:
    """The other parts have a say only if the passage runs to the end of the piece."""
    if not whole:
        score = replace(score, parts=passage.score().parts)
    key = find_key(passage, score)
    mode, own, denials = MODAL[key.mode]
    modal = Key.on(key.fifths, mode)
    for pitches in passage.pitches, np.concatenate([part.pitches for part in score.parts]):
        heard = np.bincount((pitches - key.tonic) % 12, minlength=12)
        signed = score.signature == modal.sharps
        support = heard[own] + heard[10] * (signed and key.minor)
        if support < PLAINLY * heard[list(denials)].sum() + FEWEST_MODAL * (not signed):
            return key
    return modal


def _under_signature(passage: Melody, sharps: int) -> Key:
    """The signature stays as it is written, whatever the notes suggest."""
    key = _heard(passage, Score("", (), signature=sharps), whole=False)
    if key.sharps == sharps:
        return key
    modal = Key.on(key.fifths, MODAL[key.tonal.mode][0])
    return next((each for each in (modal, key.tonal) if each.sharps == sharps), Key(sharps))


def find_key(melody: Melody, score: Score) -> Key:
    """Major or minor. The score gives hints: its signature, a likely key and its last bass note."""
    outputs = logits("key", key_features(melody))
    odds = outputs[:, 1:] - outputs[:, :1]  # A row for each tonic: major, then minor.
    hinted = []
    if (sharps := score.signature) is not None:
        hinted = [Key(sharps), Key(sharps, "minor")]
        for key, share in zip(
            [*hinted, Key(sharps + 1), Key(sharps - 1, "minor")], (1, 1, 0.5, 0.5), strict=True
        ):
            odds[key.tonic, int(key.minor)] += SIGNATURE_ODDS * share
    if likely := score.likely_key:
        odds[likely.tonic] += LIKELY_ODDS * (1 if sharps is None else 2)
    if (bass := _last_bass(score)) is not None:
        odds[bass % 12] += BASS_ODDS
    tonic, minor = divmod(int(odds.argmax()), 2)
    spelled = (
        key for key in hinted if (key.tonic, key.minor) == (tonic, minor) and abs(key.sharps) <= 7
    )
    return next(spelled, Key.of(tonic, "minor" if minor else "major"))


def checked_key(stated: Key, melody: Melody, score: Score, whole: bool = True) -> Key:
    """A MIDI file's key, unless the notes plainly deny it.

    Its signature may be left over from a template, and many programs call every signature major.
    """

    def explained(key: Key) -> float:
        return float(np.isin(melody.pitches % 12, list(key.scale)).mean())

    heard = _heard(melody, score, whole)
    if explained(heard) > explained(stated) + FOREIGN:
        return heard
    relative = stated.mode == "major" and heard.sharps == stated.sharps
    if relative and heard != stated and melody.pitches[-1] % 12 == heard.tonic:
        return _heard(melody, replace(score, signature=stated.sharps, likely_key=stated), whole)
    return stated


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
    """The lowest note of the final chord, if the piece ends on a chord."""
    parts = [part for part in score.parts if part]
    last = max(part.onsets[-1] for part in parts)
    chord = np.concatenate([p.pitches[p.onsets + p.durations > last + 0.01] for p in parts])
    return int(chord.min()) if len(chord) > 2 else None
