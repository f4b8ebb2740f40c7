"""The melody's bars: the user's, the file's, or those that its notes suggest."""

from dataclasses import replace
from typing import NamedTuple

from descant_engine.errors import DescantError
from descant_engine.inference.barlines import COMMON_METERS, find_barlines
from descant_engine.inference.choices import Choices
from descant_engine.music import Bars, Part, Score, snap


class Barring(NamedTuple):
    bars: Bars
    shift: float
    """How much later the notes lie in these bars."""
    guessed: bool
    """Whether the notes' place in the bar was inferred."""


def barring(line: Part, score: Score, choices: Choices, adrift: bool) -> Barring:
    """`adrift` notes were played without regard to the file's beat."""
    meter, pickup = choices.meter, choices.pickup
    bars, first, shift = score.bars, float(line.onsets[0]), 0.0
    if score.performed and (short := _pickup_bar(bars)):
        shift, bars = short
    if adrift or (meter and bars.changes != ((0.0, meter),)):
        bars = Bars.of(meter or bars.meter)
    # A file that starts on its very first tick may have dropped the silence before a pickup.
    unpadded = score.performed and first == 0 and len(bars.changes) == 1 and not shift
    movable = pickup is None and (adrift or unpadded)
    if movable or not (meter or score.metered):
        meters = [bars.meter] if meter or score.metered else COMMON_METERS
        found, shift = find_barlines(line, meters, movable, trusted=not adrift)
        bars = Bars.of(found)
        if shift:
            shift = first // found.bar * found.bar + (first + shift) % found.bar - first
    if pickup is not None:
        if not 0 <= pickup < bars.meter.bar:
            raise DescantError(
                f"A pickup in {bars.meter} is under {bars.meter.bar:g} quarter notes."
            )
        shift = -pickup % bars.meter.bar - first
        if _has_introduction(score, first):
            shift += -(shift // bars.meter.bar) * bars.meter.bar
        later = ((onset + shift, new) for onset, new in bars.changes[1:] if onset > first)
        numbers = () if shift else bars.renumbered
        bars = Bars(((0.0, bars.meter_at(first)), *later), renumbered=numbers)
    if bars is not score.bars or score.performed:
        bars = bars.opening_at(float(snap(_opening(score, first, adrift) + shift)))
        written = score.verbatim or (score.metered and not score.performed)
        if written and not score.bars.start and pickup is None:
            bars = replace(bars, start=0.0)
    return Barring(bars, shift, movable)


def _opening(score: Score, first: float, adrift: bool) -> float:
    """When the music starts: with the tune, unless another part clearly starts before it."""
    if adrift or not _has_introduction(score, first):
        return first
    return round(4 * _earliest(score)) / 4


def _has_introduction(score: Score, first: float) -> bool:
    return _earliest(score) < first - 0.25 and sum(map(bool, (*score.parts, *score.unpitched))) > 1


def _earliest(score: Score) -> float:
    return min(float(part.onsets[0]) for part in (*score.parts, *score.unpitched) if part)


def _pickup_bar(bars: Bars) -> tuple[float, Bars] | None:
    """Notation programs export a pickup as one short bar. This is the shift that undoes that."""
    if len(bars.changes) < 2:
        return None
    start, meter = bars.changes[1]
    if not start <= bars.meter.bar or start >= meter.bar:
        return None
    shift = meter.bar - start
    return shift, Bars(((0.0, meter), *((onset + shift, new) for onset, new in bars.changes[2:])))
