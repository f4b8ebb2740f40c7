"""Notes as a user names them: `1-4,12,last` or `bars 1-2`. Indices count from 0."""

import re
from collections.abc import Iterable
from itertools import groupby

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.errors import DescantError
from descant_engine.music.melody import Melody


def parse_notes(text: str, melody: Melody) -> tuple[int, ...]:
    return select_notes(text, melody.bar_numbers, melody.name)


def select_notes(text: str, bars: Ints, name: str) -> tuple[int, ...]:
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
        chosen |= (numbers >= low) & (numbers <= high)
    return tuple(np.flatnonzero(chosen).tolist())


def written_notes(notes: Iterable[int], length: int) -> str:
    """Notes as `parse_notes` would read them."""
    words = []
    for _, pairs in groupby(enumerate(sorted(notes)), lambda pair: pair[1] - pair[0]):
        run = [str(note + 1) if note + 1 < length else "last" for _, note in pairs]
        words.append(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}")
    return ",".join(words)
