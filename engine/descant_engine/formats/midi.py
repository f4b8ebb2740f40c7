"""Standard MIDI files. Each pitched (track, channel) pair is a part.

Times are left as the file has them: `inference` puts a melody on a grid.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_length
from descant_engine.formats.midi_events import read_tracks
from descant_engine.formats.notation import CREATOR, written_meter
from descant_engine.music import Bars, Key, Meter, Part, Score, Timeline, ticks

DRUMS = 9
PHRASE_END = "Phrase end"
"""A marker at the onset of a phrase's last note."""
DEFAULT_MIDI_TEMPO = 120.0


@dataclass
class _Channel:
    """Pairs note-ons with note-offs. A note is [start, end, pitch, velocity], in file ticks."""

    notes: list[list[int]] = field(default_factory=list)
    held: dict[int, list[list[int]]] = field(default_factory=lambda: defaultdict(list))

    def press(self, now: int, pitch: int, velocity: int) -> None:
        self.notes.append([now, -1, pitch, velocity])
        self.held[pitch].append(self.notes[-1])

    def release(self, now: int, pitch: int) -> None:
        # Oldest first, so that a repeated pitch survives in either order of on and off.
        if held := self.held[pitch]:
            held.pop(0)[1] = now

    def repair(self) -> int:
        """Give an end to each note that was never released, and count them."""
        for pitch in [pitch for pitch, held in self.held.items() if held]:
            same = [note for note in self.notes if note[2] == pitch]
            # One lost release would otherwise hand each later release to the note before.
            ends = [note[1] for note in same if note[1] >= 0]
            for note in reversed(same):
                note[1] = ends.pop() if ends and ends[-1] > note[0] else -1
        return sum(note[1] < 0 for note in self.notes)

    def part(self, name: str, resolution: float, phrase_ends: list[int]) -> Part:
        notes = np.array(self.notes, dtype=np.int64)
        starts, ends = notes.T[:2]
        # A note with no length is a glitch, if another is sounding.
        sounding = np.maximum.accumulate(ends)[np.searchsorted(starts, starts, side="right") - 1]
        starts, ends, pitches, velocities = notes[(ends != starts) | (sounding <= starts)].T
        # Any other with no length, or no release, lasts until the next one starts.
        later = np.append(np.unique(starts), starts[-1] + resolution)
        ends = np.where(ends > starts, ends, later[np.searchsorted(later, starts, side="right")])
        check_length(ends.max() / resolution)
        marks = np.isin(starts, phrase_ends) if phrase_ends else None
        times = starts / resolution, (ends - starts) / resolution
        return Part(name, *times, pitches, marks, velocities=velocities).in_order()


def read(data: bytes, name: str) -> list[Score]:
    division, tracks = read_tracks(data)
    channels: dict[tuple[int, int], _Channel] = defaultdict(_Channel)
    marks: dict[str, list[tuple[int, Any]]] = defaultdict(list)
    titles = [""] * len(tracks)
    for number, track in enumerate(tracks):
        for now, channel, pitch, velocity in track.notes:
            if velocity:
                channels[number, channel].press(now, pitch, velocity)
            else:
                channels[number, channel].release(now, pitch)
        for now, mark in track.marks:
            marks[mark.type].append((now, mark))
            if mark.type == "track_name":
                titles[number] = titles[number] or _text(mark.name)
    for events in marks.values():
        events.sort(key=lambda event: event[0])

    resolution, tempos = _clock(division, marks["set_tempo"])
    used = sorted(pair for pair, channel in channels.items() if channel.notes)
    pitched = [pair for pair in used if pair[1] != DRUMS]
    if used and not pitched:
        raise DescantError("it has no pitched notes, only drums.")
    remarks = ["The drums on channel 10 were left out."] * (pitched != used)
    if hanging := sum(channels[pair].repair() for pair in pitched):
        remarks.append(f"Notes never released ({hanging}) end where the next one starts.")
    ends = [now for now, mark in marks["marker"] if mark.text.casefold() == PHRASE_END.casefold()]
    parts = [
        channels[track, channel].part(
            f"{titles[track] or f'Track {track + 1}'}"
            + f", channel {channel + 1}" * (sum(other == track for other, _ in pitched) > 1),
            resolution,
            ends,
        )
        for track, channel in pitched
    ]
    signed = [mark.text for _, mark in marks["text"] if mark.text.startswith(CREATOR)]
    verbatim = bool(signed) and seal(note[0] for track in tracks for note in track.notes) in signed
    key = next((Key.parse(mark.key) for _, mark in marks["key_signature"]), None)
    default = key == Key() and not verbatim
    meters = {
        now / resolution: meter
        for now, mark in marks["time_signature"]
        if (meter := written_meter(str(mark.numerator), str(mark.denominator)))
    }
    start = min((part.onsets[0] for part in parts), default=0)
    return [
        Score(
            name,
            tuple(parts),
            Timeline(_bars(meters).opening_at(start), ((0.0, key or Key()),), tempos),
            keyed=key is not None and not default,
            likely_key=key if default else None,
            metered=bool(meters),
            performed=not verbatim,
            verbatim=verbatim,
            remarks=tuple(remarks),
        )
    ]


def seal(times: Iterable[int]) -> str:
    """Descant's signature, from the ticks of its note events. It holds until they are moved."""
    return f"{CREATOR} {sum(times):x}"


def _clock(
    division: int, marks: list[tuple[int, Any]]
) -> tuple[float, tuple[tuple[float, float], ...]]:
    """Ticks to the quarter note, and the tempo map."""
    tempos = {0.0: DEFAULT_MIDI_TEMPO}
    if division < 0:  # Film time: frames a second, and ticks a frame.
        return -(division >> 8) * (division & 0xFF) * 60 / DEFAULT_MIDI_TEMPO, tuple(tempos.items())
    tempos |= {now / division: round(6e7 / mark.tempo, 2) for now, mark in marks if mark.tempo}
    return division, tuple(tempos.items())


def _bars(meters: dict[float, Meter]) -> Bars:
    changes = [(0.0, next(iter(meters.values()), Meter()) if 0 in meters else Meter())]
    for onset, meter in meters.items():
        start, old = changes[-1]
        if meter != old or ticks(onset - start) % ticks(old.bar):
            changes.append((onset, meter))
    return Bars(tuple(changes))


def _text(latin: str) -> str:
    return " ".join(latin.encode("latin-1").decode(errors="replace").replace("\0", " ").split())
