"""MEI's control events: ties, octave lines, fermatas, chord symbols and tempos."""

import math
import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from descant_engine.formats.mei_definitions import Definitions
from descant_engine.formats.mei_notes import Placed, PlacedNotes
from descant_engine.formats.mei_rhythm import QUARTERS, note_value
from descant_engine.formats.mei_text import text_of
from descant_engine.formats.notation import WrittenScore, transposed_chord
from descant_engine.formats.written_bars import SLACK, Measure
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Chord, Meter

CONTROL_EVENTS = {"tie", "octave", "fermata", "breath", "caesura", "harm", "tempo"}


class SignReader:
    """A sign stands at a note that it names, or else at a beat of its bar."""

    def __init__(
        self,
        written: WrittenScore,
        notes: PlacedNotes,
        bars: list[Measure],
        staves: dict[str, Staff],
        definitions: Definitions,
    ) -> None:
        self.written, self.notes, self.bars = written, notes, bars
        self.staves, self.definitions = staves, definitions
        self.chords: dict[tuple[float, str], list[Chord]] = defaultdict(list)

    def place_chords(self) -> None:
        """Once every sign has been read."""
        for (onset, staff), chords in self.chords.items():
            ends = (under.note.onset + under.note.duration for under in self.notes.at(staff, onset))
            self.written.add_chords(chords, onset, max(min(ends, default=0) - onset, 0))

    def read(self, sign: Element, bar: int) -> None:
        named = self.notes.named.get(sign.get("startid", ""), [])
        if not named and "startid" in sign.attrib and "tstamp" not in sign.attrib:
            return  # Its note is in a reading that was not chosen.
        onset = named[0].note.onset if named else self._beat(bar, sign.get("tstamp", "1"))
        staves = sign.get("staff", "").split() or [note.staff for note in named[:1]]
        if sign.tag == "tempo":
            if tempo := tempo_of(sign, self.bars[bar].meter):
                self.written.tempos[onset] = tempo
        elif sign.tag == "harm":
            if sign.find("fb") is None and (text := text_of(sign)):
                own = self.definitions.staff(staves[0]) if staves else self.definitions.shared
                chord = transposed_chord(Chord.parse(text), own.signature, own.transposition)
                self.chords[onset, next(iter(staves), "1")].append(chord)
        else:
            for staff in staves or [*self.staves][:1]:
                self._on_staff(sign, bar, staff, onset, named or self.notes.at(staff, onset))

    def _on_staff(
        self, sign: Element, bar: int, staff: str, onset: float, notes: list[Placed]
    ) -> None:
        ends = self.notes.named.get(sign.get("endid", ""), [])
        if sign.tag == "tie":
            layer = None if "startid" in sign.attrib else sign.get("layer")
            for placed in notes:
                placed.note.tied_on |= layer in (None, placed.note.voice)
            for placed in ends:
                placed.note.tied_from = True
        elif sign.tag == "octave" and "coll" not in sign.attrib:
            if ends:
                last = ends[0].note.onset
            elif found := re.fullmatch(r"(?:(\d+)m\s*\+\s*)?([\d.]+)", sign.get("tstamp2", "")):
                last = self._beat(bar + int(found[1] or 0), found[2])
            else:
                last = onset + max(note_value(sign) - 0.05, 0)
            octaves = int(sign.get("dis", 8)) // 7 * (-1 if sign.get("dis.place") == "below" else 1)
            self.notes.octave_lines[staff].append((onset, last, octaves))
        elif sign.tag != "octave" and notes and staff in self.staves:
            self.staves[staff].breaths.append(notes[0].note.onset + SLACK)
            for placed in notes:
                placed.note.fermata |= sign.tag == "fermata"

    def _beat(self, bar: int, beat: str) -> float:
        start, length, meter, _ = self.bars[min(bar, len(self.bars) - 1)]
        if not math.isfinite(float(beat)):
            raise ValueError(beat)
        offset = min(max(float(beat) - 1, 0) * (meter or Meter()).beat, length)
        # The barline is a beat past the last, and belongs to this bar.
        return start + min(offset, max(length - 0.03, 0))


def tempo_of(element: Element, meter: Meter | None) -> float | None:
    """In quarter notes a minute."""
    if "midi.bpm" in element.attrib:
        return float(element.attrib["midi.bpm"])
    if "midi.mspb" in element.attrib:
        return 6e7 / float(element.attrib["midi.mspb"])
    beat = QUARTERS.get(element.get("mm.unit", ""), (meter or Meter()).beat)
    return float(element.get("mm", 0)) * beat * (2 - 0.5 ** int(element.get("mm.dots", 0))) or None
