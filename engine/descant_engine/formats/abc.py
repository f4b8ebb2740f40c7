"""ABC 2.1: any number of tunes, each with any number of voices."""

import re
from dataclasses import replace

from descant_engine.errors import DescantError
from descant_engine.formats import abc_fields, abc_music
from descant_engine.formats.abc_book import FIELD, QUOTED, split, without_prose
from descant_engine.formats.abc_text import header_of
from descant_engine.formats.abc_voice import Voice
from descant_engine.formats.decoding import decoded
from descant_engine.formats.notation import CREATOR, WrittenScore
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Score

CHARSET = re.compile(rb"(?im)^(?:%%|I:) *abc-charset +(iso-8859-(?:10|[2-9]))\b")
PHRASE_ENDS = re.compile(r"% *phrase ends:([\d. ]*)$")
TEXT_FIELDS = "ABCDFGHNORSTWZ"


def read(data: bytes, name: str) -> list[Score]:
    charset = CHARSET.search(data)
    tunes = list(split(decoded(data, charset[1].decode()) if charset else decoded(data)))
    scores, failures = [], []
    for place, (label, lines) in enumerate(tunes, 1):
        try:
            tune = Tune(lines)
            untitled = name if len(tunes) == 1 else f"{name}-{label or place}"
            titled = len(tunes) > 1 or tune.written.verbatim
            score = tune.score(untitled)
            if not any(score.parts):
                raise DescantError("it has no pitched notes.")
            number = int(label) if re.fullmatch(r"[0-9]{1,7}", label) else None
            title = score.header.title if titled else ""
            scores.append(replace(score, name=title or untitled, number=number))
        except DescantError as error:
            failures.append((label or place, error))
    if not scores:
        raise failures[0][1]
    lost = [f"Tune {number} of this file was left out: {error}" for number, error in failures]
    return [replace(scores[0], remarks=(*scores[0].remarks, *lost)), *scores[1:]]


class Tune:
    def __init__(self, lines: list[str], lines_are_phrases: bool = False) -> None:
        self.written, self.strays = WrittenScore(""), ""
        self._header = abc_fields.FieldState()
        self._voices: dict[str, Voice] = {}
        self._voice: Voice | None = None
        self._declared: dict[str, list[tuple[str, str]]] = {}
        """The voices in order, with the V: and I: fields that the header has for each."""
        self._declaring = ""
        self._texts: list[tuple[str, str]] = []
        self._programs: dict[str | int, int] = {}
        """By a voice's label, or by MIDI channel."""
        self._first_bar: int | None = None
        self._tempo, self._continued = "", False
        lines, prose = without_prose(_joined(lines))
        self.written.left_out |= {"background notes"} if prose else set()
        for line in lines:
            if found := FIELD.match(line):
                self._field(found[1] or "I", _uncommented(found[2] or found[3] or ""))
            elif found := PHRASE_ENDS.match(line):
                onsets = map(float, re.findall(r"\d{1,7}(?:\.\d+)?", found[1]))
                self.written.phrase_onsets = [*(self.written.phrase_onsets or ()), *onsets]
            elif music := _uncommented(line, QUOTED):
                self._music(music)
                if lines_are_phrases and self._voice:
                    self._voice.staff.breaths.append(self._voice.now)

    def score(self, name: str) -> Score:
        written = self.written
        voices = [self._voices[label] for label in self._declared if label in self._voices]
        labels = [label for label in self._declared if label in self._voices]
        for channel, (label, voice) in enumerate(zip(labels, voices, strict=True), 1):
            voice.barline()
            programs = (self._programs.get(owner) for owner in (label, channel, ""))
            voice.staff.program = next((n for n in programs if n is not None), None)
            for chords, note in voice.harmony:
                written.add_chords(chords, note.onset, note.duration)
            if voice.drummed:
                written.left_out.add("drums")
        if tempo := self._header.tempo(self._tempo):
            written.tempos.setdefault(0.0, tempo)
        written.name, written.staves = name, [voice.staff for voice in voices]
        written.measures = max((voice.measures for voice in voices), key=len, default=[])
        written.keys = next((v.keys for v in voices if v.keys and v.now and not v.drummed), {})
        written.signs = signs = next((v.signs for v in voices if v.signs), written.signs)
        if written.verbatim:  # No opening sign is missing, and no ending is left unclosed.
            signs.bracket_ends = {*signs.double_bars, *signs.opens, *(v.now for v in voices)}
            signs.double_bars = set()
        written.header = header_of(self._texts, written)
        if self.strays:
            written.remarks.append(f"Passed over, as not ABC: {self.strays[:20]}")
        return written.score()

    def _select(self, label: str) -> Voice:
        if label not in self._voices:
            self._voices[label] = voice = Voice(self._header.copy(), Staff(label))
            voice.bar_number = self._first_bar
            for letter, text in self._declared.setdefault(label, []):
                voice.set(letter, text)
            voice.note_key()
        self._voice = self._voices[label]
        return self._voice

    def _opening_voice(self) -> Voice:
        """Music before any V: belongs to the first voice that was declared, or else to V:1."""
        if self._declared:
            return self._select(next(iter(self._declared)))
        self._select("1").staff.name = ""
        return self._voices["1"]

    def _field(self, letter: str, text: str) -> None:
        voice = self._voice
        if letter in TEXT_FIELDS:
            self._texts.append((letter, text))
        elif letter == "w" and voice:
            self._continued = False
            if not voice.underlay.add(text):
                self.written.left_out.add("words with no note")
        elif letter == "V" and text:
            label, properties = re.split(r"\s|$", text, maxsplit=1)
            if self._header.keyed or voice:
                self._select(label).set(letter, properties)
            else:
                self._declaring = label
                self._declared.setdefault(label, []).append((letter, properties))
        elif letter == "Q" and (tempo := (voice.context if voice else self._header).tempo(text)):
            if voice:
                self.written.tempos[voice.now] = tempo
            else:  # It may count in a unit note length that is yet to come.
                self._tempo = text
        elif letter == "P" and text:
            self.written.left_out.add("part labels" if self._header.keyed else "the order of parts")
            if voice:
                voice.signs.parts.add(voice.now)
        elif letter in "Qs" and text:
            self.written.left_out.add("annotations")
        elif voice:
            voice.set(letter, text)
        elif letter == "I" and text.startswith("MIDI") and self._declaring:
            self._declared[self._declaring].append((letter, text))
        else:
            self._header.set(letter, text)
        if letter == "I":
            self._instruction(text)
        elif letter == "K":
            self._declaring = ""

    def _instruction(self, text: str) -> None:
        if text == f"abc-creator {CREATOR}":
            self.written.verbatim = True
        elif found := re.match(r"MIDI[ =]+program\s+(?:(\d{1,2})\s+)?(\d{1,3})", text):
            current = (label for label, voice in self._voices.items() if voice is self._voice)
            label = next(current, self._declaring)
            self._programs.setdefault(int(found[1]) if found[1] else label, int(found[2]))
        elif found := re.match(r"(?:setbarnb|measurefirst)\s+(\d{1,6})", text):
            if self._voice:
                self._voice.bar_number = int(found[1])
            else:
                self._first_bar = int(found[1])

    def _music(self, line: str) -> None:
        begun = self._voice if self._continued else None
        for token in abc_music.tokens(line):
            if (kind := token.lastgroup) in ("ignored", "line_break"):
                continue
            if kind == "field":
                self._field(token[0][1], token[0][3:-1].strip())
                continue
            voice = self._voice or self._opening_voice()
            if voice is not begun:
                begun, voice.underlay.line = voice, (len(voice.underlay.notes), len(voice.measures))
            if kind == "stray" or (kind == "chord_end" and not voice.in_chord):
                self.strays += token[0]
            else:
                abc_music.apply(token, voice, self.written)
        self._continued = line.endswith("\\")


def _joined(lines: list[str]) -> list[str]:
    """A field goes on in a `+:` line, and its text also after a backslash."""
    joined: list[list[str]] = []
    for line in map(str.strip, lines):
        field = joined[-1] if joined else [""]
        opener = field[0][:2]
        broken = field[-1].endswith("\\") and opener in (f"{each}:" for each in TEXT_FIELDS + "w")
        bare = not (FIELD.match(line) or "|" in line or line.startswith("%"))
        again = line.startswith("+:") or (broken and line[:2] == opener == "w:")
        if (again or (broken and bare and line)) and FIELD.match(field[0]):
            field[-1] = re.split(r"(?<!\\)%", field[-1])[0].removesuffix("\\").rstrip()
            field.append(line[2 * again :].lstrip())
        else:
            joined.append([line])
    return [" ".join(pieces) for pieces in joined]


def _uncommented(line: str, shielded: str = r"\\.") -> str:
    """A percent sign starts a comment, unless it is escaped or in a `shielded` stretch."""
    marks = re.finditer(rf"{shielded}|\\.|%", line) if "%" in line else ()
    end = next((mark.start() for mark in marks if mark[0] == "%"), None)
    return line[:end].replace(r"\%", "%").strip()
