"""The notations that music21 reads for Descant: its streams become scores."""

import re
from collections.abc import Container
from typing import Any

from music21 import stream, tinyNotation

from descant_engine.errors import DescantError
from descant_engine.formats.notation import Measure, Page, Staff, written_meter
from descant_engine.formats.written_notes import REST, Note
from descant_engine.music import Meter, Score
from descant_engine.music.key import signature_alters

BAR_REST = "bar-rest"
"""The id of a whole-bar rest. Music21 often gives one the length of an earlier metre."""
TINY_WORD = re.compile(
    r"\d{1,2}/\d{1,2}|((trip|quad)\{)?(r|([A-Ga-g])\4*'*)(\(?[#n-]+\)?)?'*\d{0,3}\.*~?([=_]\w+)*\}?"
)


def read_tiny(text: str, name: str) -> Score:
    # Music21 passes over words that it does not know, which would lose a note in silence.
    if wrong := [word for word in text.split() if not TINY_WORD.fullmatch(word)]:
        raise DescantError(f"'{wrong[0]}' is not tinyNotation. Type a tune like '3/4 c4 d8 e f#4'.")
    try:
        part = tinyNotation.Converter(text, raiseExceptions=True).parse().stream
    except Exception as error:  # Music21 has no one family of errors.
        raise DescantError(f"That is not tinyNotation ({error}).") from error
    score = to_page([part], name, [0]).score()
    if not any(score.parts):
        raise DescantError("That has no notes. Type a tune like '3/4 c4 d8 e f#4'.")
    return score


def to_page(parts: list[Any], name: str, shifts: list[int], held: Container[str] = ()) -> Page:
    """`shifts` take each part from written to sounding pitch. `held` are ids with fermatas."""
    page = Page(name)
    players = [_Player(page, shift, held) for shift in shifts]
    page.staves = [player.staff for player in players]
    start = 0.0
    for bar in zip(*(part.getElementsByClass(stream.Measure) for part in parts), strict=False):
        length = max(p.play(measure, start) for p, measure in zip(players, bar, strict=True))
        length = length or (players[0].meter or Meter()).bar
        page.measures.append(Measure(start, length, players[0].meter))
        start += length
    return page


class _Player:
    def __init__(self, page: Page, shift: int, held: Container[str]) -> None:
        self.page, self.shift, self.held, self.staff = page, shift, held, Staff()
        self.meter: Meter | None = None
        self.alters = signature_alters(0)
        self.tied: dict[tuple[str, int], int] = {}

    def play(self, measure: Any, start: float) -> float:
        """Read a bar and return its length, which is 0 if it has only a whole-bar rest."""
        for time in measure.recurse().getElementsByClass("TimeSignature"):
            self.meter = written_meter(str(time.numerator), str(time.denominator))
        for signature in measure.recurse().getElementsByClass("KeySignature"):
            self._key(signature)
        voices = enumerate(measure.voices or [measure])
        events = [(float(e.offset), str(n), e) for n, voice in voices for e in voice.notesAndRests]
        accidentals: dict[tuple[str, int], int] = {}
        for offset, voice, event in sorted(events, key=lambda event: event[0]):
            onset, duration = start + offset, float(event.quarterLength)
            if event.isRest:
                self.staff.notes.append(Note(onset, duration, REST, voice))
            for note in event.notes if event.isChord else [event] * event.isNote:
                tie = getattr(note.tie or event.tie, "type", "")
                ties = tie in ("start", "continue"), tie in ("stop", "continue")
                pitch = self._pitch(note.pitch, accidentals, ties[1])
                self.staff.notes.append(Note(onset, duration, pitch, voice, *ties))
            if event.id in self.held:
                self.staff.breaths.append(onset + duration)
        counted = [(offset, event) for offset, _, event in events if event.id != BAR_REST]
        return max((offset + float(event.quarterLength) for offset, event in counted), default=0.0)

    def _pitch(self, written: Any, accidentals: dict[tuple[str, int], int], tied: bool) -> int:
        """Music21 leaves a note natural unless it has an accidental of its own."""
        line = written.step, written.implicitOctave
        if written.accidental is not None:
            accidentals[line] = round(written.alter)
        alter = accidentals.get(line, self.alters[written.step])
        if tied and written.accidental is None:
            alter = self.tied.get(line, alter)
        self.tied[line] = alter
        return round(float(written.ps - written.alter)) + alter + self.shift

    def _key(self, signature: Any) -> None:
        self.alters = signature_alters(signature.sharps)
        if self.page.signature is None and self.shift % 12 == 0:
            self.page.signature = signature.sharps
