"""A short way to say which notes a reader should find."""

from descant_engine.music import Key


def spelled(melody):
    """Such as `C4 D4:0.5@2`, with a duration unless it is 1, and an onset after a rest."""
    words, now = [], 0
    for onset, duration, pitch in zip(melody.onsets, melody.durations, melody.pitches, strict=True):
        word = str(Key().spell(pitch)) + f":{duration:.3g}" * int(duration != 1)
        words.append(word + f"@{onset:.3g}" * int(abs(onset - now) > 1e-9))
        now = onset + duration
    return " ".join(words)
