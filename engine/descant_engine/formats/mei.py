"""MEI, through music21, after putting the document into the form that music21 understands."""

import warnings
from typing import Any
from xml.etree.ElementTree import Element

from music21.mei import MeiToM21Converter

from descant_engine.errors import DescantError
from descant_engine.formats import mei_signs
from descant_engine.formats.mei_plain import ID, MEI, make_plain
from descant_engine.formats.music21_streams import BAR_REST, from_streams
from descant_engine.formats.notation import KeySignature, WrittenScore
from descant_engine.formats.xml_documents import parse_xml
from descant_engine.music import Key, Score


def read(data: bytes, name: str) -> list[Score]:
    root = parse_xml(data)
    if (music := root.find(f".//{MEI}music")) is None:
        raise DescantError("it is XML, but not an MEI score.")
    try:
        with warnings.catch_warnings(action="ignore"):
            written = _written_score(root, music, name)
    except DescantError:
        raise
    except Exception as error:  # Music21 has no one family of errors.
        reason = " ".join(str(error).split())[:80]
        raise DescantError(f"music21 could not read this MEI ({reason}).") from error
    return [written.score()]


def _written_score(root: Element, music: Element, name: str) -> WrittenScore:
    left_out, words = mei_signs.left_out(music), mei_signs.words_by_id(music)
    mei_signs.label_measures(music)
    make_plain(music)
    staves: dict[str, dict[str, str]] = {}
    for staff in music.iterfind(f".//{MEI}staffDef[@n]"):
        label = {"label": staff.findtext(f"{MEI}label", "")}
        staves[staff.attrib["n"]] = label | staff.attrib | staves.get(staff.attrib["n"], {})
    held = _fermatas(music)
    for rest in (*music.iter(f"{MEI}mRest"), *music.iter(f"{MEI}mSpace")):
        rest.set(ID, BAR_REST)
    converter: Any = MeiToM21Converter()
    converter.documentRoot = root
    shifts = [int(staff.get("trans.semi", 0)) for staff in staves.values()]
    written = from_streams(list(converter.run().parts), name, shifts, held, words)
    written.header, written.left_out = mei_signs.header_of(root), left_out
    for own, values in zip(written.staves, staves.values(), strict=True):
        own.name = " ".join(values.get("label", "").split())
    mei_signs.read_measures(music, written)
    stated = {key: text for element in [*music.iter()][::-1] for key, text in element.items()}
    if opening := written.keys.get(0.0):
        key = Key.in_mode(opening.sharps, stated.get("key.mode", ""))
        written.keys[0.0] = KeySignature(opening.sharps, key)
    if "midi.bpm" in stated:
        written.tempos.setdefault(0.0, float(stated["midi.bpm"]))
    return written


def _fermatas(music: Element) -> set[str]:
    """The ids of the notes, chords and rests that have one. Music21 does not read them."""
    held = {fermata.get("startid", "").lstrip("#") for fermata in music.iter(f"{MEI}fermata")}
    for number, event in enumerate(music.iter()):
        if event.tag in (f"{MEI}note", f"{MEI}chord", f"{MEI}rest") and any(
            inner.get("fermata") or inner.get(ID) in held for inner in event.iter()
        ):
            held.add(event.attrib.setdefault(ID, f"fermata-{number}"))
    return held
