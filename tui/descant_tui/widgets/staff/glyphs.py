"""The signs of notation. A step is a line or a space, counted from 0 on the bottom line."""

from fractions import Fraction

from descant_engine.formats.layout import Symbol
from descant_engine.music import Spelling

MIDDLE_LINE, TOP_LINE = 4, 8
BOTTOM_LINES = {"treble": Spelling("E", 0, 4), "bass": Spelling("G", 0, 2)}
ACCIDENTALS = {-2: "♭♭", -1: "♭", 0: "♮", 1: "♯", 2: "×"}
SHARPS, FLATS = (8, 5, 9, 6, 3, 7, 4), (4, 7, 3, 6, 2, 5, 1)
"""A signature's steps in the treble clef. In the bass they are two lower."""
CLEF_WIDTH = 3
# fmt: off
CLEFS = {
    ("treble", False): (" ╭╮", " │╱", "╱│ ", "│@)", "╰┤ "),
    ("treble", True): (" ╭╮", " ││", " │╱", " ╱ ", "╱│ ", "│├╮", "│││", "╰┼╯", "╰╯ "),
    ("bass", False): ("╭╮ ", "●│:", " │ ", "╭╯ "),
    ("bass", True): ("╭╮ ", "││•", "●│ ", " │•", " │ ", "╭╯ "),
}
"""By name and by whether the staff is large, from the top line down."""
# fmt: on
BEAM_JOINTS = {True: ("┍┯┑", "╒╤╕"), False: ("┕┷┙", "╘╧╛")}
"""By whether the stems go up: the first, inner and last joints of one beam, and of more."""
BEAMS = "━═≡"


def step_of(pitch: Spelling, clef: str) -> int:
    def height(note: Spelling) -> int:
        return 7 * note.octave + "CDEFGAB".index(note.letter)

    return height(pitch) - height(BOTTOM_LINES[clef])


def signature(sharps: int, clef: str, before: int = 0) -> list[tuple[int, str]]:
    """Steps and signs. A change to no sharps or flats cancels those `before`."""
    shown = sharps or before
    sign = "♯" if sharps > 0 else "♭" if sharps else "♮"
    steps = (SHARPS if shown > 0 else FLATS)[: abs(shown)]
    return [(step - 2 * (clef == "bass"), sign) for step in steps]


def accidental(symbol: Symbol) -> str:
    return "".join(ACCIDENTALS[head.pitch.alter] for head in symbol.heads[:1] if head.accidental)


def flags(value: Fraction) -> int:
    """Or beams: 1 for an eighth note, 2 for a sixteenth."""
    return value.denominator.bit_length() - 1


def is_hollow(symbol: Symbol) -> bool:
    return symbol.figure.value.numerator >= 2


def syllable(symbol: Symbol | None) -> str:
    """Of the first verse."""
    return symbol.syllables[0] if symbol and symbol.syllables and symbol.syllables[0] != "_" else ""
