"""The text of an MEI score: its title and credits, its words, and the marks left out."""

from xml.etree.ElementTree import Element

from descant_engine.formats.notation import JUMP, JUMPS
from descant_engine.formats.written_notes import Extenders, Note
from descant_engine.music import Header

ROLES = {"composer": "composer", "creator": "composer", "lyricist": "lyricist"}
ROLES |= {"arranger": "arranger", "poet": "lyricist", "librettist": "lyricist"}
LEFT_OUT = {
    "grace notes": "graceGrp grace",
    "ornaments": "trill mordent turn ornam arpeg bTrem gliss",
    "dynamics": "dynam hairpin",
    "slurs": "slur phrase",
    "articulations": "artic",
    "breath marks": "breath caesura",
    "fingerings and bowings": "fing",
    "rehearsal marks": "reh",
    "figured bass": "fb",
    "pedal marks": "pedal",
    "marks to copy another passage": "cpMark",
    JUMPS: "repeatMark",
}


def text_of(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def header_of(document: Element, music: Element) -> Header:
    title, credits = "", list[tuple[str, str]]()
    for statement in document.iterfind("meiHead/fileDesc/titleStmt"):
        for heading in statement.findall("title")[:1]:
            title = " ".join((heading.text or "").split()) or text_of(heading)
        for item in statement.iterfind("*"):
            people = [item] if item.tag in ROLES else item.iterfind(".//*[@role]")
            roles = ((ROLES.get(p.tag) or ROLES.get(p.get("role", "")), p) for p in people)
            credits += [(role, text_of(person)) for role, person in roles if role]
    if not title and (printed := music.find(".//pgHead//rend[@halign='center']")) is not None:
        title = text_of(printed)
    rights = document.iterfind("meiHead/fileDesc/pubStmt/availability")
    credits += [("rights", text_of(item)) for item in rights]
    verses = tuple(text_of(line) for line in music.iterfind(".//lg/l"))
    return Header(title, tuple(dict.fromkeys(credit for credit in credits if credit[1])), verses)


def left_out(music: Element) -> set[str]:
    used = {name for item in music.iter() for name in (item.tag, *item.attrib)}
    names = {name for name, marks in LEFT_OUT.items() if used.intersection(marks.split())}
    texts = [
        text for tag in ("dir", "tempo") for item in music.iter(tag) if (text := text_of(item))
    ]
    return names | {JUMPS if JUMP.search(text) else "annotations" for text in texts}


def sing(note: Note, event: Element, extenders: Extenders) -> None:
    """Give a note the words of its element or chord, and hold the syllables that extend over it."""
    lines = {}
    note.sing(1, event.get("syl", ""))
    for holder in event.iter():
        verses = [each for each in holder if each.tag in ("verse", "refrain")]
        for place, verse in enumerate(verses or [holder] * (holder.tag in ("note", "chord")), 1):
            if syllables := verse.findall(".//syl" if verses else "syl"):
                label = verse.get("n", "") if verses else ""
                number, last = int(label) if label.isdecimal() else place, syllables[-1]
                text = " ".join(filter(None, map(text_of, syllables)))
                if text and (last.get("wordpos") in ("i", "m") or last.get("con") == "d"):
                    text = text.removesuffix("-") + "-"
                elif last.get("con") == "u" or text[1:].endswith("_"):
                    text, lines[number] = text.rstrip("_") or text, False
                note.sing(number, text)
    extenders.pass_over(note, lines)
