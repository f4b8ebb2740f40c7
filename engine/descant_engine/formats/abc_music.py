"""The symbols in a line of ABC music, and what each does to its voice."""

import re
from collections.abc import Iterator

from descant_engine.formats import abc_fields
from descant_engine.formats.abc_text import unescaped
from descant_engine.formats.abc_voice import Voice
from descant_engine.formats.limits import check_notes
from descant_engine.formats.notation import JUMP, JUMPS, WrittenScore
from descant_engine.music import Chord

TOKEN = re.compile(
    r"""(?P<note>(?P<sign>\^\^|__|[\^_=])?(?P<letter>[A-Ga-gzx])(?P<octave>[,']*)
        (?P<length>\d{0,6}/{0,8}\d{0,6}))
    | (?P<ignored>[\s`\\$y)Y*]+ | \.(?=[|:]))
    | (?P<quoted>"(?:\\"(?=[^"]*")|[^"])*") | (?P<grace>\{[^{}]*\}) | (?P<slur>\((?!\d))
    | (?P<field>\[[A-Za-z]:[^\]\[]*\])
    | (?P<bar>(?P<barline>:*(?:\[?\|+\]?)+:*|::+)(?P<passes>\d[\d,-]*)?)
    | (?P<ending>\[(?:\d[\d,-]*|"\d[\d,.\ -]*"))
    | (?P<tie>-) | (?P<broken>>{1,3}|<{1,3}) | (?P<overlay>&)
    | (?P<tuplet>\([1-9]\d?(?::\d{0,2}){0,2})
    | (?P<mark>[.~H-Wh-w] | ![^!|\s]*! | \+[a-z][a-z()]*\+) | (?P<line_break>!)
    | (?P<chord>\[) | (?P<chord_end>\](?P<chord_length>\d{0,6}/{0,8}\d{0,6}))
    | (?P<silence>[ZX]\d{0,3}) | (?P<stray>.)""",
    re.VERBOSE,
)
OLD_CHORD = re.compile(r"\+(?!f+\+)((?:[\^_=]*[A-Ga-g][,']*[\d/]*){2,9})\+")
"""As ABC 1.6 wrote them. `+ff+` is a dynamic."""
MARKS = {
    "breath marks": r".*(breath|phrase).*",
    "dynamics": r"[pf]+|m[pf]|sfz|(cresc|dimin).*|[<>][()]",
    "ornaments": r"[~MPT]|.*(trill|mordent|turn|roll|slide|arpeggio).*",
    "articulations": r"[.Luv>]|accent|emphasis|tenuto|staccato|marcato|wedge|.*bow",
    JUMPS: r"[OS]|D\.[CS]\..*|.*(coda|segno|capo|fine)",
}
PROSE = re.compile(r"\b[A-Za-z]{4,} | [A-Za-z]{4,}")


def tokens(line: str) -> Iterator[re.Match[str]]:
    return TOKEN.finditer(OLD_CHORD.sub(r"[\1]", line) if "+" in line else line)


def apply(token: re.Match[str], voice: Voice, written: WrittenScore) -> None:
    kind, text = token.lastgroup, token[0]
    if kind == "note":
        voice.note(*token.group("sign", "letter", "octave", "length"))
    elif kind == "bar":
        voice.barline()
        _repeat_signs(voice, token["barline"], token["passes"])
        check_notes(len(voice.staff.notes))
    elif kind == "ending":
        voice.signs.bracket(voice.now, text)
    elif kind == "quoted":
        _quoted(text[1:-1].strip(), voice, written)
    elif kind == "tie":
        voice.tie()
    elif kind == "broken":
        voice.break_rhythm(text)
    elif kind == "tuplet":
        voice.tuplet = voice.context.tuplet(text[1:])
    elif kind == "mark":
        _mark(text.strip("!+"), voice, written)
    elif kind == "chord":
        voice.in_chord, voice.last, voice.spellings = True, [], []
    elif kind == "chord_end":
        voice.advance(abc_fields.length(token["chord_length"]))
    elif kind == "overlay":
        voice.overlay()
    elif kind == "silence":
        voice.rest_bars(int(text[1:] or 1))
    else:
        written.left_out.add("slurs" if kind == "slur" else "grace notes")


def _repeat_signs(voice: Voice, barline: str, passes: str | None) -> None:
    if barline != "|":
        drawn = barline.strip(":")
        if barline.startswith(":"):
            voice.signs.closes[voice.now] = 1 + barline.index(drawn) if drawn else 2
        if barline.endswith(":"):
            voice.signs.opens.add(voice.now)
        if len(drawn) > 1 and drawn != "[|]":
            voice.signs.double_bars.add(voice.now)
    if passes:
        voice.signs.bracket(voice.now, passes)


def _quoted(text: str, voice: Voice, written: WrittenScore) -> None:
    if not text:
        return
    chord = Chord.parse(unescaped(text))
    # People often leave off the sign that makes a text an annotation.
    unsigned = not (chord.understood or written.verbatim) and (
        JUMP.match(text) or PROSE.search(text)
    )
    if text[0] in "^_<>@" or unsigned:
        written.left_out.add(JUMPS if JUMP.search(text) else "annotations")
    else:
        voice.symbols.append(chord)


def _mark(name: str, voice: Voice, written: WrittenScore) -> None:
    if name == "H" or "fermata" in name:
        voice.fermata = voice.breath = True
        return
    kinds = (kind for kind, names in MARKS.items() if re.fullmatch(names, name))
    written.left_out.add(kind := next(kinds, "other marks"))
    voice.breath |= kind == "breath marks"
