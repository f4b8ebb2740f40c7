"""ABC 2.1: any number of tunes, each with any number of voices. Repeats are read as written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from descant_engine.errors import DescantError
from descant_engine.formats import abc_fields
from descant_engine.formats.limits import check_notes
from descant_engine.formats.notation import CREATOR, REST, Measure, Note, Page, Staff
from descant_engine.music import Meter, Score
from descant_engine.music.pitch import NATURALS

FIELD = re.compile(r"([A-Za-z+]):(?![|:])(.*)|%%(.*)")
TOKEN = re.compile(
    r"""(?P<note>(?P<sign>\^\^|__|[\^_=])?(?P<letter>[A-Ga-gzx])(?P<octave>[,']*)
        (?P<length>\d{0,6}/{0,8}\d{0,6}))
    | (?P<ignored>[\s`\\$y.~)I-WY*h-w]+ | "[^"]*" | \{[^}]*\} | \[\d[\d,-]* | \((?!\d))
    | (?P<field>\[[A-Za-z]:[^\]]*\])
    | (?P<bar>(?::*(?:\[?\|+\]?)+:*|::+)(?:\d[\d,-]*)?)
    | (?P<tie>-) | (?P<broken>>{1,3}|<{1,3}) | (?P<overlay>&)
    | (?P<tuplet>\([1-9]\d?(?::\d{0,2}){0,2})
    | (?P<mark>H | ![^!|\s]*! | \+[a-z]{3,}\+) | (?P<line_break>!)
    | (?P<chord>\[) | (?P<chord_end>\](?P<chord_length>\d{0,6}/{0,8}\d{0,6}))
    | (?P<silence>[ZX]\d{0,3}) | (?P<stray>.)""",
    re.VERBOSE,
)
BREATH = re.compile(r"H|.*(fermata|breath|phrase).*")


def read(data: bytes, name: str) -> list[Score]:
    tunes = list(split(data.decode("utf-8-sig", errors="replace")))
    scores = []
    for number, (label, lines) in enumerate(tunes, 1):
        tune = Tune(lines)
        fallback = name if len(tunes) == 1 else f"{name}-{label or number}"
        named = tune.title and (len(tunes) > 1 or tune.page.verbatim)
        scores.append(tune.score(tune.title if named else fallback))
    if empty := [score.name for score in scores if not any(score.parts)]:
        scores = [score.remarked(f"'{empty[0]}' has no notes.") for score in scores]
    return scores


def split(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each tune's X: number and its lines, with the file header's fields before them."""
    header, *tunes = re.split(r"(?m)^[ \t]*X:", "\n".join(text.splitlines()))
    if not tunes:
        if not re.search(r"K:|\|", header):
            raise DescantError("it is not ABC: there is no X: or K: line.")
        yield "", header.splitlines()
    shared = re.findall(r"(?m)^(?:[LMI]:|%%).*", header)[:100]
    for tune in tunes:
        # A blank line ends a tune, but people leave them between lines of music too.
        first, *blocks = re.split(r"\n\s*\n", tune)
        music = [block for block in blocks if re.search(r"(?m)\||^K:", block)]
        label, *lines = "\n".join([first, *music]).split("\n")
        yield label.partition("%")[0].strip(), shared + lines


@dataclass
class _Voice:
    settings: abc_fields.Settings
    staff: Staff = field(default_factory=Staff)
    measures: list[Measure] = field(default_factory=list)
    now: float = 0.0
    bar_start: float = 0.0
    bar_meter: Meter | None = None
    layer: int = 0
    accidentals: dict[str, int] = field(default_factory=dict)
    last: list[Note] = field(default_factory=list)
    """The latest note or chord."""
    tied: dict[tuple[str, int], int] = field(default_factory=dict)
    spellings: list[tuple[str, int]] = field(default_factory=list)
    in_chord: bool = False
    stretch: float = 1.0
    tuplet: tuple[float, int] = (1.0, 0)
    breath: bool = False

    def note(self, sign: str | None, letter: str, marks: str, length: str) -> None:
        step, octave = letter.upper(), 5 + letter.islower() + marks.count("'") - marks.count(",")
        pitch = REST
        if step in NATURALS:
            scope = step if self.settings.carry == "pitch" else f"{step}{octave}"
            alter = (
                abc_fields.SIGNS[sign]
                if sign
                else self.accidentals.get(scope, self.settings.alters[step])
            )
            pitch = 12 * octave + NATURALS[step] + alter + self.settings.shift
            if not sign:
                pitch = self.tied.get((step, octave), pitch)
            elif self.settings.carry != "not":
                self.accidentals[scope] = alter
        if not self.in_chord:
            self.last, self.spellings = [], []
        duration = self.settings.unit_length * abc_fields.length(length)
        self.last.append(Note(self.now, duration, pitch, str(self.layer)))
        self.spellings.append((step, octave))
        if not self.in_chord:
            self.advance(1.0)

    def advance(self, factor: float) -> None:
        """Finish the note or chord in hand."""
        ratio, left = self.tuplet
        for note in self.last:
            note.duration *= factor * self.stretch * (ratio if left > 0 else 1)
        self.staff.notes += self.last
        self.now += self.last[0].duration if self.last else 0
        self.bar_meter = self.bar_meter or self.settings.meter
        self.stretch, self.tuplet, self.in_chord, self.tied = 1.0, (ratio, left - 1), False, {}
        if self.breath:
            self.staff.breaths.append(self.now)
            self.breath = False
        self.tie([])

    def tie(self, notes: list[Note]) -> None:
        for note in notes:
            note.tied_on = True
        if not self.in_chord:
            pairs = zip(self.spellings, self.last, strict=False)
            self.tied = {spelling: note.pitch for spelling, note in pairs if note.tied_on}

    def break_rhythm(self, signs: str) -> None:
        short = 0.5 ** len(signs)
        before, self.stretch = (2 - short, short) if signs[0] == ">" else (short, 2 - short)
        self.now += self.last[0].duration * (before - 1) if self.last else 0
        for note in self.last:
            note.duration *= before

    def barline(self) -> None:
        if self.in_chord:
            self.advance(1.0)
        if self.layer:
            self.now = max(self.now, self.measures.pop().length + self.bar_start)
        self.measures.append(Measure(self.bar_start, self.now - self.bar_start, self.bar_meter))
        self.bar_start, self.bar_meter, self.layer, self.accidentals = self.now, None, 0, {}

    def overlay(self) -> None:
        """Go back to the start of the bar, for another voice on this staff."""
        start, layer = self.bar_start, self.layer
        self.barline()
        self.now, self.bar_start, self.layer = start, start, layer + 1


class Tune:
    def __init__(self, lines: list[str], lines_are_phrases: bool = False) -> None:
        self.page, self.title, self.strays = Page(""), "", ""
        self._header = abc_fields.Settings()
        self._voices: dict[str, _Voice] = {}
        self._voice: _Voice | None = None
        self._declared: dict[str, str] = {}
        for line in map(str.strip, lines):
            if found := FIELD.match(line):
                self._field(found[1] or "I", _uncommented(found[2] or found[3] or ""))
            elif music := _uncommented(line):
                self._music(music)
                if lines_are_phrases and self._voice:
                    self._voice.staff.breaths.append(self._voice.now)

    def score(self, name: str) -> Score:
        voices = [self._voices[label] for label in self._declared if label in self._voices]
        for voice in voices:
            voice.barline()
        self.page.name, self.page.staves = name, [voice.staff for voice in voices]
        self.page.measures = max((voice.measures for voice in voices), key=len, default=[])
        if self.strays:
            self.page.remarks.append(f"Passed over, as not ABC: {self.strays[:20]}")
        return self.page.score()

    def _select(self, label: str) -> _Voice:
        if label not in self._voices:
            self._voices[label] = _Voice(self._header.copy(), Staff(label))
            self._describe(self._voices[label], self._declared.setdefault(label, ""))
        self._voice = self._voices[label]
        return self._voice

    def _describe(self, voice: _Voice, text: str) -> None:
        if named := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', text):
            voice.staff.name = named[1] or named[2] or ""
        voice.settings.set_clef(text)

    def _field(self, letter: str, text: str) -> None:
        settings = self._voice.settings if self._voice else self._header
        if letter == "T":
            self.title = self.title or text
        elif letter == "V" and text:
            label = text.split()[0]
            self._declared.setdefault(label, text)
            if self._header.keyed or self._voice:
                self._describe(self._select(label), text)
        elif letter == "Q" and (tempo := settings.tempo(text)):
            self.page.tempos[self._voice.now if self._voice else 0.0] = tempo
        elif letter == "I" and text == f"abc-creator {CREATOR}":
            self.page.verbatim = True
        elif letter == "K":
            if not self._header.keyed or not (self.page.key or self.page.signature is not None):
                abc_fields.declare_key(self.page, text, settings)
            settings.set_key(text)
        else:
            settings.set(letter, text)

    def _music(self, line: str) -> None:
        for token in TOKEN.finditer(line):
            kind, text = token.lastgroup, token[0]
            if kind in ("ignored", "line_break"):
                continue
            if kind == "field":
                self._field(text[1], text[3:-1].strip())
                continue
            voice = self._voice or self._select(next(iter(self._declared), ""))
            if kind == "note":
                voice.note(*token.group("sign", "letter", "octave", "length"))
            elif kind == "bar":
                voice.barline()
                check_notes(len(voice.staff.notes))
            elif kind == "tie":
                voice.tie(voice.last[-1:] if voice.in_chord else voice.last)
            elif kind == "broken":
                voice.break_rhythm(text)
            elif kind == "tuplet":
                voice.tuplet = voice.settings.tuplet(text[1:])
            elif kind == "mark":
                voice.breath |= bool(BREATH.fullmatch(text))
            elif kind == "chord":
                voice.in_chord, voice.last, voice.spellings = True, [], []
            elif kind == "chord_end" and voice.in_chord:
                voice.advance(abc_fields.length(token["chord_length"]))
            elif kind == "overlay":
                voice.overlay()
            elif kind == "silence":
                voice.now += int(text[1:] or 1) * (voice.settings.meter or Meter()).bar
                voice.bar_meter = voice.settings.meter
            else:
                self.strays += text


def _uncommented(line: str) -> str:
    return re.split(r"(?<!\\)%", line, maxsplit=1)[0].replace(r"\%", "%").strip()
