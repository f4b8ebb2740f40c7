"""MEI's notes once they have their times: the signs that point at them, and then their pitches."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from descant_engine.formats.mei_definitions import ACCIDENTALS
from descant_engine.formats.written_bars import SLACK
from descant_engine.formats.written_notes import Note
from descant_engine.music.pitch import NATURALS


class Placed(NamedTuple):
    """A note or rest. Its pitch is `REST` until `PlacedNotes.sound` has been called."""

    note: Note
    element: Element
    staff: str
    """The one that it is drawn on, whose accidentals and octave lines it obeys."""
    bar: int
    alters: dict[str, int]
    transposition: int
    octave: int


@dataclass
class PlacedNotes:
    staves: dict[str, list[Placed]] = field(default_factory=lambda: defaultdict(list))
    named: dict[str, list[Placed]] = field(default_factory=dict)
    """By the name of a note, chord or rest."""
    octave_lines: dict[str, list[tuple[float, float, int]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By staff: the first and last onset under each, and its octaves."""

    def sort(self) -> None:
        for notes in self.staves.values():
            notes.sort(key=lambda placed: round(placed.note.onset / SLACK))

    def at(self, staff: str, onset: float) -> list[Placed]:
        """Those that start latest, at or before a time. Beats are often rounded, as in 1.33."""
        notes = self.staves.get(staff, [])
        stop = bisect_right(notes, onset + 0.02, key=_onset)
        start = bisect_left(notes, _onset(notes[stop - 1]) - SLACK, key=_onset) if stop else 0
        return notes[start:stop]

    def sound(self) -> None:
        for staff, notes in self.staves.items():
            lines = sorted(self.octave_lines[staff])
            accidentals: dict[tuple[int, str, int], int] = {}
            tied: dict[tuple[str, int], tuple[float, int]] = {}
            for note, element, _, bar, alters, transposition, octave in notes:
                if element.tag != "note":
                    continue
                step = element.get("pname", "").upper()
                written, heard = (_accidental(element, name) for name in ("accid", "accid.ges"))
                if written is not None:
                    accidentals[bar, step, octave] = written
                alter = accidentals.get((bar, step, octave), alters.get(step, 0))
                until, held = tied.get((step, octave), (-math.inf, 0))
                if written is None and abs(until - note.onset) < SLACK:
                    alter = held
                alter = alter if heard is None else heard
                if note.tied_on:
                    tied[step, octave] = note.onset + note.duration, alter
                line = bisect_right(lines, (note.onset + 0.02,))
                _, last, octaves = lines[line - 1] if line else (0, 0, 0)
                shifted = octave + octaves * (note.onset < last + 0.02)
                if step := element.get("pname.ges", step).upper():
                    pitch = 12 * (int(element.get("oct.ges", shifted)) + 1) + NATURALS[step] + alter
                    note.pitch = pitch + transposition
                else:
                    note.pitch = int(element.attrib["pnum"])


def _onset(placed: Placed) -> float:
    return placed.note.onset


def _accidental(note: Element, name: str) -> int | None:
    signs = (holder.get(name) for holder in (note, *note.iter("accid")))
    return next((ACCIDENTALS.get(sign, 0) for sign in signs if sign), None)
