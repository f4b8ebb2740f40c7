"""ABC 2.1, a tune for each score. A comment, which neither prints nor plays, lists phrase ends."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from descant_engine.formats.layout import (
    TUPLETS,
    Layout,
    Symbol,
    WrittenBar,
    WrittenStaff,
    lay_out,
    metronome,
    one_line,
    title,
    tuplets,
)
from descant_engine.formats.notation import CREATOR
from descant_engine.music import TICKS, Chord, Key, Score, Spelling
from descant_engine.music.key import signature_alters

ACCIDENTALS = {2: "^^", 1: "^", 0: "=", -1: "_", -2: "__"}
BARS_A_LINE = 4
# fmt: off
CREDITS = {
    "subtitle": "T:", "composer": "C:", "lyricist": "C:Words: ", "arranger": "C:Arr. ",
    "source": "S:", "origin": "O:", "rhythm": "R:", "transcriber": "Z:", "book": "B:",
}
"""Any other role, such as `rights`, is named in an N: field."""
# fmt: on


def write(scores: Sequence[Score]) -> str:
    tunes = ("\n".join(_tune(number, score)) + "\n" for number, score in enumerate(scores, 1))
    return f"%abc-2.1\nI:abc-creator {CREATOR}\n\n" + "\n".join(tunes)


def _tune(number: int, score: Score) -> Iterator[str]:
    layout = lay_out(score, tie_at_signs=True)
    first, staves = layout.bars[0], layout.staves
    yield from (f"X:{number}", f"T:{_text(title(score))}")
    for role, text in sorted(score.header.credits, key=lambda credit: credit[0] != "subtitle"):
        yield CREDITS.get(role, f"N:{_text(role)}: ") + _text(text)
    yield from (f"M:{first.meter}", "L:1/8", _tempo(first, first.start))
    if len(staves) > 1:
        yield from _voice_fields(layout)
    yield _key(first.key) + " clef=bass" * (len(staves) == 1 and staves[0].clef != "treble")
    if ends := _phrase_ends(staves[0]):
        yield "% phrase ends: " + " ".join(f"{end / TICKS:.10g}" for end in ends)
    for index, staff in enumerate(staves):
        if len(staves) > 1:
            yield f"V:{index + 1}"
        yield from _music(staff, layout.bars, top=not index)
    yield from (f"W:{_text(line)}" for line in score.header.verses)


def _voice_fields(layout: Layout) -> Iterator[str]:
    numbers = map(str, range(1, len(layout.staves) + 1))
    groups = [" | ".join(next(numbers) for _ in staves) for staves in layout.instruments]
    yield "%%score " + " ".join(f"{{{group}}}" if "|" in group else group for group in groups)
    for number, staff in enumerate(layout.staves, 1):
        # Programs disagree about the pitch of `treble-8`, so a tenor has the bass clef.
        clef = "treble" if staff.clef == "treble" else "bass"
        yield f'V:{number} name="{_text(staff.name, chr(34))}" clef={clef}'


def _phrase_ends(staff: WrittenStaff) -> list[int]:
    ends, onset = [], 0
    for symbol in (symbol for bar in staff.bars for symbol in bar[0]):
        onset = onset if symbol.tied_from else symbol.start
        ends += [onset] * symbol.ends_phrase
    return ends


def _music(staff: WrittenStaff, bars: list[WrittenBar], top: bool) -> Iterator[str]:
    counted = int(bars[0].start == bars[0].barline)
    for line in _lines(bars):
        opening = bars[line[0]]
        if line[0]:
            yield from [f"M:{opening.meter}"] * opening.new_meter
            yield from [_key(opening.key)] * opening.new_key
            if top and opening.start in opening.tempo_marks:
                yield _tempo(opening, opening.start)
        music = []
        for index in line:
            bar, following = bars[index], bars[index + 1] if index + 1 < len(bars) else None
            counted += index > 0 and not bar.continued
            music.append("|" + ":" * (bar.opens - 1) if bar.opens > 1 else "")
            music.append("[" + ",".join(map(str, bar.ending)) if bar.starts_ending else "")
            music.append(f"[I:setbarnb {bar.number}]" if top and bar.number != counted else "")
            music.append(_bar(staff.bars[index], bar, top))
            music.append(_barline(bar, following, index == line[-1]))
            counted = bar.number
        yield " ".join(filter(None, music))
        yield from _words([staff.bars[index] for index in line], staff.verses)


def _lines(bars: list[WrittenBar]) -> list[list[int]]:
    """Four bars to a line, and a new line for a new section. A pickup is not counted."""
    lines, count = [[0]], int(bars[0].full)
    for index, (before, bar) in enumerate(pairwise(bars), 1):
        section = (bar.opens and count > 0) or before.closes or before.stops_ending
        fields = bar.new_key or bar.new_meter or bar.start in bar.tempo_marks
        filled = count >= BARS_A_LINE and not bar.continued
        if fields or ((section or filled) and not (bar.starts_ending and before.ending)):
            lines.append([])
            count = 0
        lines[-1].append(index)
        count += not bar.continued
    return lines


def _barline(bar: WrittenBar, following: WrittenBar | None, ends_line: bool) -> str:
    if bar.closes > 1:
        return ":" * (1 if bar.ending else bar.closes - 1) + "|"
    if following is None:
        return "|]"
    if bar.stops_ending or following.new_key:
        return "||"
    return "" if following.opens > 1 and not ends_line else "|"


def _bar(voices: list[list[Symbol]], bar: WrittenBar, top: bool) -> str:
    # Programs differ on how far an accidental carries, so after one, that letter always has one.
    plain: dict[str, int | None] = {**signature_alters(bar.key.sharps)}
    texts = []
    for voice in filter(None, voices):
        text = ""
        for group in tuplets(voice):
            if (tuplet := group[0].figure.tuplet) > 1:
                ratio = f"({tuplet}:{TUPLETS[tuplet]}:{len(group)}"
                text += "(3" if tuplet == len(group) == 3 else ratio
            for symbol in group:
                if top and voice is voices[0]:
                    text += _signs(bar, symbol.start)
                text += _symbol(symbol, plain) + " " * (symbol.beam in ("", "end"))
        texts.append(text.rstrip())
    return " & ".join(texts)


def _signs(bar: WrittenBar, time: int) -> str:
    tempo = f"[{_tempo(bar, time)}]" if time in bar.tempo_marks and time != bar.start else ""
    return tempo + (_chord(bar.chords[time]) if time in bar.chords else "")


def _chord(chord: Chord) -> str:
    # Text that starts with one of these would be taken for an annotation.
    return '"' + re.sub("^[_^<>@]", _escape, _text(str(chord), '"')) + '"'


def _symbol(symbol: Symbol, plain: dict[str, int | None]) -> str:
    figure, notes = symbol.figure, []
    eighths = Fraction(2 * figure.length * figure.tuplet, TICKS * TUPLETS[figure.tuplet])
    for letter, alter, octave in (head.pitch for head in symbol.heads):
        sign = ""
        if alter != plain[letter]:
            sign, plain[letter] = ACCIDENTALS[alter], None
        name = letter.lower() + "'" * (octave - 5) if octave > 4 else letter + "," * (4 - octave)
        notes.append(sign + name)
    written = f"[{''.join(notes)}]" if len(notes) > 1 else "".join(notes) or "z"
    length = "" if eighths == 1 else re.sub("^1/", "/", str(eighths))
    return "!fermata!" * symbol.fermata + written + length + "-" * symbol.tied_on


def _words(bars: list[list[list[Symbol]]], verses: int) -> list[str]:
    lines = []
    for verse in range(verses):
        words = []
        for first, *overlaid in bars:
            words += [_syllable(symbol.syllables[verse]) for symbol in first if symbol.heads]
            words += ["|"] * (any(overlaid) and any(symbol.heads for symbol in first))
        lines.append("w:" + re.sub(r"(?<!\\)- ", "-", " ".join(words)).rstrip("* |"))
    while lines and lines[-1] == "w:":
        lines.pop()
    return [line + "*" * (line == "w:") for line in lines]


def _syllable(syllable: str) -> str:
    if syllable in ("", "_"):
        return syllable or "*"
    goes_on = len(syllable) > 1 and syllable.endswith("-")
    text = _text(syllable[:-1] if goes_on else syllable, "_*|~")
    return text.replace("-", r"\-").replace(" ", "~") + "-" * goes_on


def _key(key: Key) -> str:
    return f"K:{Spelling.of(key.fifths).name}{key.mode[:3]}"


def _tempo(bar: WrittenBar, time: int) -> str:
    beat, count = metronome(bar.tempo_marks[time], bar.meter)
    return f"Q:{(beat / 4).numerator}/{(beat / 4).denominator}={count}"


def _text(text: str, special: str = "") -> str:
    """With a code for whatever ABC would act on: `special`, a backslash, or an HTML entity."""
    acted_on = rf"[\\{re.escape(special)}]|&(?=#?\w+;)"
    return re.sub(acted_on, _escape, one_line(text)).replace("%", r"\%")


def _escape(found: re.Match[str]) -> str:
    return f"\\u{ord(found[0]):04x}"
