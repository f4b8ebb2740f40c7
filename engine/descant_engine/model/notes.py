"""The notes of many melodies, end to end, with what viewpoints need to know about each."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from descant_engine.arrays import Bools, Ints
from descant_engine.errors import DescantError
from descant_engine.music import Melody, ticks


class NoteTable:
    """Each attribute has one entry a note. Times are in ticks."""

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
        self.tonic = self.spread([melody.key.tonic for melody in melodies])
        self.minor = self.spread([melody.key.minor for melody in melodies])
        self.opening = self.spread(self.bounds[:-1])
        """The index of the melody's first note."""
        self.starts_piece = self.index == self.opening
        self.ends_phrase = np.concatenate([melody.phrase_ends for melody in melodies])
        self.starts_phrase = self.starts_piece | np.roll(self.ends_phrase, 1)

    def __len__(self) -> int:
        return len(self.index)

    def spread(self, values: Sequence[int] | Ints) -> Ints:
        """One value a melody, repeated for each of its notes."""
        return np.repeat(np.asarray(values, np.int64), self._lengths)

    def previous(self, marked: Bools | bool = True) -> Ints:
        """The index of the melody's latest marked note before each note, or -1."""
        latest = np.roll(np.maximum.accumulate(np.where(marked, self.index, -1)), 1)
        return np.where(self.starts_piece | (latest < self.opening), -1, latest)

    @cached_property
    def _metre(self) -> Ints:
        """At each note: when its metre began, and the lengths of its bar, pulse and beat."""
        changes = [change for melody in self.melodies for change in melody.bars.changes]
        firsts = np.cumsum([0] + [len(melody.bars.changes) for melody in self.melodies])
        which = self.spread(firsts[:-1])
        for m in np.flatnonzero(np.diff(firsts) > 1).tolist():
            melody = self.melodies[m]
            which[self.bounds[m] : self.bounds[m + 1]] += melody.bars.sections(melody.onsets)
        return ticks([(since, meter.bar, meter.pulse, meter.beat) for since, meter in changes]).T[
            :, which
        ]

    @property
    def bar(self) -> Ints:
        return np.asarray(self._metre[1])

    @property
    def beat(self) -> Ints:
        return np.asarray(self._metre[3])

    @cached_property
    def in_bar(self) -> Ints:
        """As in IDyOM, bars are counted from time 0 even after a change of metre."""
        return self.onset % self.bar

    def accents(self, onsets: Ints) -> Ints:
        """0 on a downbeat, 1 in mid-bar, 2 on another pulse, 3 on a half, 4 finer, 5 upbeat."""
        since, bar, pulse, beat = self._metre
        place = (onsets - since) % bar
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

    @cached_property
    def cadence(self) -> Ints:
        """The index of the last note of each note's phrase."""
        last = np.roll(self.starts_phrase, -1)
        return np.minimum.accumulate(np.where(last, self.index, len(self))[::-1])[::-1]
