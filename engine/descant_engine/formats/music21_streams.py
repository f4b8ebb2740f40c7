"""The notations that music21 reads for Descant: its streams become scores."""

import re
from collections.abc import Container
from typing import Any

from music21 import stream, tinyNotation

from descant_engine.errors import DescantError
from descant_engine.formats.notation import KeySignature, WrittenScore, written_meter
from descant_engine.formats.written_bars import Measure
from descant_engine.formats.written_notes import REST, Note
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Key, Meter, Score
from descant_engine.music.key import signature_alters

Words = dict[str, dict[int, str]]
"""By the id of a note or chord, and then by verse."""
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
    score = from_streams([part], name, [0]).score()
    if not any(score.parts):
        raise DescantError("That has no notes. Type a tune like '3/4 c4 d8 e f#4'.")
    return score


def from_streams(
    parts: list[Any],
    name: str,
    shifts: list[int],
    held: Container[str] = (),
    words: Words | None = None,
) -> WrittenScore:
    """`shifts` take each part from written to sounding pitch. `held` are ids with fermatas."""
    written = WrittenScore(name)
    readers = [_StreamReader(written, shift, held, words or {}) for shift in shifts]
    written.staves = [reader.staff for reader in readers]
    start = 0.0
    for bar in zip(*(part.getElementsByClass(stream.Measure) for part in parts), strict=False):
        length = max(r.read(measure, start) for r, measure in zip(readers, bar, strict=True))
        length = length or (readers[0].meter or Meter()).bar
        written.measures.append(Measure(start, length, readers[0].meter))
        start += length
    return written


class _StreamReader:
    def __init__(
        self, written: WrittenScore, shift: int, held: Container[str], words: Words
    ) -> None:
        self.words = words
        self.written, self.shift, self.held, self.staff = written, shift, held, Staff()
        self.meter: Meter | None = None
        self.alters = signature_alters(0)
        self.tied: dict[tuple[str, int], int] = {}

    def read(self, measure: Any, start: float) -> float:
        """Read a bar and return its length, which is 0 if it has only a whole-bar rest."""
        for time in measure.recurse().getElementsByClass("TimeSignature"):
            self.meter = written_meter(str(time.numerator), str(time.denominator))
        for signature in measure.recurse().getElementsByClass("KeySignature"):
            self._key(signature, start)
        voices = enumerate(measure.voices or [measure])
        events = [(float(e.offset), str(n), e) for n, voice in voices for e in voice.notesAndRests]
        accidentals: dict[tuple[str, int], int] = {}
        for offset, voice, event in sorted(events, key=lambda event: event[0]):
            onset, duration = start + offset, float(event.quarterLength)
            held = event.id in self.held
            if event.isRest:
                self.staff.notes.append(Note(onset, duration, REST, voice, fermata=held))
            for note in event.notes if event.isChord else [event] * event.isNote:
                tie = getattr(note.tie or event.tie, "type", "")
                ties = tie in ("start", "continue"), tie in ("stop", "continue")
                pitch = self._pitch(note.pitch, accidentals, ties[1])
                self.staff.notes.append(Note(onset, duration, pitch, voice, *ties, fermata=held))
                sung = self.words.get(note.id) or self.words.get(event.id, {})
                self.staff.notes[-1].words = dict(sung) or None
            if held:
                self.staff.breaths.append(onset + duration)
        counted = [(offset, event) for offset, _, event in events if event.id != BAR_REST]
        return max((offset + float(event.quarterLength) for offset, event in counted), default=0.0)

    def _pitch(self, spelled: Any, accidentals: dict[tuple[str, int], int], tied: bool) -> int:
        """Music21 leaves a note natural unless it has an accidental of its own."""
        line = spelled.step, spelled.implicitOctave
        if spelled.accidental is not None:
            accidentals[line] = round(spelled.alter)
        alter = accidentals.get(line, self.alters[spelled.step])
        if tied and spelled.accidental is None:
            alter = self.tied.get(line, alter)
        self.tied[line] = alter
        return round(float(spelled.ps - spelled.alter)) + alter + self.shift

    def _key(self, signature: Any, onset: float) -> None:
        self.alters = signature_alters(signature.sharps)
        if self.shift % 12 == 0:
            key = Key.in_mode(signature.sharps, getattr(signature, "mode", None) or "")
            self.written.keys.setdefault(onset, KeySignature(signature.sharps, key))
