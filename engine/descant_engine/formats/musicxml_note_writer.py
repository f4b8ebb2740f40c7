"""One voice's notes in MusicXML, with their beams, tuplets and words."""

from collections.abc import Iterator
from itertools import pairwise
from xml.etree.ElementTree import Element

from descant_engine.formats.layout import TUPLETS, Head, Symbol, tuplets
from descant_engine.formats.layout.note_values import VALUES
from descant_engine.formats.xml_elements import child, fill

NAMES = "breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th"
TYPES = dict(zip(VALUES, NAMES.split(), strict=True))
ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
SYLLABIC = (("single", "begin"), ("end", "middle"))
"""By whether the word has begun already, and whether it goes on."""
BEAMS = {(False, True): "begin", (True, True): "continue", (True, False): "end"}


class VoiceWriter:
    """Writes a voice bar by bar, and remembers where each verse has got to."""

    def __init__(self, bars: list[list[Symbol]], number: int, staff: int | None, unit: int) -> None:
        """`unit` is the ticks in a division."""
        self.number, self.staff, self.unit = number, staff, unit
        sung = [symbol for bar in bars for symbol in bar if symbol.heads and not symbol.tied_from]
        self._next_syllables = {one.start: other.syllables for one, other in pairwise(sung)}
        self._in_word: dict[int, bool] = {}

    def notes(self, symbols: list[Symbol], stem: str | None) -> Iterator[tuple[Symbol, Element]]:
        """Each symbol of a bar, with an element that holds its `<note>`s."""
        beams = iter(_beams(symbols))
        for group in tuplets(symbols):
            for symbol in group:
                edges = ["start"] * (symbol is group[0]) + ["stop"] * (symbol is group[-1])
                holder, levels = Element("notes"), next(beams)
                # The top note comes first, so it is the one that has the words and the marks.
                for index, head in enumerate(symbol.heads[::-1] or [None]):
                    note = child(holder, "note")
                    marks = self._note(fill(note, chord="" if index else None), symbol, head, stem)
                    if not index:
                        for level, beam in enumerate(levels, 1):
                            child(note, "beam", beam, number=level)
                        _marks(marks, symbol, edges, stem)
                    if len(marks):
                        note.append(marks)
                    if not index and not symbol.tied_from:
                        self._words(note, symbol)
                yield symbol, holder

    def _note(self, note: Element, symbol: Symbol, head: Head | None, stem: str | None) -> Element:
        figure, marks = symbol.figure, Element("notations")
        if head:
            letter, alter, octave = head.pitch
            fill(child(note, "pitch"), step=letter, alter=alter or None, octave=octave)
        else:
            child(note, "rest", measure="yes" if symbol.whole_bar else None)
        fill(note, duration=figure.length // self.unit)
        for tie in ["stop"] * symbol.tied_from + ["start"] * symbol.tied_on:
            child(note, "tie", type=tie)
            child(marks, "tied", type=tie)
        fill(
            note,
            voice=self.number,
            type=None if symbol.whole_bar else TYPES[figure.value],
            dot="" if figure.dots else None,
            accidental=ACCIDENTALS[head.pitch.alter] if head and head.accidental else None,
        )
        if figure.tuplet > 1:
            ratio = child(note, "time-modification")
            fill(ratio, actual_notes=figure.tuplet, normal_notes=TUPLETS[figure.tuplet])
        fill(note, stem=stem if head else None, staff=self.staff)
        return marks

    def _words(self, note: Element, symbol: Symbol) -> None:
        following = self._next_syllables.get(symbol.start, ())
        for verse, syllable in enumerate(symbol.syllables):
            held, in_word = following[verse : verse + 1] == ("_",), self._in_word.get(verse, False)
            if syllable == "_":
                lyric = child(note, "lyric", number=verse + 1)
                child(lyric, "extend", type="continue" if held else "stop")
            elif syllable:
                self._in_word[verse] = goes_on = len(syllable) > 1 and syllable.endswith("-")
                lyric = child(note, "lyric", number=verse + 1)
                text = syllable[:-1] if goes_on else syllable
                fill(lyric, syllabic=SYLLABIC[in_word][goes_on], text=text)
                if held and not goes_on:
                    child(lyric, "extend", type="start")


def _marks(notations: Element, symbol: Symbol, edges: list[str], stem: str | None) -> None:
    for edge in edges * (symbol.figure.tuplet > 1):
        child(notations, "tuplet", type=edge)
    if symbol.fermata:
        child(notations, "fermata", type="inverted" if stem == "down" else "upright")
    if symbol.ends_phrase:
        child(notations, "other-notation", "phrase end", type="single", print_object="no")


def _beams(symbols: list[Symbol]) -> Iterator[list[str]]:
    """For each symbol, what each of its beams does there, from the outermost."""
    counts = [s.figure.value.denominator.bit_length() - 1 if s.beam else 0 for s in symbols]
    for index, symbol in enumerate(symbols):
        before = counts[index - 1] if symbol.beam in ("continue", "end") else 0
        after = counts[index + 1] if symbol.beam in ("begin", "continue") else 0
        hook = "backward hook" if before else "forward hook"
        yield [BEAMS.get((level < before, level < after), hook) for level in range(counts[index])]
