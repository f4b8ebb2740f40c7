"""MusicXML, plain or zipped (.mxl). Each staff is a part.

The format's pitches already allow for 8va lines and octave clefs, but not for the instrument.
"""

import re
from collections import defaultdict
from itertools import zip_longest
from xml.etree.ElementTree import Element

from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_bars
from descant_engine.formats.musicxml_part_reader import PartReader
from descant_engine.formats.musicxml_text_reader import header_of, left_out
from descant_engine.formats.notation import CREATOR, WrittenScore
from descant_engine.formats.written_bars import Measure, bar_length
from descant_engine.formats.xml_documents import parse_xml, unzip
from descant_engine.music import Score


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
    longest = max(map(len, measures.values()), default=0)
    check_bars(longest * len(measures), sum(1 for _ in root.iter("note")))
    parts = [PartReader(listed.get(part, Element("score-part")), written) for part in measures]
    start = 0.0
    try:
        for bar in zip_longest(*measures.values(), fillvalue=Element("measure")):
            reaches = [
                reach
                for part, measure in zip(parts, bar, strict=True)
                for reach in part.read(measure, start)
            ]
            meter = next((p.attributes.meter for p in parts if p.attributes.meter), None)
            length = bar_length(reaches, meter, opening=not start)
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
    if keyed := [part.attributes for part in parts if part.attributes.keys]:
        written.keys = min(keyed, key=lambda attributes: attributes.transposes).keys
    return [written.score()]
