"""Rewriting MEI in the few elements that music21 reads. It drops or fails on many others."""

from xml.etree.ElementTree import Element

from descant_engine.formats.limits import check_notes

MEI = "{http://www.music-encoding.org/ns/mei}"
ID = "{http://www.w3.org/XML/1998/namespace}id"
WRAPPERS = {"ending", "beam", "bTrem", "ligature", "app", "choice", "subst", "damage", "unclear"}
WRAPPERS |= {"add", "supplied", "corr", "reg", "expan", "sic", "orig", "abbr", "lem", "rdg"}
UNSOUNDED = {"verse", "syl", "del", "graceGrp", "slur", "beamSpan", "artic", "clef"}
EDITED = {"lem", "corr", "reg", "expan"}
"""The readings that an editor prefers, where there is a choice."""


def make_plain(music: Element) -> None:
    for choice in music.iter():
        if _tag(choice) in ("app", "choice"):
            choice[:] = sorted(choice, key=lambda reading: _tag(reading) not in EDITED)[:1]
    for parent in reversed([*music.iter()]):
        parent[:] = [plain for child in parent for plain in _unwrapped(child)]
    _gather_definitions(music)
    _sound_octave_lines(music)
    _tie_notes(music)
    _write_out_bars(music)


def _tag(element: Element) -> str:
    return element.tag.removeprefix(MEI)


def _unwrapped(element: Element) -> list[Element]:
    """What stands for an element, whose own children are plain already."""
    tag = _tag(element)
    if tag in UNSOUNDED:
        return []
    if tag == "fTrem":  # Each of its two notes is written with the length of both.
        element.tag, element.attrib = f"{MEI}tuplet", {"num": "2", "numbase": "1"}
    elif tag == "tuplet" and (notes := int(element.attrib.setdefault("num", "3"))):
        usual = 3 if notes in (2, 4) else 2 ** (notes.bit_length() - 1)
        element.attrib.setdefault("numbase", str(usual))
    return [*element] if tag in WRAPPERS else [element]


def _tie_notes(music: Element) -> None:
    """Of two ties that meet at a note, music21 would keep only one."""
    ties = [*music.iter(f"{MEI}tie")]
    starts, stops = ({tie.attrib.pop(end, "") for tie in ties} for end in ("startid", "endid"))
    for tie in ties:
        tie.tag = f"{MEI}annot"
    for event in (*music.iter(f"{MEI}note"), *music.iter(f"{MEI}chord")):
        name, marks = f"#{event.get(ID)}", event.get("tie", "")
        on, off = name in starts or "i" in marks, name in stops or "t" in marks
        if on or off:
            event.set("tie", "m" if "m" in marks or (on and off) else "i" if on else "t")


def _write_out_bars(music: Element) -> None:
    """Give each bar of a long rest its own element, and each bar-repeat sign its notes."""
    latest: dict[tuple[str | None, str | None], list[Element]] = {}
    written = 0
    for section in [*music.iter(f"{MEI}section")]:
        children = []
        for child in section:
            bars = 1
            if _tag(child) == "measure":
                child.attrib.pop("n", None)  # Music21 fails on a number such as 8a.
                for rest in child.iter(f"{MEI}multiRest"):
                    bars, rest.tag = int(rest.get("num", 1)), f"{MEI}mRest"
                for staff in child.iterfind(f"{MEI}staff"):
                    for layer in staff.iterfind(f"{MEI}layer"):
                        voice = staff.get("n"), layer.get("n")
                        if layer.find(f"{MEI}mRpt") is not None:
                            layer[:] = latest.get(voice, [])
                        latest[voice] = [*layer]
                check_notes(written := written + bars * len([*child.iter(f"{MEI}layer")]))
            children += [child] * bars
        section[:] = children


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
