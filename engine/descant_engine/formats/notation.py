"""What the readers of notation share: written notes and bars go in, and a `Score` comes out.

Ties are merged, a pickup is placed at the end of a first bar, and a bar split by a fermata or a
repeat is whole again. Readers leave out grace notes and give sounding pitch.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_length, check_notes
from descant_engine.formats.written_notes import REST, Note, columns, mark_upper_voice, merge_ties
from descant_engine.music import (
    DEFAULT_TEMPO,
    TICKS,
    Bars,
    Key,
    Meter,
    Part,
    Score,
    Timeline,
    snap,
    ticks,
)

CREATOR = "Descant"
"""How Descant signs the files that it writes, and so knows to take them verbatim."""
SLACK = 0.01
"""Quarter notes by which a bar's length may be off through rounding."""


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
            Timeline(
                bars,
                ((0.0, self.key or Key()),),
                ((0.0, tempos[0][1] if tempos else DEFAULT_TEMPO), *tempos[1:]),
            ),
            keyed=self.key is not None,
            signature=self.signature,
            likely_key=self.likely_key,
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
    return pickup, Bars(tuple(changes), float(snap(pickup)))


def _part(staff: Staff, breaths: list[float], pickup: float, starts: Floats) -> Part:
    written = sorted(
        (note for note in staff.notes if note.duration * TICKS >= 1),
        key=lambda note: round(note.onset * TICKS),
    )
    if any(note.pitch != REST and not 0 <= note.pitch <= 127 for note in written):
        raise DescantError("a note is outside MIDI's range, C-1 to G9.")
    check_length(max((note.onset + note.duration for note in written), default=0))
    shared = len({note.voice for note in written}) > 1
    if shared:
        mark_upper_voice(written, starts - SLACK)
    notes = merge_ties(written)
    onsets, durations, pitches = columns(notes)
    upper = np.array([note.upper for note in notes]) if shared else None
    ends = None
    line = ticks(onsets[(pitches != REST) & (True if upper is None else upper)])
    if breaths and len(line):
        last = np.searchsorted(line, ticks(breaths)) - 1
        ends = np.isin(ticks(onsets), line[last[last >= 0]])
    part = Part(staff.name, snap(onsets + pickup), snap(durations), pitches, ends, upper=upper)
    return part.take(pitches != REST).in_order()
