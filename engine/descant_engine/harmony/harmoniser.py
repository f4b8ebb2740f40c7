"""Chords for a melody, in a built-in style or in that of a user's lead sheets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Self

import numpy as np

from descant_engine.errors import unknown
from descant_engine.harmony.beat_features import INPUTS
from descant_engine.harmony.chord_network import SHAPES, Weights
from descant_engine.harmony.chord_training import WINDOW, WINDOWS, LabelledBeats, fitted
from descant_engine.harmony.lattice import ChordLattice
from descant_engine.music import Changes, Chord, Melody
from descant_engine.neural import weights as weights_file
from descant_engine.progress import Progress, silently

STYLES = {"chorale": "chorale", "hymn": "hymn", "song": "song"} | dict.fromkeys(
    ["air", "jig", "reel", "hornpipe", "waltz"], "folk"
)
"""Each with its weights. The folk styles differ in metre and rhythm, which the network can see."""
FILE_SHAPES = {**SHAPES, "pickups": ()}
EPOCHS, MOST_STEPS, RATE = 20, 220, 7e-3
RETAINED = 0.2
"""The share of the old weights that is mixed back in, against overfitting."""
MOST_MELODIES = 400
"""More would not be seen in `MOST_STEPS`."""


@dataclass(frozen=True, eq=False)
class Harmoniser:
    weights: Weights
    pickups: bool
    """Whether a pickup has a chord of its own, as in a hymn."""

    @staticmethod
    def built_in(style: str) -> "Harmoniser":
        if style not in STYLES:
            raise unknown("style", style, STYLES)
        return _shipped(STYLES[style])

    @staticmethod
    def nearest_to(melodies: Sequence[Melody]) -> "Harmoniser":
        """The built-in one that best predicts these melodies' chords: the place to train from."""
        examples = LabelledBeats.of(_with_chords(melodies, 24))
        if not len(examples.states):
            return Harmoniser.built_in("air" if _florid(melodies) else "hymn")
        shipped = map(_shipped, dict.fromkeys(STYLES.values()))
        return max(shipped, key=lambda harmoniser: examples.agreement(harmoniser.weights))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        weights = weights_file.from_bytes(data, INPUTS, FILE_SHAPES)
        return cls(weights, bool(weights.pop("pickups")))

    def to_bytes(self, half: bool = False) -> bytes:
        return weights_file.to_bytes({**self.weights, "pickups": self.pickups}, INPUTS, half)

    def trained_on(self, melodies: Sequence[Melody], progress: Progress = silently) -> Self:
        """Fine-tuned on those of the melodies that have chords. With none, it is unchanged."""
        melodies = _with_chords(melodies, MOST_MELODIES)
        examples = LabelledBeats.of(melodies)
        if not len(examples.states):
            return self
        steps = min(-(-EPOCHS * len(examples.states) // (WINDOW * WINDOWS)), MOST_STEPS)
        weights = fitted(self.weights, examples, steps, RATE, progress=progress)
        weights = {name: w + RETAINED * (self.weights[name] - w) for name, w in weights.items()}
        bare = [m.timeline.chords[0][0] > m.onsets[0] for m in melodies if m.bars.start]
        return type(self)(weights, bool(np.mean(bare) < 0.5) if bare else self.pickups)

    def harmonise(
        self, melody: Melody, count: int = 1, seed: int = 0, locked: Collection[float] = ()
    ) -> list[Changes[Chord]]:
        """Different sequences, the best first: fewer than `count` only if there is no room.

        `locked` has the onsets of the melody's chords that are to stay, each for as long as it
        lasts now. The first sequence does not depend on the seed.
        """
        sequences = ChordLattice(melody, self.weights, self.pickups).sequences(locked, seed)
        return list(islice(sequences, count))

    def ranked(self, melody: Melody, onset: float) -> list[tuple[Chord, float]]:
        """The chords that could start at `onset`, given the melody's others, likeliest first."""
        return ChordLattice(melody, self.weights, self.pickups).ranked(onset)


@cache
def _shipped(name: str) -> Harmoniser:
    return Harmoniser.from_bytes((files(__package__) / "weights" / f"{name}.npz").read_bytes())


def _with_chords(melodies: Sequence[Melody], most: int) -> list[Melody]:
    found = [melody for melody in melodies if melody.timeline.chords]
    return [found[at] for at in np.unique(np.arange(most) * len(found) // most)] if found else []


def _florid(melodies: Sequence[Melody]) -> bool:
    """Whether most notes are shorter than a beat, as in dance tunes and not in hymns."""
    short = sum(int((melody.durations < melody.meter.pulse).sum()) for melody in melodies)
    return 2 * short > sum(map(len, melodies))
