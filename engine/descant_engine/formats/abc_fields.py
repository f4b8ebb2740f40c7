"""The ABC fields that change how notes are read: K:, L:, M:, Q: and some of I: and V:."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from descant_engine.formats.notation import KeySignature, written_meter
from descant_engine.music import Key, Meter
from descant_engine.music.key import MODE_NAMES, MODES, signature_alters, transposed_signature
from descant_engine.music.pitch import alteration, fifths_from_c

KEY = re.compile(rf"([A-G])([#b♯♭]?)\s*((?i:{'|'.join(MODE_NAMES)}|m\b))?")
SIGNS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
FRACTION = r"(\d{1,4})\s*/\s*([1-9]\d{0,3})"


@dataclass
class FieldState:
    """What is in force, for one voice or in the header."""

    meter: Meter | None = None
    unit: float | None = None
    alters: dict[str, int] = field(default_factory=lambda: signature_alters(0))
    keyed: bool = False
    signature: KeySignature | None = None
    carry: str = "pitch"
    """How far an accidental reaches in its bar: to every octave, its own `octave`, or `not`."""
    shifts: dict[str, int] = field(default_factory=dict)
    shift: int = 0
    """Semitones from written to sounding pitch."""
    drums: bool = False

    def copy(self) -> Self:
        """For a voice that starts now. A later metre leaves its unit note length alone."""
        return replace(self, unit=self.unit_length)

    @property
    def unit_length(self) -> float:
        return self.unit or (0.25 if self.meter and self.meter.bar < 3 else 0.5)

    def set(self, letter: str, text: str) -> None:
        if letter == "M":
            plain = {"C": "4/4", "C|": "2/2"}.get(text, text)
            found = re.match(r"\(?([\d+ ]+)\)?/\s*(\d+)", plain)
            self.meter = written_meter(*found.groups()) if found else None
        elif letter == "L" and (found := re.match(FRACTION, text if "/" in text else f"{text}/1")):
            self.unit = 4 * int(found[1]) / int(found[2])
        elif letter == "I" and (found := re.match(r"propagate-accidentals\s+(\w+)", text)):
            self.carry = found[1]
        elif letter == "I" and (found := re.match(r"MIDI[ =]+transpose\s+([+-]?\d{1,2})", text)):
            self._shift("midi", int(found[1]))
        elif letter == "I" and (found := re.match(r"MIDI[ =]+channel\s+(\d+)", text)):
            self.drums = found[1] == "10"

    def set_key(self, text: str) -> None:
        if (signed := _signature(text)) or re.match(r"(?i)none|hp", text):
            sharps = signed[0] if signed else 2 * text.startswith("H")
            self.alters = signature_alters(0 if re.search(r"\bexp\b", text) else sharps)
        for sign, letter in re.findall(r"(?<![a-z]{4})(\^\^|__|[\^_=])([A-Ga-g])(?![a-z])", text):
            self.alters = self.alters | {letter.upper(): SIGNS[sign]}
        self.keyed = True
        self.set_clef(text)
        if signed:
            # A bare `K:G` is often written for any tune with one sharp, so it is only a hint.
            sharps = transposed_signature(signed[0], self.shift)
            keys = Key.in_mode(sharps, signed[1]), Key.in_mode(sharps, "major")
            self.signature = KeySignature(sharps, *keys)

    def set_clef(self, text: str) -> None:
        text = re.sub(r'"[^"]*"', "", text)
        if found := re.search(r"\b(?:treble|alto|tenor|bass|clef=[GCF])\d?([+-]8)?", text):
            self._shift("clef", {"+8": 12, "-8": -12}.get(found[1], 0))
        self.drums |= bool(re.search(r"\bperc\b", text))
        if found := re.search(r"\b(?:transpose|t)=([+-]?\d{1,2})", text):
            self._shift("transpose", int(found[1]))
        if found := re.search(r"\boctave=([+-]?\d)", text):
            self._shift("octave", 12 * int(found[1]))

    def tempo(self, text: str) -> float | None:
        beats, equals, count = re.sub(r'"[^"]*"', "", text).rpartition("=")
        if not (found := re.match(r"\s*(\d{1,4}(\.\d+)?)\s*$", count)):
            return None
        beat = sum(4 * int(over) / int(under) for over, under in re.findall(FRACTION, beats))
        return float(found[1]) * (beat or (self.unit_length if equals else 1))

    def tuplet(self, text: str) -> tuple[float, int]:
        """For `p:q:r`, how much shorter the notes are, and how many there are."""
        notes, time, count = (int(number or 0) for number in f"{text}::".split(":")[:3])
        compound = self.meter is not None and self.meter.pulse != self.meter.beat
        usual = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}.get(notes, 3 if compound else 2)
        return (time or usual) / notes, count or notes

    def _shift(self, cause: str, semitones: int) -> None:
        self.shifts = self.shifts | {cause: semitones}
        self.shift = sum(self.shifts.values())


@lru_cache(maxsize=256)
def length(text: str) -> float:
    """A note's length in units, from `3`, `/`, `//` or `3/2`."""
    slashes = text.count("/")
    over, under = text.split("/" * slashes) if slashes else (text, "")
    return int(over or 1) / (int(under or 0) or 2**slashes)


def _signature(text: str) -> tuple[int, str] | None:
    if not (found := KEY.match(text)):
        return None
    mode = (found[3] or "").lower()
    mode = "min" if mode == "m" else mode
    return fifths_from_c(found[1], alteration(found[2])) - MODES[MODE_NAMES[mode or "maj"]], mode
