"""MusicXML, plain or zipped (.mxl). Each staff is a part.

The format's pitches already allow for 8va lines and octave clefs, but not for the instrument.
"""

import io
import math
import zipfile
import zlib
from collections import defaultdict
from itertools import zip_longest
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_notes, check_size
from descant_engine.formats.notation import CREATOR, Measure, Page, Staff, written_meter
from descant_engine.formats.written_notes import HIDDEN, REST, Note
from descant_engine.music import Key, Meter, Score
from descant_engine.music.key import transposed_signature
from descant_engine.music.pitch import NATURALS

TYPES = ["long", "breve", "whole", "half", "quarter", "eighth"]
TYPES += ["16th", "32nd", "64th", "128th", "256th", "512th", "1024th"]
QUARTERS = {name: 16 * 0.5**halvings for halvings, name in enumerate(TYPES)}
MOST_STAVES = 9
BREATHS = {"fermata", "breath-mark", "caesura"}


def read(data: bytes, name: str) -> list[Score]:
    root = parse_xml(_unzip(data) if data.startswith(b"PK") else data)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise DescantError("it is XML, but not a MusicXML score.")
    page = Page(name, verbatim=root.findtext("identification/encoding/software") == CREATOR)
    names = {part.get("id"): part.findtext("part-name", "") for part in root.iter("score-part")}
    measures: dict[str | None, list[Element]] = defaultdict(list)
    for outer in root.iterfind("part"):
        measures[outer.get("id")] += outer.findall("measure")
    for inner in root.iterfind("measure/part"):
        measures[inner.get("id")].append(inner)
    players = [_Player(" ".join(names.get(part, "").split()), page) for part in measures]
    start = 0.0
    try:
        for bar in zip_longest(*measures.values(), fillvalue=Element("measure")):
            ends = [p.play(measure, start) for p, measure in zip(players, bar, strict=True)]
            meter = next((player.meter for player in players if player.meter), None)
            page.measures.append(Measure(start, _length(ends, meter, opening=not start), meter))
            start += page.measures[-1].length
    except (ValueError, KeyError, ArithmeticError) as error:
        raise DescantError(f"bar {len(page.measures) + 1} has a damaged value.") from error
    page.staves = [staff for player in players for staff in player.top_down()]
    # Horns and trumpets are often written with no signature, so concert pitch is asked first.
    keys = [player.key for player in players if player.key]
    if keys:
        _, page.signature, mode = min(keys, key=lambda key: key[0])
        page.key = Key.in_mode(page.signature, mode)
    return [page.score()]


def _length(ends: list[tuple[float, float]], meter: Meter | None, opening: bool) -> float:
    """A bar's length, from where each part's notes and rests end. Rests are often careless."""
    notes = max(sounded for sounded, _ in ends)
    rests = max(written for sounded, written in ends if sounded or not (opening and notes))
    return max(notes, min(rests, meter.bar) if meter else rests) or (meter or Meter()).bar


def parse_xml(data: bytes) -> Element:
    check_notes(data.count(b"<note"))
    try:
        return ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise DescantError(f"its XML is damaged or cut short ({error}).") from error


def _unzip(data: bytes) -> bytes:
    def member(name: str) -> bytes:
        check_size(archive.getinfo(name).file_size)
        with archive.open(name) as file:
            return file.read(archive.getinfo(name).file_size)

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if name.endswith("xml")]
            if "META-INF/container.xml" in names:
                container = parse_xml(member("META-INF/container.xml"))
                names = [file.get("full-path", "") for file in container.iterfind(".//{*}rootfile")]
            return member(names[0])
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        EOFError,
        RuntimeError,
        ValueError,
        OSError,
    ) as error:
        raise DescantError("it is damaged, cut short, or a zip file with no score.") from error


class _Player:
    """Reads one instrument's bars, keeping track of what is in force."""

    def __init__(self, name: str, page: Page) -> None:
        self.name, self.page = name, page
        self.staves: dict[str, Staff] = defaultdict(Staff)
        self.divisions = 1.0
        self.transposition = 0
        self.drums = False
        self.meter: Meter | None = None
        self.key: tuple[bool, int, str] | None = None
        """Whether it was transposed, the concert signature, and the mode."""

    def top_down(self) -> list[Staff]:
        staves = [self.staves[number] for number in sorted(self.staves)] or [Staff()]
        for number, staff in enumerate(staves, 1):
            staff.name = f"{self.name} staff {number}".strip() if len(staves) > 1 else self.name
        return staves

    def play(self, measure: Element, start: float) -> tuple[float, float]:
        """Read a bar. Returns its length to the end of its notes, and to the end of everything."""
        now = onset = sounded = end = start
        rounding = 0.0
        for item in measure:
            if item.tag == "note":
                if item.find("grace") is not None:
                    continue
                stated = self._duration(item)
                duration = self._tuplet(item, stated)
                if item.find("chord") is None:
                    onset, now, rounding = now, now + duration, rounding + duration - stated
                self._note(item, onset, duration)
                sounded = max(sounded, now) if item.find("rest") is None else sounded
            elif item.tag == "backup":
                now, rounding = max(start, now - rounding - self._duration(item)), 0.0
            elif item.tag == "forward":
                now += self._duration(item)
            elif item.tag == "attributes":
                self._attributes(item)
            elif item.tag in ("direction", "sound"):
                self._tempo(item, now)
            elif item.tag == "barline" and item.find("fermata") is not None:
                self.staves["1"].breaths.append(now)
            end = max(end, now)
        return sounded - start, end - start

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
                Note(onset, duration, number, voice, "start" in ties, "stop" in ties)
            )
        elif note.find("rest") is not None and not hidden:
            staff.notes.append(Note(onset, duration, REST, voice))
        for notations in note.findall("notations"):
            if any(mark.tag in BREATHS for mark in notations.iter()):
                staff.breaths.append(onset + duration)

    def _attributes(self, item: Element) -> None:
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
        if self.key is None and not self.drums and (fifths := item.findtext("key/fifths")):
            sharps = transposed_signature(int(fifths), self.transposition)
            self.key = self.transposition % 12 != 0, sharps, item.findtext("key/mode", "")

    def _tempo(self, item: Element, now: float) -> None:
        for mark in item.iter("metronome"):
            if (count := mark.findtext("per-minute", "")).isdecimal():
                beat = _value(mark.findtext("beat-unit"), len(mark.findall("beat-unit-dot")))
                self.page.tempos.setdefault(now, int(count) * beat)
        for sound in item.iter("sound"):
            if tempo := sound.get("tempo"):
                self.page.tempos[now] = float(tempo)


def _value(kind: str | None, dots: int) -> float:
    return QUARTERS.get(kind or "", 0) * (2 - 0.5**dots)
