"""One voice of an ABC tune, as its notes arrive: accidentals, ties, chords and rhythm."""

from dataclasses import dataclass, field

from descant_engine.formats import abc_fields
from descant_engine.formats.abc_text import Underlay
from descant_engine.formats.notation import KeySignature
from descant_engine.formats.repeat_signs import RepeatSigns
from descant_engine.formats.written_bars import Measure
from descant_engine.formats.written_notes import REST, Note
from descant_engine.formats.written_staff import Staff
from descant_engine.music import Chord, Meter
from descant_engine.music.pitch import NATURALS


@dataclass
class Voice:
    context: abc_fields.FieldState
    staff: Staff = field(default_factory=Staff)
    measures: list[Measure] = field(default_factory=list)
    keys: dict[float, KeySignature] = field(default_factory=dict)
    signs: RepeatSigns = field(default_factory=RepeatSigns)
    underlay: Underlay = field(default_factory=Underlay)
    harmony: list[tuple[list[Chord], Note]] = field(default_factory=list)
    """Chord symbols, with the note or rest that they stand over."""
    symbols: list[Chord] = field(default_factory=list)
    """Those that wait for their note."""
    now: float = 0.0
    bar_number: int | None = None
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
    fermata: bool = False
    drummed: bool = False

    def set(self, letter: str, text: str) -> None:
        """Take a field that holds for this voice from now on."""
        self.context.set(letter, text)
        self.staff.name = self.staff.name if self.context.name is None else self.context.name
        self.note_key()

    def note_key(self) -> None:
        if signature := self.context.signature:
            self.keys[self.now] = signature.transposed(self.context.shift)

    def note(self, sign: str | None, letter: str, marks: str, length: str) -> None:
        step, octave = letter.upper(), 5 + letter.islower() + marks.count("'") - marks.count(",")
        pitch = REST
        self.drummed |= bool(self.context.drums)
        if step in NATURALS and not self.context.drums:
            scope = step if self.context.carry == "pitch" else f"{step}{octave}"
            alter = (
                abc_fields.SIGNS[sign]
                if sign
                else self.accidentals.get(scope, self.context.alters[step])
            )
            pitch = 12 * octave + NATURALS[step] + alter + self.context.shift
            if not sign:
                pitch = self.tied.get((step, octave), pitch)
            elif self.context.carry != "not":
                self.accidentals[scope] = alter
        if not self.in_chord:
            self.last, self.spellings = [], []
        duration = self.context.unit_length * abc_fields.length(length.replace(" ", ""))
        self.last.append(Note(self.now, duration, pitch, str(self.layer)))
        self.spellings.append((step, octave))
        if not self.in_chord:
            self.advance(1.0)

    def advance(self, factor: float) -> None:
        """Finish the note or chord in hand."""
        ratio, left = self.tuplet
        for note in self.last:
            note.duration *= factor * self.stretch * (ratio if left > 0 else 1)
            note.fermata = self.fermata
        self.staff.notes += self.last
        if self.last:
            self._pass(self.last[0])
        self.bar_meter = self.bar_meter or self.context.meter
        self.stretch, self.tuplet, self.in_chord = 1.0, (ratio, left - 1), False
        if self.breath:
            self.staff.breaths.append(self.now)
            self.breath = self.fermata = False
        self._note_ties()

    def rest_bars(self, count: int) -> None:
        self._pass(Note(self.now, count * (self.context.meter or Meter()).bar, REST))
        self.bar_meter = self.context.meter

    def _pass(self, note: Note) -> None:
        self.now += note.duration
        if self.symbols:
            self.harmony.append((self.symbols, note))
            self.symbols = []
        if note.pitch != REST and not self.layer:
            self.underlay.notes.append((note, len(self.measures)))

    def tie(self) -> None:
        for note in self.last[-1:] if self.in_chord else self.last:
            note.tied_on = True
        if not self.in_chord:
            self._note_ties()

    def _note_ties(self) -> None:
        """A tied note keeps its accidental over a barline."""
        pairs = zip(self.spellings, self.last, strict=True)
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
        if self.breath:
            self.staff.breaths.append(self.now)
            self.breath = self.fermata = False
        if self.layer:
            self.now = max(self.now, self.measures.pop().length + self.bar_start)
        length = self.now - self.bar_start
        self.measures.append(Measure(self.bar_start, length, self.bar_meter, self.bar_number))
        self.bar_number = None if length else self.bar_number
        self.bar_start, self.bar_meter, self.layer, self.accidentals = self.now, None, 0, {}

    def overlay(self) -> None:
        """Go back to the start of the bar, for another voice on this staff."""
        start, layer = self.bar_start, self.layer
        self.barline()
        self.now, self.bar_start, self.layer = start, start, layer + 1
