"""Humdrum **kern. Phrases are in braces, and end with a fermata."""

from descant_engine.formats.layout import Symbol, dotted, lay_out, needs_bass_clef, title, top_line
from descant_engine.formats.notation import CREATOR
from descant_engine.music import Melody, Score
from descant_engine.music.pitch import FIFTHS

BEAMS = {"begin": "L", "end": "J"}
TIES = {(False, True): ("[", ""), (True, True): ("", "_"), (True, False): ("", "]")}


def write(score: Score) -> str:
    melody = top_line(score)
    key = melody.key
    tonic = key.spell(key.tonic)
    letters = FIFTHS[: key.sharps] if key.sharps >= 0 else FIFTHS[::-1][: -key.sharps]
    sign = "#" if key.sharps > 0 else "-"
    lines = [
        f"!!!OTL: {title(melody)}",
        f"!!!ENC: {CREATOR}",
        "**kern",
        "*clefF4" if needs_bass_clef(melody) else "*clefG2",
        f"*k[{''.join(letter + sign for letter in letters.lower())}]",
        f"*{tonic.letter.lower() if key.minor else tonic.letter}{_accidental(tonic.alter)}:",
        f"*M{melody.meter}",
        f"*MM{melody.tempo:g}",
    ]
    for index, bar in enumerate(lay_out(melody)):
        if bar.number:
            lines.append(f"={bar.number}" if index else "=1-")
        if index and bar.new_meter:
            lines.append(f"*M{bar.meter}")
        lines += map(_token, bar.symbols)
    return "\n".join([*lines, "==", "*-", ""])


def _token(symbol: Symbol) -> str:
    reciprocal = 4 * dotted(symbol.dots) / symbol.length if symbol.drawable else 4 / symbol.length
    length = str(reciprocal).replace("/", "%") + "." * (symbol.dots * symbol.drawable)
    length = length.replace("1%2", "0") if reciprocal * 2 == 1 else length
    if symbol.pitch is None:
        return f"{length}r"
    letter, alter, octave = symbol.pitch
    pitch = letter.lower() * (octave - 3) if octave > 3 else letter * (4 - octave)
    opening, closing = TIES.get((symbol.tied_from, symbol.tied_on), ("", ""))
    note = opening + length + pitch + _accidental(alter) + ";" * symbol.ends_phrase + closing
    return "{" * symbol.starts_phrase + note + BEAMS.get(symbol.beam, "") + "}" * symbol.ends_phrase


def _accidental(alter: int) -> str:
    return "#" * alter + "-" * -alter
