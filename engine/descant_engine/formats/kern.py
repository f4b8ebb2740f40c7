"""Humdrum **kern. The rightmost spine is the top part, and a split spine is a shared staff.

Kern pitches are sounding pitches, whatever the instrument or 8va line.
"""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_notes
from descant_engine.formats.notation import CREATOR, Measure, Page, Staff, written_meter
from descant_engine.formats.written_notes import REST, Note
from descant_engine.music import Key, Meter, Score
from descant_engine.music.key import MODE_NAMES
from descant_engine.music.pitch import NATURALS, fifths_from_c


@dataclass
class _Spine:
    staff: Staff | None
    """None for lyrics, dynamics and the like."""
    voice: str = "0"
    free: float = 0.0
    """When its latest note ends."""
    drums: bool = False


@dataclass
class _Reader:
    page: Page
    spines: list[_Spine] = field(default_factory=list)
    now: float = 0.0
    bar_start: float = 0.0
    meter: Meter | None = None
    bar_meter: Meter | None = None

    def line(self, tokens: list[str]) -> None:
        if not self.spines:
            self.spines = [_Spine(None, free=self.now) for _ in tokens]
        if len(tokens) != len(self.spines):
            raise DescantError(f"has {len(tokens)} spines where {len(self.spines)} are open.")
        if tokens[0].startswith("*"):
            self._interpretations(tokens)
        elif tokens[0].startswith("="):
            self.barline()
        else:
            self._notes(tokens)

    def barline(self) -> None:
        self.page.measures.append(
            Measure(self.bar_start, self.now - self.bar_start, self.bar_meter)
        )
        self.bar_start, self.bar_meter = self.now, None

    def _notes(self, tokens: list[str]) -> None:
        timed = False
        for spine, token in zip(self.spines, tokens, strict=True):
            if spine.staff is None or token == "." or "q" in token.lower():
                continue
            length = 0.0
            for index, word in enumerate(token.split()):
                own, pitch = _note(word)
                length = own or length  # A chord may give its length only once.
                if index == 0 and length:
                    spine.free, timed = self.now + length, True
                if pitch is not None and not spine.drums and not (pitch == REST and "yy" in word):
                    ties = "[" in word or "_" in word, "]" in word or "_" in word
                    spine.staff.notes.append(Note(self.now, length, pitch, spine.voice, *ties))
            if ";" in token or "}" in token or "," in token:
                spine.staff.breaths.append(self.now + length)
        if timed:
            self.bar_meter = self.bar_meter or self.meter
            self.now = min(spine.free for spine in self.spines if spine.free > self.now + 1e-9)

    def _interpretations(self, tokens: list[str]) -> None:
        spines, previous = [], ""
        for spine, token in zip(self.spines, tokens, strict=True):
            if token == "**kern":
                spine.staff = Staff()
                self.page.staves.insert(0, spine.staff)
            elif spine.staff:
                self._tandem(spine, spine.staff, token)
            if token != "*-" and not (token == previous == "*v"):
                spines.append(spine)
            if token == "*^":
                spines.append(replace(spine, voice=f"{spine.voice}'"))
            elif token == "*+":
                spines.append(_Spine(None))
            previous = token
        swap = [index for index, token in enumerate(tokens) if token == "*x"]
        if len(swap) == 2 and len(spines) == len(tokens):
            spines[swap[0]], spines[swap[1]] = spines[swap[1]], spines[swap[0]]
        self.spines = spines

    def _tandem(self, spine: _Spine, staff: Staff, token: str) -> None:
        page = self.page
        if found := re.fullmatch(r"\*M([\d+]+)/(\d+)", token):
            self.meter = written_meter(*found.groups())
        elif found := re.fullmatch(r"\*MM(\d+(\.\d+)?)", token):
            page.tempos[self.now] = float(found[1])
        elif token.startswith('*I"'):
            staff.name = token[3:]
        elif re.fullmatch(r"\*I[a-z]+", token):
            staff.name = staff.name or token[2:]
        elif token.startswith("*clef"):
            spine.drums = token == "*clefX"
        elif token.startswith("*k[") and page.signature is None:
            page.signature = token.count("#") - token.count("-")
        elif (found := re.fullmatch(r"\*([A-Ga-g])(#|-|):([a-z]*)", token)) and not page.key:
            letter, sign, mode = found.groups()
            mode = mode if mode in MODE_NAMES else "min" if letter.islower() else "maj"
            tonic = fifths_from_c(letter, sign.count("#") - sign.count("-"))
            page.key = Key.on(tonic, MODE_NAMES[mode])


def read(data: bytes, name: str) -> list[Score]:
    text = data.decode("utf-8-sig", errors="replace")
    if "**kern" not in text:
        raise DescantError("it has no **kern spine.")
    check_notes(text.count("\n"))
    reader, scores = _Reader(Page(name)), []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not line.strip() or line.startswith("!") or not (reader.spines or line.startswith("**")):
            continue
        try:
            reader.line(re.split(r" *\t\s*", line.strip()))
        except DescantError as error:
            raise DescantError(f"line {number} {error}") from error
        if not reader.spines:  # Every spine has ended; another piece may follow.
            reader.barline()
            reader.page.verbatim = f"!!!ENC: {CREATOR}" in text
            scores.append(reader.page.score())
            reader = _Reader(Page(f"{name}-{len(scores) + 1}"))
    if reader.spines:
        raise DescantError("it is cut short: its spines do not end with *-.")
    return scores


@lru_cache(maxsize=4096)
def _note(word: str) -> tuple[float, int | None]:
    """A token's length (0 if it has none) and its pitch."""
    length = 0.0
    if found := re.search(r"(\d{1,6})(?:%(\d{1,6}))?", word):
        reciprocal = int(found[1]) or 0.5 ** len(found[1])
        length = 4 * int(found[2] or 1) / reciprocal * (2 - 0.5 ** word.count("."))
    if "r" in word:
        return length, REST
    if "R" in word or not (found := re.search(r"([A-Ga-g])\1*", word)):
        return length, None
    octave = 4 + len(found[0]) if found[1].islower() else 5 - len(found[0])
    return length, 12 * octave + NATURALS[found[1].upper()] + word.count("#") - word.count("-")
