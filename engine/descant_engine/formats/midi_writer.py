"""Type 1 MIDI files: a first track of metres, tempos, key and phrases, then one for each part."""

import io
from itertools import cycle
from typing import Any

import mido
import numpy as np

from descant_engine.formats.midi import DRUMS, PHRASE_END, seal
from descant_engine.music import TICKS, Melody, Part, Score, ticks

USUAL_RESOLUTION = 480
VELOCITY = 80
LONGEST_BEAT = 0xFFFFFF

Event = tuple[int, Any]


def write(music: Melody | Score) -> bytes:
    """For accents, give the melody velocities."""
    score = music.score() if isinstance(music, Melody) else music
    events = [_conductor(score)]
    channels = cycle(channel for channel in range(16) if channel != DRUMS)
    events += [_notes(part, channel) for part, channel in zip(score.parts, channels, strict=False)]
    step = TICKS // USUAL_RESOLUTION
    if any(time % step for track in events for time, _ in track):
        step = 1
    file = mido.MidiFile(ticks_per_beat=TICKS // step, charset="utf-8")
    for track in events:
        track.sort(key=lambda event: event[0])
        for wait, (_, message) in zip(
            np.diff([t for t, _ in track], prepend=0), track, strict=True
        ):
            message.time = min(int(wait) // step, 0x0FFFFFFF)
        file.tracks.append(mido.MidiTrack(message for _, message in track))
    if score.verbatim:
        signature = seal(time // step for track in events[1:] for time, _ in track)
        file.tracks[0].insert(1, mido.MetaMessage("text", text=signature))
    file.save(file=(data := io.BytesIO()))
    return data.getvalue()


def _conductor(score: Score) -> list[Event]:
    def at(onset: float, kind: str, **values: object) -> Event:
        return int(ticks(onset)), mido.MetaMessage(kind, **values)

    events = [at(0, "track_name", name=score.name)]
    if key := score.key and score.key.tonal:
        events.append(at(0, "key_signature", key=key.spell(key.tonic).name + "m" * key.minor))
    for onset, meter in score.bars.changes:
        events.append(at(onset, "time_signature", numerator=meter.beats, denominator=meter.unit))
    for onset, tempo in score.timeline.tempos:
        events.append(at(onset, "set_tempo", tempo=min(mido.bpm2tempo(tempo), LONGEST_BEAT)))
    if score.parts and (top := score.parts[0]).phrase_ends is not None:
        events += [at(onset, "marker", text=PHRASE_END) for onset in top.onsets[top.phrase_ends]]
    return events


def _notes(part: Part, channel: int) -> list[Event]:
    starts = ticks(part.onsets)
    ends = np.maximum(ticks(part.onsets + part.durations), starts + 1)
    loudness = np.full(len(part), VELOCITY) if part.velocities is None else part.velocities
    events: list[Event] = [(0, mido.MetaMessage("track_name", name=part.name))]
    # Releases come first, and the sort is stable, so a repeated pitch is not cut off.
    for kind, times in (("note_off", ends), ("note_on", starts)):
        notes = times.tolist(), part.pitches.tolist(), loudness.clip(1, 127).tolist()
        events += [
            (time, mido.Message(kind, channel=channel, note=pitch, velocity=velocity))
            for time, pitch, velocity in zip(*notes, strict=True)
        ]
    return events
