"""The piano roll's lines of text: bar numbers and repeat signs, chord symbols, and words."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter

from rich.cells import cell_len, set_cell_size

from descant_engine.music import Timeline
from descant_tui.widgets.roll_picture import View

NUDGE = 3
"""A label may push the next one this many columns to the right."""
Label = tuple[float, str]
"""Text, with the time at which it starts."""


def ruler(view: View, timeline: Timeline, bars: Mapping[int, int]) -> list[tuple[str, str]]:
    """A character and a colour for each column. `bars` has bar numbers by column."""
    cells = [(" ", "label")] * view.width

    def put(column: int, text: str, colour: str) -> int:
        for x in range(max(0, column), min(column + len(text), view.width)):
            cells[x] = text[x - column], colour
        return column + len(text)

    opening = {int(view.columns(repeat.start)) for repeat in timeline.repeats}
    closing = {int(view.columns(repeat.end)) for repeat in timeline.repeats}
    free = {x: x + 1 + (x in opening) for x in {*bars, *opening, *closing}}
    for x, number in bars.items():
        put(x, "▏", "barline")
        free[x] = put(free[x], str(number), "label")
    for start, end, passes in timeline.endings:
        first, last = view.columns([start, end]).tolist()
        first = free.get(first, first)
        put(first, f"┌{','.join(map(str, passes))}.".ljust(last - first, "─"), "sign")
    for x in opening:
        put(x, "‖:", "sign")
    for x in closing:
        put(x - 1, ":‖", "sign")
    return cells


def labelled(view: View, labels: Sequence[Label], held: bool = False) -> list[str]:
    """A character for each column. A label that has no room ends in `…`.

    With `held`, each lasts until the next, so one that began out of sight is shown at the edge.
    """
    starts = view.columns([time for time, _ in labels]).tolist()
    return in_cells(
        [(x, text) for x, (_, text) in zip(starts, labels, strict=True)], view.width, held
    )


def running(view: View, syllables: Sequence[Label], now: float) -> tuple[list[str], slice]:
    """Words as prose, with the syllable of `now` under its note; and that syllable's columns."""
    sung = max(bisect_right(syllables, now + 1e-6, key=itemgetter(0)) - 1, 0)
    first = max(0, sung - view.width)
    texts = [text for _, text in syllables[first : sung + view.width]]
    starts = [0, *accumulate(cell_len(text) + (not text.endswith("-")) for text in texts)]
    size = cell_len(syllables[sung][1])
    x = max(0, min(int(view.columns(syllables[sung][0])), view.width - size))
    placed = [
        (start + x - starts[sung - first], text) for start, text in zip(starts, texts, strict=False)
    ]
    return in_cells(placed, view.width), slice(x, x + size)


def in_cells(labels: Sequence[tuple[int, str]], width: int, held: bool = False) -> list[str]:
    """As `labelled`, for labels that are placed by column."""
    cells, x = [" "] * width, 0
    for (start, text), (stop, _) in pairwise([*labels, (width, "")]):
        if stop <= 0 if held else start < 0:
            continue
        x, text = max(x, start), "".join(filter(str.isprintable, text))
        gap = int(not text.endswith("-"))
        room = min(stop + NUDGE - gap, width) - x
        if room <= 0:
            continue
        if cell_len(text) > room:
            text = set_cell_size(text, room - 1) + "…"
        for character in text:
            if size := cell_len(character):
                cells[x : x + size] = [character, ""][:size]
                x += size
            elif x:
                cells[x - 1] += character
        x += gap
    return cells[:width]
