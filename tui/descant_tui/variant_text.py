"""Variants and saved work in a few characters, for the app and the shell alike."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from descant_engine.music import Melody
    from descant_sessions.compositions import Composition
    from descant_sessions.studio.variants import Variant

T = TypeVar("T")

FIGURES = {None: "Bits", "paper": "Lost", "ratings": "Likely"}
"""The heading over the variants' figures, for each way of ranking them."""
BLOCKS = "▁▂▃▄▅▆▇"
DEEPEST = 4


def branch(variant: "Variant") -> str:
    in_tree = variant.depth and variant.score is None
    return " " * min(variant.depth - 1, DEEPEST) + "└" if in_tree else ""


def marks(variant: "Variant") -> str:
    return "★" * variant.starred + (f"{variant.rating}/7" if variant.rating else "")


def figure(variant: "Variant") -> str:
    value = variant.bits_per_note if variant.score is None else variant.score
    return "" if value is None else f"{value:.2f}"


def maker(variant: "Variant") -> str:
    if variant.model:
        return f"{variant.model}, seed {variant.seed}"
    return "hand" if variant.depth else "original"


def shared_out(points: Sequence[T], cells: int) -> list[Sequence[T]]:
    edges = (len(points) * cell // cells for cell in range(cells + 1))
    return [points[start:stop] for start, stop in pairwise(edges) if stop > start]


def sparkline(contour: Sequence[float], width: int) -> str:
    """From its own lowest point to its highest. `width` is at most the number of points."""
    means = [sum(part) / len(part) for part in shared_out(contour, width)]
    low, high = min(means, default=0), max(means, default=0)
    step = max(high - low, 2) / (len(BLOCKS) - 1)  # A ripple of a semitone is no mountain.
    return "".join(BLOCKS[round((mean - low) / step)] for mean in means)


def bar_list(bars: Sequence[int], width: int = 24) -> str:
    """As in `1-4,7` or, where that is too long, how many there are."""
    runs = ([bar for _, bar in run] for _, run in groupby(enumerate(bars), lambda b: b[1] - b[0]))
    text = ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    forms = text, f"{len(bars)} bars", f"×{len(bars)}"
    return next((form for form in forms if len(form) <= width), forms[-1])


def announcement(made: "Composition", base: "Melody") -> str:
    from descant_engine.music.likeness import changed_bars, contour

    shape = sparkline(contour(made.melody, 48).tolist(), 12)
    changed = bar_list(changed_bars(made.melody, base), 40) or "nothing"
    return f"Made {made.melody.name}  {shape}  changed: {changed}"


def when(moment: datetime | None) -> str:
    if moment is None:
        return ""
    today = datetime.now().date()
    if (days := (today - moment.date()).days) in (0, 1):
        return "yesterday" if days else f"{moment:%H:%M}"
    return f"{moment.day} {moment:%b}" + f" {moment.year}" * (moment.year != today.year)
