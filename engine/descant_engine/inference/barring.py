"""The melody's bars: the user's, the file's, or those that its notes suggest."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.inference.barlines import Barlines, Ensemble, find_barlines
from descant_engine.inference.choices import Choices
from descant_engine.inference.click import LAG
from descant_engine.inference.signatures import has_placeholder, main_meter, possible_meters
from descant_engine.inference.timing import Timing
from descant_engine.music import Bars, Meter, Part, Score, snap

# Log odds by which other barlines must beat the present ones.
UNPADDED, PLAYED_TO_A_CLICK, DISPLACED, FOLLOWED = 2.0, 5.0, 1.5, 1.5
CLOSE = 1.0
"""Barlines that win by less than these log odds are in doubt."""


class Barring(NamedTuple):
    bars: Bars
    shift: float
    """How much later the notes lie in these bars."""
    meter_stated: bool
    place_stated: bool
    """Whether the notes' place in the bar is the file's."""
    doubts: tuple[str, ...]


def barring(timing: Timing, score: Score, choices: Choices) -> Barring:
    meter, pickup, offset = choices.meter, choices.pickup, timing.offset
    bars, first, shift = score.bars, float(timing.line.onsets[0]), 0.0
    opening = _opening(score, timing)
    adrift = bool(timing.beat) or abs(offset.quarters) > LAG
    stated = score.metered and not has_placeholder(score)
    if adrift or has_placeholder(score):
        bars = Bars.of(main_meter(score))
    elif score.performed and (short := _pickup_bar(bars)):
        shift, bars = short
    if meter and bars.changes != ((0.0, meter),):
        bars = Bars.of(meter)
    fixed = pickup is not None or shift or len(bars.changes) > 1
    trust = np.inf if fixed else _trust(timing, score, opening)
    doubts: tuple[str, ...] = ()
    if trust < np.inf or not (meter or stated):
        meters = possible_meters(score, meter, ignored=adrift or offset.displaced)
        found = _search(timing, meters, trust)
        stated &= len(meters) == 1
        bars, shift = Bars.of(found.meter), found.shift
        if shift:  # The music starts in the bar that it did.
            bar = found.meter.bar
            shift = opening // bar * bar + (opening + shift) % bar - opening
        if score.performed and pickup is None:
            doubts = _doubts(found, bars.opening_at(opening + shift), shift)
    if pickup is not None:
        if not 0 <= pickup < bars.meter.bar:
            raise DescantError(
                f"A pickup in {bars.meter} is under {bars.meter.bar:g} quarter notes."
            )
        shift = -pickup % bars.meter.bar - first
        if opening < first:
            shift += -(shift // bars.meter.bar) * bars.meter.bar
        later = ((onset + shift, new) for onset, new in bars.changes[1:] if onset > first)
        numbers = () if shift else bars.renumbered
        bars = Bars(((0.0, bars.meter_at(first)), *later), renumbered=numbers)
    if bars is not score.bars or score.performed:
        bars = bars.opening_at(float(snap(opening + shift)))
        written = score.verbatim or (score.metered and not score.performed)
        if written and not score.bars.start and pickup is None:
            bars = replace(bars, start=0.0)
    placed = trust == np.inf and (stated or bool(meter) or not score.performed)
    return Barring(bars, shift, stated, placed, doubts)


def _trust(timing: Timing, score: Score, opening: float) -> float:
    """Log odds for the barlines that the notes now have."""
    offset = timing.offset
    if not score.performed:
        return np.inf
    if timing.beat:
        return FOLLOWED
    if abs(offset.quarters) > LAG:
        return 0.0
    if has_placeholder(score) or offset.displaced:
        return DISPLACED
    # A file that starts on its very first tick may have dropped the silence before a pickup.
    if not opening and min(part.onsets[0] for part in _sounding(score)) < 0.02:
        return UNPADDED if offset.sequenced else PLAYED_TO_A_CLICK
    return PLAYED_TO_A_CLICK if len(_sounding(score)) > 1 and not offset.sequenced else np.inf


def _search(timing: Timing, meters: dict[Meter, float], trust: float) -> Barlines:
    ensemble = None
    if attacks := timing.attacks:
        accents = attacks.accents(1 / timing.speed)
        ensemble = Ensemble(timing.in_writing(attacks.times), accents, attacks.fullness)
    if timing.beat:
        followed = timing.beat.meter
        meters = {meter: odds + FOLLOWED * (meter != followed) for meter, odds in meters.items()}
    return find_barlines(timing.line, ensemble, meters, trust)


def _doubts(found: Barlines, bars: Bars, shift: float) -> tuple[str, ...]:
    if found.margin < CLOSE:
        option = "--pickup" if found.rival == found.meter else f"--meter {found.rival}"
        return (f"The barlines are doubtful: others fit nearly as well. Try {option}.",)
    if found.displaced is not None:
        number = bars.numbers(max(found.displaced + shift, 0))
        return (f"The barlines are doubtful near bar {number}: there may be a bar of odd length.",)
    return ()


def _opening(score: Score, timing: Timing) -> float:
    """When the music starts: with the tune, unless other notes clearly start before it."""
    first, parts = float(timing.line.onsets[0]), _sounding(score)
    earliest = float(timing.in_writing(np.array([part.onsets[0] for part in parts])).min())
    introduced = earliest < first - 0.25 and (len(parts) > 1 or score.performed)
    return max(round(4 * earliest) / 4, 0.0) if introduced else first


def _sounding(score: Score) -> list[Part]:
    return [part for part in (*score.parts, *score.unpitched) if part]


def _pickup_bar(bars: Bars) -> tuple[float, Bars] | None:
    """Notation programs export a pickup as one short bar. This is the shift that undoes that."""
    if len(bars.changes) < 2:
        return None
    start, meter = bars.changes[1]
    if not start <= bars.meter.bar or start >= meter.bar:
        return None
    shift = meter.bar - start
    return shift, Bars(((0.0, meter), *((onset + shift, new) for onset, new in bars.changes[2:])))
