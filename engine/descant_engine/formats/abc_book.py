"""An ABC file's tunes, apart from one another and from the prose around them."""

import re
from collections.abc import Iterator

from descant_engine.errors import DescantError

FIELD = re.compile(r"(?![A-Ga-gxzZ]:[|:])([A-Za-z+]):(.*)|%%(.*)")
"""A line of music may start like a field, with a note and a repeat sign."""
QUOTED = r'"(?:\\\\|\\"(?=[^"]*")|[^"])*"'
TEXT_BLOCK = re.compile(r"(?ms)^[ \t]*%%begin(?:(?!%%begin).)*?^[ \t]*%%end[^\n]*\n?")
ENCLOSED = re.compile(rf"{QUOTED}|![^!|]*!|\+[^+|]*\+|\[[A-Za-z]:[^\]\[]*\]|%.*")
WORDY = frozenset("hijlmnopqrstw")
"""Half of the letters of any prose. They name no note, and none of the usual decorations."""


def split(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each tune's X: number, if any, and its lines, with the file header's fields before them."""
    text = TEXT_BLOCK.sub("", "\n".join(line.strip() for line in text.splitlines()))
    header, *numbered = re.split(r"(?m)^X ?:", text)
    if not (numbered or re.search(r"K:|\|", header)):
        raise DescantError("it is not ABC: there is no X: or K: line.")
    opening = re.split(r"(?m)^[TK]:", header)[0]
    if not numbered or (re.search(r"(?m)^K:", header) and any(map(_barred, header.split("\n")))):
        header, unnumbered = opening.rpartition("\n\n")[0], list(_tunes(header, numbered=False))
    else:
        unnumbered = []
    shared = re.findall(r"(?m)^(?:[LMIBCORSZU]:|%%).*", header)[:100]
    for at, lines in enumerate(unnumbered):
        yield "", shared * bool(at) + lines
    for passage in numbered:
        label, _, rest = passage.partition("\n")
        for at, lines in enumerate(_tunes(rest, numbered=True)):
            yield "" if at else label.partition("%")[0].strip(), shared + lines


def _tunes(text: str, numbered: bool) -> Iterator[list[str]]:
    """More than one, where a new header follows the music with no X: to announce it."""
    lines: list[str] = []
    music_end, keyed = 0, False
    for line in text.split("\n"):
        lines.append(line)
        if _barred(line):
            music_end = len(lines)
        elif line.startswith("K:"):
            if keyed and (start := _new_header(lines, music_end, numbered)):
                yield lines[:start]
                lines = lines[start:]
            music_end, keyed = len(lines), True
    yield lines


def _new_header(lines: list[str], music_end: int, numbered: bool) -> int | None:
    """Where a header starts after the music, unless it only opens a section or a voice."""
    after = lines[music_end:]
    fields = [line[:2] for line in after]
    opener = "T:" if "T:" in fields or numbered else "M:"
    if opener not in fields or (opener == "M:" and {"V:", "P:"}.intersection(fields)):
        return None
    at = fields.index(opener)
    if blanks := [index for index in range(at) if not after[index]]:
        return music_end + blanks[-1]
    return music_end + at if opener == "T:" and not numbered else None


def without_prose(lines: list[str]) -> tuple[list[str], bool]:
    """A tune's fields, comments and music, and whether there was anything else."""
    header = next((at for at, line in enumerate(lines) if line.startswith("K:")), 0)
    last = max((at for at, line in enumerate(lines) if _barred(line)), default=len(lines))
    ending = ENCLOSED.sub("", lines[last]).rstrip("\\$! ") if last < len(lines) else ""
    closed = ending.endswith(("||", "|]", ":|"))
    kept, ended, dropped = [], False, False
    for at, line in enumerate(lines):
        if at > header and not line:
            ended = True  # By the standard. But people leave blanks between lines of music too.
        elif FIELD.match(line) or line.startswith("%"):
            if not ended or at < last or line.startswith(("W:", "w:", "% phrase")):
                kept.append(line)
        elif _barred(line) and not (at < header and _is_prose(line)):
            music, bar, tail = line.rpartition("|")
            wordy = tail.count('"') % 2 == 0 and "%" not in music and _is_prose(tail)
            kept.append(music + bar + re.split(r"[^\]:]", tail)[0] if wordy else line)
            ended, dropped = False, dropped or wordy
        elif at < header or _is_prose(line) or (at > last and (closed or ended)):
            dropped |= bool(line)
        elif not (ended and re.search(r"\w[.?]|^\d", line)):
            kept.append(line)
    return kept, dropped


def _barred(line: str) -> bool:
    """Whether it is music with a barline. Words may follow the last one."""
    if "|" not in line or FIELD.match(line):
        return False
    music, bar, _ = ENCLOSED.sub("", line).rpartition("|")
    return bool(bar) and (WORDY.isdisjoint(music) or not _is_prose(line))


def _is_prose(text: str) -> bool:
    if WORDY.isdisjoint(text):
        return False
    letters = re.findall("[A-Za-z]", ENCLOSED.sub("", text))
    wordy = sum(letter in WORDY for letter in letters)
    return wordy >= max(len(letters) / 4, 2)
