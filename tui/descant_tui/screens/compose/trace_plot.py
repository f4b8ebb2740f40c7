"""Several chains' bits a note against their iterations, on one pair of axes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from textual.content import Content

if TYPE_CHECKING:
    from descant_sessions.compositions import Composition

WIDTH, HEIGHT, MARGIN = 56, 11, 6
COLOURS = ("$secondary", "$accent", "$success", "$error")


def trace_plot(made: "Sequence[Composition]") -> list[Content]:
    """Each chain is drawn with its own digit, so that the plot needs no colour."""
    end = max(1, made[0].trace[-1].iteration)
    curves = np.array([_curve(each, end) for each in made])
    low, high = curves.min(), curves.max()
    heights = np.rint((curves - low) / ((high - low) or 1) * (HEIGHT - 1)).astype(int)
    grid = [[(" ", "")] * WIDTH for _ in range(HEIGHT)]
    for column in range(WIDTH):
        # Where chains overlap, they take turns on top.
        for chain in np.roll(range(len(made)), column):
            grid[heights[chain, column]][column] = str(chain + 1), COLOURS[chain % len(COLOURS)]
    rows = [Content("bits".rjust(MARGIN - 1))]
    for height in reversed(range(HEIGHT)):
        tick = f"{low + (high - low) * height / (HEIGHT - 1):.1f} ┤" if height % 2 == 0 else "│"
        rows.append(Content.assemble(tick.rjust(MARGIN + 1), *grid[height]))
    seeds = "  ".join(f"{number}: Seed {each.seed}" for number, each in enumerate(made, 1))
    return [
        *rows,
        Content(" " * MARGIN + "└" + "─" * WIDTH),
        Content(" " * MARGIN + " 0" + "iteration".center(WIDTH - 10) + f"{end:>9,}"),
        Content(seeds),
    ]


def _curve(made: "Composition", end: int) -> list[float]:
    iterations, bits = np.array([(mark.iteration, mark.bits_per_note) for mark in made.trace]).T
    return list(np.interp(np.linspace(0, end, WIDTH), iterations, bits))
