"""A score as it is written down, for every writer of notation. Times here are in ticks."""

from descant_engine.formats.layout.measures import WrittenBar, metronome
from descant_engine.formats.layout.note_values import TUPLETS, Head, Symbol, dotted, tuplets
from descant_engine.formats.layout.staves import Layout, WrittenStaff, lay_out, one_line, title

__all__ = [
    "TUPLETS",
    "Head",
    "Layout",
    "Symbol",
    "WrittenBar",
    "WrittenStaff",
    "dotted",
    "lay_out",
    "metronome",
    "one_line",
    "title",
    "tuplets",
]
