"""What a Humdrum file holds beside its notes: reference records, sections and chord symbols."""

import html
import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from descant_engine.formats.musicxml_chord_reader import SUFFIXES
from descant_engine.formats.notation import WrittenScore
from descant_engine.music import NO_CHORD, Chord, Header

ROLES = {"COM": "composer", "LYR": "lyricist", "LAR": "arranger", "YEC": "rights", "SMS": "source"}
LEFT_OUT = {
    "grace notes": "qQ",
    "ornaments": "TtMmWwS$O:",
    "slurs": "(",
    "articulations": "'`~^\"vu",
    "breath marks": ",",
}


def unescaped(text: str) -> str:
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


def header_of(records: list[str], verbatim: bool) -> Header:
    found = (re.match(r"!!!([A-Za-z]+)\d*(@@?\w+)?:(.*)", record) for record in records)
    # One @ marks a translation, and two the original language.
    ordered = sorted(filter(None, found), key=lambda record: (record[2] or "").count("@") == 1)
    title, credits, verses = "", [], []
    for record in ordered:
        code, text = record[1], unescaped(record[3].strip())
        if code == "verse":
            verses.append(text)
        elif code == "OTL":
            title = title or text
        elif code in ROLES and text:
            credits.append((ROLES[code], text))
        elif code == "ONB" and verbatim:
            role, _, text = text.partition(": ")
            credits.append((role, text))
    return Header(title, tuple(credits), tuple(verses))


def left_out(signs: set[str]) -> set[str]:
    return {name for name, marks in LEFT_OUT.items() if signs.intersection(marks)}


def chord_symbol(token: str) -> Chord:
    """A **mxhm token: a symbol, or a root and a MusicXML kind, as in `B- minor-seventh/F`."""
    found = re.fullmatch(r"([A-G][#-]*)(?: ([a-z\d-]+))?(?:/([A-G][#-]*))?", token)
    if not found or (found[2] or "major") not in SUFFIXES:
        return NO_CHORD if token.endswith(" none") else Chord.parse(unescaped(token))
    root, bass = (name.replace("-", "b") for name in (found[1], found[3] or found[1]))
    return Chord.parse(f"{root}{SUFFIXES[found[2] or 'major']}/{bass}")


@dataclass
class Sections:
    """Labels such as `*>A`, and their order, such as `*>[A,A1,A,A2]`. `A1` is an ending of `A`."""

    labels: dict[float, str] = field(default_factory=dict)
    order: list[str] = field(default_factory=list)

    def add(self, text: str, onset: float) -> None:
        if text.startswith("["):
            self.order = [label.strip() for label in text.strip("[]").split(",")]
        elif "[" not in text:
            self.labels[onset] = text

    def mark_endings(self, written: WrittenScore) -> None:
        signs, section = written.signs, None
        for onset, label in self.labels.items():
            signs.bracket_ends.add(onset)
            if section and (number := label.removeprefix(section)) != label and number.isdecimal():
                after = [then for first, then in pairwise(self.order) if first == section]
                passes = [str(time) for time, then in enumerate(after, 1) if then == label]
                signs.bracket(onset, ",".join(passes) or number)
            else:
                section = label
        # Only the order says that a section is played more than twice. A da capo does not count.
        onsets = {label: onset for onset, label in self.labels.items()}
        played, furthest = Counter[float](), 0.0
        for onset in (onsets[label] for label in self.order if label in onsets):
            furthest = max(furthest, onset)
            played[onset] += onset == furthest
        starts = sorted(self.labels)
        for end in signs.closes if starts else ():
            start = starts[max(bisect_left(starts, end) - 1, 0)]
            signs.closes[end] = max(played[start], signs.closes[end])
        if len(self.order) > len(set(self.order)) and not signs.closes:
            written.left_out.add("the order of sections")
