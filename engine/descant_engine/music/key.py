"""Keys in the seven diatonic modes, and how they spell pitches."""

import re
from dataclasses import dataclass
from typing import Self

from descant_engine.errors import DescantError
from descant_engine.music.pitch import FIFTHS, NOTE_NAME, Spelling, alteration, fifths_from_c

MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
MODES = {
    "lydian": -1,
    "major": 0,
    "mixolydian": 1,
    "dorian": 2,
    "minor": 3,
    "phrygian": 4,
    "locrian": 5,
}
"""Each mode's tonic, in fifths above that of its signature's major key."""
MODE_NAMES = {mode[:3]: mode for mode in MODES} | {"ion": "major", "aeo": "minor"}
"""By their first three letters, which is how ABC and kern write them."""


def signature_alters(sharps: int) -> dict[str, int]:
    """What a signature does to each letter."""
    return {letter: (sharps - place + 6) // 7 for place, letter in enumerate(FIFTHS)}


def transposed_signature(sharps: int, semitones: int) -> int:
    return _simplest(sharps + 7 * semitones) if semitones % 12 else sharps


def _simplest(sharps: int) -> int:
    return (sharps + 5) % 12 - 5


@dataclass(frozen=True)
class Key:
    sharps: int = 0
    """The signature; flats are negative."""
    mode: str = "major"

    @classmethod
    def of(cls, tonic: int, mode: str) -> Self:
        """The key on a pitch class, with the simplest signature."""
        return cls(_simplest(7 * tonic - MODES[mode]), mode)

    @classmethod
    def on(cls, fifths: int, mode: str) -> Self:
        """The key on a spelled tonic, so many fifths above C, if its signature can be written."""
        sharps = fifths - MODES[mode]
        return cls(sharps if abs(sharps) <= 7 else _simplest(sharps), mode)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `A major`, `f# minor`, `Bbm`, `E flat major`, `E dorian`, `Amix` or `G`."""
        plain = re.sub(r"[\s_-]", "", text.lower()).replace("flat", "b").replace("sharp", "#")
        found = re.fullmatch(NOTE_NAME + r"([a-z]*)", plain)
        word = found[3] if found else "?"
        if word in ("", "m"):
            word = "min" if word and not text.strip().endswith("M", 1, 3) else "maj"
        spelled = any(name.startswith(word) for name in (*MODES, "ionian", "aeolian"))
        if not (found and spelled and word[:3] in MODE_NAMES):
            raise DescantError(
                f"'{text}' is not a key. Write it like 'A major', 'F# minor' or 'E dorian'."
            )
        return cls.on(fifths_from_c(found[1], alteration(found[2])), MODE_NAMES[word[:3]])

    @classmethod
    def in_mode(cls, sharps: int, mode: str) -> Self | None:
        """A signature in a mode as a file names it, or None if that names no mode."""
        known = MODE_NAMES.get(mode.lower()[:3])
        return cls.on(sharps + MODES[known], known) if known else None

    @property
    def fifths(self) -> int:
        """The tonic's place on the line of fifths, where C is 0."""
        return self.sharps + MODES[self.mode]

    @property
    def tonic(self) -> int:
        return 7 * self.fifths % 12

    @property
    def minor(self) -> bool:
        """Whether the third is minor, as in Dorian and Phrygian too."""
        return MODES[self.mode] >= MODES["dorian"]

    @property
    def tonal(self) -> Self:
        """The major or minor key with the same tonic and third."""
        return self.on(self.fifths, "minor" if self.minor else "major")

    @property
    def degrees(self) -> tuple[int, ...]:
        """The signature's seven notes, in semitones above the tonic."""
        return tuple(sorted((step - 7 * MODES[self.mode]) % 12 for step in MAJOR_SCALE))

    @property
    def scale(self) -> frozenset[int]:
        """The pitch classes in key. In minor, the raised sixth and seventh are among them."""
        raised = (9, 11) if self.mode == "minor" else ()
        return frozenset((self.tonic + degree) % 12 for degree in self.degrees + raised)

    def transposed(self, semitones: int) -> Self:
        return type(self)(transposed_signature(self.sharps, semitones), self.mode)

    def spell(self, pitch: int) -> Spelling:
        # Twelve neighbours on the line of fifths, from the flat second or third to the sharp
        # first or fourth. Locrian needs its flat fifth.
        flattest = min(self.fifths - (5 if self.minor else 3), self.sharps - 1)
        return Spelling.of(flattest + (7 * pitch - flattest) % 12, pitch)

    def __str__(self) -> str:
        return f"{Spelling.of(self.fifths).name} {self.mode}"
