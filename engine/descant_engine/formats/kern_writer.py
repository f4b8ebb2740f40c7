"""Humdrum **kern, with **text for words and **mxhm for chords. A comment marks each phrase end."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

from descant_engine.formats.chord_kinds import KINDS, kind_and_degrees
from descant_engine.formats.layout import (
    Layout,
    Symbol,
    WrittenBar,
    WrittenStaff,
    dotted,
    lay_out,
    one_line,
    title,
)
from descant_engine.formats.notation import CREATOR
from descant_engine.music import NO_CHORD, TICKS, Chord, Key, Score, Spelling, ticks
from descant_engine.music.pitch import FIFTHS

BEAMS = {"begin": "L", "end": "J"}
TIES = {(False, True): ("[", ""), (True, True): ("", "_"), (True, False): ("", "]")}
CLEFS = {"treble": "*clefG2", "tenor": "*clefGv2", "bass": "*clefF4"}
RECORDS = {"composer": "COM", "lyricist": "LYR", "arranger": "LAR", "rights": "YEC"}
RECORDS |= {"source": "SMS"}


@dataclass
class Spine:
    kind: str
    staff: WrittenStaff | None = None
    """Only a **kern spine has one."""
    voice: int = 0
    tokens: dict[int, str] = field(default_factory=dict)
    phrase_ends: set[int] = field(default_factory=set)


def write(score: Score) -> str:
    layout = lay_out(score, tie_at_signs=True)
    lines = [f"!!!OTL: {_text(title(score))}"]
    for role, text in score.header.credits:
        record = f"{RECORDS[role]}:" if role in RECORDS else f"ONB: {one_line(role)}:"
        lines.append(f"!!!{record} {_text(text)}")
    lines.append(f"!!!ENC: {CREATOR}")
    lines += map("\t".join, _records(score, layout))
    lines += [f"!!!verse: {_text(line)}" for line in score.header.verses]
    return "\n".join([*lines, ""])


def _records(score: Score, layout: Layout) -> Iterator[list[str]]:
    spines = list(_spines(layout))
    unsplit = [spine for spine in spines if not spine.voice]
    yield [spine.kind for spine in unsplit]
    if len(layout.staves) > 1:
        yield [f'*I"{spine.staff.name}' if spine.staff else "*" for spine in unsplit]
    yield [CLEFS[spine.staff.clef] if spine.staff else "*" for spine in unsplit]
    labels, order = _sections(score, layout.bars)
    if labels:
        yield [f"*>[{','.join(order)}]"] * len(unsplit)

    def tandem(token: str, columns: list[Spine]) -> list[str]:
        return [token if spine.staff else "*" for spine in columns]

    for index, bar in enumerate(layout.bars):
        columns = spines if index else unsplit
        if index:
            yield [_barline(layout.bars[index - 1], bar)] * len(spines)
        if bar.start in labels:
            yield [f"*>{labels[bar.start]}"] * len(columns)
        signs = [*_key(bar.key) * bar.new_key, *[f"*M{bar.meter}"] * bar.new_meter]
        yield from (tandem(sign, columns) for sign in signs)
        if not index:
            if bar.opens or bar.start == bar.barline:
                yield [_barline(None, bar)] * len(unsplit)
            yield from _splits(spines)
        times = {s.start for staff in layout.staves for voice in staff.bars[index] for s in voice}
        for time in sorted(times):
            if time in bar.tempo_marks:
                yield tandem(f"*MM{bar.tempo_marks[time]:g}", spines)
            if any(time in spine.phrase_ends for spine in spines):
                yield ["!phrase end" if time in spine.phrase_ends else "!" for spine in spines]
            yield [spine.tokens.get(time, ".") for spine in spines]
    yield ["==:|!" if layout.bars[-1].closes else "=="] * len(spines)
    yield ["*-"] * len(spines)


def _spines(layout: Layout) -> Iterator[Spine]:
    """The lowest staff is on the left, and its words follow it."""
    for staff in layout.staves[::-1]:
        for voice in range(len(staff.bars[0])):
            spine = Spine("**kern", staff, voice)
            for bar, voices in zip(layout.bars, staff.bars, strict=True):
                spine.tokens[bar.start] = f"{_reciprocal(Fraction(bar.stop - bar.start))}ryy"
                spine.tokens |= {symbol.start: _token(symbol) for symbol in voices[voice]}
                spine.phrase_ends |= {s.start for s in voices[voice] if s.ends_phrase}
            yield spine
        sung = [s for bar in staff.bars for s in bar[0] if s.heads and not s.tied_from]
        for verse in range(staff.verses):
            words = _words([symbol.syllables[verse] for symbol in sung])
            yield Spine("**text", tokens={s.start: w for s, w in zip(sung, words, strict=True)})
    if chords := {time: _chord(chord) for bar in layout.bars for time, chord in bar.chords.items()}:
        yield Spine("**mxhm", tokens=chords)


def _splits(spines: list[Spine]) -> Iterator[list[str]]:
    for voice in range(1, max(spine.voice for spine in spines) + 1):
        yield [
            "*^" if after and after.voice == voice else "*"
            for spine, after in zip(spines, [*spines[1:], None], strict=True)
            if spine.voice < voice
        ]


def _sections(score: Score, bars: list[WrittenBar]) -> tuple[dict[int, str], list[str]]:
    """Labels by their times, and the order of playing: kern's way to have endings and counts."""
    if not (score.timeline.repeats or score.timeline.endings):
        return {}, []
    labels, count, name = dict[int, str](), 0, ""
    for before, bar in zip([None, *bars], bars, strict=False):
        if bar.starts_ending and before and not bar.opens:
            labels[bar.start] = f"{name}{bar.ending[0]}"
        elif not before or bar.opens or before.closes or before.stops_ending:
            labels[bar.start] = name = chr(ord("A") + count % 26) * (count // 26 + 1)
            count += 1
    spans = ticks(score.timeline.playing_order(bars[-1].stop / TICKS)).tolist()
    return labels, [labels[at] for start, stop in spans for at in labels if start <= at < stop]


def _barline(before: WrittenBar | None, bar: WrittenBar) -> str:
    number = "" if bar.start != bar.barline else bar.number
    plain = "-" if not before else "||" if bar.new_key else ""
    signs = {(True, True): ":|!|:", (True, False): ":|!", (False, True): "!|:"}
    return f"={number}{signs.get((bool(before and before.closes), bool(bar.opens)), plain)}"


def _key(key: Key) -> list[str]:
    tonic = Spelling.of(key.fifths)
    letters = FIFTHS[: key.sharps] if key.sharps >= 0 else FIFTHS[::-1][: -key.sharps]
    signature = "".join(letter + ("#" if key.sharps > 0 else "-") for letter in letters.lower())
    name = (tonic.letter.lower() if key.minor else tonic.letter) + _accidental(tonic.alter)
    return [f"*k[{signature}]", f"*{name}:{'' if key.mode in ('major', 'minor') else key.mode[:3]}"]


def _token(symbol: Symbol) -> str:
    figure = symbol.figure
    dots = figure.dots * figure.drawable
    length = _reciprocal(figure.length / dotted(dots)) + "." * dots
    if not symbol.heads:
        return f"{length}r"
    opening, closing = TIES.get((symbol.tied_from, symbol.tied_on), ("", ""))
    notes = []
    for letter, alter, octave in (head.pitch for head in symbol.heads):
        pitch = letter.lower() * (octave - 3) if octave > 3 else letter * (4 - octave)
        notes.append(opening + length + pitch + _accidental(alter) + closing)
    return " ".join(notes) + ";" * symbol.fermata + BEAMS.get(symbol.beam, "")


def _reciprocal(length: Fraction) -> str:
    return "0" if length == 8 * TICKS else str(4 * TICKS / length).replace("/", "%")


def _words(syllables: list[str]) -> Iterator[str]:
    """Both sides of a break in a word have the hyphen."""
    in_word = False
    for syllable in syllables:
        if syllable in ("", "_"):
            yield syllable or "."
        else:
            yield "-" * in_word + _data(syllable)
            in_word = len(syllable) > 1 and syllable.endswith("-")


def _chord(chord: Chord) -> str:
    if chord.root is None:
        return "N.C." if chord == NO_CHORD else _data(chord.suffix)
    kind, degrees = kind_and_degrees(chord)
    if degrees:
        return str(chord)
    places = [chord.root] if chord.bass is None else [chord.root, chord.bass]
    root, *bass = (each.letter + _accidental(each.alter) for each in map(Spelling.of, places))
    return "/".join([f"{root} {KINDS[kind]}", *bass])


def _data(text: str) -> str:
    """For a spine, where a token's first or last letter can make it something other than text."""
    return _text(text, r"|^[*!=-]|^\.$|_$") or "."


def _text(text: str, special: str = "") -> str:
    """With HTML entities for whatever would be read as one, and for any `special` pattern."""
    return re.sub(rf"&(?=#?\w+;){special}", lambda found: f"&#{ord(found[0])};", one_line(text))


def _accidental(alter: int) -> str:
    return "#" * alter + "-" * -alter
