"""The metre and the pickup: the barlines that put long notes on strong beats."""

from collections.abc import Sequence

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.inference.classifiers import logits
from descant_engine.music import TICKS, Meter, Part, ticks

COMMON_METERS = (Meter(4, 4), Meter(3, 4), Meter(6, 8))
ENOUGH_NOTES = 16
MOST_NOTES = 400
BENEFIT_OF_THE_DOUBT = 3.0
"""Log odds by which other barlines must beat the file's own."""


def find_barlines(
    line: Part, meters: Sequence[Meter], movable: bool, trusted: bool
) -> tuple[Meter, float]:
    """The best of `meters`, and how much later the notes belong if they are `movable`.

    `trusted` favours the first metre and the notes' present place.
    """
    if (len(line) < ENOUGH_NOTES and trusted) or len(line) < 2:
        return meters[0], 0.0
    options = [(meter, shifts(line, meter) if movable else np.zeros(1, int)) for meter in meters]
    features = np.vstack([barline_features(line, meter, tried) for meter, tried in options])
    odds = logits("barlines", features)[:, 0]
    named = [(meter, shift / TICKS) for meter, tried in options for shift in tried.tolist()]
    if trusted:
        # Barlines that are merely the least bad are no reason to move anything.
        odds[1:] = np.where(odds[1:] > 0, odds[1:] - BENEFIT_OF_THE_DOUBT, -np.inf)
    return named[int(odds.argmax())]


def shifts(line: Part, meter: Meter) -> Ints:
    """The moves worth trying, in ticks."""
    step = TICKS // 4 if (ticks(line.onsets) % (TICKS // 2) == TICKS // 4).any() else TICKS // 2
    return np.arange(0, int(ticks(meter.bar)), step)


def barline_features(line: Part, meter: Meter, moves: Ints) -> Floats:
    """A row for each move."""
    onsets, pitches = ticks(line.onsets[:MOST_NOTES]), line.pitches[:MOST_NOTES]
    waits = np.diff(onsets, append=onsets[-1] + max(ticks(line.durations[len(onsets) - 1]), 1))
    lengths = np.log2(waits / np.median(waits)).clip(-2, 2)
    before, after = np.diff(lengths, prepend=lengths[0]), np.diff(lengths, append=lengths[-1])
    steps = np.diff(pitches, prepend=pitches[0])
    notes = np.arange(len(onsets))
    rhythm = [lengths > 0, lengths >= 1.5, lengths < 0, before > 0, before < 0, after < 0]
    contour = [steps == 0, np.roll(steps, -1) == 0, steps > 2, steps < -2]
    edges = [notes == 0, notes == 1, notes == notes[-1]]
    traits = np.column_stack([np.ones(len(notes)), *rhythm, *contour, *edges])
    traits /= np.maximum(traits.sum(axis=0), 1)
    bar, pulse = ticks([meter.bar, meter.pulse]).tolist()
    places = (onsets + moves[:, None]) % bar
    half = (places == bar // 2) & (bar // pulse % 2 == 0)
    on_pulse = places % pulse == 0
    spots = np.stack(
        [
            places == 0,
            half,
            on_pulse,
            places == pulse,
            places == bar - pulse,
            places % (pulse // 2) == 0,
        ],
        axis=1,
    )
    span = onsets[-1] - onsets[0]
    filled = spots.sum(axis=2) / (span / np.array([bar, bar, pulse, bar, bar, pulse / 2]) + 1)
    across = [(places % unit + waits > unit)[:, :-1].mean(axis=1) for unit in (bar, pulse)]
    echoes = []
    for lag in (bar, 2 * bar, 4 * bar, 3 * bar // 2, 4 * bar // 3, 8 * bar // 3):
        later = np.searchsorted(onsets, onsets + lag).clip(0, notes[-1])
        same = onsets[later] == onsets + lag
        echoes += [np.mean(same & (waits[later] == waits)), np.mean(same & (steps[later] == steps))]
    kind = [bar // pulse % 3 == 0, meter.pulse != meter.beat, np.log2(bar / np.median(waits)) / 3]
    whole = np.tile(echoes + kind, (len(moves), 1))
    return np.column_stack([(spots @ traits).reshape(len(moves), -1), filled, *across, whole])
