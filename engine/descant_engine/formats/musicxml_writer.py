"""MusicXML 4.0, on one staff. Fermatas end the phrases."""

from math import lcm
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from descant_engine.formats.layout import (
    TUPLETS,
    Bar,
    Symbol,
    lay_out,
    needs_bass_clef,
    title,
    top_line,
)
from descant_engine.formats.musicxml import QUARTERS
from descant_engine.formats.notation import CREATOR
from descant_engine.music import Melody, Score
from descant_engine.music.key import signature_alters

PROLOGUE = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" \
"http://www.musicxml.org/dtds/partwise.dtd">
"""
TYPES = {quarters: name for name, quarters in QUARTERS.items()}
ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}


def write(score: Score) -> str:
    melody = top_line(score)
    bars = lay_out(melody)
    divisions = lcm(*(symbol.length.denominator for bar in bars for symbol in bar.symbols))
    root = Element("score-partwise", version="4.0")
    _add(root, "work", work_title=title(melody))
    _add(_add(root, "identification"), "encoding", software=CREATOR)
    listed = SubElement(_add(root, "part-list"), "score-part", id="P1")
    SubElement(listed, "part-name", {"print-object": "no"}).text = "Melody"
    part = SubElement(root, "part", id="P1")
    for bar in bars:
        measure = SubElement(part, "measure", number=str(bar.number))
        if bar.number == 0:
            measure.set("implicit", "yes")
        if bar is bars[0]:
            _opening(measure, melody, divisions)
        elif bar.new_meter:
            _add(
                _add(measure, "attributes"), "time", beats=bar.meter.beats, beat_type=bar.meter.unit
            )
        _notes(measure, bar, melody.key.sharps, divisions)
    _add(part[-1], "barline", bar_style="light-heavy")
    indent(root)
    return f"{PROLOGUE}{tostring(root, 'unicode')}\n"


def _opening(measure: Element, melody: Melody, divisions: int) -> None:
    attributes = _add(measure, "attributes", divisions=divisions)
    _add(attributes, "key", fifths=melody.key.sharps, mode=melody.key.mode)
    _add(attributes, "time", beats=melody.meter.beats, beat_type=melody.meter.unit)
    sign, line = ("F", 4) if needs_bass_clef(melody) else ("G", 2)
    _add(attributes, "clef", sign=sign, line=line)
    direction = SubElement(measure, "direction", placement="above")
    tempo = f"{melody.tempo:g}"
    _add(_add(direction, "direction-type"), "metronome", beat_unit="quarter", per_minute=tempo)
    SubElement(direction, "sound", tempo=tempo)


def _notes(measure: Element, bar: Bar, sharps: int, divisions: int) -> None:
    signature, in_force = signature_alters(sharps), dict[tuple[str, int], int]()
    for group in bar.groups():
        for symbol in group:
            accidental = None
            if symbol.pitch and not symbol.tied_from:
                letter, alter, octave = symbol.pitch
                if alter != in_force.get((letter, octave), signature[letter]):
                    accidental, in_force[letter, octave] = ACCIDENTALS[alter], alter
            edges = ["start"] * (symbol is group[0]) + ["stop"] * (symbol is group[-1])
            _note(_add(measure, "note"), symbol, divisions, accidental, edges)


def _note(
    note: Element, symbol: Symbol, divisions: int, accidental: str | None, edges: list[str]
) -> None:
    if pitch := symbol.pitch:
        _add(note, "pitch", step=pitch.letter, alter=pitch.alter or None, octave=pitch.octave)
    else:
        _add(note, "rest")
    _fill(note, duration=symbol.length * divisions)
    marks = []
    for tie in ["stop"] * symbol.tied_from + ["start"] * symbol.tied_on:
        SubElement(note, "tie", type=tie)
        marks.append(Element("tied", type=tie))
    _fill(
        note,
        type=TYPES[float(symbol.value)],
        dot="" if symbol.dots else None,
        accidental=accidental,
    )
    if symbol.tuplet > 1:
        normal = TUPLETS[symbol.tuplet]
        _add(note, "time-modification", actual_notes=symbol.tuplet, normal_notes=normal)
        marks += [Element("tuplet", type=edge) for edge in edges]
    if symbol.beam:
        SubElement(note, "beam", number="1").text = symbol.beam
    if symbol.ends_phrase:
        marks.append(Element("fermata", type="upright"))
    if marks:
        _add(note, "notations").extend(marks)


def _add(parent: Element, tag: str, **children: object) -> Element:
    return _fill(SubElement(parent, tag), **children)


def _fill(element: Element, **children: object) -> Element:
    """Add a child for each value that is not None. Underscores in names stand for hyphens."""
    for name, value in children.items():
        if value is not None:
            SubElement(element, name.replace("_", "-")).text = str(value)
    return element
