"""One line of notes, with all that its piece says around it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Bools, Ints
from descant_engine.errors import DescantError
from descant_engine.music.accompaniment import Accompaniment
from descant_engine.music.bars import Bars, Changes, Meter, ticks
from descant_engine.music.chord import Chord
from descant_engine.music.key import Key
from descant_engine.music.notes import Notes
from descant_engine.music.pitch import Spelling
from descant_engine.music.score import Header, Instrument, Part, Score
from descant_engine.music.timeline import Timeline


@dataclass(frozen=True, eq=False)
class Melody(Notes):
    """At least one note, in rising order of onset."""

    phrase_ends: Bools = field()
    timeline: Timeline = field(default_factory=Timeline)
    header: Header = Header()  # noqa: RUF009
    accompaniment: Accompaniment | None = None

    def __post_init__(self) -> None:
        if not len(self.pitches):
            raise DescantError(f"'{self.name}' has no notes.")

    @property
    def bars(self) -> Bars:
        return self.timeline.bars

    @property
    def meter(self) -> Meter:
        return self.bars.meter

    @property
    def key(self) -> Key:
        """At the first note, as is `tempo`."""
        keys = self.timeline.keys
        return keys[0][1] if len(keys) == 1 else self.timeline.key_at(self.onsets[0])

    @property
    def tempo(self) -> float:
        return self.timeline.tempo_at(self.onsets[0])

    @property
    def is_descant(self) -> bool:
        return bool(self.accompaniment and self.accompaniment.cantus)

    @property
    def tune(self) -> "Melody":
        """The line that chords are chosen for: this one or, for a descant, the one under it."""
        if not (self.accompaniment and self.is_descant):
            return self
        line = self.accompaniment.parts[0]
        columns = {"phrase_ends": np.arange(len(line)) == len(line) - 1} | line.columns
        return Melody(self.name, **columns, timeline=self.timeline, header=self.header)

    @property
    def phrase_starts(self) -> Bools:
        return np.concatenate([[True], self.phrase_ends[:-1]])

    @property
    def phrases(self) -> list[range]:
        """The indices of each phrase's notes."""
        starts = np.flatnonzero(self.phrase_starts).tolist()
        return [range(*span) for span in zip(starts, [*starts[1:], len(self)], strict=True)]

    @property
    def bar_numbers(self) -> Ints:
        return self.bars.numbers(self.onsets)

    @property
    def spellings(self) -> list[Spelling]:
        return self.timeline.spell(self.onsets, self.pitches)

    def spell(self, note: int, pitch: int) -> Spelling:
        """How a pitch would be written in a note's place."""
        return self.timeline.spell(self.onsets[[note]], [pitch])[0]

    def place(self, note: int) -> tuple[int, float]:
        """A note's bar and beat, as a musician counts them."""
        onset = self.onsets[note]
        beats = self.bars.locate(onset)[1] / self.bars.meter_at(onset).beat
        return int(self.bars.numbers(onset)), 1 + float(beats)

    def with_pitches(self, pitches: ArrayLike) -> Self:
        return replace(self, pitches=np.array(pitches, dtype=np.int64))

    def with_timeline(self, **changes: Any) -> Self:
        return replace(self, timeline=replace(self.timeline, **changes))

    def with_chords(self, chords: Changes[Chord]) -> Self:
        """With chords that the user has chosen. If they are new, the other parts give way."""
        new = self.timeline.reharmonised or chords != self.timeline.chords
        return self.with_timeline(chords=chords, chords_inferred=False, reharmonised=new)

    def same_notes(self, other: "Melody") -> bool:
        """Whether the two have the same pitches in the same rhythm."""
        return (
            np.array_equal(self.pitches, other.pitches)
            and np.array_equal(ticks(self.onsets), ticks(other.onsets))
            and np.array_equal(ticks(self.durations), ticks(other.durations))
        )

    def score(self, accompanied: bool = False) -> Score:
        """As part 1 of a score: alone, or over the parts that it came with.

        A score is what is written, so inferred chords are left out.
        """
        others = self.accompaniment if accompanied else None
        name, instrument = (
            (others.tune.name, others.instrument(others.tune)) if others else ("", Instrument())
        )
        tune = Part(name or self.name, **self.columns, instrument=instrument)
        parts, unpitched = (others.parts, others.unpitched) if others else ((), ())
        return Score(
            self.name,
            (tune, *parts),
            self._as_written(),
            self.header,
            unpitched,
            keyed=True,
            verbatim=True,
        )

    def _as_written(self) -> Timeline:
        """Inferred chords took the place of any other text above the staff, which comes back."""
        timeline, others = self.timeline, self.accompaniment
        if not timeline.chords_inferred:
            return timeline
        marks = others.score.timeline.moved(others.in_melody).chords if others else ()
        text = tuple(mark for mark in marks if not mark[1].understood)
        return replace(timeline, chords=text, chords_inferred=False)
