"""What the barline network sees of a tune, for each way of laying a metre over it."""

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music import TICKS, Meter, Part, ticks

MOST_NOTES = 400
TRIADS = np.array(
    [np.isin((np.arange(12) - root) % 12, (0, third, 7)) for root in range(12) for third in (3, 4)],
    dtype=float,
)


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
    onward = np.roll(steps, -1)
    contour += [(steps > 0) & (onward < 0), (steps < 0) & (onward > 0), np.abs(onward) > 2]
    # The key is not yet known, and the last note stands in for its tonic.
    degrees = (pitches - line.pitches[-1]) % 12
    tonal = [degrees == 0, degrees == 7, (degrees == 3) | (degrees == 4)]
    edges = [notes == 0, notes == 1, notes == notes[-1], (notes == 1) & (steps > 2)]
    traits = np.column_stack([np.ones(len(notes)), *rhythm, *contour, *tonal, *edges])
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
    whole = np.tile([*echoes, *kind, 4 / np.sqrt(len(notes))], (len(moves), 1))
    times, weights = onsets - onsets[0] // bar * bar + moves[:, None], np.minimum(waits, pulse)
    chordal = [_triad_fit(times // unit, pitches, weights) for unit in (bar, bar // 2, pulse)]
    placed = (spots @ traits).reshape(len(moves), -1)
    return np.column_stack([placed, filled, *across, *chordal, whole])


def _triad_fit(spans: Ints, pitches: Ints, weights: Ints) -> Floats:
    """For each row's grouping of the notes, how much better than the others it spells triads."""
    groups = np.cumsum(np.diff(spans, prepend=0) > 0, axis=1)
    count = groups.max() + 1
    cells = (np.arange(len(spans))[:, None] * count + groups) * 12 + pitches % 12
    chroma = np.bincount(cells.ravel(), np.tile(weights, len(spans)), len(spans) * count * 12)
    fit = (chroma.reshape(len(spans), count, 12) @ TRIADS.T).max(axis=2).sum(axis=1) / weights.sum()
    return np.asarray(10 * (fit - fit.mean()))
