"""Reading one part of a MusicXML score, a bar at a time."""

import math
import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from descant_engine.formats.musicxml_attributes import MOST_STAVES, Attributes
from descant_engine.formats.musicxml_chord_reader import chord_of
from descant_engine.formats.musicxml_text_reader import sing
from descant_engine.formats.notation import PHRASE_END, WrittenScore, transposed_chord
from descant_engine.formats.written_bars import SLACK, Reach
from descant_engine.formats.written_notes import HIDDEN, REST, Extenders, Note
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Chord
from descant_engine.music.pitch import NATURALS

TYPES = ["long", "breve", "whole", "half", "quarter", "eighth"]
TYPES += ["16th", "32nd", "64th", "128th", "256th", "512th", "1024th"]
QUARTERS = {name: 16 * 0.5**halvings for halvings, name in enumerate(TYPES)}
BREATHS = {"fermata", "breath-mark", "caesura"}


class PartReader:
    """Reads one instrument's bars, keeping track of what is in force."""

    def __init__(self, listed: Element, written: WrittenScore) -> None:
        self.name, self.written = " ".join(listed.findtext("part-name", "").split()), written
        program = re.match(r"\s*\d{1,3}", listed.findtext("midi-instrument/midi-program", ""))
        self.program = int(program[0]) - 1 if program else None
        self.staves: dict[str, Staff] = defaultdict(Staff)
        self.attributes = Attributes(written.verbatim)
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

    def read(self, measure: Element, start: float) -> list[Reach]:
        """Read a bar. Returns how far each staff goes."""
        now = onset = end = start
        sounded, printed = defaultdict[str, float](float), defaultdict[str, float](float)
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
                staff = item.findtext("staff", "1")
                if item.find("rest") is None:
                    sounded[staff] = max(sounded[staff], now - start)
                elif self._counts(item, duration):
                    printed[staff] = max(printed[staff], now - start)
            elif item.tag == "backup":
                now, rounding = max(start, now - rounding - self._duration(item)), 0.0
            elif item.tag == "forward":
                now += self._duration(item)
            elif item.tag == "attributes":
                self.attributes.read(item, now)
                for number in range(min(int(item.findtext("staves") or 0), MOST_STAVES)):
                    self.staves.setdefault(str(number + 1), Staff())
            elif item.tag == "harmony" and (chord := chord_of(item)):
                own = self.attributes.staves[item.findtext("staff", "1")]
                chord = transposed_chord(chord, own.signature, own.transposition)
                self.symbols[now + self._offset(item)].append(chord)
            elif item.tag in ("direction", "sound"):
                self._tempo(item, now, start)
            elif item.tag == "barline":
                self.barlines.append((now, item))
            end = max(end, now)
        self._place_chords(end)
        reaches = [Reach(at, max(at, printed[staff]), end - start) for staff, at in sounded.items()]
        return reaches or [Reach(everything=end - start)]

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

    def _counts(self, rest: Element, duration: float) -> bool:
        """Whether a rest's length was chosen, and it is not there only to fill its bar."""
        meter = self.attributes.meter
        filler = rest.find("rest[@measure='yes']") is not None or rest.get("print-object") == "no"
        return not (filler or (meter and duration > meter.bar + SLACK))

    def _offset(self, item: Element) -> float:
        quarters = float(item.findtext("offset") or 0) / self.attributes.divisions
        if not abs(quarters) < 1e6:
            raise ValueError(quarters)
        return quarters

    def _duration(self, item: Element) -> float:
        quarters = float(item.findtext("duration") or 0) / self.attributes.divisions
        if not 0 <= quarters < 1e6:
            raise ValueError(quarters)
        return quarters

    def _tuplet(self, note: Element, stated: float) -> float:
        """The exact length, where the file's divisions were too coarse to give it."""
        if (ratio := note.find("time-modification")) is None:
            return stated
        exact = _value(note.findtext("type"), len(note.findall("dot")))
        exact *= int(ratio.findtext("normal-notes", "1")) / int(ratio.findtext("actual-notes", "1"))
        coarse = min(1.01 / self.attributes.divisions, stated / 8)
        return exact if abs(exact - stated) < coarse else stated

    def _note(self, note: Element, onset: float, duration: float) -> None:
        staff, voice = self.staves[note.findtext("staff", "1")], note.findtext("voice", "1")
        pitch, own = note.find("pitch"), self.attributes.staves[note.findtext("staff", "1")]
        slash = note.findtext("notehead") == "slash" or own.has_slashes(voice)
        hidden = note.get("print-object") == "no"
        lyrics, self.lyrics = note.findall("lyric") or self.lyrics, []
        marks = {mark.tag for group in note.findall("notations") for mark in group.iter()}
        held = "fermata" in marks
        if pitch is not None and not (own.drums or slash) and note.find("cue") is None:
            number = NATURALS[pitch.findtext("step", "").strip().upper()] + own.transposition
            number += 12 * int(pitch.findtext("octave", "")) + 12
            number += math.floor(float(pitch.findtext("alter") or 0) + 0.5)
            if not 0 <= number <= 127:
                raise ValueError(number)
            ties = [tie.get("type") for tie in (*note.findall("tie"), *note.iter("tied"))]
            if staff.notes and note.find("chord") is not None:
                voice = staff.notes[-1].voice
            elif hidden and not ties:
                voice = HIDDEN
            tied_on = "start" in ties and "let-ring" not in ties
            staff.notes.append(
                Note(onset, duration, number, voice, tied_on, "stop" in ties, fermata=held)
            )
            if lyrics or note.find("chord") is None:
                sing(staff.notes[-1], lyrics, self.extenders[voice])
        else:
            if note.find("rest") is not None and not hidden:
                staff.notes.append(Note(onset, duration, REST, voice, fermata=held))
            self.extenders.pop(voice, None)
            if any(lyric.findtext("text") for lyric in lyrics):
                self.written.left_out.add("words with no note")
            if own.drums or slash:
                self.written.left_out.add("drums" if own.drums else "slashes")
        if not BREATHS.isdisjoint(marks):
            staff.breaths.append(onset + duration)
        if marks and any(mark.text == PHRASE_END for mark in note.iter("other-notation")):
            staff.phrase_marks.append(onset + duration)

    def _tempo(self, item: Element, now: float, start: float) -> None:
        marked = max(now + self._offset(item), start)
        for mark in item.iter("metronome"):
            if (count := mark.findtext("per-minute", "")).isdecimal():
                beat = _value(mark.findtext("beat-unit"), len(mark.findall("beat-unit-dot")))
                self.written.tempos.setdefault(marked, int(count) * beat)
        for sound in item.iter("sound"):
            if tempo := sound.get("tempo"):
                own = sound.find("offset") is not None  # It overrules its direction's.
                heard = max(now + self._offset(sound), start) if own else marked
                if heard != marked and item.find(".//metronome") is not None:
                    self.written.tempos.pop(marked, None)
                self.written.tempos[heard] = float(tempo)


def _value(kind: str | None, dots: int) -> float:
    return QUARTERS.get(kind or "", 0) * (2 - 0.5**dots)
