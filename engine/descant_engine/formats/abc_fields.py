"""The ABC fields that change how notes are read: K:, L:, M:, Q:, U: and some of I: and V:."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self

from descant_engine.formats.notation import KeySignature, summed_meter
from descant_engine.music import Meter
from descant_engine.music.key import MODE_NAMES, MODES, signature_alters
from descant_engine.music.pitch import alteration, fifths_from_c

KEY = re.compile(
    rf"(?!Alto|Bass)([A-G])([#b♯♭]?)\s*(?i:({'|'.join(MODE_NAMES)})[a-z]*|(mi?)(?![a-z]))?"
)
PROPERTY = re.compile(r'(?:^|(?<=\s))(?!exp|[A-G])([a-z]+)\s*=("[^"]*"|\S*)|"[^"]*"')
CLEF = re.compile(r"(?:treble|alto|tenor|bass|baritone|mezzo|soprano|perc|[GCFP])\d?([+-]8)?")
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
    """As written, before any transposition."""
    carry: str = "pitch"
    """How far an accidental reaches in its bar: to every octave, its own `octave`, or `not`."""
    shifts: dict[str, int] = field(default_factory=dict)
    shift: int = 0
    """Semitones from written to sounding pitch."""
    drums: frozenset[str] = frozenset()
    """What makes the notes drums: the `clef`, the MIDI `channel`, or both."""
    name: str | None = None
    symbols: dict[str, str] = field(default_factory=dict)
    """The decorations that U: gives to letters."""

    def copy(self) -> Self:
        """For a voice that starts now. A later metre leaves its unit note length alone."""
        return replace(self, unit=self.unit_length)

    @property
    def unit_length(self) -> float:
        return self.unit or (0.25 if self.meter and self.meter.bar < 3 else 0.5)

    def set(self, letter: str, text: str) -> None:
        if letter in "KV":
            self._key_and_clef(text, is_key=letter == "K")
        elif letter == "U" and (found := re.match(r"(\S)\s*=\s*[!+](.+)[!+]", text)):
            self.symbols = self.symbols | {found[1]: found[2]}
        elif letter == "M":
            plain = {"C": "4/4", "C|": "2/2"}.get(text, text)
            terms = re.match(r"(?:\(?[\d+ ]+\)?/\s*\d+(?=\s*\+))*[\d+ ()]+/\s*\d+", plain[:60])
            found_terms = re.findall(r"(\d[\d+ ]*)\)?/\s*(\d+)", terms[0] if terms else "")
            self.meter = summed_meter(found_terms)
        elif letter == "L" and (found := re.match(FRACTION, text if "/" in text else f"{text}/1")):
            self.unit = 4 * int(found[1]) / int(found[2])
        elif letter == "I" and (found := re.match(r"propagate-accidentals\s+(\w+)", text)):
            self.carry = found[1]
        elif letter == "I" and (found := re.match(r"MIDI[ =]+(r?)transpose\s+([+-]?\d\d?)", text)):
            self._shift("midi", int(found[2]) + self.shifts.get("midi", 0) * bool(found[1]))
        elif letter == "I" and (found := re.match(r"MIDI[ =]+channel\s+(\d+)", text)):
            self._drums("channel", found[1] == "10")

    def tempo(self, text: str) -> float | None:
        beats, equals, count = re.sub(r'"[^"]*"', "", text).rpartition("=")
        if not (found := re.match(r"\s*(?:ca?\.? *)?(\d{1,4}(\.\d+)?)(?![\d/])", count)):
            return None
        if units := re.fullmatch(r"\s*[CL]\s*(\d{0,2}(?:/\d{0,2})?)\s*", beats):
            return float(found[1]) * self.unit_length * length(units[1])
        beat = sum(4 * int(over) / int(under) for over, under in re.findall(FRACTION, beats))
        return float(found[1]) * (beat or (self.unit_length if equals else 1))

    def tuplet(self, text: str) -> tuple[float, int]:
        """For `p:q:r`, how much shorter the notes are, and how many there are."""
        notes, time, count = (int(number or 0) for number in f"{text}::".split(":")[:3])
        compound = self.meter is not None and self.meter.pulse != self.meter.beat
        usual = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}.get(notes, 3 if compound else 2)
        return (time or usual) / notes, count or notes

    def _key_and_clef(self, text: str, is_key: bool) -> None:
        properties = {name: value.strip('"') for name, value in PROPERTY.findall(text)}
        words = PROPERTY.sub("", text).strip()
        if is_key:
            words = self._key(words)
        for word in (*words.split(), properties.get("clef", "")):
            if (clef := CLEF.fullmatch(word)) and (word.islower() or word not in words):
                self._shift("clef", {"+8": 12, "-8": -12}.get(clef[1], 0))
                self._drums("clef", word.startswith(("perc", "P")))
        for name, cause, step in ("transpose", "t", 1), ("t", "t", 1), ("octave", "octave", 12):
            if found := re.match(r"[+-]?\d{1,2}", properties.get(name, "")):
                self._shift(cause, step * int(found[0]))
        self.name = properties.get("name", properties.get("nm", self.name))

    def _key(self, text: str) -> str:
        """Returns the words after the tonic and mode."""
        self.keyed = True
        if found := KEY.match(text):
            mode = "min" if found[4] else (found[3] or "").lower()
            tonic = fifths_from_c(found[1], alteration(found[2]))
            sharps, text = tonic - MODES[MODE_NAMES[mode or "maj"]], text[found.end() :]
            # A bare `K:G` is often written for any tune with one sharp, so it is only a hint.
            self.signature = KeySignature.of(sharps, mode or "major", stated=bool(mode))
            self.alters = signature_alters(0 if re.search(r"\bexp", text) else sharps)
        elif re.match(r"(?i)none|hp", text):
            self.alters = signature_alters(2 * text.startswith("H"))
        for sign, letter in re.findall(r"(\^\^|__|[\^_=])([A-Ga-g])(?![a-z])", text):
            self.alters = self.alters | {letter.upper(): SIGNS[sign]}
        return text

    def _drums(self, cause: str, drums: bool) -> None:
        self.drums = self.drums | {cause} if drums else self.drums - {cause}

    def _shift(self, cause: str, semitones: int) -> None:
        self.shifts = self.shifts | {cause: semitones}
        self.shift = sum(self.shifts.values())


@lru_cache(maxsize=256)
def length(text: str) -> float:
    """A note's length in units, from `3`, `/`, `//` or `3/2`."""
    slashes = text.count("/")
    over, under = text.split("/" * slashes) if slashes else (text, "")
    return int(over or 1) / (int(under or 0) or 2**slashes)
