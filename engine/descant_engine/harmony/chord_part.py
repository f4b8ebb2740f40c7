"""A melody's chords as a part for the left hand or a guitar."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from descant_engine.errors import unknown
from descant_engine.harmony.beats import DOWNBEAT, WEAK, Beats, beat_length, group_length
from descant_engine.harmony.keyboard_voicing import KeyboardVoicing, voice_under
from descant_engine.music import Instrument, Melody, Meter, Part, snap

PATTERNS = ("held", "oom-pah", "broken")
PIANO = Instrument(program=0, channel=1)
BASS_VELOCITY, CHORD_VELOCITY = 64, 50
MARGIN = 1e-6

Sounded = tuple[float, float, tuple[int, ...], int]
"""Onset, end, pitches and velocity."""


class _Stretch(NamedTuple):
    """One chord, within one bar."""

    start: float
    end: float
    barline: float
    """Where the bar would start if it were whole."""
    meter: Meter
    voicing: KeyboardVoicing
    bars_before: int = 0
    """How many this chord has already lasted."""


def default_pattern(melody: Melody) -> str:
    """Held for chords that move like a hymn's, oom-pah for a dance, and broken for a slow tune."""
    beats, meter = Beats.of(melody.bars, melody.end), melody.meter
    onsets = np.array([onset for onset, _ in melody.timeline.chords])
    weak = (beats.accents[beats.containing(onsets)] == WEAK).sum()
    if weak > 0.5 * (beats.bars[-1] + 1) or meter.beats in (1, 5, 7) or meter.beats > 12:
        return "held"
    notes_a_second = melody.tempo / 60 * len(melody) / melody.durations.sum()
    # A waltz or a march needs its beat even under long notes.
    marked = str(meter) in ("3/4", "2/4", "2/2") and melody.tempo > 80
    return "oom-pah" if marked or notes_a_second > 1.9 else "broken"


def chord_part(melody: Melody, pattern: str | None = None) -> Part:
    """It has no notes if the melody has no chords, and rests for `N.C.`"""
    pattern = pattern or default_pattern(melody)
    if pattern not in PATTERNS:
        raise unknown("pattern", pattern, PATTERNS)
    play = {"held": _held, "oom-pah": _oom_pah, "broken": _broken}[pattern]
    sounded: list[Sounded] = []
    for stretch in _stretches(melody):
        # The pattern starts at the first barline, and stops with the last note.
        upbeat = stretch.barline < melody.bars.start
        closing = stretch.start + MARGIN > melody.onsets[-1] or stretch.end == melody.end
        sounded += _held(stretch) if upbeat or closing else play(stretch)
    rows = [(t, end - t, pitch, force) for t, end, pitches, force in sounded for pitch in pitches]
    onsets, durations, pitches, velocities = np.array(rows).reshape(-1, 4).T
    return Part(
        "Chords",
        snap(onsets),
        snap(durations),
        pitches.astype(np.int64),
        velocities=velocities.astype(np.int64),
        instrument=PIANO,
    ).in_order()


def _stretches(melody: Melody) -> Iterator[_Stretch]:
    beats, end = Beats.of(melody.bars, melody.end), melody.end
    chords = melody.timeline.chords
    starts = np.array([*(onset for onset, _ in chords), end]).clip(melody.bars.start, end)
    lines = beats.onsets[np.diff(beats.bars, prepend=-1) > 0]
    sections = melody.bars.sections(lines)
    for start, stop, voicing in zip(starts, starts[1:], voice_under(melody), strict=False):
        if voicing is None or stop - start < MARGIN:
            continue
        first, last = np.searchsorted(lines, [start + MARGIN, stop - MARGIN])
        cuts = [start, *lines[first:last], stop]
        for bar, (since, until) in enumerate(pairwise(cuts), int(first) - 1):
            meter = melody.bars.changes[sections[bar]][1]
            barline = lines[bar]
            if beats.accents[np.searchsorted(beats.bars, bar)] != DOWNBEAT:
                barline = np.append(lines[bar + 1 : bar + 2], beats.edges[-1])[0] - meter.bar
            yield _Stretch(since, until, barline, meter, voicing, bar + 1 - int(first))


def _held(stretch: _Stretch) -> list[Sounded]:
    return [
        (stretch.start, stretch.end, (stretch.voicing.bass,), BASS_VELOCITY),
        (stretch.start, stretch.end, stretch.voicing.upper, CHORD_VELOCITY),
    ]


def _oom_pah(stretch: _Stretch) -> list[Sounded]:
    """The bass on each strong beat, turning to the fifth while the chord lasts."""
    meter, voicing = stretch.meter, stretch.voicing
    group = group_length(meter)
    threes = round(group / meter.beat) % 3 == 0
    step = group / 3 if threes else group / 2 if meter.beats % 2 == 0 else meter.beat
    sounded: list[Sounded] = []
    for number, part in enumerate(_cut(stretch, group), stretch.bars_before * (group == meter.bar)):
        bass, *after = _cut(part, step)
        if meter.pulse > meter.beat and step < 1 and len(after) == 2:
            # A jig's chord is on the last of three.
            bass, after = bass._replace(end=after[0].end), after[1:]
        if not after:
            sounded += _held(part)
            continue
        pitch = voicing.alternate if number % 2 else voicing.bass
        sounded.append((bass.start, bass.end, (pitch,), BASS_VELOCITY))
        sounded += [(each.start, each.end, voicing.upper, CHORD_VELOCITY) for each in after]
    return sounded


def _broken(stretch: _Stretch) -> list[Sounded]:
    """From the bass up through the chord, and down again if there is time."""
    meter, voicing = stretch.meter, stretch.voicing
    step = min(meter.beat, beat_length(meter) / 2) if meter.unit != 8 else meter.beat
    sounded: list[Sounded] = []
    for part in _cut(stretch, meter.bar if meter.bar <= 6 * step else group_length(meter)):
        bass, *after = _cut(part, step)
        if len(after) < 2:
            sounded += _held(part)
            continue
        rising = voicing.upper
        if len(after) < len(rising):
            rising = tuple(pitch for pitch in rising if (pitch - voicing.bass) % 12)[-2:]
        figure = rising + rising[-2:0:-1]
        sounded.append((bass.start, bass.end, (voicing.bass,), BASS_VELOCITY))
        sounded += [
            (each.start, each.end, (figure[at % len(figure)],), CHORD_VELOCITY)
            for at, each in enumerate(after)
        ]
    return sounded


def _cut(stretch: _Stretch, step: float) -> list[_Stretch]:
    """At every multiple of `step` from the barline."""
    grid = stretch.barline + step * np.arange(1, stretch.meter.bar / step)
    inside = grid[(grid > stretch.start + MARGIN) & (grid < stretch.end - MARGIN)].tolist()
    return [
        stretch._replace(start=start, end=end)
        for start, end in zip([stretch.start, *inside], [*inside, stretch.end], strict=True)
    ]
