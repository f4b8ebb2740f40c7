"""MEI, through music21, after putting the document into the form that music21 understands."""

import warnings
from xml.etree.ElementTree import Element

from music21.mei import MeiToM21Converter

from descant_engine.errors import DescantError
from descant_engine.formats.music21_streams import from_parts
from descant_engine.formats.musicxml import parse_xml
from descant_engine.music import Score

MEI = "{http://www.music-encoding.org/ns/mei}"
ID = "{http://www.w3.org/XML/1998/namespace}id"


def read(data: bytes, name: str) -> list[Score]:
    root = parse_xml(data)
    if (music := root.find(f".//{MEI}music")) is None:
        raise DescantError("it is XML, but not an MEI score.")
    try:
        _sound_octave_lines(music)
        _gather_definitions(music)
        shifts = {
            s.get("n"): int(s.get("trans.semi", 0)) for s in [*music.iter(f"{MEI}staffDef")][::-1]
        }
        converter = MeiToM21Converter()
        converter.documentRoot = root
        with warnings.catch_warnings(action="ignore"):
            parts = list(converter.run().parts)
    except Exception as error:  # Music21 has no one family of errors.
        reason = " ".join(str(error).split())[:80]
        raise DescantError(f"music21 could not read this MEI ({reason}).") from error
    order = dict.fromkeys(staff.get("n") for staff in music.iter(f"{MEI}staffDef"))
    return [from_parts(parts, name, [shifts[n] for n in order if n][: len(parts)])]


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
