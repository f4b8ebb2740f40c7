"""The symbols in a line of ABC music, and what each does to its voice."""

import re
from collections.abc import Iterator

from descant_engine.formats import abc_fields
from descant_engine.formats.abc_book import QUOTED
from descant_engine.formats.abc_text import unescaped
from descant_engine.formats.abc_voice import Voice
from descant_engine.formats.limits import check_notes
from descant_engine.formats.notation import JUMP, JUMPS, WrittenScore, transposed_chord
from descant_engine.music import Chord

LENGTH = r"(?:\ *\d{1,6})?(?:\ */{1,8}(?:\ *\d{1,6})?)?"
"""Programs that write a token at a time, such as folk-rnn, put spaces inside it."""
WORDS = r"""(?=[^!+|"]{0,40}?(?:[h-tw]|[A-Z]\.))[^!+|"]{1,40}"""
"""What tells a decoration with spaces from the notes between two of ABC 1.6's line breaks."""
MARK = rf"![^!|\s]*! | !{WORDS}! | \+[^+|\s\"\[\]]{{1,40}}\+ | \+{WORDS}\+"
TOKEN = re.compile(
    rf"""(?P<note>(?:(?P<sign>\^\^|__|[\^_=])\ ?)?(?P<letter>[A-Ga-gzx])(?P<octave>(?:\ ?[,'])*)
        (?P<length>{LENGTH}))
    | (?P<ignored>[\s`\\$y)Y*]+ | \.(?=[|:]))
    | (?P<quoted>{QUOTED}) | (?P<grace>\{{[^{{}}]*\}}) | (?P<slur>\((?!\ ?[1-9]))
    | (?P<field>\[[A-Za-z]:(?:"[^"\n]{{0,200}}"|[^\]\[])*+\])
    | (?P<bar>(?P<barline>(?::+\ ?)?(?:\[?\|+\]?)+:*|::+)(?:\ ?(?P<passes>\d[\d,-]*))?)
    | (?P<ending>\[(?:\ ?\d[\d,-]*|"\d[\d,.\ -]*"))
    | (?P<tie>-) | (?P<broken>>{{1,3}}|<{{1,3}}) | (?P<overlay>&)
    | (?P<tuplet>\(\ ?[1-9]\d?(?::\d{{0,2}}){{0,2}})
    | (?P<mark>[.~H-Wh-w] | {MARK}) | (?P<line_break>!)
    | (?P<chord>\[) | (?P<chord_end>\](?P<chord_length>{LENGTH}))
    | (?P<silence>[ZX](?:\ ?\d{{1,3}})?) | (?P<stray>.)""",
    re.VERBOSE,
)
OLD_CHORD = re.compile(
    rf"\+(?!f+\+)((?:\ *[\^_=]*[A-Ga-g][,']*[\d/]*-?){{1,9}})\ *\+ | {QUOTED} | {MARK}", re.VERBOSE
)
"""As ABC 1.6 wrote them. `+ff+` is a dynamic, and a plus sign in other text is passed over."""
MARKS = {
    "breath marks": r".*(breath|phrase).*",
    "dynamics": r"[pf]+|m[pf]|sfz|(cresc|dimin).*|[<>][()]",
    "ornaments": r"[~MPT]|.*(trill|mordent|turn|roll|slide|arpeggio).*",
    "articulations": r"[.Luv>]|accent|emphasis|tenuto|staccato|marcato|wedge|.*bow",
    JUMPS: r"[OS]|D\. ?[CS]\..*|(?i:.*(coda|segno|capo|fine))",
}
CHORD_LIKE = re.compile(r"\(?(?:[A-G](?![A-Za-z]{3})|[A-Z]\w?\d|[b#]?[IViv]+(?![a-z])|/[A-Ga-g])")
"""The start of a symbol that may be a chord, though Descant does not understand it."""
PROSE = re.compile(r"\b[A-Za-z]{4,} | [A-Za-z]{4,}|(?i:\(?end|bis)")


def tokens(line: str) -> Iterator[re.Match[str]]:
    if "+" in line:
        line = OLD_CHORD.sub(lambda found: f"[{found[1]}]" if found[1] else found[0], line)
    return TOKEN.finditer(line)


def apply(token: re.Match[str], voice: Voice, written: WrittenScore) -> None:
    kind, text = token.lastgroup, token[0]
    if kind == "note":
        voice.note(*token.group("sign", "letter", "octave", "length"))
    elif kind == "bar":
        if voice.fermata:
            written.left_out.add("fermatas on barlines")
        voice.barline()
        _repeat_signs(voice, token["barline"].replace(" ", ""), token["passes"])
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
        _mark(voice.context.symbols.get(text) or text.strip("!+"), voice, written)
    elif kind == "chord":
        voice.in_chord, voice.last, voice.spellings = True, [], []
    elif kind == "chord_end":
        voice.advance(abc_fields.length(token["chord_length"].replace(" ", "")))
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
        JUMP.match(text) or PROSE.search(text) or not CHORD_LIKE.match(text)
    )
    if text[0] in "^_<>@" or unsigned:
        written.left_out.add(JUMPS if JUMP.search(text) else "annotations")
    else:
        voice.symbols.append(transposed_chord(chord, voice.context.signature, voice.context.shift))


def _mark(name: str, voice: Voice, written: WrittenScore) -> None:
    if name == "H" or "fermata" in name:
        voice.fermata = voice.breath = True
        return
    kinds = (kind for kind, names in MARKS.items() if re.fullmatch(names, name))
    written.left_out.add(kind := next(kinds, "other marks"))
    voice.breath |= kind == "breath marks"
