"""The text of a MusicXML score: its title and credits, its words, and the marks left out."""

import re
from xml.etree.ElementTree import Element

from descant_engine.formats.notation import JUMP, JUMPS
from descant_engine.formats.written_notes import HELD, Extenders, Note
from descant_engine.music import Header

PLACEHOLDER = re.compile(
    r"Music21( Fragment)?|.*\.(mxl|xml|musicxml)|Untitled score|Composer / arranger"
)
"""What programs write where the user gave nothing."""
LEFT_OUT = {
    "grace notes": "grace",
    "cue notes": "cue",
    "ornaments": "trill-mark turn inverted-turn mordent inverted-mordent tremolo arpeggiate"
    " glissando slide wavy-line",
    "dynamics": "dynamics wedge",
    "slurs": "slur",
    "articulations": "staccato staccatissimo accent strong-accent tenuto detached-legato spiccato",
    "breath marks": "breath-mark caesura",
    "fingerings and bowings": "technical",
    "pedal marks": "pedal",
    "rehearsal marks": "rehearsal",
    "figured bass": "figured-bass",
    "chord diagrams": "frame",
    "drums": "unpitched",
    JUMPS: "segno coda",
}


def header_of(root: Element) -> Header:
    named = [
        ("title", root.findtext("work/work-title")),
        ("title", root.findtext("movement-title")),
    ]
    for item in root.iterfind("identification/*"):
        if item.tag == "creator":
            named.append((item.get("type", "").replace("poet", "lyricist"), item.text))
        elif item.tag == "rights":
            named.append((item.tag, item.text))
        elif item.tag == "source":
            named += [(item.tag, line) for line in (item.text or "").splitlines()]
    credits = [(role, plain) for role, text in named if (plain := _plain(text))]
    # The page often shows what the file's own fields leave empty.
    roles = {role for role, _ in credits}
    for credit in sorted(root.iterfind("credit"), key=_font_size, reverse=True):
        text = _plain(" ".join(words.text or "" for words in credit.iterfind("credit-words")))
        role = credit.findtext("credit-type") or ("title" if _font_size(credit) >= 18 else "")
        known = any(text == other for _, other in credits)
        if text and role not in (*roles, "", "page number", "part name") and not known:
            credits.append((role, text))
    title = next((text for role, text in credits if role == "title"), "")
    typed = {text for role, text in credits if role}
    others = (
        ({"title": "subtitle", "": "composer"}.get(role, role), text)
        for role, text in credits
        if (role, text) != ("title", title) and (role or text not in typed)
    )
    verses = root.iterfind("identification/miscellaneous/miscellaneous-field[@name='verse']")
    return Header(title, tuple(others), tuple(verse.text or "" for verse in verses))


def left_out(root: Element) -> set[str]:
    tags = {element.tag for element in root.iter()}
    names = {name for name, marks in LEFT_OUT.items() if tags.intersection(marks.split())}
    texts = [text for words in root.iter("words") if (text := (words.text or "").strip())]
    names |= {JUMPS if JUMP.search(text) else "annotations" for text in texts}
    if any({"dacapo", "dalsegno", "tocoda"} & set(sound.attrib) for sound in root.iter("sound")):
        names.add(JUMPS)
    return names


def sing(note: Note, lyrics: list[Element], extenders: Extenders) -> None:
    """Give a note its `<lyric>` elements, and hold the syllables that extend over it."""
    lines = {}
    for place, lyric in enumerate(lyrics, 1):
        number = re.search(r"\d{1,4}$", lyric.get("number", ""))
        verse = int(number[0]) if number else place
        while note.words and verse in note.words:
            verse += 1
        pieces = (
            " " if item.tag == "elision" else item.text or ""
            for item in lyric
            if item.tag in ("text", "elision")
        )
        text = " ".join("".join(pieces).split())
        syllabic = [item.text for item in lyric.iterfind("syllabic")]
        if text and syllabic and syllabic[-1] in ("begin", "middle"):
            text = text.removesuffix("-") + "-"
        if (extend := lyric.find("extend")) is not None:
            text = text or HELD
            if extend.get("type") != "stop":
                lines[verse] = extend.get("type") is not None
        note.sing(verse, text)
    extenders.pass_over(note, lines)


def _plain(text: str | None) -> str:
    text = " ".join((text or "").split())
    return "" if PLACEHOLDER.fullmatch(text) else text


def _font_size(credit: Element) -> int:
    sizes = (re.match(r"\d{1,3}", words.get("font-size", "")) for words in credit)
    return max((int(size[0]) for size in sizes if size), default=0)
