"""MusicXML 4.0. A phrase ends at an `<other-notation>` that neither prints nor plays."""

from math import gcd
from xml.etree.ElementTree import Element, indent, tostring

from descant_engine.formats.chord_kinds import KINDS, kind_and_degrees
from descant_engine.formats.layout import WrittenBar, WrittenStaff, lay_out, metronome, one_line
from descant_engine.formats.musicxml_header_writer import write_header, write_part_list
from descant_engine.formats.musicxml_note_writer import TYPES, VoiceWriter
from descant_engine.formats.xml_elements import child, fill
from descant_engine.music import TICKS, Chord, Score, Spelling

PROLOGUE = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" \
"http://www.musicxml.org/dtds/partwise.dtd">
"""
CLEFS = {"treble": ("G", 2, None), "tenor": ("G", 2, -1), "bass": ("F", 4, None)}


def write(score: Score) -> str:
    layout = lay_out(score)
    times = {time for bar in layout.bars for time in (bar.stop, *bar.chords, *bar.tempos)}
    for staff in layout.staves:
        times.update(symbol.start for bar in staff.bars for voice in bar for symbol in voice)
    root = Element("score-partwise", version="4.0")
    write_header(root, score)
    write_part_list(root, layout.instruments)
    for number, staves in enumerate(layout.instruments, 1):
        part = child(root, "part", id=f"P{number}")
        _part(part, staves, layout.bars, gcd(TICKS, *times), top=number == 1)
    indent(root)
    return f"{PROLOGUE}{tostring(root, 'unicode')}\n"


def _part(
    part: Element, staves: list[WrittenStaff], bars: list[WrittenBar], unit: int, top: bool
) -> None:
    writers = {
        (place, voice): VoiceWriter(
            [bar[voice] for bar in staff.bars],
            4 * place + voice + 1,
            place + 1 if len(staves) > 1 else None,
            unit,
        )
        for place, staff in enumerate(staves)
        for voice in range(len(staff.bars[0]))
    }
    for index, (bar, following) in enumerate(zip(bars, [*bars[1:], None], strict=True)):
        measure = child(
            part,
            "measure",
            number=f"{bar.number}X{index}" if bar.continued else bar.number,
            implicit="yes" if bar.start != bar.barline else None,
        )
        _left_barline(measure, bar)
        _attributes(measure, bar, [] if index else staves, unit)
        for (place, voice), writer in writers.items():
            here = staves[place].bars[index]
            if here[voice] and (place or voice):
                fill(child(measure, "backup"), duration=(bar.stop - bar.start) // unit)
            stem = ("up", "down")[voice % 2] if any(here[1:]) else None
            for symbol, notes in writer.notes(here[voice], stem):
                if top and not (place or voice):
                    _signs(measure, bar, range(symbol.start, symbol.stop), unit)
                measure.extend(notes)
        if top and bar.closes > 2 and not bar.ending:
            words = child(child(measure, "direction", placement="above"), "direction-type")
            child(words, "words", f"{bar.closes} times", halign="right")
        _right_barline(measure, bar, following)


def _attributes(measure: Element, bar: WrittenBar, opening: list[WrittenStaff], unit: int) -> None:
    if not (bar.new_key or bar.new_meter):
        return
    attributes = fill(child(measure, "attributes"), divisions=TICKS // unit if opening else None)
    if bar.new_key:
        fill(child(attributes, "key"), fifths=bar.key.sharps, mode=bar.key.mode)
    if bar.new_meter:
        fill(child(attributes, "time"), beats=bar.meter.beats, beat_type=bar.meter.unit)
    fill(attributes, staves=len(opening) if len(opening) > 1 else None)
    for number, staff in enumerate(opening, 1):
        sign, line, octaves = CLEFS[staff.clef]
        clef = child(attributes, "clef", number=number if len(opening) > 1 else None)
        fill(clef, sign=sign, line=line, clef_octave_change=octaves)


def _left_barline(measure: Element, bar: WrittenBar) -> None:
    if bar.opens or bar.starts_ending:
        barline = child(measure, "barline", location="left")
        fill(barline, bar_style="heavy-light" if bar.opens else None)
        if bar.starts_ending:
            passes = ", ".join(map(str, bar.ending))
            child(barline, "ending", f"{passes}.", number=passes, type="start")
        if bar.opens:
            child(barline, "repeat", direction="forward")


def _right_barline(measure: Element, bar: WrittenBar, following: WrittenBar | None) -> None:
    double = following and following.new_key and not following.opens
    style = "light-heavy" if bar.closes or not following else "light-light" if double else None
    if style or bar.stops_ending:
        barline = fill(child(measure, "barline", location="right"), bar_style=style)
        if bar.stops_ending:
            kind = "stop" if bar.closes or not following else "discontinue"
            child(barline, "ending", number=", ".join(map(str, bar.ending)), type=kind)
        if bar.closes:
            times = bar.closes if bar.closes != 2 else None
            child(barline, "repeat", direction="backward", times=times)


def _signs(measure: Element, bar: WrittenBar, during: range, unit: int) -> None:
    """The tempos and chord symbols that fall on the next note, or while it lasts."""
    for time in filter(during.__contains__, bar.tempos):
        offset, tempo = (time - during.start) // unit or None, f"{bar.tempos[time]:.10g}"
        if time not in bar.tempo_marks:
            fill(child(measure, "sound", tempo=tempo), offset=offset)
            continue
        beat, count = metronome(bar.tempos[time], bar.meter)
        direction = child(measure, "direction", placement="above")
        fill(
            child(child(direction, "direction-type"), "metronome"),
            beat_unit=TYPES.get(beat) or TYPES[beat * 2 / 3],
            beat_unit_dot=None if beat in TYPES else "",
            per_minute=count,
        )
        if offset:
            child(direction, "offset", offset, sound="yes")
        child(direction, "sound", tempo=tempo)
    for time in filter(during.__contains__, bar.chords):
        harmony = _harmony(child(measure, "harmony"), bar.chords[time])
        fill(harmony, offset=(time - during.start) // unit or None)


def _harmony(harmony: Element, chord: Chord) -> Element:
    if chord.root is None:
        # The schema requires a root, so it is given with no text.
        child(child(harmony, "root"), "root-step", "C", text="")
        child(harmony, "kind", "none", text=one_line(chord.suffix))
        return harmony
    root, (kind, degrees) = Spelling.of(chord.root), kind_and_degrees(chord)
    fill(child(harmony, "root"), root_step=root.letter, root_alter=root.alter or None)
    # `C7b9` is printed from its kind and degrees, but `C7sus4` cannot be.
    named = "sus" in chord.suffix
    child(harmony, "kind", KINDS[kind], text=chord.suffix if named else kind)
    if chord.bass is not None:
        bass = Spelling.of(chord.bass)
        fill(child(harmony, "bass"), bass_step=bass.letter, bass_alter=bass.alter or None)
    for number, alter, verb in degrees:
        degree = child(harmony, "degree", print_object="no" if named else None)
        fill(degree, degree_value=number, degree_alter=alter, degree_type=verb)
    return harmony
