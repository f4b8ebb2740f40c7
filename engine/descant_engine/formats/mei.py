"""MEI, versions 3 to 5, in common notation. Each staff is a part, and movements run on."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from descant_engine.errors import DescantError
from descant_engine.formats.mei_part import PartReader
from descant_engine.formats.mei_text import header_of, left_out
from descant_engine.formats.mei_tree import plain
from descant_engine.formats.notation import WrittenScore
from descant_engine.formats.xml_documents import parse_xml
from descant_engine.music import Score


def read(data: bytes, name: str) -> list[Score]:
    root = parse_xml(data)
    if not re.fullmatch(r"(\{.*\})?(mei|meiCorpus|meiHead|music)", root.tag):
        raise DescantError("it is XML, but not an MEI score.")
    try:
        root = plain(root)
        pieces = [music for music in root.iter("music") if music.find("body") is not None]
        if not pieces:
            raise DescantError("it has no music, only a header.")
        heads = {mei.find("music"): mei for mei in root.iter("mei")}
        scores = [_score(music, heads.get(music, root), name) for music in pieces]
    except RecursionError as error:
        raise DescantError("its elements are nested too deeply, or copy themselves.") from error
    if len(scores) > 1:
        return [replace(score, name=f"{name}-{at}") for at, score in enumerate(scores, 1)]
    return scores


def _score(music: Element, document: Element, name: str) -> Score:
    if any(music.find(f".//{tag}") is not None for tag in ("mensur", "neume", "nc", "tabGrp")):
        raise DescantError("it is in mensural notation, neumes or tablature, which are not read.")
    written = WrittenScore(name, header=header_of(document, music), left_out=left_out(music))
    parts: list[PartReader] = []
    start = 0.0
    for movement in music.iterfind("body//mdiv"):
        # Separate parts each run from the start of the movement, and the longest gives the bars.
        sources = movement.findall("score") or movement.findall("parts/part")
        parts += [PartReader(written) for _ in sources[len(parts) :]]
        bars = [part.read(source, start) for part, source in zip(parts, sources, strict=False)]
        if longest := max(bars, key=len, default=[]):
            written.measures += longest
            start = longest[-1].start + longest[-1].length
    written.staves = [staff for part in parts for staff in part.finish()]
    # Horns and trumpets are often written with no signature, so concert pitch is asked first.
    keyed = [staff for part in parts for staff in part.definitions.staves.values() if staff.keys]
    if keyed:
        written.keys = min(keyed, key=lambda staff: staff.transposition % 12 != 0).keys
    return written.score()
