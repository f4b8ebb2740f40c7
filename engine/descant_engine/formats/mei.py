"""MEI, through music21, after putting the document into the form that music21 understands."""

import warnings
from typing import Any
from xml.etree.ElementTree import Element

from music21.mei import MeiToM21Converter

from descant_engine.errors import DescantError
from descant_engine.formats.music21_streams import to_page
from descant_engine.formats.musicxml import parse_xml
from descant_engine.formats.notation import SLACK, Page
from descant_engine.music import Key, Meter, Score

MEI = "{http://www.music-encoding.org/ns/mei}"
ID = "{http://www.w3.org/XML/1998/namespace}id"


def read(data: bytes, name: str) -> list[Score]:
    root = parse_xml(data)
    if (music := root.find(f".//{MEI}music")) is None:
        raise DescantError("it is XML, but not an MEI score.")
    try:
        with warnings.catch_warnings(action="ignore"):
            page = _page(root, music, name)
    except Exception as error:  # Music21 has no one family of errors.
        reason = " ".join(str(error).split())[:80]
        raise DescantError(f"music21 could not read this MEI ({reason}).") from error
    return [page.score()]


def _page(root: Element, music: Element, name: str) -> Page:
    _sound_octave_lines(music)
    _gather_definitions(music)
    staves: dict[str, dict[str, str]] = {}
    for staff in music.iterfind(f".//{MEI}staffDef[@n]"):
        label = {"label": staff.findtext(f"{MEI}label", "")}
        staves[staff.attrib["n"]] = label | staff.attrib | staves.get(staff.attrib["n"], {})
    held = _fermatas(music)
    converter: Any = MeiToM21Converter()
    converter.documentRoot = root
    shifts = [int(staff.get("trans.semi", 0)) for staff in staves.values()]
    page = to_page(list(converter.run().parts), name, shifts, held)
    for written, values in zip(page.staves, staves.values(), strict=True):
        written.name = " ".join(values.get("label", "").split())
    # A fermata may be tied to a beat of the bar, and not to a note.
    for measure, bar in zip(music.iter(f"{MEI}measure"), page.measures, strict=False):
        for fermata in measure.iterfind(f"{MEI}fermata[@tstamp]"):
            offset = (float(fermata.attrib["tstamp"]) - 1) * (bar.meter or Meter()).beat
            page.staves[0].breaths.append(bar.start + offset + SLACK)
    stated = {key: text for element in [*music.iter()][::-1] for key, text in element.items()}
    if page.signature is not None:
        page.key = Key.in_mode(page.signature, stated.get("key.mode", ""))
    if "midi.bpm" in stated:
        page.tempos[0.0] = float(stated["midi.bpm"])
    return page


def _fermatas(music: Element) -> set[str]:
    """The ids of the notes, chords and rests that have one. Music21 does not read them."""
    held = {fermata.get("startid", "").lstrip("#") for fermata in music.iter(f"{MEI}fermata")}
    for number, event in enumerate(music.iter()):
        if event.tag in (f"{MEI}note", f"{MEI}chord", f"{MEI}rest") and any(
            inner.get("fermata") or inner.get(ID) in held for inner in event.iter()
        ):
            held.add(event.attrib.setdefault(ID, f"fermata-{number}"))
    return held


def _sound_octave_lines(music: Element) -> None:
    """Write each note in the octave where it sounds."""
    notes = [*music.iter(f"{MEI}note")]
    staves = {note: s.get("n") for s in music.iter(f"{MEI}staff") for note in s.iter(f"{MEI}note")}
    places = {note: place for place, note in enumerate(notes)}
    spans = {
        f"#{event.get(ID)}": inside
        for event in (*notes, *music.iter(f"{MEI}chord"))
        if (inside := [places[note] for note in event.iter(f"{MEI}note")])
    }
    for line in music.iter(f"{MEI}octave"):
        if (first := spans.get(line.get("startid", ""))) and (
            last := spans.get(line.get("endid", ""))
        ):
            octaves = int(line.get("dis", 8)) // 7 * (-1 if line.get("dis.place") == "below" else 1)
            for note in notes[first[0] : last[-1] + 1]:
                if staves.get(note) == staves.get(notes[first[0]]):
                    note.attrib.setdefault("oct.ges", str(int(note.get("oct", 4)) + octaves))
    for note in notes:
        if sounding := note.get("oct.ges"):
            note.set("oct", sounding)


def _gather_definitions(music: Element) -> None:
    """Music21 looks for keys and metres only in the attributes of MEI 3."""
    for definition in (*music.iter(f"{MEI}scoreDef"), *music.iter(f"{MEI}staffDef")):
        values = definition.attrib
        for child, prefix in (("keySig", "key"), ("meterSig", "meter")):
            for element in definition.findall(f"{MEI}{child}"):
                values |= {
                    f"{prefix}.{name}": text for name, text in element.attrib.items() if name != ID
                }
                definition.remove(element)
        if "keysig" in values:
            values["key.sig"] = values.pop("keysig")
        if "meter.sym" in values and "meter.count" not in values:
            values["meter.count"] = values["meter.unit"] = (
                "2" if values["meter.sym"] == "cut" else "4"
            )
