"""Music21's tinyNotation, which music21 reads."""

import re

from music21 import stream, tinyNotation

from descant_engine.errors import DescantError
from descant_engine.formats.notation import WrittenScore, written_meter
from descant_engine.formats.written_bars import Measure
from descant_engine.formats.written_notes import REST, Note
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Score

WORD = re.compile(
    r"\d{1,2}/\d{1,2}|((trip|quad)\{)?(r|([A-Ga-g])\4*'*)(\(?[#n-]+\)?)?'*\d{0,3}\.*~?([=_]\w+)*\}?"
)
ADVICE = "Type a tune like '3/4 c4 d8 e f#4'."


def read_tiny(text: str, name: str) -> Score:
    # Music21 passes over words that it does not know, which would lose a note in silence.
    if wrong := [word for word in text.split() if not WORD.fullmatch(word)]:
        raise DescantError(f"'{wrong[0]}' is not tinyNotation. {ADVICE}")
    try:
        part = tinyNotation.Converter(text, raiseExceptions=True).parse().stream
    except Exception as error:  # Music21 has no one family of errors.
        raise DescantError(f"That is not tinyNotation. {ADVICE}") from error
    written, start, meter = WrittenScore(name, [staff := Staff()]), 0.0, None
    for measure in part.getElementsByClass(stream.Measure):
        if time := measure.timeSignature:
            meter = written_meter(str(time.numerator), str(time.denominator))
        for event in measure.notesAndRests:
            tie, pitch = getattr(event.tie, "type", ""), getattr(event, "pitch", None)
            ties = tie in ("start", "continue"), tie in ("stop", "continue")
            onset, duration = start + float(event.offset), float(event.quarterLength)
            staff.notes.append(Note(onset, duration, round(pitch.ps) if pitch else REST, "", *ties))
        written.measures.append(Measure(start, float(measure.highestTime), meter))
        start += float(measure.highestTime)
    if not any((score := written.score()).parts):
        raise DescantError(f"That has no notes. {ADVICE}")
    return score
