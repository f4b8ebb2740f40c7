"""Which channels play drums: channel 10, and any to which GM2, XG or GS gives a kit."""

import re
from collections.abc import Sequence

from descant_engine.formats.midi_events import CONTROLLER, SYSEX, Track

DRUMS = 9
BANK_SELECT = 0
GM2_KITS, XG_KITS = {120}, {126, 127}
"""Banks. In GS, XG's two hold pitched sounds."""
GS_MESSAGE = re.compile(rb"\xf0\x41.\x42", re.DOTALL)
XG_MESSAGE = re.compile(rb"\xf0\x43[\x10-\x1f]\x4c")
GS_RHYTHM_PART = re.compile(GS_MESSAGE.pattern + rb"\x12\x40([\x10-\x1f])\x15[\x01\x02]", re.DOTALL)
XG_DRUM_PART = re.compile(XG_MESSAGE.pattern + rb"\x08([\x00-\x0f])\x07[\x01-\x05]")
GS_CHANNELS = (DRUMS, *range(DRUMS), *range(DRUMS + 1, 16))
"""GS numbers its parts with channel 10 first."""


def drum_channels(tracks: Sequence[Track]) -> list[set[int]]:
    """For each track. Its own choice of bank counts before that of a track with no notes."""
    exclusive = {m for track in tracks for _, m in track.events if m[0] == SYSEX}
    drums = {DRUMS}
    drums |= {GS_CHANNELS[part[1][0] & 15] for m in exclusive if (part := GS_RHYTHM_PART.match(m))}
    drums |= {part[1][0] for m in exclusive if (part := XG_DRUM_PART.match(m))}
    gs_only = any(map(GS_MESSAGE.match, exclusive)) and not any(map(XG_MESSAGE.match, exclusive))
    kits = GM2_KITS if gs_only else GM2_KITS | XG_KITS
    shared = {c: bank for track in tracks if not track.notes for c, bank in _banks(track).items()}
    return [
        drums | {channel for channel, bank in (shared | _banks(track)).items() if bank in kits}
        for track in tracks
    ]


def _banks(track: Track) -> dict[int, int]:
    """The bank in which each channel plays its first note."""
    selects = [
        (now, message[0] & 15, message[2])
        for now, message in track.events
        if message[0] & 0xF0 == CONTROLLER and message[1:2] == bytes([BANK_SELECT]) and message[2:]
    ]
    if not selects:
        return {}
    starts = {channel: now for now, channel, _, _ in reversed(track.notes)}
    return {channel: bank for now, channel, bank in selects if now <= starts.get(channel, now)}
