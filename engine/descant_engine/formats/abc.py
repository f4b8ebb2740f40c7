"""ABC 2.1: any number of tunes, each with any number of voices."""

import re
from collections.abc import Iterator
from dataclasses import replace

from descant_engine.errors import DescantError
from descant_engine.formats import abc_fields, abc_music
from descant_engine.formats.abc_text import header_of
from descant_engine.formats.abc_voice import Voice
from descant_engine.formats.notation import CREATOR, WrittenScore
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Score

FIELD = re.compile(r"(?![A-Ga-gxzZ]:[|:])([A-Za-z+]):(.*)|%%(.*)")
"""A line of music may start like a field, with a note and a repeat sign."""
PHRASE_ENDS = re.compile(r"% *phrase ends:([\d. ]*)$")
TEXT_FIELDS = "ABCDFGHNORSTWZ"


def read(data: bytes, name: str) -> list[Score]:
    tunes = list(split(data.decode("utf-8-sig", errors="replace")))
    scores, failures = [], []
    for number, (label, lines) in enumerate(tunes, 1):
        try:
            tune = Tune(lines)
            untitled = name if len(tunes) == 1 else f"{name}-{label or number}"
            titled = tune.title and (len(tunes) > 1 or tune.written.verbatim)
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
    shared = re.findall(r"(?m)^(?:[LMIBCORSZ]:|%%).*", header)[:100]
    for tune in tunes:
        # A blank line ends a tune, but people leave them between lines of music too.
        first, *blocks = re.split(r"\n\s*\n", tune)
        music = [block for block in blocks if re.search(r"(?m)\||^K:", block)]
        label, *lines = "\n".join([first, *music]).split("\n")
        yield label.partition("%")[0].strip(), shared + lines


class Tune:
    def __init__(self, lines: list[str], lines_are_phrases: bool = False) -> None:
        self.written, self.title, self.strays = WrittenScore(""), "", ""
        self._header = abc_fields.FieldState()
        self._voices: dict[str, Voice] = {}
        self._voice: Voice | None = None
        self._declared: dict[str, str] = {}
        self._texts: list[tuple[str, str]] = []
        self._programs: dict[str | int, int] = {}
        """By a voice's label, or by MIDI channel."""
        self._first_bar: int | None = None
        self._continued = False
        for line in _joined(lines):
            if found := FIELD.match(line):
                self._field(found[1] or "I", _uncommented(found[2] or found[3] or ""))
            elif found := PHRASE_ENDS.match(line):
                onsets = map(float, re.findall(r"\d{1,7}(?:\.\d+)?", found[1]))
                self.written.phrase_onsets = [*(self.written.phrase_onsets or ()), *onsets]
            elif music := _uncommented(line):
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
            if voice.context.drums:
                written.left_out.add("drums")
        written.name, written.staves = name, [voice.staff for voice in voices]
        written.measures = max((voice.measures for voice in voices), key=len, default=[])
        written.keys = next((voice.keys for voice in voices if voice.keys and voice.now), {})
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
            voice.keys = {0.0: self._header.signature} if self._header.signature else {}
            voice.bar_number = self._first_bar
            self._describe(voice, self._declared.setdefault(label, ""))
        self._voice = self._voices[label]
        return self._voice

    def _describe(self, voice: Voice, text: str) -> None:
        if named := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', text):
            voice.staff.name = named[1] or named[2] or ""
        voice.context.set_clef(text)

    def _field(self, letter: str, text: str) -> None:
        voice = self._voice
        context = voice.context if voice else self._header
        if letter in TEXT_FIELDS:
            self._texts.append((letter, text))
            self.title = self.title or (text if letter == "T" else "")
        elif letter == "w" and voice:
            self._continued = False
            if not voice.underlay.add(text):
                self.written.left_out.add("words with no note")
        elif letter == "V" and text:
            label = text.split()[0]
            self._declared.setdefault(label, text)
            if self._header.keyed or voice:
                self._describe(self._select(label), text)
        elif letter == "Q" and (tempo := context.tempo(text)):
            self.written.tempos[voice.now if voice else 0.0] = tempo
        elif letter == "K":
            context.set_key(text)
            if voice and context.signature:
                voice.keys[voice.now] = context.signature
        elif letter == "P" and text:
            self.written.left_out.add("part labels" if self._header.keyed else "the order of parts")
            if voice:
                voice.signs.parts.add(voice.now)
        elif letter in "Qs" and text:
            self.written.left_out.add("annotations")
        else:
            context.set(letter, text)
            if letter == "I":
                self._instruction(text)

    def _instruction(self, text: str) -> None:
        if text == f"abc-creator {CREATOR}":
            self.written.verbatim = True
        elif found := re.match(r"MIDI[ =]+program\s+(?:(\d{1,2})\s+)?(\d{1,3})", text):
            current = (label for label, voice in self._voices.items() if voice is self._voice)
            label = next(current, "" if self._header.keyed else next(reversed(self._declared), ""))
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
            voice = self._voice or self._select(next(iter(self._declared), ""))
            if voice is not begun:
                begun, voice.underlay.line = voice, (len(voice.underlay.notes), len(voice.measures))
            if kind == "stray" or (kind == "chord_end" and not voice.in_chord):
                self.strays += token[0]
            else:
                abc_music.apply(token, voice, self.written)
        self._continued = line.endswith("\\")


def _joined(lines: list[str]) -> list[str]:
    """A field goes on in a `+:` line, and words also after a backslash."""
    joined: list[list[str]] = []
    for line in map(str.strip, lines):
        field = joined[-1] if joined else [""]
        broken = line[:2] == field[0][:2] == "w:" and field[-1].endswith("\\")
        if broken or (line.startswith("+:") and FIELD.match(field[0])):
            field[-1] = re.split(r"(?<!\\)%", field[-1])[0].removesuffix("\\").rstrip()
            field.append(line[2:].lstrip())
        else:
            joined.append([line])
    return [" ".join(pieces) for pieces in joined]


def _uncommented(line: str) -> str:
    return re.split(r"(?<!\\)%", line, maxsplit=1)[0].replace(r"\%", "%").strip()
