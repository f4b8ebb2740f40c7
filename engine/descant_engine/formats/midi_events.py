"""The timed notes and meta events in a MIDI file's bytes.

Mido decodes the meta events. Its `MidiFile` is not used, because it refuses a whole file for one
impossible key signature or foreign chunk, loses the wait before a meta event that it does not know,
and spends most of a large file's time on checking note messages.
"""

import struct
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mido.midifiles.meta import KeySignatureError, build_meta_message

from descant_engine.errors import DescantError

NOTE_OFF, NOTE_ON, PROGRAM, PITCH_BEND, SYSEX, ESCAPE, META = 128, 144, 192, 224, 240, 247, 255
SYSTEM_LENGTHS = {0xF1: 1, 0xF2: 2, 0xF3: 1}
"""The data bytes of the messages that belong on a cable, and that some recorders keep."""


@dataclass
class Track:
    notes: list[tuple[int, int, int, int]] = field(default_factory=list)
    """Tick, channel, pitch and velocity. A release has velocity 0."""
    marks: list[tuple[int, Any]] = field(default_factory=list)
    """Each meta event with its tick."""


def read_tracks(data: bytes) -> tuple[int, list[Track]]:
    """The header's division of time, and the tracks."""
    at = data.find(b"MThd", 0, 256)  # Windows and old Macs wrap the file in a header.
    if at < 0:
        raise DescantError("it is not a MIDI file.")
    tracks: list[Track] = []
    try:
        count, division = struct.unpack_from(">Hh", data, at + 10)
        while len(tracks) < count:
            kind, size = struct.unpack_from(">4sL", data, at)
            at += 8 + size
            if at > len(data):
                raise IndexError(at)
            if kind == b"MTrk":
                tracks.append(_track(data[at - size : at]))
    except (struct.error, IndexError) as error:
        raise DescantError("the MIDI data is cut short.") from error
    if division <= 0 and division % 256 == 0:
        raise DescantError("the MIDI data is damaged (it has no ticks to the beat).")
    return division, tracks


def _track(data: bytes) -> Track:
    track = Track()
    at = now = running = 0
    while at < len(data):
        wait, at = _number(data, at)
        now += wait
        status, at = (data[at], at + 1) if data[at] > 127 else (running, at)
        if not status:
            raise DescantError("the MIDI data is damaged (an event has no status byte).")
        if status < SYSEX:
            running, kind = status, status & 0xF0
            if kind <= NOTE_ON and data[at] <= 127:
                velocity = min(data[at + 1], 127) if kind == NOTE_ON else 0
                track.notes.append((now, status - kind, data[at], velocity))
            at += 1 if PROGRAM <= kind < PITCH_BEND else 2
        elif status == META:
            kind = data[at]
            size, at = _number(data, at + 1)
            with suppress(KeySignatureError, ValueError, LookupError):
                track.marks.append((now, build_meta_message(kind, data[at : at + size])))
            at += size
        elif status in (SYSEX, ESCAPE):
            at = sum(_number(data, at))
        else:
            at += SYSTEM_LENGTHS.get(status, 0)
    if at > len(data):
        raise IndexError(at)
    return track


def _number(data: bytes, at: int) -> tuple[int, int]:
    """A number written seven bits to the byte, and where it ends."""
    value = 0
    while data[at] > 127:
        value, at = (value | data[at] & 127) << 7, at + 1
        if value >> 28:
            raise DescantError("the MIDI data is damaged (a time or a length is too long).")
    return value | data[at], at + 1
