"""What the harmoniser's network is told about each beat of a melody."""

import numpy as np

from descant_engine.arrays import Bools, Float32s, Floats, Ints
from descant_engine.harmony.beats import DOWNBEAT, WEAK, Beats, totals
from descant_engine.music import Melody, in_force, ticks

# fmt: off
PROFILES = (
    "beat", "previous beat", "next beat", "first note", "next first note",
    "group", "previous group", "next group", "group after next", "group's leaps",
    "group's first note", "next group's first note", "bar", "nearby bars", "scale",
)
"""Twelve values each, in semitones above the tonic. A group runs to the next strong beat."""
CONTEXT = {
    "accent": 3, "place in bar": 4, "beats in bar": 4, "compound": 1, "minor": 1,
    "half bar of four bars": 8, "bar of eight": 8, "groups to end": 5, "opening": 2,
    "notes in beat": 4, "note length": 3, "phrase end": 4, "phrase start": 1, "melodic step": 4,
}
# fmt: on
INPUTS = dict.fromkeys(PROFILES, 12) | CONTEXT
PITCHED = 12 * len(PROFILES)
WIDTH = sum(INPUTS.values())


def beat_features(melody: Melody, beats: Beats) -> Float32s:
    """[beat, `INPUTS`]"""
    count, keys = len(beats), melody.timeline.keys
    # A staccato note still implies its harmony until the next.
    gaps = np.diff(melody.onsets, append=melody.end)
    durations = np.minimum(np.maximum(gaps, 1e-3), melody.durations + 1)
    note, beat, share = beats.overlaps(melody.onsets, melody.onsets + durations)
    pitches, late = melody.pitches[note], ticks(melody.onsets[note]) - ticks(beats.edges[beat])
    steps = np.diff(melody.pitches, prepend=melody.pitches[0], append=melody.pitches[-1])
    leaps = (abs(steps[:-1]) > 2) * 0.5 + (abs(steps[1:]) > 2) * 0.5
    groups = np.cumsum((beats.accents != WEAK) | (np.diff(beats.bars, prepend=-1) > 0)) - 1

    heard = totals(beat, pitches, share, count)
    first = totals(beat, pitches, (late <= 0).astype(float), count)
    group, bar = _means(heard, groups), _means(heard, beats.bars)
    group_first = first[np.flatnonzero(np.diff(groups, prepend=-1))]
    key_numbers = in_force(keys, beats.onsets)
    scales = np.array([np.isin((np.arange(12) - k.tonic) % 12, k.degrees) for _, k in keys])
    profiles = [
        *(_shifted(heard, by) for by in (0, -1, 1)),
        *(_shifted(first, by) for by in (0, 1)),
        *(_shifted(group, by)[groups] for by in (0, -1, 1, 2)),
        _means(totals(beat, pitches, share * leaps[note], count), groups)[groups],
        *(_shifted(group_first, by)[groups] for by in (0, 1)),
        bar[beats.bars],
        np.mean([_shifted(bar, by) for by in range(-3, 4)], axis=0)[beats.bars],
        scales[key_numbers] / 4,
    ]
    tonics = np.array([key.tonic for _, key in keys])[key_numbers]
    above_tonic = (tonics[:, None, None] + np.arange(12)) % 12
    pitched = np.sqrt(np.take_along_axis(np.stack(profiles, axis=1), above_tonic, axis=2))

    meters = [meter for _, meter in melody.bars.changes]
    sections = melody.bars.sections(beats.onsets)
    sounding = (np.searchsorted(ticks(melody.onsets), ticks(beats.onsets), "right") - 1).clip(0)
    struck = beats.containing(melody.onsets)
    endings = np.bincount(struck, melody.phrase_ends, count) > 0
    group_endings = np.bincount(groups, endings) > 0
    hypermeter = _bars_into_section(melody, beats)
    in_bar = np.array([round(meter.bar / meter.pulse) for meter in meters])[sections]
    step = steps[1:][sounding]
    context = [
        _one_hot(beats.accents, 3),
        _one_hot(beats.places, 4),
        _one_hot(in_bar - 2, 4),
        np.array([meter.pulse > meter.beat for meter in meters])[sections],
        np.array([key.minor for _, key in keys])[key_numbers],
        _one_hot(
            hypermeter % 4 * 2 + (groups > groups[np.searchsorted(beats.bars, beats.bars)]), 8
        ),
        _one_hot(hypermeter % 8, 8),
        _one_hot(groups[struck[-1]] - groups, 6)[:, :5],
        _one_hot(np.cumsum((beats.accents == DOWNBEAT) & (np.arange(count) >= struck[0])), 3)[
            :, :2
        ],
        _one_hot(np.bincount(struck, minlength=count), 4),
        (durations[sounding] / beats.lengths)[:, None] > (0.6, 1.1, 2.1),
        melody.phrase_ends[sounding],
        _shifted(endings, 1),
        *(_shifted(group_endings, by)[groups] for by in (0, 1)),
        melody.phrase_starts[sounding],
        *(step < -2, (step < 0) & (step >= -2), (step > 0) & (step <= 2), step > 2),
    ]
    return np.column_stack([pitched.reshape(count, -1), *context]).astype(np.float32)


def block(name: str) -> slice:
    """Where one of `INPUTS` is."""
    start = sum(list(INPUTS.values())[: list(INPUTS).index(name)])
    return slice(start, start + INPUTS[name])


def _means(rows: Floats, groups: Ints) -> Floats:
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    return np.asarray(np.add.reduceat(rows, starts) / np.bincount(groups)[:, None])


def _shifted(rows: Floats | Bools, by: int) -> Floats:
    """For each row, the one so many after it, or zeros."""
    blank = np.zeros((abs(by), *rows.shape[1:]))
    padded = np.concatenate([blank, rows.astype(float), blank])
    return padded[abs(by) + by :][: len(rows)]


def _one_hot(values: Ints, size: int) -> Floats:
    return np.asarray(np.eye(size)[values.clip(0, size - 1)])


def _bars_into_section(melody: Melody, beats: Beats) -> Ints:
    """Counted as a player would: afresh at a repeat sign, and alike in first and second endings."""
    timeline, downbeats = melody.timeline, beats.accents == DOWNBEAT
    lines = ticks(beats.onsets[downbeats])
    counts = np.arange(-1, len(lines))
    signs = [melody.onsets[0], *(time for repeat in timeline.repeats for time in repeat[:2])]
    resets = dict.fromkeys((np.searchsorted(lines, ticks(signs)) + 1).tolist(), -1)
    opening = -1
    for ending in sorted(timeline.endings):
        bar = int(np.searchsorted(lines, ticks(ending.start))) + 1
        if 1 in ending.passes:
            opening = bar
        else:
            resets[bar] = opening
    for bar, like in sorted(resets.items()):
        if bar < len(counts):
            counts[bar:] += (counts[like] if 0 <= like < bar else 0) - counts[bar]
    return np.asarray(counts[np.cumsum(downbeats)])
