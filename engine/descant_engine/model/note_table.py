"""The notes of many melodies, end to end, with what viewpoints need to know about each."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property

import numpy as np

from descant_engine.arrays import Bools, Ints
from descant_engine.errors import DescantError
from descant_engine.music import TICKS, Bars, Melody, ticks


class NoteTable:
    """Each attribute has one entry a note. Times are in ticks.

    As in IDyOM, a whole melody is in the major or minor key with the tonic and third that it
    opens in.
    """

    def __init__(self, melodies: Sequence[Melody]) -> None:
        self.melodies = melodies
        self._lengths = np.array([len(melody) for melody in melodies])
        self.bounds = np.concatenate([[0], np.cumsum(self._lengths)])
        """Melody m is notes bounds[m] up to bounds[m + 1]."""
        self.index = np.arange(self.bounds[-1])
        self.pitch = np.concatenate([melody.pitches for melody in melodies])
        # Compiled code uses pitches as indices, unchecked.
        if not 0 <= self.pitch.min() <= self.pitch.max() <= 127:
            raise DescantError("A pitch is outside MIDI's range, 0 to 127.")
        self.onset = ticks(np.concatenate([melody.onsets for melody in melodies]))
        self.duration = ticks(np.concatenate([melody.durations for melody in melodies]))
        keys = [melody.key for melody in melodies]
        self.tonic = self.spread([key.tonic for key in keys])
        self.minor = self.spread([key.minor for key in keys])
        self.opening = self.spread(self.bounds[:-1])
        """The index of the melody's first note."""
        self.starts_piece = self.index == self.opening
        self.ends_phrase = np.concatenate([melody.phrase_ends for melody in melodies])
        self.starts_phrase = self.starts_piece | np.roll(self.ends_phrase, 1)
        self._expected: NoteTable | None = None

    def __len__(self) -> int:
        return len(self.index)

    @property
    def in_hand(self) -> "NoteTable":
        """Each note as it is taken to be while its pitch is predicted."""
        return self._expected or self

    def unforeseen(self) -> "NoteTable":
        """With each note in hand taken to start as the last one ends, and not to end a phrase."""
        table, expected = copy(self), NoteTable(self.melodies)
        ends = np.minimum(np.roll(self.onset + self.duration, 1), self.onset)
        expected.onset = np.where(self.starts_piece, self.onset, ends)
        expected.ends_phrase = np.zeros_like(self.ends_phrase)
        table._expected = expected
        return table

    def spread(self, values: Sequence[int] | Ints) -> Ints:
        """One value a melody, repeated for each of its notes."""
        return np.repeat(np.asarray(values, np.int64), self._lengths)

    def previous(self, marked: Bools | bool = True) -> Ints:
        """The index of the melody's latest marked note before each note, or -1."""
        latest = np.roll(np.maximum.accumulate(np.where(marked, self.index, -1)), 1)
        return np.where(self.starts_piece | (latest < self.opening), -1, latest)

    @cached_property
    def _by_barring(self) -> list[tuple[Bars, Ints]]:
        """The notes of the melodies that are barred alike. A large corpus has few such groups."""
        barrings: dict[Bars, int] = {}
        group = self.spread(
            [barrings.setdefault(Bars(m.bars.changes), len(barrings)) for m in self.melodies]
        )
        notes = np.split(group.argsort(kind="stable"), np.bincount(group).cumsum()[:-1])
        return list(zip(barrings, notes, strict=True))

    @cached_property
    def _metre(self) -> Ints:
        """At each note, the lengths of its bar, pulse and beat."""
        lengths = np.empty((len(self), 3), np.int64)
        for bars, notes in self._by_barring:
            meters = ticks([(meter.bar, meter.pulse, meter.beat) for _, meter in bars.changes])
            lengths[notes] = meters[bars.sections(self.onset[notes] / TICKS)]
        return lengths.T

    @property
    def bar(self) -> Ints:
        return np.asarray(self._metre[0])

    @property
    def beat(self) -> Ints:
        return np.asarray(self._metre[2])

    @cached_property
    def in_bar(self) -> Ints:
        """As in IDyOM, bars are counted from time 0 even after a change of metre."""
        return self.onset % self.bar

    def accents(self, onsets: Ints) -> Ints:
        """0 on a downbeat, 1 in mid-bar, 2 on another pulse, 3 on a half, 4 finer, 5 upbeat."""
        (bar, pulse, beat), place = self._metre, np.empty_like(onsets)
        for bars, notes in self._by_barring:
            place[notes] = ticks(bars.locate(onsets[notes] / TICKS)[1])
        division = np.where(pulse > beat, beat, beat // 2)
        on_pulse = place % pulse == 0
        cases = [
            place == 0,
            place + pulse == bar,
            on_pulse & (2 * place == bar),
            on_pulse,
            place % division == 0,
        ]
        return np.select(cases, [0, 5, 1, 2, 3], 4)
