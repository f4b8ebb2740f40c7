"""What the readers of notation share: a piece as it is written goes in, and a `Score` comes out.

Readers give sounding pitch, and name whatever they leave out.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.formats.limits import check_length, check_notes
from descant_engine.formats.repeat_signs import RepeatSigns
from descant_engine.formats.written_bars import SLACK, Measure, bars_of
from descant_engine.formats.written_notes import REST
from descant_engine.formats.written_staff import Staff
from descant_engine.music import (
    DEFAULT_TEMPO,
    Changes,
    Chord,
    Ending,
    Header,
    Key,
    Meter,
    Repeat,
    Score,
    Timeline,
    snap,
)
from descant_engine.music.key import transposed_signature
from descant_engine.music.timeline import without_restatements

CREATOR = "Descant"
"""How Descant signs the files that it writes, and so knows to take them verbatim."""
PHRASE_END = "phrase end"
"""The text of Descant's own mark, which neither prints nor plays."""
JUMPS = "D.C., D.S. and coda jumps"
JUMP = re.compile(r"(?i)\b(d\. ?[cs]\b|(?-i:D[CS])\b|da ?capo|(dal ?)?segno|(da)?coda|fine\b)")


class KeySignature(NamedTuple):
    sharps: int
    key: Key | None = None
    """Where the file gives the mode too."""
    likely_key: Key | None = None

    @classmethod
    def of(cls, sharps: int, mode: str, stated: bool = False) -> Self:
        """Programs call any signature major, so that is only a hint unless it is `stated`."""
        key = Key.in_mode(sharps, mode)
        if key and key.mode == "major" and not stated:
            return cls(sharps, None, key)
        return cls(sharps, key)

    @property
    def presumed(self) -> Key:
        return self.key or Key.on(self.sharps, "major")

    def transposed(self, semitones: int) -> Self:
        key, likely = (each and each.transposed(semitones) for each in (self.key, self.likely_key))
        return type(self)(transposed_signature(self.sharps, semitones), key, likely)


@dataclass
class WrittenScore:
    """Time 0 is the first written note or rest."""

    name: str
    staves: list[Staff] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)
    tempos: dict[float, float] = field(default_factory=dict)
    keys: dict[float, KeySignature] = field(default_factory=dict)
    chords: dict[float, Chord] = field(default_factory=dict)
    signs: RepeatSigns = field(default_factory=RepeatSigns)
    header: Header = Header()  # noqa: RUF009
    phrase_onsets: list[float] | None = None
    """Phrase marks for the top staff, as the onsets that their notes have in the `Score`."""
    verbatim: bool = False
    left_out: set[str] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)

    def add_chords(self, chords: list[Chord], onset: float, length: float) -> None:
        """Symbols over one note share its length. The first part to give a chord there stands."""
        chords = [chord for at, chord in enumerate(chords) if not at or chord != chords[at - 1]]
        for at, chord in enumerate(chords):
            self.chords.setdefault(float(snap(max(onset + length * at / len(chords), 0))), chord)

    def score(self) -> Score:
        check_notes(sum(len(staff.notes) for staff in self.staves))
        measures = [measure for measure in self.measures if measure.length > 0]
        check_length(end := max((m.start + m.length for m in measures), default=0.0))
        bars = bars_of(measures, self.verbatim, {*self.signs.onsets, *self.keys})
        barlines = [measure.start for measure in measures]

        def placed(onset: float) -> float:
            return float(snap(onset + bars.start))

        opening, later = self._keys(end)
        tempos = [(placed(at), bpm) for at, bpm in sorted(self.tempos.items()) if 1 <= bpm <= 2000]
        repeats, endings = self.signs.resolve([*barlines, end]) if self.signs else ([], [])
        timeline = Timeline(
            bars,
            (
                (0.0, opening.presumed if opening else Key()),
                *((placed(at), new.presumed) for at, new in later),
            ),
            without_restatements(((0.0, tempos[0][1] if tempos else DEFAULT_TEMPO), *tempos[1:])),
            tuple((placed(at), chord) for at, chord in sorted(self.chords.items())),
            tuple(Repeat(placed(start), placed(stop), times) for start, stop, times in repeats),
            tuple(Ending(placed(start), placed(stop), passes) for start, stop, passes in endings),
        )
        staves = zip(self.staves, self._phrase_ends(bars.start), strict=True)
        return Score(
            self.name,
            tuple(staff.part(ends, bars.start, np.array(barlines)) for staff, ends in staves),
            timeline,
            self.header,
            keyed=bool(opening and opening.key),
            hinted=tuple(placed(at) for at, new in later if not new.key),
            signature=opening.sharps if opening else None,
            likely_key=opening.likely_key if opening else None,
            metered=any(measure.meter for measure in measures),
            verbatim=self.verbatim,
            remarks=self._remarks(),
        )

    def _keys(self, end: float) -> tuple[KeySignature | None, Changes[KeySignature]]:
        """The opening signature and the changes. One that only restates the last is none."""
        first = min((staff.notes[0].onset for staff in self.staves if staff.notes), default=0)
        opening, later = None, list[tuple[float, KeySignature]]()
        for onset, new in sorted(self.keys.items()):
            old = later[-1][1] if later else opening
            if not old and onset <= first:
                opening = new
            elif onset < end and not (old and new in (old, KeySignature(old.sharps))):
                later.append((onset, new))
        return opening, tuple(later)

    def _phrase_ends(self, pickup: float) -> list[list[float] | None]:
        if self.phrase_onsets is not None:
            return [[onset - pickup + SLACK for onset in self.phrase_onsets]] * len(self.staves)
        marked = any(staff.phrase_marks for staff in self.staves)
        ends = [staff.phrase_marks if marked else staff.breaths for staff in self.staves]
        # Scores often print the fermatas once, over the top staff.
        return [own or next(filter(None, ends), None) for own in ends]

    def _remarks(self) -> tuple[str, ...]:
        if any(
            note.fermata and note.pitch == REST for staff in self.staves for note in staff.notes
        ):
            self.left_out.add("fermatas on rests")
        names = ", ".join(sorted(self.left_out, key=lambda name: (name == JUMPS, name)))
        return tuple(dict.fromkeys(self.remarks + [f"Left out: {names}."] * bool(names)))


def written_meter(beats: str, unit: str) -> Meter | None:
    """A metre such as `2+3` over `8`, or None if it is not one that Descant can count."""
    return summed_meter([(beats, unit)])


def summed_meter(terms: Iterable[tuple[str, str]]) -> Meter | None:
    """Likewise, for a composite signature such as 2/4 + 3/8."""
    try:
        counted = [(sum(map(int, beats.split("+"))), int(unit)) for beats, unit in terms]
        finest = math.lcm(*(unit for _, unit in counted))
        return Meter(sum(beats * finest // unit for beats, unit in counted), finest)
    except (ValueError, ZeroDivisionError, DescantError):
        return None


def transposed_chord(chord: Chord, signature: KeySignature | None, semitones: int) -> Chord:
    """As it sounds, spelled for the key that a written signature becomes."""
    sharps = signature.sharps if signature else 0
    fifths = transposed_signature(sharps, semitones) - sharps
    return chord.transposed(fifths) if fifths else chord
