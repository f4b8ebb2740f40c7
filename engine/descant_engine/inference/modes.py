"""The key and mode of each passage, where a file gives no key, only a signature, or a wrong one."""

from dataclasses import replace

import numpy as np

from descant_engine.inference.keys import find_key, key_odds
from descant_engine.music import Changes, Key, Melody, Score, in_force, ticks
from descant_engine.music.timeline import without_restatements

FOREIGN = 0.1
"""The share of the notes that a key signature must explain less of, to be disbelieved."""
MODAL = {"major": ("mixolydian", 10, (11,)), "minor": ("dorian", 9, (8, 11))}
"""The mode with one note changed: its name, that note's degree, and the degrees that deny it."""
PLAINLY = 5
"""How many times as often as the degrees that deny it a mode's own degrees must be heard."""
FINAL_ODDS = 1.0
"""Log odds by which a last note must beat the key that the hints suggest, to be the tonic."""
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
            found[label] = _under_signature(melody.take(here), label, score)
        elif not score.key:
            found[label] = _heard(melody.take(here), score, whole=bool(here[-1]))
        elif score.performed and score.key == score.key.tonal:
            found[label] = _checked(score.key, melody.take(here), score, bool(here[-1]))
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
    if (final := _modal_final(passage, score, key)) and _plainly(final.tonal, passage, score):
        return final
    return _plainly(key, passage, score) or key


def _modal_final(passage: Melody, score: Score, key: Key) -> Key | None:
    """The signature's mode on the last note, if the notes alone prefer that tonic to `key`'s."""
    if score.signature is not None and not score.likely_key:  # `find_key` weighs a written tonic.
        for final in Key(score.signature, "dorian"), Key(score.signature, "mixolydian"):
            if final.tonic == passage.pitches[-1] % 12 != key.tonic:
                odds = key_odds(passage).max(axis=1)
                return final if odds[final.tonic] > odds[key.tonic] + FINAL_ODDS else None
    return None


def _plainly(key: Key, passage: Melody, score: Score) -> Key | None:
    """Dorian for a minor key or Mixolydian for a major, if tune and harmony both have it so."""
    mode, own, denials = MODAL[key.mode]
    modal = Key.on(key.fifths, mode)
    signed = score.signature == modal.sharps
    for pitches in passage.pitches, np.concatenate([part.pitches for part in score.parts]):
        heard = np.bincount((pitches - key.tonic) % 12, minlength=12)
        support = heard[own] + heard[10] * (signed and key.minor)
        if support < PLAINLY * heard[list(denials)].sum() + FEWEST_MODAL * (not signed):
            return None
    return modal


def _under_signature(passage: Melody, sharps: int, score: Score) -> Key:
    """The signature stays as it is written, whatever the notes suggest."""
    likely = score.likely_key and Key(sharps)
    key = _heard(passage, replace(score, signature=sharps, likely_key=likely), whole=False)
    if key.sharps == sharps:
        return key
    modal = Key.on(key.fifths, MODAL[key.tonal.mode][0])
    return next((each for each in (modal, key.tonal) if each.sharps == sharps), Key(sharps))


def _checked(stated: Key, melody: Melody, score: Score, whole: bool = True) -> Key:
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
