"""From the measures of a file to bars: the pickup, the metres and the score's own numbers."""

from dataclasses import replace
from typing import NamedTuple

from descant_engine.music import Bars, Changes, Meter, snap

SLACK = 0.01
"""Quarter notes by which a bar's length may be off through rounding."""


class Measure(NamedTuple):
    start: float
    length: float
    meter: Meter | None
    number: int | None = None


class Reach(NamedTuple):
    """How far into its bar one staff has been written."""

    notes: float = 0.0
    rests: float = 0.0
    """With its notes and its printed rests, save any that merely stands for the whole bar."""
    everything: float = 0.0


def bar_length(staves: list[Reach], meter: Meter | None, opening: bool) -> float:
    """Rests are often careless. They make a bar too long only if all staves with notes agree."""
    playing = [staff for staff in staves if staff.notes]
    notes = max((staff.notes for staff in playing), default=0.0)
    agreed = min((staff.rests for staff in playing), default=0.0)
    written = max((s.everything for s in (playing if opening and notes else staves)), default=0.0)
    length = max(notes, agreed, min(written, meter.bar) if meter else written)
    return length or (meter or Meter()).bar


def bars_of(measures: list[Measure], verbatim: bool, signs: set[float]) -> Bars:
    """A pickup is placed at the end of a first bar, and a split bar is whole again.

    Descant splits a bar only at one of `signs`, so its other short bars are truly short.
    """
    first = next((measure.meter for measure in measures if measure.meter), None)
    if first is None:
        return Bars()
    opening = measures[0].length if len(measures) > 1 or measures[0].number == 0 else first.bar
    if verbatim and opening in signs and len(measures) > 1:
        opening = first.bar if abs(opening + measures[1].length - first.bar) < SLACK else opening
    pickup = first.bar - opening if opening < first.bar - SLACK else 0.0
    changes = [(0.0, first)]
    for start, length, meter, _ in measures[1:]:
        since, old = changes[-1]
        # A short bar may be half of a split one. Only a full bar shows where the barlines are.
        offset = (start + pickup - since + SLACK) % old.bar - SLACK
        split = not verbatim or (start in signs and offset + length < old.bar + SLACK)
        astray = abs(offset) > SLACK and (abs(length - old.bar) < SLACK or not split)
        if meter and (meter != old or astray):
            changes.append((float(snap(start + pickup)), meter))
    bars = Bars(tuple(changes), float(snap(pickup)))
    return replace(bars, renumbered=_renumbered(bars, measures))


def _renumbered(bars: Bars, measures: list[Measure]) -> Changes[int]:
    numbered = [
        (m.start and m.start + bars.start, m.number) for m in measures if m.number is not None
    ]
    # Some programs give every bar the same number.
    if not numbered or (len(numbered) > 2 and len({number for _, number in numbered}) == 1):
        return ()
    onsets = snap([onset for onset, _ in numbered])
    indices, offsets = bars.locate(onsets)
    changes, ahead = [], int(not bars.start)
    for (_, number), onset, index, offset in zip(numbered, onsets, indices, offsets, strict=True):
        if not offset and number != index + ahead:
            changes.append((float(onset), number))
            ahead = number - index
    return tuple(changes)
