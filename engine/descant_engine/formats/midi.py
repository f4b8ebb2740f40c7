"""Standard MIDI files. Each pitched (track, channel) pair is a part.

Times are left as the file has them: `inference` puts a melody on a grid.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from descant_engine.arrays import Bools
from descant_engine.errors import DescantError
from descant_engine.formats import midi_events as midi
from descant_engine.formats import midi_text
from descant_engine.formats.limits import check_length
from descant_engine.formats.midi_drums import drum_channels
from descant_engine.formats.midi_events import Event, Track, read_tracks
from descant_engine.formats.midi_text import PHRASE_END
from descant_engine.formats.midi_timeline import in_metrical_time, with_timeline
from descant_engine.music import Instrument, Part, Score

IN_THE_SCORE = (midi.TRACK_NAME, midi.TEMPO, midi.TIME_SIGNATURE, midi.KEY_SIGNATURE)
"""The meta events that are written afresh from a score. Others stay with their instrument."""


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

    def part(self, name: str, resolution: float, drums: bool) -> Part:
        notes = np.array(self.notes, dtype=np.int64)
        starts, ends = notes.T[:2]
        if drums:  # A drum sounds however soon it is released.
            ends[ends == starts] += 1
        # A note with no length is a glitch, if another is sounding.
        sounding = np.maximum.accumulate(ends)[np.searchsorted(starts, starts, side="right") - 1]
        starts, ends, pitches, velocities = notes[(ends != starts) | (sounding <= starts)].T
        # Any other with no length, or no release, lasts until the next one starts.
        later = np.append(np.unique(starts), starts[-1] + resolution)
        ends = np.where(ends > starts, ends, later[np.searchsorted(later, starts, side="right")])
        check_length(ends.max() / resolution)
        times = starts / resolution, (ends - starts) / resolution
        return Part(name, *times, pitches, velocities=velocities).in_order()


def read(data: bytes, name: str) -> list[Score]:
    resolution, tracks = in_metrical_time(*read_tracks(data))
    seal = midi_text.seal(note[0] for track in tracks for note in track.notes)
    verbatim = any(text == seal for track in tracks for _, text in track.texts(midi.TEXT))
    names = [
        next(filter(None, (midi_text.tidy(text) for _, text in track.texts(midi.TRACK_NAME))), "")
        for track in tracks
    ]
    played, kits = [_channels(track) for track in tracks], drum_channels(tracks)
    # The first track's name is the piece's, unless that track is one instrument's.
    titled = bool(tracks) and (not played[0] or (len(tracks) == 1 and len(played[0]) > 1))
    header = midi_text.read_header(tracks, names[0] if titled else "")

    pitched, homes, unpitched, hanging, glitches = [], [], [], 0, 0
    for number, (track, channels) in enumerate(zip(tracks, played, strict=True)):
        title, events = names[number] or f"Track {number + 1}", list(_kept(track, verbatim))
        if not channels and (events or (number and names[number])):
            empty = Part(
                title if number else header.title, np.zeros(0), np.zeros(0), np.zeros(0, np.int64)
            )
            unpitched.append(replace(empty, instrument=_instrument(events, None, resolution)))
        shares: dict[int, list[Event]] = {channel: [] for channel in channels}
        for event in events if channels else ():
            own = event[1][0] & 15 if event[1][0] < midi.SYSEX else -1
            shares[own if own in shares else min(shares)].append(event)
        for channel, notes in channels.items():
            drums, lost = channel in kits[number], notes.repair()
            several = len(channels.keys() - kits[number]) > (not drums)
            part = notes.part(title + f", channel {channel + 1}" * several, resolution, drums)
            part = replace(part, instrument=_instrument(shares[channel], channel, resolution))
            if drums:
                unpitched.append(part)
            else:
                pitched.append(part)
                homes.append(number)
                hanging, glitches = hanging + lost, glitches + len(notes.notes) - len(part)
    if any(unpitched) and not pitched:
        raise DescantError("it has no pitched notes, only drums.")

    parts = _marked(midi_text.with_words(pitched, homes, tracks, resolution), tracks, resolution)
    remarks = [f"Notes never released ({hanging}) end where the next one starts."] * bool(hanging)
    remarks += [f"Notes with no length were left out: {glitches}."] * bool(glitches)
    score = Score(
        name,
        tuple(parts),
        header=header,
        unpitched=tuple(unpitched),
        performed=not verbatim,
        verbatim=verbatim,
        remarks=tuple(remarks),
    )
    return [with_timeline(score, tracks, resolution)]


def _channels(track: Track) -> dict[int, _Channel]:
    """Those with notes, in order."""
    channels: dict[int, _Channel] = defaultdict(_Channel)
    for now, channel, pitch, velocity in track.notes:
        if velocity:
            channels[channel].press(now, pitch, velocity)
        else:
            channels[channel].release(now, pitch)
    return {number: channels[number] for number in sorted(channels) if channels[number].notes}


def _kept(track: Track, verbatim: bool) -> Iterator[Event]:
    """Another program's words and notices stay as they are, in whatever encoding."""
    for now, message in track.events:
        if message[0] == midi.META:
            kind, text = message[1], midi.content(message).decode(errors="replace")
            ours = kind in (midi.LYRIC, midi.COPYRIGHT) or (kind, text) == (midi.MARKER, PHRASE_END)
            annotated = kind == midi.TEXT and midi_text.ANNOTATION.fullmatch(text)
            if kind in IN_THE_SCORE or annotated or (verbatim and ours):
                continue
        yield now, message


def _instrument(events: list[Event], channel: int | None, resolution: float) -> Instrument:
    """A first change of program stays among the events too, unless it opens the track."""
    program = None
    if channel is not None:
        sent = [event for event in events if event[1][0] != midi.META]
        changes = [event for event in sent if event[1][0] == midi.PROGRAM + channel]
        program = changes[0][1][1] if changes else None
        if len(changes) == 1 and changes[0] == sent[0] and not sent[0][0]:
            events = [event for event in events if event != sent[0]]
    return Instrument(program, channel, tuple((now / resolution, m) for now, m in events))


def _marked(parts: list[Part], tracks: list[Track], resolution: float) -> list[Part]:
    """With their phrase ends and fermatas."""
    said = midi_text.annotations(tracks)
    markers = (mark for track in tracks for mark in track.texts(midi.MARKER))
    ends = [mark for mark in markers if mark[1].casefold() == PHRASE_END.casefold()]

    def on(part: Part, marks: list[tuple[int, str]]) -> Bools | None:
        return np.isin(part.onsets, [now / resolution for now, _ in marks]) if marks else None

    ends, fermatas = said["phrase end"] or ends, said["fermata"]
    return [
        replace(part, phrase_ends=on(part, ends), fermatas=on(part, fermatas)) for part in parts
    ]
