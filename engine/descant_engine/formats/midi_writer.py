"""Type 1 MIDI files: a first track for the timeline and header, then one for each part."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.formats import midi_events as midi
from descant_engine.formats.midi_drums import DRUMS
from descant_engine.formats.midi_events import Event, Track, meta
from descant_engine.formats.midi_text import PHRASE_END, annotation, lyrics, seal, word_events
from descant_engine.formats.midi_timeline import timeline_events
from descant_engine.music import TICKS, Melody, Part, Score
from descant_engine.music.notes import BLANKS

USUAL_RESOLUTION = 480
RESOLUTIONS = np.arange(96, 1 << 15)

Timed = tuple[float, bytes]


def write(music: Melody | Score) -> bytes:
    """Repeats are played out. For accents, give the melody velocities."""
    score = (music.score() if isinstance(music, Melody) else music).played_out()
    parts = [part for part in score.parts if part or part.instrument.events]
    channels = _channels(parts, score)
    # Words and notices that are still among the events would otherwise be written twice.
    every = (*score.parts, *score.unpitched)
    kept = Track(
        events=[(0, m) for part in every for _, m in part.instrument.events if m[0] == midi.META]
    )
    conductor = [*_header(score, bool(kept.metas(midi.COPYRIGHT))), *timeline_events(score)]
    conductor += _phrasing(score)
    for part in score.unpitched:
        if not part and part.name == score.header.title:
            conductor += part.instrument.events
        else:
            parts.append(part)
            channels.append(DRUMS if part.instrument.channel is None else part.instrument.channel)
    sung = bool(lyrics([kept]))
    others = [
        [*_instrument(part, channel), *(() if sung else word_events(part))]
        for part, channel in zip(parts, channels, strict=True)
    ]

    times = [np.array([at for at, _ in events]) for events in (conductor, *others)]
    times += [column for part in parts for column in (part.onsets, part.onsets + part.durations)]
    resolution = _resolution(np.concatenate(times), score.performed)
    tracks, struck = [_in_ticks(conductor, resolution)], []
    for part, channel, events in zip(parts, channels, others, strict=True):
        releases, presses = _notes(part, channel, resolution)
        # Releases come first on a tick, so that a repeated pitch is not cut off.
        tracks.append(releases + _in_ticks(events, resolution) + presses)
        struck += releases + presses
    if score.verbatim:
        tracks[0].insert(1, (0, meta(midi.TEXT, seal(tick for tick, _ in struck))))
    return midi.write_tracks(resolution, tracks)


def _channels(parts: Sequence[Part], score: Score) -> list[int]:
    """Written parts do not share a channel, where one's release would cut off the other's note."""
    asked = [part.instrument.channel for part in parts]
    pitched = [channel for channel in range(16) if channel != DRUMS]
    used = asked + [kit.instrument.channel for kit in score.unpitched]
    free = cycle([channel for channel in pitched if channel not in used] or pitched)
    channels: list[int] = []
    for part, own in zip(parts, asked, strict=True):
        taken = own in channels and not (score.performed or part.instrument.events)
        channels.append(next(free) if own is None or own not in pitched or taken else own)
    return channels


def _header(score: Score, has_notice: bool) -> Iterator[Timed]:
    title, credits, verses = score.header
    if title or not score.performed:
        yield 0, meta(midi.TRACK_NAME, title or score.name)
        if not title:
            yield 0, annotation("untitled")
    for role, text in credits:
        yield 0, annotation("credit", f"{role}: {text}")
        if role == "rights" and not has_notice:
            yield 0, meta(midi.COPYRIGHT, text)
    for line in verses:
        yield 0, annotation("verse", line)


def _phrasing(score: Score) -> Iterator[Timed]:
    """A file that goes back to its DAW gains no markers."""
    end = annotation("phrase end") if score.performed else meta(midi.MARKER, PHRASE_END)
    for tune in score.parts[:1]:
        for marked, message in (tune.phrase_ends, end), (tune.fermatas, annotation("fermata")):
            if marked is not None:
                yield from ((onset, message) for onset in tune.onsets[marked].tolist())


def _instrument(part: Part, channel: int) -> Iterator[Timed]:
    program, _, events = part.instrument
    yield 0, meta(midi.TRACK_NAME, part.name)
    status = midi.PROGRAM + channel
    if program is not None and all(message[0] != status for _, message in events):
        yield 0, bytes([status, program % 128])
    yield from events


def _resolution(times: Floats, performed: bool) -> int:
    """Ticks to the quarter note that put every time on a tick, as any file it came from did."""
    fits = RESOLUTIONS if performed else np.array([USUAL_RESOLUTION])
    for time in np.unique(np.round(times % 1, 7)):
        fits = fits[np.abs(time * fits - np.rint(time * fits)) < 3e-6 * fits]
        if not len(fits):
            return TICKS
    return USUAL_RESOLUTION if USUAL_RESOLUTION in fits else int(fits[0])


def _in_ticks(events: list[Timed], resolution: int) -> list[Event]:
    return [(max(round(onset * resolution), 0), message) for onset, message in events]


def _notes(part: Part, channel: int, resolution: int) -> tuple[list[Event], list[Event]]:
    starts, ends = np.rint(
        np.array([part.onsets, part.onsets + part.durations]) * resolution
    ).astype(int)
    loudness = (
        np.full(len(part), BLANKS["velocities"]) if part.velocities is None else part.velocities
    )
    notes = list(zip(part.pitches.tolist(), loudness.clip(1, 127).tolist(), strict=True))

    def events(status: int, times: list[int]) -> list[Event]:
        return [
            (at, bytes([status + channel, *note])) for at, note in zip(times, notes, strict=True)
        ]

    releases = events(midi.NOTE_OFF, np.maximum(ends, starts + 1).tolist())
    return releases, events(midi.NOTE_ON, starts.tolist())
