"""Reading the spines of one Humdrum piece, a line at a time."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache

from descant_engine.errors import DescantError
from descant_engine.formats.kern_records import (
    Sections,
    chord_symbol,
    header_of,
    left_out,
    unescaped,
)
from descant_engine.formats.notation import (
    PHRASE_END,
    KeySignature,
    WrittenScore,
    summed_meter,
)
from descant_engine.formats.written_bars import Measure
from descant_engine.formats.written_notes import HELD, REST, Extenders, Note
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Key, Meter, Score
from descant_engine.music.key import MODE_NAMES
from descant_engine.music.pitch import NATURALS, fifths_from_c

WORDS = ("**text", "**silbe")


@dataclass
class _OpenSpine:
    staff: Staff | None
    """None for lyrics, dynamics and the like."""
    voice: str = "0"
    free: float = 0.0
    """When its latest note ends."""
    drums: bool = False
    kind: str = ""
    marked: bool = False
    """Whether its next note ends a phrase."""
    extenders: Extenders = field(default_factory=Extenders)


@dataclass
class SpineReader:
    written: WrittenScore
    spines: list[_OpenSpine] = field(default_factory=list)
    now: float = 0.0
    bar_start: float = 0.0
    meter: Meter | None = None
    bar_meter: Meter | None = None
    bar_number: int | None = None
    records: list[str] = field(default_factory=list)
    sections: Sections = field(default_factory=Sections)
    signs_seen: set[str] = field(default_factory=set)
    """Every character of the notes, from which to name what is left out."""

    def score(self) -> Score:
        self.barline("")
        written = self.written
        measures = written.measures = [measure for measure in written.measures if measure.length]
        if len(measures) > 1 and measures[0].number is None and (second := measures[1].number):
            measures[0] = measures[0]._replace(number=second - 1)
        written.header = header_of(self.records, written.verbatim)
        written.left_out |= left_out(self.signs_seen)
        self.sections.mark_endings(written)
        return written.score()

    def comment(self, line: str) -> None:
        if line.startswith("!!"):
            self.records.append(line)
            return
        for spine, token in zip(self.spines, line.split("\t"), strict=False):
            spine.marked |= token.strip() == f"!{PHRASE_END}"
            if token.startswith("!LO:TX"):
                self.written.left_out.add("annotations")

    def line(self, tokens: list[str]) -> None:
        if not self.spines:
            self.spines = [_OpenSpine(None, free=self.now) for _ in tokens]
        if len(tokens) != len(self.spines):
            raise DescantError(f"has {len(tokens)} spines where {len(self.spines)} are open.")
        if tokens[0].startswith("*"):
            self._interpretations(tokens)
        elif tokens[0].startswith("="):
            self.barline(tokens[0])
        else:
            self._notes(tokens)

    def barline(self, token: str) -> None:
        length = self.now - self.bar_start
        self.written.measures.append(
            Measure(self.bar_start, length, self.bar_meter, self.bar_number)
        )
        number = re.match(r"=+(\d{1,6})", token)
        self.bar_number = int(number[1]) if number else None if length else self.bar_number
        self.bar_start, self.bar_meter = self.now, None
        if re.search(r":[|!]", token):
            self.written.signs.closes[self.now] = 2
        if re.search(r"[|!]:", token):
            self.written.signs.opens.add(self.now)

    def _words(self, tokens: list[str], struck: dict[int, Note]) -> None:
        """Each spine of words is a verse of the staff to its left."""
        verses: dict[int, list[str]] = defaultdict(list)
        singer, staff = -1, None
        for index, (spine, token) in enumerate(zip(self.spines, tokens, strict=True)):
            if spine.staff and (spine.staff is not staff or singer not in struck):
                singer, staff = index, spine.staff
            elif spine.kind in WORDS:
                verses[singer].append("" if token == "." else token)
        for singer, syllables in verses.items():
            if not (note := struck.get(singer)) or note.pitch == REST:
                if note:
                    self.spines[singer].extenders = Extenders()
                if any(syllable.strip("|_") for syllable in syllables):
                    self.written.left_out.add("words with no note")
                continue
            for verse, syllable in enumerate(syllables):
                note.sing(
                    verse,
                    HELD if syllable in ("|", "_") else unescaped(syllable.lstrip("-").rstrip("_")),
                )
            lines = {verse: False for verse, text in enumerate(syllables) if text[1:].endswith("_")}
            self.spines[singer].extenders.pass_over(note, lines)

    def _notes(self, tokens: list[str]) -> None:
        timed, struck = False, dict[int, Note]()
        for place, (spine, token) in enumerate(zip(self.spines, tokens, strict=True)):
            if spine.kind == "**mxhm" and token != ".":
                self.written.add_chords([chord_symbol(token)], self.now, 0)
            if spine.staff is None or token == ".":
                continue
            self.signs_seen.update(token)
            if "q" in token.lower():
                continue
            length = 0.0
            for index, word in enumerate(token.split()):
                own, pitch = _note(word)
                length = own or length  # A chord may give its length only once.
                if index == 0 and length:
                    spine.free, timed = self.now + length, True
                if pitch is not None and not spine.drums and not (pitch == REST and "yy" in word):
                    ties = "[" in word or "_" in word, "]" in word or "_" in word
                    note = Note(self.now, length, pitch, spine.voice, *ties, fermata=";" in token)
                    spine.staff.notes.append(note)
                    struck.setdefault(place, note)
            if spine.marked:
                spine.staff.phrase_marks.append(self.now + length)
                spine.marked = False
            if ";" in token or "}" in token or "," in token:
                spine.staff.breaths.append(self.now + length)
        if any(spine.kind in WORDS for spine in self.spines):
            self._words(tokens, struck)
        if timed:
            self.bar_meter = self.bar_meter or self.meter
            self.now = min(spine.free for spine in self.spines if spine.free > self.now + 1e-9)

    def _interpretations(self, tokens: list[str]) -> None:
        spines, previous = [], ""
        for spine, token in zip(self.spines, tokens, strict=True):
            if token.startswith("**"):
                spine.kind = token
                if token not in ("**kern", "**mxhm", *WORDS):
                    self.written.left_out.add(
                        "dynamics" if "dyn" in token else f"{token[:20]} spines"
                    )
            if token == "**kern":
                spine.staff = Staff()
                self.written.staves.insert(0, spine.staff)
            elif spine.staff:
                self._tandem(spine, spine.staff, token)
            if token != "*-" and not (token == previous == "*v"):
                spines.append(spine)
            if token == "*^":
                spines.append(replace(spine, voice=f"{spine.voice}'", extenders=Extenders()))
            elif token == "*+":
                spines.append(_OpenSpine(None))
            previous = token
        swap = [index for index, token in enumerate(tokens) if token == "*x"]
        if len(swap) == 2 and len(spines) == len(tokens):
            spines[swap[0]], spines[swap[1]] = spines[swap[1]], spines[swap[0]]
        self.spines = spines

    def _tandem(self, spine: _OpenSpine, staff: Staff, token: str) -> None:
        written = self.written
        if re.fullmatch(r"\*M[\d+]+/[\d+/]+", token):
            self.meter = summed_meter(re.findall(r"(\d[\d+]*)/(\d+)", token[:60]))
        elif found := re.fullmatch(r"\*MM(\d+(\.\d+)?)", token):
            written.tempos[self.now] = float(found[1])
        elif token.startswith('*I"'):
            staff.name = token[3:]
        elif re.fullmatch(r"\*I[a-z]+", token):
            staff.name = staff.name or token[2:]
        elif token.startswith("*clef"):
            spine.drums = token.startswith("*clefX")
            written.left_out |= {"drums"} if spine.drums else set()
        elif token.startswith("*>"):
            self.sections.add(token[2:], self.now)
        elif spine.drums:
            return
        elif token.startswith("*k["):
            old = written.keys.get(self.now)
            sharps = token.count("#") - token.count("-")
            written.keys[self.now] = KeySignature(sharps, old.key if old else None)
        elif found := re.fullmatch(r"\*([A-Ga-g])(#|-|):([a-z]*)", token):
            letter, sign, mode = found.groups()
            mode = mode if mode in MODE_NAMES else "min" if letter.islower() else "maj"
            key = Key.on(fifths_from_c(letter, sign.count("#") - sign.count("-")), MODE_NAMES[mode])
            old = written.keys.get(self.now, KeySignature(key.sharps))
            written.keys[self.now] = old._replace(key=old.key or key)


@lru_cache(maxsize=4096)
def _note(word: str) -> tuple[float, int | None]:
    """A token's length (0 if it has none) and its pitch."""
    length = 0.0
    if found := re.search(r"(\d{1,6})(?:%(\d{1,6}))?", word):
        reciprocal = int(found[1]) or 0.5 ** len(found[1])
        length = 4 * int(found[2] or 1) / reciprocal * (2 - 0.5 ** word.count("."))
    if "r" in word:
        return length, REST
    # After an ornament, R is its closing turn. Alone, it marks a note with no pitch.
    unpitched = "R" in word and not re.search(r"[TtMmWwS$O]", word)
    if unpitched or not (found := re.search(r"([A-Ga-g])\1*", word)):
        return length, None
    octave = 4 + len(found[0]) if found[1].islower() else 5 - len(found[0])
    return length, 12 * octave + NATURALS[found[1].upper()] + word.count("#") - word.count("-")
