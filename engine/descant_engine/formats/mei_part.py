"""Reading an MEI `<score>`, or one `<part>`, a bar at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element

from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_notes
from descant_engine.formats.mei_definitions import Definitions
from descant_engine.formats.mei_notes import Placed, PlacedNotes
from descant_engine.formats.mei_rhythm import SIGNS, Event, Layer, note_value
from descant_engine.formats.mei_signs import CONTROL_EVENTS, SignReader, tempo_of
from descant_engine.formats.mei_text import sing
from descant_engine.formats.notation import WrittenScore
from descant_engine.formats.written_bars import SLACK, Measure, Reach, bar_length
from descant_engine.formats.written_notes import HIDDEN, REST, Extenders, Note
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Meter


class PartReader:
    def __init__(self, written: WrittenScore) -> None:
        self.written, self.definitions, self.notes = written, Definitions(), PlacedNotes()
        self.staves: dict[str, Staff] = defaultdict(Staff)
        self.bars: list[Measure] = []
        self.signs: list[tuple[Element, int]] = []
        self.spans: dict[str, list[Element]] = {}
        self.layers: dict[tuple[str, str], Layer] = defaultdict(lambda: Layer(self.spans))
        self.extenders: dict[tuple[str, str], Extenders] = defaultdict(Extenders)
        self.now, self.octave, self.count = 0.0, 4, 0

    def read(self, source: Element, start: float) -> list[Measure]:
        """Read a movement, and return its bars."""
        names = {element.get("id", "") for element in source.iter()} - {""}
        for span in source.iter("tupletSpan"):
            listed = [name.lstrip("#") for name in span.get("plist", "").split()] or [""]
            if span.attrib.setdefault("endid", listed[-1]) in names:
                self.spans.setdefault(span.get("startid", listed[0]), []).append(span)
        self.now, first = start, len(self.bars)
        with self._damage():
            self._section(source)
        return self.bars[first:]

    def finish(self) -> list[Staff]:
        """The staves, from the top down."""
        self.notes.sort()
        reader = SignReader(self.written, self.notes, self.bars, self.staves, self.definitions)
        for sign, bar in self.signs:
            with self._damage(f"a <{sign.tag}> in bar {bar + 1}"):
                reader.read(sign, bar)
        reader.place_chords()
        with self._damage("a note"):
            self.notes.sound()
        for number, definition in self.definitions.staves.items():
            self.staves[number].name = definition.name
            self.staves[number].program = definition.program
        return [self.staves[number] for number in self.definitions.staves]

    @contextmanager
    def _damage(self, place: str = "") -> Iterator[None]:
        try:
            yield
        except (ValueError, KeyError, ArithmeticError) as error:
            place = place or f"bar {len(self.bars) + 1}"
            raise DescantError(f"{place} has a damaged value.") from error

    def _section(self, section: Element) -> None:
        for child in section:
            if child.tag in ("scoreDef", "staffDef"):
                self._define(child)
            elif child.tag == "measure":
                self._measure(child)
            elif child.tag == "ending":
                self.written.signs.bracket(self.now, child.get("label", ""))
                if self.now not in self.written.signs.brackets:
                    self.written.signs.bracket(self.now, child.get("n", ""))
                self._section(child)
                self.written.signs.bracket_ends.add(self.now)
            elif child.tag == "section":
                self._section(child)
        if section.find("staff") is not None:  # Music with no barlines.
            self._measure(section)

    def _define(self, definition: Element) -> None:
        self.definitions.read(definition, self.now)
        if tempo := tempo_of(definition, self.definitions.shared.meter):
            self.written.tempos[self.now] = tempo

    def _measure(self, measure: Element) -> None:
        for definition in measure.iterfind("staffDef") if measure.tag == "measure" else ():
            self._define(definition)
        numbered = [(s.get("n", str(at)), s) for at, s in enumerate(measure.iterfind("staff"), 1)]
        reaches = [self._staff(staff, number) for number, staff in numbered]
        meters = (self.definitions.staff(number).meter for number, _ in numbered)
        meter = next(filter(None, meters), self.definitions.shared.meter)
        length = bar_length(reaches, meter, opening=not self.now)
        if not any(reach.notes for reach in reaches):
            length *= max((int(r.get("num", 1)) for r in measure.iter("multiRest")), default=1)
        number = re.match(r"\d{1,6}", measure.get("n", "") if measure.tag == "measure" else "")
        self.signs += [(s, len(self.bars)) for s in measure.iter() if s.tag in CONTROL_EVENTS]
        self.bars.append(Measure(self.now, length, meter, int(number[0]) if number else None))
        for side, onset in ("left", self.now), ("right", self.now + length):
            if measure.get(side) in ("rptstart", "rptboth"):
                self.written.signs.opens.add(onset)
            if measure.get(side) in ("rptend", "rptboth"):
                self.written.signs.closes[onset] = 2
        for layer in self.layers.values() if self.spans else ():
            if layer.open_spans:
                layer.close_spans({element.get("id") for element in measure.iter()})
        self.now += length

    def _staff(self, staff: Element, number: str) -> Reach:
        definition, reach = self.definitions.staff(number), Reach()
        for own in staff.iterfind("staffDef"):
            definition.read(own, self.now)
        for place, layer in enumerate(staff.findall("layer") or [Element("layer")], 1):
            voice, meter, now = layer.get("n", str(place)), definition.meter or Meter(), 0.0
            default = definition.defaults.get("dur")
            for event in self.layers[number, voice].events(layer, len(self.bars), meter, default):
                tag, onset, now = event.element.tag, self.now + now, now + event.length
                if tag in SIGNS:
                    definition.read(event.element, onset)
                elif tag in ("mRest", "rest", "note", "chord"):
                    self._event(event, number, voice, onset)
                sounds = tag in ("note", "chord")
                counts = sounds or (tag == "rest" and event.length < meter.bar + SLACK)
                reach = Reach(*map(max, reach, (now * sounds, now * counts, now)))
        return reach

    def _event(self, event: Event, number: str, voice: str, onset: float) -> None:
        holder, staff, definition = (
            event.element,
            self.staves[number],
            self.definitions.staff(number),
        )
        length = (definition.meter or Meter()).bar if holder.tag == "mRest" else event.length
        placed = []
        for element in holder.findall("note") if holder.tag == "chord" else [holder]:
            values = holder.attrib | element.attrib
            pitched = element.tag == "note"
            if pitched and (definition.drums or not {"pname", "pname.ges", "pnum"} & set(values)):
                self.written.left_out.add("drums")
                continue
            if values.get("head.shape") == "slash":
                self.written.left_out.add("slashes")
                continue
            own = note_value(element) * event.ratio if length and element is not holder else 0
            tie, hidden = values.get("tie", ""), values.get("visible") == "false"
            note = Note(onset, own or length, REST, HIDDEN if hidden and not tie else voice)
            note.tied_on, note.tied_from = "i" in tie or "m" in tie, "t" in tie or "m" in tie
            if "fermata" in values:
                note.fermata = True
                staff.breaths.append(onset + SLACK)
            if pitched:
                self.octave = int(values.get("oct", definition.defaults.get("oct", self.octave)))
            drawn = values.get("staff", number).partition(" ")[0]
            alters = self.definitions.staves.get(drawn, definition).alters
            bar, shift = len(self.bars), definition.transposition
            placed.append(Placed(note, element, drawn, bar, alters, shift, self.octave))
            self.notes.named.setdefault(element.get("id", ""), placed[-1:])
            self.notes.staves[drawn].append(placed[-1])
            staff.notes.append(note)
        self.notes.named.setdefault(holder.get("id", ""), placed)
        self.notes.named.pop("", None)
        self.count += len(placed)
        check_notes(self.count)
        if holder.tag not in ("note", "chord"):
            self.extenders.pop((number, voice), None)
        elif placed and length:
            sing(placed[0].note, holder, self.extenders[number, voice])
