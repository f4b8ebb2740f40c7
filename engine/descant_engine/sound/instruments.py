"""Names for the General MIDI instruments that suit a melody. Any other goes by its number."""

from descant_engine.errors import DescantError, unknown

INSTRUMENTS = {
    "piano": 1,
    "electric-piano": 5,
    "harpsichord": 7,
    "celesta": 9,
    "vibraphone": 12,
    "marimba": 13,
    "organ": 20,
    "accordion": 22,
    "guitar": 25,
    "bass": 33,
    "violin": 41,
    "viola": 42,
    "cello": 43,
    "harp": 47,
    "strings": 49,
    "choir": 53,
    "voice": 54,
    "trumpet": 57,
    "trombone": 58,
    "horn": 61,
    "saxophone": 66,
    "oboe": 69,
    "bassoon": 71,
    "clarinet": 72,
    "flute": 74,
    "recorder": 75,
}


def program(instrument: str) -> int:
    """The program, from 0 as MIDI sends it, for a name or for a number from 1 to 128."""
    name = "-".join(instrument.lower().split())
    if name in INSTRUMENTS:
        return INSTRUMENTS[name] - 1
    if not name.isdecimal():
        raise unknown("instrument", instrument, INSTRUMENTS)
    if not 1 <= int(name) <= 128:
        raise DescantError(f"Instrument {name} is outside General MIDI's range, 1 to 128.")
    return int(name) - 1
