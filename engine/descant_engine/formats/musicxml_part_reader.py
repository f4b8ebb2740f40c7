"""Reading one part of a MusicXML score, a bar at a time."""

import math
import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from descant_engine.formats.musicxml_chord_reader import chord_of
from descant_engine.formats.musicxml_text_reader import sing
from descant_engine.formats.notation import (
    PHRASE_END,
    KeySignature,
    WrittenScore,
    written_meter,
)
from descant_engine.formats.written_notes import HIDDEN, REST, Extenders, Note
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Chord, Key, Meter
from descant_engine.music.key import transposed_signature
from descant_engine.music.pitch import NATURALS

TYPES = ["long", "breve", "whole", "half", "quarter", "eighth"]
TYPES += ["16th", "32nd", "64th", "128th", "256th", "512th", "1024th"]
QUARTERS = {name: 16 * 0.5**halvings for halvings, name in enumerate(TYPES)}
MOST_STAVES = 9
BREATHS = {"fermata", "breath-mark", "caesura"}


class PartReader:
    """Reads one instrument's bars, keeping track of what is in force."""

    def __init__(self, listed: Element, written: WrittenScore) -> None:
        self.name, self.written = " ".join(listed.findtext("part-name", "").split()), written
        program = re.match(r"\s*\d{1,3}", listed.findtext("midi-instrument/midi-program", ""))
        self.program = int(program[0]) - 1 if program else None
        self.staves: dict[str, Staff] = defaultdict(Staff)
        self.divisions = 1.0
        self.transposition = 0
        self.drums = False
        self.meter: Meter | None = None
        self.keys: dict[float, KeySignature] = {}
        self.barlines: list[tuple[float, Element]] = []
        self.symbols: dict[float, list[Chord]] = defaultdict(list)
        """Chord symbols that wait for their note, by onset."""
        self.lyrics: list[Element] = []
        """Those of grace notes wait for the main note."""
        self.extenders: dict[str, Extenders] = defaultdict(Extenders)

    def top_down(self) -> list[Staff]:
        staves = [self.staves[number] for number in sorted(self.staves)] or [Staff()]
        for number, staff in enumerate(staves, 1):
            staff.name = f"{self.name} staff {number}".strip() if len(staves) > 1 else self.name
            staff.program = self.program
        return staves

    def read(self, measure: Element, start: float) -> tuple[float, float]:
        """Read a bar. Returns its length to the end of its notes, and to the end of everything."""
        now = onset = sounded = end = start
        rounding = 0.0
        for item in measure:
            if item.tag == "note":
                if item.find("grace") is not None:
                    self.lyrics += item.findall("lyric")
                    continue
                stated = self._duration(item)
                duration = self._tuplet(item, stated)
                if item.find("chord") is None:
                    onset, now, rounding = now, now + duration, rounding + duration - stated
                self._note(item, onset, duration)
                self._place_chords(now)
                sounded = max(sounded, now) if item.find("rest") is None else sounded
            elif item.tag == "backup":
                now, rounding = max(start, now - rounding - self._duration(item)), 0.0
            elif item.tag == "forward":
                now += self._duration(item)
            elif item.tag == "attributes":
                self._attributes(item, now)
            elif item.tag == "harmony" and (chord := chord_of(item)):
                self.symbols[now + self._offset(item)].append(chord)
            elif item.tag in ("direction", "sound"):
                self._tempo(item, max(now + self._offset(item), start))
            elif item.tag == "barline":
                self.barlines.append((now, item))
            end = max(end, now)
        self._place_chords(end)
        return sounded - start, end - start

    def mark_repeats(self, start: float, end: float) -> None:
        """Read the latest bar's barlines, now that its length is known."""
        signs = self.written.signs
        for now, barline in self.barlines:
            middle = barline.get("location") == "middle"
            left, right = (now, now) if middle else (start, end)
            for sign in barline:
                if sign.tag == "repeat" and sign.get("direction") == "forward":
                    signs.opens.add(
                        right if barline.get("location") == "right" and now > start else left
                    )
                elif sign.tag == "repeat":
                    at = left if barline.get("location") == "left" else right
                    signs.closes[at] = max(int(sign.get("times") or 2), 2)
                elif sign.tag == "ending" and sign.get("type") == "start":
                    signs.bracket(left, sign.get("number", "").strip() or sign.text or "")
                elif sign.tag == "ending":
                    signs.bracket_ends.add(right)
                elif sign.tag == "fermata":
                    self.staves["1"].breaths.append(now)
                    self.written.left_out.add("fermatas on barlines")
        self.barlines = []

    def _place_chords(self, until: float) -> None:
        for onset, chords in self.symbols.items():
            self.written.add_chords(chords, onset, max(until - onset, 0))
        self.symbols.clear()

    def _offset(self, item: Element) -> float:
        quarters = float(item.findtext("offset") or 0) / self.divisions
        if not abs(quarters) < 1e6:
            raise ValueError(quarters)
        return quarters

    def _duration(self, item: Element) -> float:
        quarters = float(item.findtext("duration") or 0) / self.divisions
        if not 0 <= quarters < 1e6:
            raise ValueError(quarters)
        return quarters

    def _tuplet(self, note: Element, stated: float) -> float:
        """The exact length, where the file's divisions were too coarse to give it."""
        if (ratio := note.find("time-modification")) is None:
            return stated
        exact = _value(note.findtext("type"), len(note.findall("dot")))
        exact *= int(ratio.findtext("normal-notes", "1")) / int(ratio.findtext("actual-notes", "1"))
        return exact if abs(exact - stated) < min(1.01 / self.divisions, stated / 8) else stated

    def _note(self, note: Element, onset: float, duration: float) -> None:
        staff, voice = self.staves[note.findtext("staff", "1")], note.findtext("voice", "1")
        pitch = note.find("pitch")
        hidden = note.get("print-object") == "no"
        lyrics, self.lyrics = note.findall("lyric") or self.lyrics, []
        marks = {mark.tag for group in note.findall("notations") for mark in group.iter()}
        held = "fermata" in marks
        if pitch is not None and not self.drums and note.find("cue") is None:
            number = NATURALS[pitch.findtext("step", "").strip().upper()] + self.transposition
            number += 12 * int(pitch.findtext("octave", "")) + 12
            number += math.floor(float(pitch.findtext("alter") or 0) + 0.5)
            if not 0 <= number <= 127:
                raise ValueError(number)
            ties = [tie.get("type") for tie in (*note.findall("tie"), *note.iter("tied"))]
            if staff.notes and note.find("chord") is not None:
                voice = staff.notes[-1].voice
            elif hidden and not ties:
                voice = HIDDEN
            staff.notes.append(
                Note(onset, duration, number, voice, "start" in ties, "stop" in ties, fermata=held)
            )
            if lyrics or note.find("chord") is None:
                sing(staff.notes[-1], lyrics, self.extenders[voice])
        else:
            if note.find("rest") is not None and not hidden:
                staff.notes.append(Note(onset, duration, REST, voice, fermata=held))
            self.extenders.pop(voice, None)
            if any(lyric.findtext("text") for lyric in lyrics):
                self.written.left_out.add("words with no note")
            if self.drums:
                self.written.left_out.add("drums")
        if not BREATHS.isdisjoint(marks):
            staff.breaths.append(onset + duration)
        if marks and any(mark.text == PHRASE_END for mark in note.iter("other-notation")):
            staff.phrase_marks.append(onset + duration)

    def _attributes(self, item: Element, now: float) -> None:
        self.divisions = float(item.findtext("divisions") or self.divisions)
        for number in range(min(int(item.findtext("staves") or 0), MOST_STAVES)):
            self.staves.setdefault(str(number + 1), Staff())
        if (time := item.find("time")) is not None:
            self.meter = written_meter(time.findtext("beats", ""), time.findtext("beat-type", ""))
        if (shift := item.find("transpose")) is not None:
            self.transposition = round(float(shift.findtext("chromatic") or 0))
            self.transposition += 12 * int(shift.findtext("octave-change") or 0)
        if clef := item.findtext("clef/sign"):
            self.drums = clef == "percussion"
        if not self.drums and (fifths := item.findtext("key/fifths")):
            sharps = transposed_signature(int(fifths), self.transposition)
            key = Key.in_mode(sharps, item.findtext("key/mode", "").strip())
            self.keys.setdefault(now, KeySignature(sharps, key))

    def _tempo(self, item: Element, now: float) -> None:
        for mark in item.iter("metronome"):
            if (count := mark.findtext("per-minute", "")).isdecimal():
                beat = _value(mark.findtext("beat-unit"), len(mark.findall("beat-unit-dot")))
                self.written.tempos.setdefault(now, int(count) * beat)
        for sound in item.iter("sound"):
            if tempo := sound.get("tempo"):
                self.written.tempos[now] = float(tempo)


def _value(kind: str | None, dots: int) -> float:
    return QUARTERS.get(kind or "", 0) * (2 - 0.5**dots)
