"""Pieces and what they are made of. Times are in quarter notes and pitches are MIDI numbers."""

from descant_engine.music.accompaniment import Accompaniment
from descant_engine.music.bars import TICKS, Bars, Changes, Meter, in_force, snap, ticks
from descant_engine.music.chord import NO_CHORD, Chord
from descant_engine.music.key import Key
from descant_engine.music.melody import Melody
from descant_engine.music.notes import Notes
from descant_engine.music.pitch import Spelling, parse_pitch
from descant_engine.music.repeats import Ending, Repeat
from descant_engine.music.score import Header, Instrument, Part, Score
from descant_engine.music.timeline import DEFAULT_TEMPO, Timeline

__all__ = [
    "DEFAULT_TEMPO",
    "NO_CHORD",
    "TICKS",
    "Accompaniment",
    "Bars",
    "Changes",
    "Chord",
    "Ending",
    "Header",
    "Instrument",
    "Key",
    "Melody",
    "Meter",
    "Notes",
    "Part",
    "Repeat",
    "Score",
    "Spelling",
    "Timeline",
    "in_force",
    "parse_pitch",
    "snap",
    "ticks",
]
