"""What the readers of notation share: written notes and bars go in, and a `Score` comes out.

Ties are merged, a pickup is placed at the end of a first bar, and a bar split by a fermata or a
repeat is whole again. Readers leave out grace notes and give sounding pitch.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats
from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_length, check_notes
from descant_engine.music import TICKS, Bars, Key, Meter, Part, Score, snap, ticks
from descant_engine.music.melody import DEFAULT_TEMPO

CREATOR = "Descant"
"""How Descant signs the files that it writes, and so knows to take them verbatim."""
REST = -1000
HIDDEN = "hidden"
"""The voice of unprinted notes, which spell out ornaments for playback. It ranks lowest."""
MOST_VOICES = 16
SLACK = 0.01
"""Quarter notes by which a bar's length may be off through rounding."""


@dataclass(slots=True)
class Note:
    onset: float
    duration: float
    pitch: int
    """`REST` for a rest that shows: it keeps its voice's place on a shared staff."""
    voice: str = ""
    tied_on: bool = False
    tied_from: bool = False


@dataclass
class Staff:
    name: str = ""
    notes: list[Note] = field(default_factory=list)
    breaths: list[float] = field(default_factory=list)
    """A phrase ends on the last note that starts before each of these times."""


class Measure(NamedTuple):
    start: float
    length: float
    meter: Meter | None


@dataclass
class Page:
    """A piece as written, with time 0 at its first written note or rest."""

    name: str
    staves: list[Staff] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    tempos: dict[float, float] = field(default_factory=dict)
    key: Key | None = None
    signature: int | None = None
    likely_key: Key | None = None
    verbatim: bool = False
    remarks: list[str] = field(default_factory=list)

    def score(self) -> Score:
        check_notes(sum(len(staff.notes) for staff in self.staves))
        measures = [measure for measure in self.measures if measure.length > 0]
        check_length(sum(measure.length for measure in measures))
        pickup, bars = _bars(measures, self.verbatim)
        starts = np.array([measure.start for measure in measures])
        # Scores often print the fermatas once, over the top staff.
        breaths = next((staff.breaths for staff in self.staves if staff.breaths), [])
        tempos = [(at + pickup, bpm) for at, bpm in sorted(self.tempos.items()) if 1 <= bpm <= 2000]
        return Score(
            self.name,
            tuple(_part(staff, staff.breaths or breaths, pickup, starts) for staff in self.staves),
            self.key,
            bars,
            ((0.0, tempos[0][1] if tempos else DEFAULT_TEMPO), *tempos[1:]),
            self.signature,
            self.likely_key,
            metered=any(measure.meter for measure in measures),
            verbatim=self.verbatim,
            remarks=tuple(dict.fromkeys(self.remarks)),
        )


def written_meter(beats: str, unit: str) -> Meter | None:
    """A metre such as `2+3` over `8`, or None if it is not one that Descant can count."""
    try:
        return Meter(sum(map(int, beats.split("+"))), int(unit))
    except (ValueError, DescantError):
        return None


def _bars(measures: list[Measure], verbatim: bool) -> tuple[float, Bars]:
    """The silence before a pickup, and the metres."""
    first = next((measure.meter for measure in measures if measure.meter), None)
    if first is None:
        return 0.0, Bars()
    opening = measures[0].length if len(measures) > 1 else first.bar
    pickup = first.bar - opening if opening < first.bar - SLACK else 0.0
    changes = [(0.0, first)]
    for start, length, meter in measures[1:]:
        since, old = changes[-1]
        # A short bar may be half of a split one. Only a full bar shows where the barlines are.
        astray = abs((start + pickup - since + SLACK) % old.bar - SLACK) > SLACK
        if meter and (meter != old or (astray and (verbatim or abs(length - old.bar) < SLACK))):
            changes.append((float(snap(start + pickup)), meter))
    return pickup, Bars(tuple(changes))


def _part(staff: Staff, breaths: list[float], pickup: float, starts: Floats) -> Part:
    notes = _merge_ties([note for note in staff.notes if note.duration * TICKS >= 1])
    onsets = np.array([note.onset for note in notes], dtype=np.float64)
    durations = np.array([note.duration for note in notes], dtype=np.float64)
    pitches = np.array([note.pitch for note in notes], dtype=np.int64)
    if ((pitches != REST) & ((pitches < 0) | (pitches > 127))).any():
        raise DescantError("a note is outside MIDI's range, C-1 to G9.")
    check_length((onsets + durations).max(initial=0))
    upper = _upper_voice([n.voice for n in notes], Part("", onsets, durations, pitches), starts)
    ends = None
    line = ticks(onsets[(pitches != REST) & (True if upper is None else upper)])
    if breaths and len(line):
        last = np.searchsorted(line, ticks(breaths)) - 1
        ends = np.isin(ticks(onsets), line[last[last >= 0]])
    part = Part(staff.name, snap(onsets + pickup), snap(durations), pitches, ends, upper)
    return part.take(pitches != REST).in_order()


def _merge_ties(notes: list[Note]) -> list[Note]:
    merged: list[Note] = []
    held: dict[tuple[int, int], list[Note]] = defaultdict(list)
    for note in sorted(notes, key=lambda note: round(note.onset * TICKS)):
        first = note
        if waiting := held.get((note.pitch, round(note.onset * TICKS))):
            same_voice = [other for other in waiting if other.voice == note.voice]
            first = (same_voice or (waiting if note.tied_from else [note]))[0]
        if first is note:
            merged.append(note)
        elif waiting:
            waiting.remove(first)
            first.duration += note.duration
        if note.tied_on and note.pitch != REST:
            held[note.pitch, round((note.onset + note.duration) * TICKS)].append(first)
    return merged


def _upper_voice(names: list[str], notes: Part, starts: Floats) -> Bools | None:
    """The voice that lies highest, and the next one down wherever that has no note or rest."""
    if len(set(names)) < 2:
        return None
    labels, voices = np.unique(names, return_inverse=True)
    bars = np.searchsorted(starts, notes.onsets + SLACK)
    sounds, pitches = notes.pitches != REST, notes.pitches
    level = np.bincount(bars, pitches * sounds) / np.maximum(np.bincount(bars, sounds), 1)
    height = np.bincount(voices, (pitches - level[bars]) * sounds)
    height[(np.bincount(voices, sounds) == 0) | (labels == HIDDEN)] = -np.inf
    onsets, ends = ticks(notes.onsets), ticks(notes.onsets + notes.durations)
    latest = np.searchsorted(onsets, onsets, side="right") - 1
    upper = np.zeros(len(notes), dtype=bool)
    for voice in np.argsort(-height, kind="stable")[:MOST_VOICES]:
        taken_until = np.maximum.accumulate(np.where(upper, ends, 0))[latest]
        upper |= (voices == voice) & (taken_until <= onsets)
    return upper
