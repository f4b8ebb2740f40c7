"""What music21 does not read from MEI: credits, words, chords, repeats and bar numbers."""

import re
from xml.etree.ElementTree import Element

from descant_engine.formats.mei_plain import ID, MEI
from descant_engine.formats.notation import JUMPS, WrittenScore
from descant_engine.formats.written_bars import SLACK
from descant_engine.music import TICKS, Chord, Header, Meter

ROLES = ("composer", "lyricist", "arranger")
LEFT_OUT = {
    "grace notes": "graceGrp",
    "ornaments": "trill mordent turn ornam arpeg bTrem",
    "dynamics": "dynam hairpin",
    "slurs": "slur phrase",
    "articulations": "artic",
    "annotations": "dir tempo",
    "figured bass": "fb",
    "pedal marks": "pedal",
    JUMPS: "repeatMark",
}


def header_of(root: Element) -> Header:
    if (statement := root.find(f".//{MEI}titleStmt")) is None:
        return Header()
    title = " ".join(statement.findtext(f"{MEI}title", "").split())
    roles = ((item.get("role") or item.tag.removeprefix(MEI), item) for item in statement.iter())
    named = ((role.replace("creator", "composer"), _text(item)) for role, item in roles)
    return Header(title, tuple(dict.fromkeys(c for c in named if c[0] in ROLES and c[1])))


def left_out(music: Element) -> set[str]:
    used = {name for item in music.iter() for name in (item.tag.removeprefix(MEI), *item.attrib)}
    used |= {"graceGrp"} if "grace" in used else set()
    return {name for name, marks in LEFT_OUT.items() if used.intersection(marks.split())}


def words_by_id(music: Element) -> dict[str, dict[int, str]]:
    """Each sung note's or chord's syllables, by verse."""
    words = {}
    for number, event in enumerate((*music.iter(f"{MEI}note"), *music.iter(f"{MEI}chord"))):
        verses = event.findall(f"{MEI}verse") or [event]
        sung = {
            int(verse.get("n", place)): " ".join(map(_text, syllables))
            + "-" * (syllables[-1].get("wordpos") in ("i", "m") or syllables[-1].get("con") == "d")
            for place, verse in enumerate(verses, 1)
            if (syllables := verse.findall(f"{MEI}syl"))
        }
        if sung:
            words[event.attrib.setdefault(ID, f"sung-{number}")] = sung
    return words


def label_measures(music: Element) -> None:
    """Note on each measure the number and the ending that `make_plain` takes away."""
    for measure in music.iter(f"{MEI}measure"):
        measure.set("number", measure.get("n", ""))
    for ending in music.iter(f"{MEI}ending"):
        if measures := ending.findall(f".//{MEI}measure"):
            measures[0].set("opens-ending", ending.get("label") or ending.get("n", ""))
            measures[-1].set("closes-ending", "true")


def read_measures(music: Element, written: WrittenScore) -> None:
    signs, previous, held = written.signs, None, set[int]()
    measures = zip(music.iter(f"{MEI}measure"), written.measures, strict=False)
    for index, (measure, bar) in enumerate(measures):
        end, beat = bar.start + bar.length, (bar.meter or Meter()).beat
        if measure is not previous and (number := re.match(r"\d{1,6}", measure.attrib["number"])):
            written.measures[index] = bar._replace(number=int(number[0]))
        previous = measure  # A long rest stands once for each of its bars.
        for side, onset in (("left", bar.start), ("right", end)):
            if measure.get(side) in ("rptstart", "rptboth"):
                signs.opens.add(onset)
            if measure.get(side) in ("rptend", "rptboth"):
                signs.closes[onset] = 2
        signs.bracket(bar.start, measure.get("opens-ending", ""))
        if measure.get("closes-ending"):
            signs.bracket_ends.add(end)
        for sign in measure:
            onset = bar.start + (float(sign.get("tstamp", 1)) - 1) * beat
            if sign.tag == f"{MEI}harm" and sign.find(f"{MEI}fb") is None:
                if "tstamp" in sign.attrib and _text(sign):
                    written.add_chords([Chord.parse(_text(sign))], onset, 0)
                else:
                    written.left_out.add("chord symbols with no beat")
            elif sign.tag == f"{MEI}tempo" and (tempo := sign.get("midi.bpm")):
                written.tempos[max(onset, bar.start)] = float(tempo)
            elif sign.tag == f"{MEI}fermata" and "tstamp" in sign.attrib:
                written.staves[0].breaths.append(onset + SLACK)
                held.add(round(onset * TICKS))
    for note in (note for staff in written.staves for note in staff.notes):
        note.fermata |= round(note.onset * TICKS) in held


def _text(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())
