"""A chord symbol in MusicXML's terms, which kern's **mxhm shares: a kind, and degrees."""

from descant_engine.music import Chord
from descant_engine.music.chord import SUFFIX

# fmt: off
KINDS = {
    "": "major", "m": "minor", "dim": "diminished", "aug": "augmented", "5": "power",
    "6": "major-sixth", "m6": "minor-sixth", "7": "dominant", "maj7": "major-seventh",
    "m7": "minor-seventh", "mmaj7": "major-minor", "dim7": "diminished-seventh",
    "aug7": "augmented-seventh", "m7b5": "half-diminished",
    "9": "dominant-ninth", "maj9": "major-ninth", "m9": "minor-ninth",
    "11": "dominant-11th", "maj11": "major-11th", "m11": "minor-11th",
    "13": "dominant-13th", "maj13": "major-13th", "m13": "minor-13th",
    "sus2": "suspended-second", "sus4": "suspended-fourth",
}
NEAREST = {
    "69": "6", "m69": "m6", "augmaj7": "maj7", "mmaj9": "mmaj7", "aug9": "aug7",
}
"""For the qualities that MusicXML has no kind for."""
# fmt: on


def kind_and_degrees(chord: Chord) -> tuple[str, list[tuple[int, int, str]]]:
    """The key in `KINDS`, and each degree's number, alteration and `add`, `alter` or `subtract`."""
    found = SUFFIX.fullmatch(chord.suffix)
    quality = found[1] if found else ""
    # Programs disagree about an added seventh, so `7sus4` is a dominant with its third replaced.
    named = (plain for plain in ("sus2", "sus4", "m7b5") if chord.suffix.startswith(plain))
    base = next(named, NEAREST.get(quality, quality))
    plain = dict(Chord(0, base).degrees)
    degrees = [(number, 0, "subtract") for number in plain if number not in dict(chord.degrees)]
    replaced = {number for number in plain if (number, plain[number]) not in chord.degrees}
    for number, alter in chord.degrees:
        if number in replaced:
            replaced.remove(number)
            degrees.append((number, alter - plain[number], "alter"))
        elif plain.get(number) != alter:
            # An added degree is measured from a dominant chord's, whose seventh is minor.
            degrees.append((number, alter + (number == 7), "add"))
    return base, degrees
