"""What System E is told about each note's key, rhythm and phrasing. None of it depends on pitch.

With the rhythm unknown, a note is taken to start where the last one ended, and a feature that is
not known before the note is always 0.
"""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Int32s, Ints
from descant_engine.model.learned.inputs import Known
from descant_engine.model.note_table import NoteTable
from descant_engine.model.systems import System
from descant_engine.music import TICKS

CLASSES = 6
POSITIONS = {
    "church mode": Known.BEFORE,
    "accent": Known.BEFORE,
    "last length": Known.BEFORE,
    "last accent": Known.BEFORE,
    "notes into phrase": Known.BEFORE,
    "phrases so far": Known.BEFORE,
    "notes so far": Known.BEFORE,
    "bars into phrase": Known.BEFORE,
    "length": Known.WITH_NOTE,
    "next length": Known.WHOLE_PIECE,
    "notes to cadence": Known.WHOLE_PIECE,
    "beats to cadence": Known.WHOLE_PIECE,
    "phrases to end": Known.WHOLE_PIECE,
    "notes to end": Known.WHOLE_PIECE,
    "share of melody": Known.WHOLE_PIECE,
}
"""The ways of classifying a note's position."""


class RhythmFeatures(NamedTuple):
    positions: Int32s
    """[note, one of POSITIONS]: a number below CLASSES."""
    opening: Ints
    phrase_opening: Ints
    tonic: Ints
    minor: Ints
    mode: Ints
    duration: Ints
    accent: Ints
    since_phrase: Ints
    """Ticks from the start of the phrase."""
    until_cadence: Ints
    """Ticks to the phrase's last note."""
    closing: Ints
    """The index of the melody's last note."""
    known: bool
    """Whether a note's own duration, and the last two columns, may be read."""


UNUSED = RhythmFeatures._make([np.empty((0, 0), np.int32), *np.empty((10, 0), np.int64), False])


def rhythm_features(notes: NoteTable, system: System) -> RhythmFeatures:
    if not system.learned:
        return UNUSED
    known = system.rhythm == "known"
    index, opening, cadence = notes.index, notes.opening, notes.cadence
    closing = notes.spread(notes.bounds[1:] - 1)
    phrase_opening = np.maximum.accumulate(np.where(notes.starts_phrase, index, 0))
    phrase = np.cumsum(notes.starts_phrase)

    def last(values: Ints) -> Ints:
        return np.where(notes.starts_piece, 0, np.roll(values, 1))

    onset = notes.onset if known else last(notes.onset + notes.duration)
    since_phrase, until_cadence = onset - onset[phrase_opening], onset[cadence] - onset
    accent = notes.accents(onset)
    length = np.digitize(notes.duration / TICKS, [0.3, 0.7, 1.2, 1.7, 2.5])
    columns = {
        "church mode": np.maximum(notes.mode - 1, 0),  # Major and minor are both 0.
        "accent": accent,
        "last length": last(length),
        "last accent": last(accent),
        "notes into phrase": index - phrase_opening,
        "phrases so far": phrase - phrase[opening],
        "notes so far": np.digitize(index - opening, [1, 4, 10, 20, 35]),
        "bars into phrase": np.digitize(since_phrase / notes.bar, [0.5, 1, 1.25, 1.5, 2]),
        "length": length,
        "next length": length[np.minimum(index + 1, closing)],
        "notes to cadence": cadence - index,
        "beats to cadence": np.digitize(until_cadence / TICKS, [0.1, 1.1, 2.1, 3.1, 4.1]),
        "phrases to end": phrase[closing] - phrase,
        "notes to end": np.digitize(closing - index, [1, 2, 3, 5, 9]),
        "share of melody": CLASSES * (index - opening) // (closing - opening + 1),
    }
    visible = [columns[name] * (known or when == Known.BEFORE) for name, when in POSITIONS.items()]
    return RhythmFeatures(
        positions=np.minimum(np.column_stack(visible), CLASSES - 1).astype(np.int32),
        opening=opening,
        phrase_opening=phrase_opening,
        tonic=notes.tonic,
        minor=notes.minor,
        mode=notes.mode,
        duration=notes.duration,
        accent=accent,
        since_phrase=since_phrase,
        until_cadence=until_cadence,
        closing=closing,
        known=known,
    )
