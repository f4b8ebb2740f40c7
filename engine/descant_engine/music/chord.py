"""Chord symbols, as lead sheets write them: `F#m7`, `Bb7sus4`, `C7b9`, `D/F#`, `N.C.`"""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from descant_engine.music.pitch import Spelling, alteration, fifths_from_c

# fmt: off
QUALITIES = {
    "": "3 5", "m": "b3 5", "dim": "b3 b5", "aug": "3 #5", "5": "5",
    "6": "3 5 6", "m6": "b3 5 6", "69": "3 5 6 9", "m69": "b3 5 6 9",
    "7": "3 5 b7", "maj7": "3 5 7", "m7": "b3 5 b7", "mmaj7": "b3 5 7", "dim7": "b3 b5 bb7",
    "aug7": "3 #5 b7", "augmaj7": "3 #5 7",
    "9": "3 5 b7 9", "maj9": "3 5 7 9", "m9": "b3 5 b7 9", "mmaj9": "b3 5 7 9", "aug9": "3 #5 b7 9",
    "11": "3 5 b7 9 11", "maj11": "3 5 7 9 11", "m11": "b3 5 b7 9 11",
    "13": "3 5 b7 9 13", "maj13": "3 5 7 9 13", "m13": "b3 5 b7 9 11 13",
}
"""Each quality's degrees above the root, as altered from the major scale's."""
SYNONYMS = (
    ("♯", "#"), ("♭", "b"), (r"(?<=\d)[(,/ ]+(?=[2469]|1[13])|^(m?)\((?=[249]\)|11\))", r"\1add"),
    (r"[\s(),/]", ""), ("6add9", "69"), (r"^-5$", "b5"), (r"^(?:[øØ]7?|(?i:half-?dim)7?)", "m7b5"),
    (r"^m7b59", "m9b5"), (r"[Δ∆△^](?!\d)", "maj7"), (r"^(?:(?i:mi(?:n(?:or)?)?)|-)", "m"),
    (r"(?i:maj(?:or)?)|(?:[Mm]a|MA|j)(?=\d)|M|[Δ∆△^]", "maj"), (r"^m[#+]7", "mmaj7"),
    (r"^(?:(?i:dim)|[°ºo](?!mit)|d(?=7?$))", "dim"), (r"^(?:(?i:aug)|\+5?|a(?=7?$))", "aug"),
    (r"^(7|9|maj7)(?:aug5?|\+|a)$", r"aug\1"), (r"(?<=.)(?:aug5?|\+)$", "#5"),
    (r"^aug(1[13]|maj9)", r"\1#5"), (r"^dim(9|11)", r"dim7add\1"), (r"^dimmaj7", "mmaj7b5"),
    (r"^dom(?=\d)", ""), (r"^dom$", "7"), (r"^maj(?![179])", ""), (r"(?i:sus)", "sus"),
    (r"sus(?![24])", "sus4"), (r"^(sus[24])(?:add(?=7))?(7|9|13)", r"\2\1"),
    (r"^(7?)4$", r"\1sus4"), (r"^(m?)2$", r"\1add9"), (r"omit", "no"),
    (r"\+(?=\d)", "#"), (r"-(?=\d)", "b"), ("b10", "#9"),
    (r"^alt", "7alt"), (r"alt\.?$", "#5b9#9"),
)
"""Other ways to write a quality, and what each becomes. `Gd` and `Ga` are folk collectors'."""
# fmt: on
MODIFIER = r"(sus(?=[24])|add|no|)([#b]?)(2|3|4|5|6|7|9|11|13)"
SUFFIX = re.compile(
    rf"({'|'.join(sorted(QUALITIES, key=len, reverse=True))})((?:(?=[#bans]){MODIFIER}){{0,6}})"
)
SYMBOL = re.compile(r"([A-G])([#♯b♭]{0,2})(.{0,30}?)(?:/([A-Ga-g])([#♯b♭]{0,2}|[+-]))?")
DEGREE_FIFTHS = (0, 2, 4, -1, 1, 3, 5)
"""The degrees of a major scale, on the line of fifths."""
DEGREE_NAMES = {1: "root", 2: "second", 3: "third", 4: "fourth", 5: "fifth", 6: "sixth"}
DEGREE_NAMES |= {7: "seventh", 9: "ninth", 11: "eleventh", 13: "thirteenth"}


@dataclass(frozen=True)
class Chord:
    """Root and bass are places on the line of fifths, where C is 0, so they keep their spelling."""

    root: int | None
    """None for `N.C.`, and for a symbol that is not understood."""
    suffix: str = ""
    """One of `QUALITIES` and then any modifiers; or, with no root, the whole text."""
    bass: int | None = None

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(text: str) -> "Chord":
        """Any text gives a chord: see `understood`."""
        text = " ".join(text.split())
        if re.fullmatch(r"(?i)\(?(n[./]? ?c\.?|no chord)\)?", text):
            return NO_CHORD
        optional = re.fullmatch(r"\((.*)\)", text)
        if not (found := SYMBOL.fullmatch(optional[1] if optional else text)):
            return Chord(None, text)
        letter, signs, suffix, below, bass_signs = found.groups()
        for pattern, plain in SYNONYMS:
            suffix = re.sub(pattern, plain, suffix)
        if not SUFFIX.fullmatch(suffix):
            return Chord(None, text)
        root = bass = fifths_from_c(letter, alteration(signs))
        if below:
            bass = fifths_from_c(below, alteration(bass_signs.replace("+", "#").replace("-", "b")))
        return Chord(root, suffix, None if bass == root else bass)

    @property
    def understood(self) -> bool:
        return self.root is not None or self == NO_CHORD

    @cached_property
    def degrees(self) -> tuple[tuple[int, int], ...]:
        """Each degree with its alteration: (3, -1) is a minor third. None are the bass's alone."""
        if self.root is None or not (found := SUFFIX.fullmatch(self.suffix)):
            return ()
        plain = {int(word.lstrip("#b")): word for word in f"1 {QUALITIES[found[1]]}".split()}
        degrees = {degree: alteration(word.rstrip("0123456789")) for degree, word in plain.items()}
        added = set()
        for verb, sign, number in re.findall(MODIFIER, found[2]):
            if verb != "add":
                degrees.pop(3 if verb == "sus" else int(number), None)
            if verb != "no":
                # An added seventh is minor, as in any chord symbol.
                added.add((int(number), alteration(sign) - (number == "7")))
        return tuple(sorted({*degrees.items(), *added}))

    @cached_property
    def tones(self) -> dict[int, int]:
        """Each pitch class in the chord, bass included, with its place on the line of fifths."""
        places = [] if self.bass is None else [self.bass]
        places += [self._place(degree, alter) for degree, alter in self.degrees]
        return {7 * place % 12: place for place in places}

    def role(self, pitch: int) -> str | None:
        """What a pitch is in this chord, such as its `seventh`."""
        for degree, alter in self.degrees:
            if (7 * self._place(degree, alter) - pitch) % 12 == 0:
                return DEGREE_NAMES[degree]
        return "bass" if pitch % 12 in self.tones else None

    def transposed(self, fifths: int) -> Self:
        if self.root is None:
            return self
        # Past Fb and B# the signs would be double, which no one wants in a chord symbol.
        fifths += 12 * ((self.root + fifths < -8) - (self.root + fifths > 12))
        bass = None if self.bass is None else self.bass + fifths
        return type(self)(self.root + fifths, self.suffix, bass)

    def _place(self, degree: int, alter: int) -> int:
        return (self.root or 0) + DEGREE_FIFTHS[(degree - 1) % 7] + 7 * alter

    def __str__(self) -> str:
        if self.root is None:
            return self.suffix
        # `Cb5` would be read as a chord on C flat.
        suffix = f"({self.suffix})" if self.suffix.startswith(("b", "#")) else self.suffix
        below = "" if self.bass is None else f"/{Spelling.of(self.bass).name}"
        return Spelling.of(self.root).name + suffix + below


NO_CHORD = Chord(None, "N.C.")
