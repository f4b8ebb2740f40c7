"""The bytes of a MIDI file, as tracks of timed messages, and back.

Mido's `MidiFile` is not used, because it refuses a whole file for one impossible key signature or
foreign chunk, loses the wait before a meta event that it does not know, and spends most of a large
file's time on checking note messages.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

from descant_engine.errors import DescantError

NOTE_OFF, NOTE_ON, CONTROLLER, PROGRAM, PITCH_BEND = 128, 144, 176, 192, 224
SYSEX, ESCAPE, META = 240, 247, 255
TEXT, COPYRIGHT, TRACK_NAME, LYRIC, MARKER, END_OF_TRACK = 0x01, 0x02, 0x03, 0x05, 0x06, 0x2F
TEMPO, TIME_SIGNATURE, KEY_SIGNATURE = 0x51, 0x58, 0x59
SYSTEM_LENGTHS = {0xF1: 1, 0xF2: 2, 0xF3: 1}
"""The data bytes of the messages that belong on a cable, and that some recorders keep."""
LONGEST_WAIT = 0x0FFFFFFF

Event = tuple[int, bytes]
"""A tick and a message: as it goes down a cable or, for a meta event, as a file has it."""


@dataclass
class Track:
    notes: list[tuple[int, int, int, int]] = field(default_factory=list)
    """Tick, channel, pitch and velocity. A release has velocity 0."""
    events: list[Event] = field(default_factory=list)
    """All the rest. The end of the track is among them only if silence comes before it."""

    def metas(self, kind: int) -> list[tuple[int, bytes]]:
        """The tick and content of each meta event of one kind."""
        start = bytes([META, kind])
        return [(now, content(message)) for now, message in self.events if message[:2] == start]

    def texts(self, kind: int) -> list[tuple[int, str]]:
        return [(now, data.decode(errors="replace")) for now, data in self.metas(kind)]


def meta(kind: int, data: bytes | str) -> bytes:
    data = data.encode(errors="replace") if isinstance(data, str) else data
    return bytes([META, kind]) + _number_bytes(len(data)) + data


def content(message: bytes) -> bytes:
    """What a meta event says."""
    return message[_number(message, 2)[1] :]


def write_tracks(division: int, tracks: Sequence[Sequence[Event]]) -> bytes:
    """A type 1 file. Events on one tick keep their order."""
    chunks, end = (
        [struct.pack(">4sLHHH", b"MThd", 6, 1, len(tracks), division)],
        meta(END_OF_TRACK, b""),
    )
    for events in tracks:
        last = max((tick for tick, _ in events), default=0)
        ordered = sorted((event for event in events if event[1] != end), key=lambda e: e[0])
        body, now = bytearray(), 0
        for tick, message in [*ordered, (last, end)]:
            body += _number_bytes(min(tick - now, LONGEST_WAIT))
            if message[0] in (SYSEX, ESCAPE):
                body += message[:1] + _number_bytes(len(message) - 1) + message[1:]
            else:
                body += message
            now = tick
        chunks += [struct.pack(">4sL", b"MTrk", len(body)), bytes(body)]
    return b"".join(chunks)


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
            size = 1 if PROGRAM <= kind < PITCH_BEND else 2
            if kind > NOTE_ON and (values := data[at : at + size]).isascii():
                track.events.append((now, bytes([status]) + values))
            at += size
        elif status == META:
            kind = data[at]
            size, at = _number(data, at + 1)
            if kind != END_OF_TRACK or (wait and not size):
                track.events.append((now, meta(kind, data[at : at + size])))
            at += size
        elif status in (SYSEX, ESCAPE):
            size, at = _number(data, at)
            track.events.append((now, bytes([status]) + data[at : at + size]))
            at += size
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


def _number_bytes(value: int) -> bytes:
    groups = [value & 127]
    while value := value >> 7:
        groups.append(value & 127 | 128)
    return bytes(groups[::-1])
