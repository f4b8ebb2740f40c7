"""Pitch names. Middle C is C4, MIDI number 60."""

import re
from typing import NamedTuple, Self

from descant_engine.errors import DescantError

NATURALS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
FIFTHS = "FCGDAEB"
ACCIDENTALS = {"#": 1, "♯": 1, "b": -1, "♭": -1}
NOTE_NAME = r"([A-Ga-g])([#♯b♭]{0,2})"


class Spelling(NamedTuple):
    """A pitch as it is written."""

    letter: str
    alter: int
    octave: int

    @classmethod
    def of(cls, fifths: int, pitch: int = 60) -> Self:
        """The note so many fifths above C, in the octave of `pitch`."""
        alter, place = divmod(fifths + 1, 7)
        return cls(FIFTHS[place], alter, (pitch - NATURALS[FIFTHS[place]] - alter) // 12 - 1)

    @property
    def name(self) -> str:
        return self.letter + "#" * self.alter + "b" * -self.alter

    @property
    def pitch(self) -> int:
        return 12 * (self.octave + 1) + NATURALS[self.letter] + self.alter

    def __str__(self) -> str:
        return f"{self.name}{self.octave}"


def alteration(accidentals: str) -> int:
    return sum(ACCIDENTALS[sign] for sign in accidentals)


def fifths_from_c(letter: str, alter: int) -> int:
    return FIFTHS.index(letter.upper()) - 1 + 7 * alter


def parse_pitch(text: str) -> int:
    """The MIDI number of `C#4`, `bb3` or `61`."""
    text = text.strip()
    if named := re.fullmatch(NOTE_NAME + r"(-?\d)", text):
        pitch = Spelling(named[1].upper(), alteration(named[2]), int(named[3])).pitch
    elif re.fullmatch(r"\d{1,4}", text):
        pitch = int(text)
    else:
        raise DescantError(f"'{text}' is not a pitch. Write a name such as F#4, or a MIDI number.")
    if not 0 <= pitch <= 127:
        raise DescantError(f"Pitch '{text}' is outside MIDI's range, 0 (C-1) to 127 (G9).")
    return pitch
