"""One voice of an ABC tune, as its notes arrive: accidentals, ties, chords and rhythm."""

from dataclasses import dataclass, field

from descant_engine.formats import abc_fields
from descant_engine.formats.notation import Measure, Staff
from descant_engine.formats.written_notes import REST, Note
from descant_engine.music import Meter
from descant_engine.music.pitch import NATURALS


@dataclass
class Voice:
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
        if step in NATURALS and not self.settings.drums:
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
        self.stretch, self.tuplet, self.in_chord = 1.0, (ratio, left - 1), False
        if self.breath:
            self.staff.breaths.append(self.now)
            self.breath = False
        self._note_ties()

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
        if self.layer:
            self.now = max(self.now, self.measures.pop().length + self.bar_start)
        self.measures.append(Measure(self.bar_start, self.now - self.bar_start, self.bar_meter))
        self.bar_start, self.bar_meter, self.layer, self.accidentals = self.now, None, 0, {}

    def overlay(self) -> None:
        """Go back to the start of the bar, for another voice on this staff."""
        start, layer = self.bar_start, self.layer
        self.barline()
        self.now, self.bar_start, self.layer = start, start, layer + 1
