"""From written music to a performance: its tempos, repeats, loudness and MIDI channels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descant_engine.arrays import Bools, Ints
from descant_engine.harmony.backing import backed
from descant_engine.music import Melody, Part, Score, Timeline
from descant_engine.sound.performance import DRUMS, TUNE, VELOCITY, Performance, check_tempo

ACCENTS = np.array([100, 86, 76, 68])
"""Velocities from the downbeat to the finest metrical level."""
UNDER = 0.75
"""An accompanying part's mean velocity is at most this much of the tune's."""
LIFT = 0.02
"""Keys come up this many seconds early, so that a repeated note is struck again."""
FREE_CHANNELS = [channel for channel in range(16) if channel not in (TUNE, DRUMS)]


def perform(
    melody: Melody,
    tempo: float | None = None,
    accents: bool = False,
    phrase_rests: bool = False,
    accompanied: bool = False,
    pattern: str | None = None,
) -> Performance:
    """A melody from the first note that sounds. `tempo` is the one at the melody's first note.

    It may have metrical accents, a beat's rest between phrases, and under it its other parts or
    its chords, played in `pattern`.
    """
    stretch = melody.tempo / check_tempo(melody.tempo if tempo is None else tempo)
    bars, score = melody.bars, backed(melody, pattern) if accompanied else melody.score()
    (tune, *others), drums = score.parts, list(filter(None, score.unpitched))
    if accents:
        levels = np.minimum(bars.levels(tune.onsets), len(ACCENTS))
        tune = replace(tune, velocities=ACCENTS[levels - 1])
    others = list(filter(None, others))
    channels = [*_channels(others), *[DRUMS] * len(drums)]
    equals = int(accompanied and melody.is_descant)
    parts = [tune, *others[:equals], *(_under(tune, part) for part in others[equals:] + drums)]
    played = _as_written(parts, [TUNE, *channels], score, stretch)
    if phrase_rests:
        onsets = melody.onsets[melody.phrase_starts][1:]
        beats = [bars.meter_at(at).pulse * 60 / score.timeline.tempo_at(at) for at in onsets]
        played = played.paused(onsets, np.array(beats) * stretch)
    return _with_repeats(played, score.timeline).between(min(part.onsets.min() for part in parts))


def perform_score(
    score: Score, heard: Sequence[Bools | bool] | None = None, tempo: float | None = None
) -> Performance:
    """A score's pitched parts as equals on one channel, from time 0. `tempo` is the opening one.

    `heard` says for each part whether it sounds, or which of its notes do.
    """
    stretch = 1 if tempo is None else score.timeline.tempos[0][1] / check_tempo(tempo)
    choices = zip(score.parts, [True] * len(score.parts) if heard is None else heard, strict=True)
    parts = [part.take(np.full(len(part), notes)) for part, notes in choices]
    return _with_repeats(_as_written(parts, [TUNE] * len(parts), score, stretch), score.timeline)


def _as_written(
    parts: Sequence[Part], channels: Sequence[int], score: Score, stretch: float
) -> Performance:
    timeline = score.timeline
    onsets = np.concatenate([part.onsets for part in parts])
    ends = onsets + np.concatenate([part.durations for part in parts])
    end = max([score.end, *(repeat.end for repeat in timeline.repeats)])
    places = np.array([0, *(onset for onset, _ in timeline.tempos if 0 < onset < end), end])
    starts, stops, clock = (timeline.seconds(each) * stretch for each in (onsets, ends, places))
    # The tune's instrument is the listener's to choose. On a shared channel the first part decides.
    programs = {
        channel: part.instrument.program
        for part, channel in zip(parts[::-1], channels[::-1], strict=True)
        if channel != TUNE and part.instrument.program is not None
    }
    return Performance(
        starts,
        np.maximum(stops - np.minimum(LIFT, (stops - starts) / 4), starts + 0.001),
        np.concatenate([part.pitches for part in parts]),
        np.concatenate([_velocities(part) for part in parts]),
        np.repeat(channels, [len(part) for part in parts]),
        clock,
        places,
        programs,
    ).take(np.argsort(onsets, kind="stable"))


def _with_repeats(written: Performance, timeline: Timeline) -> Performance:
    spans = timeline.playing_order(float(written.places[-1]))
    return written.spliced(spans) if len(spans) > 1 else written


def _velocities(part: Part) -> Ints:
    return np.full(len(part), VELOCITY) if part.velocities is None else part.velocities.clip(1, 127)


def _under(tune: Part, part: Part) -> Part:
    own = _velocities(part)
    gain = min(1, UNDER * _velocities(tune).mean() / own.mean())
    return replace(part, velocities=np.rint(own * gain).astype(np.int64))


def _channels(parts: Sequence[Part]) -> list[int]:
    """One each or, if there are too few, one for each instrument and then for its neighbours."""
    if len(parts) <= len(FREE_CHANNELS):
        return FREE_CHANNELS[: len(parts)]
    programs = [part.instrument.program or 0 for part in parts]
    # General MIDI lists like instruments together, so the nearest program stands in best.
    kept = sorted(dict.fromkeys(programs), key=programs.count, reverse=True)[: len(FREE_CHANNELS)]
    return [FREE_CHANNELS[np.abs(np.subtract(kept, own)).argmin()] for own in programs]
