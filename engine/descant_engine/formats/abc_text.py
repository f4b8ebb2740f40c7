"""The text of an ABC tune: its escapes, its title and credits, and the words under its notes."""

import html
import re
import unicodedata
from dataclasses import dataclass, field

from descant_engine.formats.limits import check_verses
from descant_engine.formats.notation import WrittenScore
from descant_engine.formats.written_notes import HELD, Note
from descant_engine.music import Header

ROLES = {"T": "subtitle", "C": "composer", "S": "source", "O": "origin", "R": "rhythm"}
ROLES |= {"Z": "transcriber", "B": "book"}
LABELS = (
    ("C", "lyricist", re.compile(r"(?i)(?:words|lyrics|text)(?::| by\b)\s*")),
    ("C", "arranger", re.compile(r"(?i)arr(?:\.|:|anged by\b)\s*")),
    ("C", "rights", re.compile(r"(?i)(?=copyright\b|©)")),
    ("N", "rights", re.compile(r"rights:\s*")),
)
ACCENTS = dict(
    zip("`'^~\"cuvH", "\u0300\u0301\u0302\u0303\u0308\u0327\u0306\u030c\u030b", strict=True)
)
LETTERS = {"ss": "ß", "ae": "æ", "AE": "Æ", "oe": "œ", "OE": "Œ", "aa": "å", "AA": "Å"}
LETTERS |= {"/o": "ø", "/O": "Ø"}
ESCAPE = re.compile(
    rf"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{{4}})|\\([`'^~\"cuvH])([A-Za-z])|\\({'|'.join(LETTERS)})"
    r"|\\([-\\&\"_*|~])|&#?\w+;"
)
SYLLABLE = re.compile(r"((?:\\.|[^\s\-_*|\\])+)(-?)|[-_*|]")


def unescaped(text: str) -> str:
    """With TeX-style accents, HTML entities and Unicode escapes as the letters that they mean."""

    def plain(found: re.Match[str]) -> str:
        code, accent, letter, ligature, sign = found.groups()
        if accent:
            joined = unicodedata.normalize("NFC", letter + ACCENTS[accent])
            return joined if len(joined) == 1 else found[0]
        return (
            chr(int(code, 16)) if code else LETTERS.get(ligature) or sign or html.unescape(found[0])
        )

    return ESCAPE.sub(plain, text)


def header_of(fields: list[tuple[str, str]], written: WrittenScore) -> Header:
    title, credits, verses = "", [], []
    for letter, escaped in fields:
        text = " ".join(unescaped(escaped).split())
        labels = [(role, label.match(text)) for own, role, label in LABELS if own == letter]
        if letter == "W":
            verses.append(text)
        elif letter == "T" and not title:
            title = text
        elif labelled := next(((role, text[at.end() :]) for role, at in labels if at), None):
            credits.append(labelled)
        elif letter in ROLES:
            credits.append((ROLES[letter], text))
        elif letter == "N" and written.verbatim:
            role, _, text = text.partition(": ")
            credits.append((role, text))
        elif text:
            written.left_out.add("background notes")
    return Header(title, tuple(credit for credit in credits if credit[1]), tuple(verses))


@dataclass
class Underlay:
    """Sets one voice's `w:` lines under its notes. Adjacent lines are verses."""

    notes: list[tuple[Note, int]] = field(default_factory=list)
    """With their bars. Rests take no syllable, and each piece of a tied note takes one."""
    line: tuple[int, int] = (0, 0)
    """The first note and bar of the latest line of music."""
    start: tuple[int, int] = (0, 0)
    """Likewise, of the music that the latest words went under."""
    stop: int = 0
    verse: int = 0

    def add(self, text: str) -> bool:
        """Returns whether every syllable found a note."""
        tokens = _tokens(text)
        if self.stop == len(self.notes):
            self.verse += 1
            check_verses(self.verse)
        else:
            # Words may wait for several lines of music, or follow lines that have none.
            count = sum(token != "|" for token in tokens)
            waited = count - (len(self.notes) - self.line[0]) > (self.line[0] - self.stop) / 2
            earlier = self.stop < self.line[0] and waited
            self.start = (self.stop, self.notes[self.stop][1]) if earlier else self.line
            self.stop, self.verse = len(self.notes), 1
        at, bar = self.start
        for token in tokens:
            if token == "|":
                bar += 1
                while at < self.stop and self.notes[at][1] < bar:
                    at += 1
            elif at < self.stop:
                note, bar = self.notes[at]
                note.sing(self.verse, token)
                at += 1
            elif token not in ("", HELD):
                return False
        return True


def _tokens(text: str) -> list[str]:
    """What each note takes, with `|` to move on to the next bar."""
    tokens: list[str] = []
    latest = None
    for found in SYLLABLE.finditer(text):
        if found[1]:
            latest = len(tokens)
            tokens.append(unescaped(re.sub(r"(?<!\\)~", " ", found[1])).strip() + found[2])
            continue
        if found[0] == "-" and latest is not None:
            tokens[latest] = tokens[latest].removesuffix("-") + "-"
        tokens.append({"*": "", "|": "|"}.get(found[0], HELD))
    return tokens
