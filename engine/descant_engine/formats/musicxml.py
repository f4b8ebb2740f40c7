"""MusicXML, plain or zipped (.mxl). Each staff is a part.

The format's pitches already allow for 8va lines and octave clefs, but not for the instrument.
"""

import re
from collections import defaultdict
from itertools import zip_longest
from xml.etree.ElementTree import Element

from descant_engine.errors import DescantError
from descant_engine.formats.musicxml_part_reader import PartReader
from descant_engine.formats.musicxml_text_reader import header_of, left_out
from descant_engine.formats.notation import (
    CREATOR,
    WrittenScore,
)
from descant_engine.formats.written_bars import Measure
from descant_engine.formats.xml_documents import parse_xml, unzip
from descant_engine.music import Meter, Score


def read(data: bytes, name: str) -> list[Score]:
    root = parse_xml(unzip(data) if data.startswith(b"PK") else data)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise DescantError("it is XML, but not a MusicXML score.")
    written = WrittenScore(name, header=header_of(root), left_out=left_out(root))
    written.verbatim = root.findtext("identification/encoding/software") == CREATOR
    listed = {part.get("id"): part for part in root.iter("score-part")}
    measures: dict[str | None, list[Element]] = defaultdict(list)
    for outer in root.iterfind("part"):
        measures[outer.get("id")] += outer.findall("measure")
    for outer in root.iterfind("measure"):
        for inner in outer.iterfind("part"):
            inner.set("number", outer.get("number", ""))
            measures[inner.get("id")].append(inner)
    parts = [PartReader(listed.get(part, Element("score-part")), written) for part in measures]
    start = 0.0
    try:
        for bar in zip_longest(*measures.values(), fillvalue=Element("measure")):
            ends = [part.read(measure, start) for part, measure in zip(parts, bar, strict=True)]
            meter = next((part.meter for part in parts if part.meter), None)
            length = _length(ends, meter, opening=not start)
            number = re.match(r"\d{1,6}", bar[0].get("number", ""))
            written.measures.append(
                Measure(start, length, meter, int(number[0]) if number else None)
            )
            for part in parts:
                part.mark_repeats(start, start + length)
            start += length
    except (ValueError, KeyError, ArithmeticError) as error:
        raise DescantError(f"bar {len(written.measures) + 1} has a damaged value.") from error
    written.staves = [staff for part in parts for staff in part.top_down()]
    # Horns and trumpets are often written with no signature, so concert pitch is asked first.
    if keyed := [part for part in parts if part.keys]:
        written.keys = min(keyed, key=lambda part: part.transposition % 12 != 0).keys
    return [written.score()]


def _length(ends: list[tuple[float, float]], meter: Meter | None, opening: bool) -> float:
    """A bar's length, from where each part's notes and rests end. Rests are often careless."""
    notes = max(sounded for sounded, _ in ends)
    rests = max(written for sounded, written in ends if sounded or not (opening and notes))
    return max(notes, min(rests, meter.bar) if meter else rests) or (meter or Meter()).bar
