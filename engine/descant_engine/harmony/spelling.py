"""Chords that are known by their pitch classes, written as a key would have them."""

from functools import lru_cache

from descant_engine.music import Chord, Key


@lru_cache(maxsize=4096)
def spelled(key: Key, root: int, suffix: str, bass: int | None = None) -> Chord:
    """The spelling whose notes lie nearest to the key's on the line of fifths."""
    offsets = Chord(0, suffix).tones.values()
    ideal = key.sharps + 2 + key.minor - sum(offsets) / len(offsets)
    place = 7 * root % 12
    chord = Chord(place + 12 * round((ideal - place) / 12), suffix).transposed(0)
    if bass is None or (bass - root) % 12 == 0:
        return chord
    return Chord(chord.root, suffix, chord.tones[bass % 12])
