"""The notes, chords and rests of an MEI layer, each with its length."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple
from xml.etree.ElementTree import Element

from descant_engine.formats.limits import check_notes
from descant_engine.formats.written_bars import SLACK
from descant_engine.music import Meter

QUARTERS = {"maxima": 32.0, "long": 16.0, "breve": 8.0} | {str(2**n): 4 / 2**n for n in range(12)}
TIMED = {"note", "chord", "rest", "space"}
BAR_RESTS = {"mRest", "mSpace", "multiRest"}
BAR_REPEATS = {"mRpt": 1, "mRpt2": 2, "multiRpt": 2}
SIGNS = {"keySig", "meterSig", "meterSigGrp", "clef", "scoreDef", "staffDef"}


class Event(NamedTuple):
    element: Element
    length: float
    """0 for a sign, a grace note and a whole-bar rest."""
    ratio: float = 1.0
    """What its tuplets do to a note value."""


@dataclass
class Layer:
    """One voice, from bar to bar."""

    spans: dict[str, list[Element]]
    """The piece's `<tupletSpan>` elements, by the name of their first note."""
    open_spans: list[Element] = field(default_factory=list)
    bars: dict[int, list[Event]] = field(default_factory=lambda: defaultdict(list))
    repeating: tuple[int, int] = (0, 0)
    """How many bars back a repeat sign looks, and the bar at which it stops."""
    value: float | None = None
    """The latest note value, which one with no `dur` takes."""

    def events(self, layer: Element, bar: int, meter: Meter, default: str | None) -> list[Event]:
        events: list[Event] = []
        unknown: list[int] = []
        for element, ratios, grace in _flattened(layer):
            tag, ratio, length = element.tag, self._ratio(element, ratios), 0.0
            if tag in BAR_REPEATS:
                back = int(element.get("num", 2)) if tag == "multiRpt" else BAR_REPEATS[tag]
                self.repeating = back, bar + back
            elif tag in ("beatRpt", "halfmRpt"):
                beat = float(element.get("beatdef", 0)) * meter.beat or meter.pulse
                span = beat if tag == "beatRpt" else note_value(element) or meter.bar / 2
                events += _last(events or self.bars[bar - 1], span)
                check_notes(len(events))
            else:
                if tag in TIMED and not grace:
                    value = _longest(element) or QUARTERS.get(default or "", 0) * _dotted(element)
                    if not value and (tag == "space" or not self.value):
                        unknown.append(len(events))
                    elif tag != "space":
                        value = value or (self.value or 0) * _dotted(element)
                        self.value = value / _dotted(element)
                    length = value * ratio
                events.append(Event(element, length, ratio))
        spare = max(meter.bar - sum(event.length for event in events), 0)
        for at in unknown:  # They share what the bar lacks.
            least = 0 if spare > SLACK or events[at].element.tag == "space" else 1
            events[at] = events[at]._replace(length=spare / len(unknown) + least)
        if bar < self.repeating[1] and not any(e.element.tag in ("note", "chord") for e in events):
            events = self.bars[bar - self.repeating[0]]
        self.bars[bar] = events
        return events

    def close_spans(self, names: set[str | None]) -> None:
        """At a barline: a span that ends on one of these, in another layer, goes no further."""
        self.open_spans = [span for span in self.open_spans if span.get("endid") not in names]

    def _ratio(self, element: Element, enclosing: tuple[float, ...]) -> float:
        """A tuplet may be marked by an element, a span and an attribute at once."""
        if self.spans:
            names = [inner.get("id", "") for inner in element.iter()]
            self.open_spans += [span for name in names for span in self.spans.get(name, ())]
        spanning = {
            (span.get("startid"), ratio)
            for span in self.open_spans
            if (ratio := _tuplet_ratio(span)) not in enclosing
        }
        if self.open_spans:
            self.close_spans({inner.get("id") for inner in element.iter()} - {None})
        if not (ratios := [*enclosing, *(ratio for _, ratio in spanning)]):
            if "num" in element.attrib and element.tag in TIMED:
                return _tuplet_ratio(element)
            return 2 / 3 if any("tuplet" in inner.attrib for inner in element.iter()) else 1.0
        return prod(ratios)


def note_value(element: Element) -> float:
    """In quarter notes, or 0 if it has none. A list of values is their sum."""
    values = element.get("dur", element.get("dur.ges", "")).split()
    return sum(QUARTERS.get(value, 0) for value in values) * _dotted(element)


def _longest(event: Element) -> float:
    """A chord may leave its value to its notes."""
    return note_value(event) or max(map(note_value, event.iter("note")), default=0) * (
        1 if any("dots" in note.attrib for note in event.iter("note")) else _dotted(event)
    )


def _dotted(element: Element) -> float:
    return 2 - 0.5 ** int(element.get("dots") or len(element.findall("dot")))


def _tuplet_ratio(tuplet: Element) -> float:
    notes = int(tuplet.get("num") or 3)
    usual = 3 if notes in (2, 4) else 2 ** (notes.bit_length() - 1)
    return int(tuplet.get("numbase") or usual) / notes


def _flattened(
    parent: Element, ratios: tuple[float, ...] = (), grace: bool = False
) -> Iterator[tuple[Element, tuple[float, ...], bool]]:
    """Each event, with the ratios of the tuplets around it and whether it is a grace note."""
    for child in parent:
        small = grace or child.tag == "graceGrp" or "grace" in child.attrib
        if child.tag in (*TIMED, *BAR_RESTS, *BAR_REPEATS, *SIGNS, "beatRpt", "halfmRpt"):
            notes = child.findall("note")
            yield child, ratios, small or (bool(notes) and all(n.get("grace") for n in notes))
        elif child.tag == "fTrem":  # Each of its two notes is written with the length of both.
            yield from _flattened(child, (*ratios, 0.5), small)
        elif child.tag == "tuplet":
            yield from _flattened(child, (*ratios, _tuplet_ratio(child)), small)
        else:
            yield from _flattened(child, ratios, small)


def _last(events: list[Event], span: float) -> list[Event]:
    """The events in the last `span` quarter notes."""
    start, length = len(events), 0.0
    while start and length < span - SLACK:
        start -= 1
        length += events[start].length
    return events[start:]
