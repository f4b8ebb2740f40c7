"""ABC 2.1, a tune for each melody. Fermatas end the phrases."""

import re
from collections.abc import Sequence

from descant_engine.formats.abc_fields import SIGNS
from descant_engine.formats.layout import (
    TUPLETS,
    Bar,
    Symbol,
    lay_out,
    needs_bass_clef,
    title,
    top_line,
)
from descant_engine.formats.notation import CREATOR
from descant_engine.music import Melody, Score
from descant_engine.music.key import signature_alters

ACCIDENTALS = {alter: sign for sign, alter in SIGNS.items()}
BARS_A_LINE = 4


def write(scores: Sequence[Score]) -> str:
    tunes = (_tune(number, melody) for number, melody in enumerate(map(top_line, scores), 1))
    return f"%abc-2.1\nI:abc-creator {CREATOR}\n\n" + "\n".join(tunes)


def _tune(number: int, melody: Melody) -> str:
    key = melody.key
    lines = [
        f"X:{number}",
        "T:" + title(melody).replace("%", r"\%"),
        f"M:{melody.meter}",
        "L:1/8",
        f"Q:1/4={melody.tempo:g}",
        f"K:{key.spell(key.tonic).name}{key.mode[:3]}" + " clef=bass" * needs_bass_clef(melody),
    ]
    music = ""
    for index, bar in enumerate(lay_out(melody)):
        if index and bar.new_meter:
            music += f"\nM:{bar.meter}\n"
        elif index:
            music += "\n" if bar.number > 1 and bar.number % BARS_A_LINE == 1 else " "
        music += _bar(bar, key.sharps) + " |"
    return "\n".join([*lines, f"{music}]\n"])


def _bar(bar: Bar, sharps: int) -> str:
    # Programs differ on how far an accidental carries, so after one, that letter always has one.
    plain: dict[str, int | None] = {**signature_alters(sharps)}
    text = ""
    for group in bar.groups():
        if (tuplet := group[0].tuplet) > 1:
            text += (
                "(3" if tuplet == len(group) == 3 else f"({tuplet}:{TUPLETS[tuplet]}:{len(group)}"
            )
        for symbol in group:
            sign = ""
            if (pitch := symbol.pitch) and pitch.alter != plain[pitch.letter]:
                sign, plain[pitch.letter] = ACCIDENTALS[pitch.alter], None
            text += "!fermata!" * symbol.ends_phrase + sign + _note(symbol) + "-" * symbol.tied_on
            text += " " * (symbol.beam in ("", "end"))
    return text.rstrip()


def _note(symbol: Symbol) -> str:
    eighths = 2 * symbol.length * symbol.tuplet / TUPLETS[symbol.tuplet]
    length = {"1": ""}.get(str(eighths), re.sub("^1/", "/", str(eighths)))
    if symbol.pitch is None:
        return f"z{length}"
    letter, _, octave = symbol.pitch
    return (
        letter.lower() + "'" * (octave - 5) if octave > 4 else letter + "," * (4 - octave)
    ) + length
