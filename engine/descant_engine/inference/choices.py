"""What a user may decide about a file, in place of what it says or what is inferred."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from descant_engine.errors import DescantError
from descant_engine.music import Key, Meter


@dataclass(frozen=True)
class Choices:
    """Parts and notes count from 1."""

    part: int | None = None
    key: Key | None = None
    meter: Meter | None = None
    grid: tuple[float, ...] = ()
    """The note values to round to, in quarter notes."""
    pickup: float | None = None
    """Quarter notes from the first note to the first barline."""
    phrase_ends: tuple[int, ...] = ()

    @classmethod
    def parse(
        cls,
        part: int | None = None,
        key: str | None = None,
        meter: str | None = None,
        grid: str | None = None,
        pickup: str | None = None,
        phrase_ends: str | None = None,
    ) -> Self:
        """From text as it is typed."""
        return cls(
            part,
            Key.parse(key) if key else None,
            Meter.parse(meter) if meter else None,
            tuple(map(_note_value, _words(grid))),
            _number(pickup, "a pickup. Give it in quarter notes, like 1 or 0.5")
            if pickup
            else None,
            tuple(map(_note_number, _words(phrase_ends))),
        )


def _words(text: str | None) -> list[str]:
    return (text or "").replace(",", " ").split()


def _number(text: str, kind: str) -> float:
    if not re.fullmatch(r"\d{1,4}(/[1-9]\d{0,3})?|\d{0,4}\.\d{1,9}", text):
        raise DescantError(f"'{text}' is not {kind}.")
    return float(Fraction(text))


def _note_value(text: str) -> float:
    """`1/16` and `16` are note values, `8t` is a triplet, and a decimal is in quarter notes."""
    kind = "a grid. Write a note value from 1/128 to 1/1, like 1/16 or, for triplets, 1/12"
    plain = text.lower().removesuffix("t")
    value = _number(plain, kind)
    if "." not in plain and value:
        value = 4 * value if "/" in plain else 4 / value
    if not 1 / 32 <= value <= 4:
        raise DescantError(f"'{text}' is not {kind}.")
    return float(Fraction(value).limit_denominator(96)) * (1 if plain == text.lower() else 2 / 3)


def _note_number(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", text):
        raise DescantError(f"'{text}' is not a note's number. List phrase ends like 8,16,24.")
    return int(text)
