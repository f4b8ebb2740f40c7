"""The moments at which notes are struck, in all parts together, and how accented each one is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.inference.line import chord_numbers
from descant_engine.music import Part, Score

BASS_DRUMS = (35, 36)
NEIGHBOURS = 6
WINDOWS = (1.0, 2.0, 4.0)
"""Beats, on either side of an attack, whose harmonies are compared."""
WEIGHTS = {
    "being struck": (0.2, 0.1),
    "more notes": (2.0, 0.2),
    "a longer note": (3.0, 1.0),
    "a deeper bass": (1.0, 0.7),
    "a bass that lasts": (0.7, 0.8),
    "a new bass": (1.5, 0.7),
    "loudness": (1.0, 0.3),
    "other harmony than a beat ago": (0.8, 0.2),
    "than two beats ago": (2.0, 0.2),
    "than four beats ago": (0.5, 0.1),
}
"""What each counts towards being on a downbeat, and on any beat."""


@dataclass(frozen=True, eq=False)
class Attacks:
    notes: Part
    """Every note. A drum has the pitch 0 if it is a bass drum, and 127 if not."""
    numbers: Ints
    """For each note, its attack."""
    times: Floats

    @classmethod
    def of(cls, score: Score) -> Self:
        parts = [part for part in (*score.parts, *score.unpitched) if part]
        pitches = [part.pitches for part in score.parts]
        pitches += [np.where(np.isin(kit.pitches, BASS_DRUMS), 0, 127) for kit in score.unpitched]
        loudness = [np.full(len(p), 80) if p.velocities is None else p.velocities for p in parts]
        notes = Part(
            "",
            np.concatenate([part.onsets for part in parts]),
            np.concatenate([part.durations for part in parts]),
            np.concatenate(pitches),
            velocities=np.concatenate(loudness),
        ).in_order()
        numbers = chord_numbers(notes, score.timeline.tempo_at(notes.onsets[0]))
        return cls(notes, numbers, np.bincount(numbers, notes.onsets) / np.bincount(numbers))

    def __len__(self) -> int:
        return len(self.times)

    @property
    def fullness(self) -> float:
        """0 for a single line, and 1 where there are two notes or more to an attack."""
        return min(len(self.notes) / len(self) - 1, 1)

    def nearest(self, times: Floats) -> Ints:
        """The attacks of the notes with these onsets."""
        notes = np.searchsorted(self.notes.onsets, times - 1e-9)
        return self.numbers.take(notes, mode="clip")

    def accents(self, beat: float = 1.0) -> Floats:
        """[attack, downbeat or beat]. `beat` is the length of one, in the file's time."""
        return np.asarray(self._features(beat) @ np.array(list(WEIGHTS.values())))

    def stress(self, beat: float = 1.0) -> Floats:
        """Both accents as one, in standard deviations."""
        total = self.accents(beat).sum(axis=1)
        return np.asarray((total - total.mean()) / max(total.std(), 1))

    def _features(self, beat: float) -> Floats:
        notes, firsts = self.notes, np.flatnonzero(np.diff(self.numbers, prepend=-1))
        lengths = np.log(np.maximum.reduceat(notes.durations, firsts) / beat + 0.25)
        lowest = np.minimum.reduceat(notes.pitches, firsts).clip(30, 84)
        around = np.lib.stride_tricks.sliding_window_view(
            np.pad(lowest, NEIGHBOURS, mode="reflect" if len(self) > 1 else "edge"),
            2 * NEIGHBOURS + 1,
        )
        above = around - lowest[:, None]
        # A bass note reigns until another comes as low.
        reign = np.cumprod(above[:, NEIGHBOURS + 1 :] > 2, axis=1).sum(axis=1)
        until = self.times[np.minimum(np.arange(len(self)) + reign + 1, len(self) - 1)]
        depth = (above.mean(axis=1) / 12).clip(-1, 1)
        fresh = (above[:, :NEIGHBOURS].min(axis=1) % 12 > 0) & (above.min(axis=1) > -6)
        assert notes.velocities is not None
        loudness = np.maximum.reduceat(notes.velocities, firsts)
        return np.column_stack(
            [
                np.ones(len(self)),
                np.log(np.bincount(self.numbers)),
                lengths - lengths.mean(),
                depth,
                np.log1p(((until - self.times) / beat).clip(0, 4)) * (depth > 0),
                fresh & (depth > 0),
                (loudness - np.median(loudness)) / 20,
                *self._harmonic_change(beat),
            ]
        )

    def _harmonic_change(self, beat: float) -> list[Floats]:
        """For each window, the cosine distance between the pitch classes before and after."""
        notes = self.notes
        weights = np.sqrt(np.minimum(notes.durations / beat, 2)) * (notes.pitches % 127 > 0)
        cells = (self.numbers + 1) * 12 + notes.pitches % 12
        totals = np.bincount(cells, weights, 12 * (len(self) + 1)).reshape(-1, 12).cumsum(axis=0)
        changes = []
        for window in WINDOWS:
            first, stop = (
                np.searchsorted(self.times, self.times + (side * window - 0.1) * beat)
                for side in (-1, 1)
            )
            before, after = (
                np.sqrt(totals[:-1] - totals[first]),
                np.sqrt(totals[stop] - totals[:-1]),
            )
            sizes = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
            changes.append(1 - ((before * after).sum(axis=1) + 0.05) / (sizes + 0.1))
        return changes
