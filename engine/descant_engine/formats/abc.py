"""ABC 2.1: any number of tunes, each with any number of voices. Repeats are read as written."""

import re
from collections.abc import Iterator
from dataclasses import replace

from descant_engine.errors import DescantError
from descant_engine.formats import abc_fields
from descant_engine.formats.abc_voice import Voice
from descant_engine.formats.limits import check_notes
from descant_engine.formats.notation import CREATOR, Page, Staff
from descant_engine.music import Meter, Score

FIELD = re.compile(r"(?![A-Ga-gxzZ]:[|:])([A-Za-z+]):(.*)|%%(.*)")
"""A line of music may start like a field, with a note and a repeat sign."""
TOKEN = re.compile(
    r"""(?P<note>(?P<sign>\^\^|__|[\^_=])?(?P<letter>[A-Ga-gzx])(?P<octave>[,']*)
        (?P<length>\d{0,6}/{0,8}\d{0,6}))
    | (?P<ignored>[\s`\\$y.~)I-WY*h-w]+ | "[^"]*" | \{[^{}]*\} | \[\d[\d,-]* | \((?!\d))
    | (?P<field>\[[A-Za-z]:[^\]\[]*\])
    | (?P<bar>(?::*(?:\[?\|+\]?)+:*|::+)(?:\d[\d,-]*)?)
    | (?P<tie>-) | (?P<broken>>{1,3}|<{1,3}) | (?P<overlay>&)
    | (?P<tuplet>\([1-9]\d?(?::\d{0,2}){0,2})
    | (?P<mark>H | ![^!|\s]*! | \+[a-z][a-z()]*\+) | (?P<line_break>!)
    | (?P<chord>\[) | (?P<chord_end>\](?P<chord_length>\d{0,6}/{0,8}\d{0,6}))
    | (?P<silence>[ZX]\d{0,3}) | (?P<stray>.)""",
    re.VERBOSE,
)
OLD_CHORD = re.compile(r"\+(?!f+\+)((?:[\^_=]*[A-Ga-g][,']*[\d/]*){2,9})\+")
"""As ABC 1.6 wrote them. `+ff+` is a dynamic."""
BREATH = re.compile(r"H|.*(fermata|breath|phrase).*")


def read(data: bytes, name: str) -> list[Score]:
    tunes = list(split(data.decode("utf-8-sig", errors="replace")))
    scores, failures = [], []
    for number, (label, lines) in enumerate(tunes, 1):
        try:
            tune = Tune(lines)
            untitled = name if len(tunes) == 1 else f"{name}-{label or number}"
            titled = tune.title and (len(tunes) > 1 or tune.page.verbatim)
            score = tune.score(tune.title if titled else untitled)
            if not any(score.parts):
                raise DescantError("it has no pitched notes.")
            scores.append(score)
        except DescantError as error:
            failures.append((number, error))
    if not scores:
        raise failures[0][1]
    lost = [f"Tune {number} of this file was left out: {error}" for number, error in failures]
    return [replace(scores[0], remarks=(*scores[0].remarks, *lost)), *scores[1:]]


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


class Tune:
    def __init__(self, lines: list[str], lines_are_phrases: bool = False) -> None:
        self.page, self.title, self.strays = Page(""), "", ""
        self._header = abc_fields.Settings()
        self._voices: dict[str, Voice] = {}
        self._voice: Voice | None = None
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

    def _select(self, label: str) -> Voice:
        if label not in self._voices:
            self._voices[label] = Voice(self._header.copy(), Staff(label))
            self._describe(self._voices[label], self._declared.setdefault(label, ""))
        self._voice = self._voices[label]
        return self._voice

    def _describe(self, voice: Voice, text: str) -> None:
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
            settings.set_key(text)
            if self.page.signature is None:
                abc_fields.declare_key(self.page, text, settings.shift)
        else:
            settings.set(letter, text)

    def _music(self, line: str) -> None:
        for token in TOKEN.finditer(OLD_CHORD.sub(r"[\1]", line)):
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
                voice.tie()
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
