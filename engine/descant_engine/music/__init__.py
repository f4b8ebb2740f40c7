"""Melodies, scores, keys and bars. Times are in quarter notes and pitches are MIDI numbers."""

from descant_engine.music.bars import TICKS, Bars, Meter, snap, ticks
from descant_engine.music.key import Key
from descant_engine.music.melody import Melody
from descant_engine.music.pitch import Spelling, parse_pitch
from descant_engine.music.score import Part, Score

__all__ = [
    "TICKS",
    "Bars",
    "Key",
    "Melody",
    "Meter",
    "Part",
    "Score",
    "Spelling",
    "parse_pitch",
    "snap",
    "ticks",
]
