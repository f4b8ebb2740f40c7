"""Parts' names, cut to fit."""

import re
from functools import lru_cache

from rich.cells import cell_len, set_cell_size

TRANSPOSITION = r"^([A-G][b♭#♯]?,? )+(?=\D)| in [A-G][b♭#♯]?(?= |$)| ?\(\D*\)"
STRINGS = {"Violoncello": "Cello", "Violin": "Vln", "Viola": "Vla"}
"""Cut short, these three would look alike."""


@lru_cache(maxsize=512)
def fitted(name: str, width: int) -> str:
    """A part's name in so many cells. It keeps the number that tells it from its neighbours."""
    name = " ".join(name.split())
    if cell_len(name) <= width:
        return set_cell_size(name, width)
    if voice := re.fullmatch(r"(.+), voice (\d+)", name):
        tail = f" v{voice[2]}" if width > 5 else f"·{voice[2]}"
        return set_cell_size(fitted(voice[1], max(1, width - len(tail))).rstrip() + tail, width)
    name = re.sub(TRANSPOSITION, "", name)
    for long, short in STRINGS.items():
        name = name.replace(long, short)
    stem, number = re.split(r"(?: (?=(\d+|[IV]+)$))|$", name, maxsplit=1)[:2]
    number = (" " * (width > 5) + number) if number else ""
    return set_cell_size(set_cell_size(stem, max(1, width - len(number))).rstrip() + number, width)
