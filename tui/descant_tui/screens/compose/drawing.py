"""Small pictures made of text."""

from collections.abc import Sequence

import numpy as np
from textual.content import Content

from descant_engine.compose.step import Step
from descant_engine.model.prediction import Prediction
from descant_tui.widgets.roll_lines import LEVELS, Lane

MOST_BITS = 8
EIGHTHS = " ▏▎▍▌▋▊▉"


def bar(share: float, width: int) -> str:
    """Anything above nothing shows."""
    whole, part = divmod(max(round(share * width * 8), int(share > 0)), 8)
    return ("█" * whole + EIGHTHS[part]).ljust(width)[:width]


def spark(
    values: Sequence[float], width: int, height: int = 1, span: tuple[float, float] | None = None
) -> list[str]:
    """Rows of columns, top first, stretched or averaged to `width`. NaN is drawn as a dot."""
    series = np.asarray(values, float)
    edges = np.arange(width) * len(series) // width
    known = np.add.reduceat(np.isfinite(series), edges, dtype=int)
    means = np.add.reduceat(np.nan_to_num(series), edges) / np.maximum(known, 1)
    low, high = span or (means.min(), means.max())
    eighths = 1 + np.rint((means - low) / ((high - low) or 1) * (8 * height - 1))
    return [
        "".join(
            LEVELS[int(min(max(size - 8 * row, 0), 8))] if count else " " if row else "·"
            for size, count in zip(eighths.tolist(), known.tolist(), strict=True)
        )
        for row in reversed(range(height))
    ]


def surprise_lane(prediction: Prediction) -> Lane:
    return Lane("bits", prediction.bits, MOST_BITS)


def ghosts(step: Step | None) -> dict[int, int]:
    """The side of a step that is not in the melody: the old notes, or the rejected ones."""
    if step is None:
        return {}
    other = step.old if step.outcome == "accepted" else step.proposed
    return dict(enumerate(other, step.note))


def hints(*pairs: str) -> Content:
    """Keys for a pane's lower border, each given as `key meaning`."""
    words = (pair.split(" ", 1) for pair in pairs)
    return Content("  ").join(
        Content.assemble((key, "bold $accent"), f" {meaning}") for key, meaning in words
    )


def lines(rows: Sequence[Content | str]) -> Content:
    return Content("\n").join(rows)
