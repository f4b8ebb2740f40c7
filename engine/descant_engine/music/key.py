"""Major and minor keys, and how they spell pitches."""

import re
from dataclasses import dataclass
from typing import Self

from descant_engine.errors import DescantError
from descant_engine.music.pitch import NATURALS, NOTE_NAME, Spelling, alteration

FIFTHS = "FCGDAEB"
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
MODES = {
    "lyd": (-1, False),
    "maj": (0, False),
    "ion": (0, False),
    "mix": (1, False),
    "dor": (2, True),
    "min": (3, True),
    "aeo": (3, True),
    "phr": (4, True),
    "loc": (5, True),
}
"""Each mode's tonic, in fifths above that of its signature's major key, and whether it is minor."""


def fifths_from_c(letter: str, alter: int) -> int:
    return FIFTHS.index(letter.upper()) - 1 + 7 * alter


def signature_alters(sharps: int) -> dict[str, int]:
    """What a signature does to each letter."""
    return {letter: (sharps - place + 6) // 7 for place, letter in enumerate(FIFTHS)}


def transposed_signature(sharps: int, semitones: int) -> int:
    return (sharps + 7 * semitones + 5) % 12 - 5 if semitones % 12 else sharps


def _writable(sharps: int) -> int:
    return sharps if abs(sharps) <= 7 else (sharps + 5) % 12 - 5


@dataclass(frozen=True)
class Key:
    sharps: int = 0
    """The signature; flats are negative."""
    minor: bool = False

    @classmethod
    def of(cls, tonic: int, minor: bool) -> Self:
        """The key on a pitch class, with the simplest signature."""
        return cls((7 * (tonic + 3 * minor) + 5) % 12 - 5, minor)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `A major`, `f# minor`, `Bbm`, `E flat major` or `G`."""
        plain = re.sub(r"[\s_-]", "", text.lower()).replace("flat", "b").replace("sharp", "#")
        found = re.fullmatch(NOTE_NAME + r"(major|maj|minor|min|m|)", plain)
        if not found:
            raise DescantError(f"'{text}' is not a key. Write it like 'A major' or 'F# minor'.")
        minor = found[3] in ("minor", "min", "m") and not text.strip().endswith("M", 1, 3)
        return cls(_writable(fifths_from_c(found[1], alteration(found[2])) - 3 * minor), minor)

    @classmethod
    def in_mode(cls, sharps: int, mode: str) -> Self | None:
        """The major or minor key with the same tonic and third as a mode under a signature."""
        if (found := MODES.get(mode.lower()[:3])) is None:
            return None
        fifths, minor = found
        return cls(_writable(sharps + fifths - 3 * minor), minor)

    @property
    def tonic(self) -> int:
        return (7 * self.sharps - 3 * self.minor) % 12

    @property
    def mode(self) -> str:
        return "minor" if self.minor else "major"

    @property
    def scale(self) -> frozenset[int]:
        """The pitch classes in key. In minor, the raised sixth and seventh are among them."""
        raised = (6, 8) if self.minor else ()
        return frozenset((7 * self.sharps + step) % 12 for step in MAJOR_SCALE + raised)

    def spell(self, pitch: int) -> Spelling:
        # Twelve neighbours on the line of fifths; minor reaches further up, for its leading note.
        flattest = self.sharps - (2 if self.minor else 3)
        place = flattest + (7 * pitch - flattest) % 12 + 1
        letter, alter = FIFTHS[place % 7], place // 7
        return Spelling(letter, alter, (pitch - NATURALS[letter] - alter) // 12 - 1)

    def __str__(self) -> str:
        return f"{self.spell(self.tonic).name} {self.mode}"
