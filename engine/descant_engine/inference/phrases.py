"""Where phrases end.

One network judges each note by its surroundings. A second judges again, knowing what the first
made of the notes nearby and of the like places in other bars, since phrases tend to be alike.
"""

import numpy as np

from descant_engine.arrays import Bools, Floats, Ints
from descant_engine.inference import classifiers
from descant_engine.music import Melody, ticks

THRESHOLD = 0.4
REACH = 12


def find_phrase_ends(melody: Melody) -> Bools:
    local = local_features(melody)
    first = classifiers.chances("phrase", local)
    chances = classifiers.chances("phrasing", np.hstack([local, context_features(melody, first)]))
    chances[-1] = 1
    peaks = chances >= _around(chances, -2, 2).max(axis=1)
    return np.asarray(peaks & (chances > THRESHOLD))


def local_features(melody: Melody) -> Floats:
    """A row for each note, on whether a phrase ends after it."""
    count, pitches = len(melody), melody.pitches
    following = np.append(melody.onsets[1:], melody.end)
    waits = following - melody.onsets
    usual = float(np.median(waits))
    lengths = np.log2(waits / usual).clip(-2, 3)
    rests = (waits - melody.durations).clip(0) / usual
    steps = np.diff(pitches, append=pitches[-1])
    degrees = np.eye(12)[(pitches - melody.key.tonic) % 12]
    bar, pulse = ticks([melody.meter.bar, melody.meter.pulse]).tolist()
    places = ticks(melody.bars.locate(np.append(melody.onsets, melody.end))[1])
    elapsed = ticks(following - melody.onsets[0])
    beats = np.column_stack(
        [
            places == 0,
            places == bar // 2,
            places % pulse == 0,
            places == bar - pulse,
            places == places[0],
        ]
    )
    notes = np.arange(count)
    style = [np.mean(lengths == 0), np.mean(np.abs(steps) <= 2), np.mean(rests > 0) * 5]
    style += [
        melody.key.minor,
        np.log2(bar / ticks(usual).clip(1)) / 2,
        np.log2(usual),
        bar // pulse % 3 == 0,
    ]
    return np.column_stack(
        [
            _around(lengths, -4, 4),
            _around(lengths, -1, 1) > 0.5,
            _around(np.minimum(rests, 2), -1, 1),
            rests > 0,
            _around(steps.clip(-7, 7) / 4, -3, 2),
            _around(np.abs(steps).clip(0, 9) / 4, -3, 2),
            _around(steps == 0, -2, 1),
            np.abs(_around(steps, -1, -1)) <= 2,
            degrees,
            np.roll(degrees, -1, axis=0)[:, [0, 7, 11]],
            (pitches - pitches.mean()) / 5,
            beats[:-1],
            beats[1:],
            elapsed[:, None] % (bar * np.array([2, 3, 4, 8])) == 0,
            (elapsed[-1] - elapsed)[:, None] % (bar * np.array([2, 4])) == 0,
            np.minimum(notes, REACH) / 6,
            np.minimum(notes[::-1], REACH) / 6,
            np.cumprod(_around(pitches, 1, 4) == np.resize(pitches, 4), axis=1).mean(axis=1),
            np.cumprod(
                _around(pitches, -3, 0)[:, ::-1] == np.resize(pitches[::-1], 4), axis=1
            ).mean(axis=1),
            np.tile(style, (count, 1)),
        ]
    ).astype(float)


def context_features(melody: Melody, chances: Floats) -> Floats:
    chances = np.append(chances[:-1], 1.0)
    # Each phrase end is placed where the next phrase starts, and one is put before the first note.
    times = ticks(np.append(melody.onsets, melody.end) - melody.onsets[0])
    marks, here = np.append(1.0, chances), times[1:]
    bar, pulse = ticks([melody.meter.bar, melody.meter.pulse]).tolist()
    lags = np.array([bar, 2 * bar, 3 * bar, 4 * bar, 6 * pulse, 10 * pulse])
    targets = here[:, None] + np.concatenate([lags, -lags])
    found = np.searchsorted(times, targets).clip(0, len(melody))
    before = _around(marks, -REACH, -1)[1:, ::-1]
    after = _around(marks, 1, REACH)[1:]
    nearest = [np.maximum.accumulate(side, axis=1) for side in (before, after)]
    totals = np.cumsum(marks)
    reach = np.array([0.5, 1, 1.5, 1.9, 2.9]) * bar
    since = totals[:-1, None] - np.append(0, totals)[np.searchsorted(times, here[:, None] - reach)]
    until = totals[np.searchsorted(times, here[:, None] + reach, "right") - 1] - totals[1:, None]
    pitches = melody.pitches
    alike = [here % bar, here % (2 * bar), here % (4 * bar), pitches]
    alike += [
        _around(pitches, -2, 0) @ 128 ** np.arange(3),
        _around(pitches, 1, 3) @ 128 ** np.arange(3),
    ]
    return np.column_stack(
        [
            chances,
            np.log(chances.clip(1e-4)) / 4,
            np.where(times[found] == targets, marks[found], 0),
            *nearest,
            since.clip(0, 2),
            until.clip(0, 2),
            *(_others(chances, groups) for groups in alike),
            np.full(len(melody), chances.mean() * 8),
        ]
    )


def _around(values: Floats | Ints | Bools, first: int, last: int) -> Floats:
    """For each note, the values from `first` to `last` notes on. Beyond the melody they are 0."""
    padded = np.zeros(len(values) + 2 * REACH)
    padded[REACH:-REACH] = values
    offsets = np.arange(first + REACH, last + REACH + 1)
    return np.asarray(padded[np.arange(len(values))[:, None] + offsets])


def _others(chances: Floats, groups: Floats | Ints) -> Floats:
    """The mean chance among the other notes of each note's group."""
    group = np.unique(groups, return_inverse=True)[1]
    sums, counts = np.bincount(group, chances)[group], np.bincount(group)[group]
    return np.asarray((sums - chances + 0.05) / (counts - 0.5))
