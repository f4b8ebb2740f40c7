"""What holds at each moment of a piece, for all of its parts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Floats
from descant_engine.music.bars import TICKS, Bars, Changes, Meter, in_force, snap, ticks
from descant_engine.music.chord import NO_CHORD, Chord
from descant_engine.music.key import Key
from descant_engine.music.pitch import Spelling
from descant_engine.music.repeats import Ending, Repeat, playing_order

T = TypeVar("T")
Span = TypeVar("Span", Repeat, Ending)
DEFAULT_TEMPO = 90.0


@dataclass(frozen=True)
class Timeline:
    """Times are as written, with repeats not played out. Keys and tempos start at 0."""

    bars: Bars = field(default_factory=Bars)
    keys: Changes[Key] = ((0.0, Key()),)
    tempos: Changes[float] = ((0.0, DEFAULT_TEMPO),)
    """In quarter notes a minute."""
    chords: Changes[Chord] = ()
    repeats: tuple[Repeat, ...] = ()
    endings: tuple[Ending, ...] = ()
    chords_inferred: bool = False
    """Nobody wrote the chords: they were found in the other parts."""
    reharmonised: bool = False
    """The chords were chosen after the piece was read, so its other parts may clash with them."""
    inferred: tuple[str, ...] = ()
    """Which of key, meter and pickup were inferred from the notes, and so tell of later ones."""

    @classmethod
    def of(cls, bars: Bars, key: Key = Key(), tempo: float = DEFAULT_TEMPO) -> Self:  # noqa: B008
        """With one key and one tempo throughout."""
        return cls(bars, ((0.0, key),), ((0.0, tempo),))

    @property
    def has_chords(self) -> bool:
        """Fingerings and words such as `Fine` are often written as chords, and do not count."""
        return any(chord.root is not None for _, chord in self.chords)

    def key_at(self, onset: float) -> Key:
        return self.keys[int(in_force(self.keys, onset))][1]

    def tempo_at(self, onset: float) -> float:
        return self.tempos[int(in_force(self.tempos, onset))][1]

    def chord_at(self, onset: float) -> Chord:
        index = int(in_force(self.chords, onset))
        return self.chords[index][1] if index >= 0 else NO_CHORD

    def spell(self, onsets: ArrayLike, pitches: ArrayLike) -> list[Spelling]:
        """As the key has them, but a chromatic note of the chord as the chord has it."""
        chords = [*(chord for _, chord in self.chords), NO_CHORD]
        columns = in_force(self.keys, onsets), in_force(self.chords, onsets), np.asarray(pitches)
        notes = list(zip(*(column.tolist() for column in columns), strict=True))
        spelled = {
            (key, chord, pitch): _spell(self.keys[key][1], chords[chord], pitch)
            for key, chord, pitch in set(notes)
        }
        return [spelled[note] for note in notes]

    def seconds(self, quarters: Floats) -> Floats:
        """Clock times for written times."""
        starts, tempos = np.array(self.tempos).T
        elapsed = np.concatenate([[0], np.cumsum(np.diff(starts) * 60 / tempos[:-1])])
        section = np.searchsorted(starts, quarters, side="right") - 1
        return np.asarray(elapsed[section] + (quarters - starts[section]) * 60 / tempos[section])

    def playing_order(self, end: float) -> list[tuple[float, float]]:
        """The stretches of written time, in the order that repeats and endings have them played."""
        return playing_order(self.repeats, self.endings, max([end, *(r.end for r in self.repeats)]))

    def transposed(self, semitones: int, key: Key | None = None) -> Self:
        """`key` is how the first key is to be spelled, and may have another mode."""
        first = self.keys[0][1]
        fifths = (key or first.transposed(semitones)).fifths - first.fifths
        keys = tuple(
            (onset, key if key and old == first else Key.on(old.fifths + fifths, old.mode))
            for onset, old in self.keys
        )
        chords = tuple((onset, chord.transposed(fifths)) for onset, chord in self.chords)
        return replace(self, keys=keys, chords=chords)

    def moved(self, move: Callable[[Floats], Floats]) -> Self:
        """With all but the bars at other times. What falls before time 0 is cut there."""

        def retimed(changes: Changes[T]) -> Changes[T]:
            onsets = move(np.array([onset for onset, _ in changes])).clip(0).tolist()
            return tuple(dict(zip(onsets, (value for _, value in changes), strict=True)).items())

        def from_zero(changes: Changes[T]) -> Changes[T]:
            (_, first), *later = retimed(changes)
            return ((0.0, first), *later)

        def spans(marks: tuple[Span, ...]) -> tuple[Span, ...]:
            times = move(np.array([mark[:2] for mark in marks])).clip(0).tolist()
            return tuple(
                mark._replace(start=start, end=end)
                for mark, (start, end) in zip(marks, times, strict=True)
                if start < end
            )

        return replace(
            self,
            keys=from_zero(self.keys),
            tempos=from_zero(self.tempos),
            chords=retimed(self.chords),
            repeats=spans(self.repeats),
            endings=spans(self.endings),
        )

    def relabelled(self, old: Key, new: Key) -> Self:
        """With another name for every passage in one key."""
        keys = tuple((onset, new if key == old else key) for onset, key in self.keys)
        inferred = tuple(what for what in self.inferred if what != "key")
        return replace(self, keys=without_restatements(keys), inferred=inferred)

    def spliced(self, spans: list[tuple[float, float]]) -> "Timeline":
        """These stretches end to end, from time 0, with no repeats. The first starts a bar."""
        meters: list[tuple[float, Meter]] = []
        for onset, meter in _spliced(self._barlines(max(end for _, end in spans)), spans, False):
            since, old = meters[-1] if meters else (0.0, None)
            if meter != old or ticks(onset - since) % ticks(meter.bar):
                meters.append((onset, meter))
        return Timeline(
            Bars(tuple(meters), 0.0 if spans[0][0] else self.bars.start),
            without_restatements(_spliced(self.keys, spans)),
            without_restatements(_spliced(self.tempos, spans)),
            _spliced(self.chords, spans),
            chords_inferred=self.chords_inferred,
            reharmonised=self.reharmonised,
            inferred=self.inferred,
        )

    def _barlines(self, end: float) -> Changes[Meter]:
        lines = self.bars.lines(end)
        meters = (self.bars.changes[section][1] for section in self.bars.sections(lines))
        return tuple(zip(lines.tolist(), meters, strict=True))


def without_restatements(changes: Changes[T]) -> Changes[T]:
    return tuple(
        change for at, change in enumerate(changes) if not at or change[1] != changes[at - 1][1]
    )


def _spliced(
    changes: Changes[T], spans: list[tuple[float, float]], carried: bool = True
) -> Changes[T]:
    """With `carried`, each stretch opens with whatever was in force where it starts."""
    onsets, moved, now = ticks([onset for onset, _ in changes]), list[tuple[float, T]](), 0.0
    for start, end in spans:
        first = np.searchsorted(onsets, ticks(start), "right" if carried else "left") - carried
        for at in range(max(int(first), 0), int(np.searchsorted(onsets, ticks(end)))):
            moved.append((float(snap(now + max(onsets[at] / TICKS - start, 0))), changes[at][1]))
        now += end - start
    return tuple(moved)


def _spell(key: Key, chord: Chord, pitch: int) -> Spelling:
    fifths = chord.tones.get(pitch % 12)
    if (
        fifths is None
        or (pitch - key.tonic) % 12 in key.degrees
        or abs(Spelling.of(fifths).alter) > 1
    ):
        return key.spell(pitch)
    return Spelling.of(fifths, pitch)
