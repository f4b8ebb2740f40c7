"""Every text in a score is made plain as it comes in, so that nothing later has to."""

from dataclasses import replace

import numpy as np

from descant_engine.music import Chord, Header, Part, Score
from descant_engine.plain_text import plain, plain_line


def cleaned(score: Score) -> Score:
    title, credits, verses = score.header
    chords = tuple((onset, _chord(chord)) for onset, chord in score.timeline.chords)
    return replace(
        score,
        name=plain_line(score.name).strip() or "melody",
        parts=tuple(map(_part, score.parts)),
        unpitched=tuple(map(_part, score.unpitched)),
        timeline=replace(score.timeline, chords=chords),
        header=Header(
            plain(title),
            tuple((plain_line(role), plain(text)) for role, text in credits),
            tuple(map(plain, verses)),
        ),
        remarks=tuple(map(plain_line, score.remarks)),
    )


def _part(part: Part) -> Part:
    words = part.syllables
    if words is not None:
        words = np.asarray(np.frompyfunc(plain_line, 1, 1)(words), object)
    return replace(part, name=plain_line(part.name), syllables=words)


def _chord(chord: Chord) -> Chord:
    text = plain_line(chord.suffix)
    return chord if text == chord.suffix else Chord.parse(text)
