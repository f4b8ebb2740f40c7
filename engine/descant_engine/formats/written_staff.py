"""One staff as a reader fills it, and the part that it becomes."""

from dataclasses import dataclass, field

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_length, check_verses
from descant_engine.formats.written_bars import SLACK
from descant_engine.formats.written_notes import (
    HIDDEN,
    REST,
    Note,
    columns,
    mark_upper_voice,
    merge_ties,
)
from descant_engine.music import TICKS, Instrument, Part, snap, ticks
from descant_engine.music.notes import Syllables


@dataclass
class Staff:
    name: str = ""
    notes: list[Note] = field(default_factory=list)
    breaths: list[float] = field(default_factory=list)
    """A phrase ends on the last note that starts before each of these times."""
    phrase_marks: list[float] = field(default_factory=list)
    """Likewise, by Descant's own marks, which overrule the breaths."""
    program: int | None = None

    def part(self, phrase_ends: list[float] | None, pickup: float, barlines: Floats) -> Part:
        written = sorted(
            (note for note in self.notes if note.duration * TICKS >= 1),
            key=lambda note: round(note.onset * TICKS),
        )
        if any(note.pitch != REST and not 0 <= note.pitch <= 127 for note in written):
            raise DescantError("a note is outside MIDI's range, C-1 to G9.")
        check_length(max((note.onset + note.duration for note in written), default=0))
        shared = len({note.voice for note in written}) > 1
        if shared:
            mark_upper_voice(written, barlines - SLACK)
        sung = _raise_words(written)
        notes = merge_ties(written)
        onsets, durations, pitches = columns(notes)
        starts = ticks(onsets)
        upper = np.array([note.upper for note in notes]) if shared else None
        ends = None
        line = starts[(pitches != REST) & (True if upper is None else upper)]
        if phrase_ends is not None and len(line):
            last = np.searchsorted(line, ticks(phrase_ends)) - 1
            ends = np.isin(starts, line[last[last >= 0]])
        held = [at for at, note in enumerate(notes) if note.fermata and note.pitch != REST]
        part = Part(
            self.name,
            snap(onsets + pickup),
            snap(durations),
            pitches,
            ends,
            fermatas=np.isin(starts, starts[held]) if held else None,
            syllables=_syllables(notes) if sung else None,
            upper=upper,
            voices=_voices(notes) if shared else None,
            instrument=Instrument(self.program if self.program in range(128) else None),
        )
        return part.take(pitches != REST).in_order()


def _voices(notes: list[Note]) -> Ints:
    labels, voices = np.unique([note.voice for note in notes], return_inverse=True)
    return np.where(labels[voices] == HIDDEN, 0, voices + 1)


def _raise_words(notes: list[Note]) -> bool:
    """Give a chord's words to its top note, which is the tune. Returns whether there are any."""
    sung = {(note.onset, note.voice): note for note in notes if note.words}
    for note in notes if sung else ():
        singer = sung.get((note.onset, note.voice))
        if singer and note.pitch > singer.pitch and not note.words:
            note.words, singer.words = singer.words, None
            sung[note.onset, note.voice] = note
    return bool(sung)


def _syllables(notes: list[Note]) -> Syllables:
    verses = sorted({verse for note in notes for verse in note.words or ()})
    check_verses(len(verses))
    rows = [[(note.words or {}).get(verse, "") for verse in verses] for note in notes]
    return np.array(rows, dtype=object)
