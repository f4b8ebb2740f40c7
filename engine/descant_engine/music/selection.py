"""Notes as a user names them: `1-4,12,last` or `bars 1-2`. Indices count from 0."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.errors import DescantError
from descant_engine.music.melody import Melody


def parse_notes(text: str, melody: Melody) -> tuple[int, ...]:
    """Bars that run from bar 1 include the pickup."""
    return select_notes(text, melody.bar_numbers, melody.name, pickup=True)


def select_notes(text: str, bars: Ints, name: str, pickup: bool = False) -> tuple[int, ...]:
    """Among notes with these bar numbers, in a line called `name`."""
    chosen = np.zeros(len(bars), np.bool_)
    plain = re.sub(r"\s*[-–]\s*", "-", re.sub(r"\bb(?:ars?)?\s*", "b", text.lower()))
    for word in re.findall(r"[^\s,;]+", plain.replace("first", "1")):
        found = re.fullmatch(r"(b?)(\d{1,9}|last)(?:-b?(\d{1,9}|last))?", word)
        if not found:
            raise DescantError(f"'{word}' names no notes. Write 1-4,12,last or bars 1-2.")
        kind, numbers = ("bar", bars) if found[1] else ("note", np.arange(1, len(bars) + 1))
        low, high = (
            numbers[-1] if end == "last" else int(end) for end in (found[2], found[3] or found[2])
        )
        if not numbers.min() <= low <= high <= numbers.max():
            raise DescantError(
                f"There is no {kind} {word.removeprefix('b')}:"
                f" '{name}' has {kind}s {numbers.min()} to {numbers.max()}."
            )
        low -= pickup and low == 1
        chosen |= (numbers >= low) & (numbers <= high)
    return tuple(np.flatnonzero(chosen).tolist())


def written_notes(notes: Iterable[int], length: int) -> str:
    """Notes as `parse_notes` would read them."""

    def number(note: int) -> str:
        return str(note + 1) if note + 1 < length else "last"

    return ",".join("-".join(map(number, sorted({run[0], run[-1]}))) for run in runs(notes))


def runs(notes: Iterable[int]) -> list[range]:
    """The notes in order, with neighbours together."""
    groups = groupby(enumerate(sorted(notes)), lambda pair: pair[1] - pair[0])
    return [range(run[0][1], run[-1][1] + 1) for run in (list(pairs) for _, pairs in groups)]


def only(melody: Melody, notes: Ints) -> Melody:
    """These notes and no others. A phrase that loses its end closes on the note before."""
    if not len(notes):
        raise DescantError("A melody needs at least one note.")
    phrases = np.cumsum(melody.phrase_starts)[notes]
    return replace(melody.take(notes), phrase_ends=np.diff(phrases, append=-1) != 0)
