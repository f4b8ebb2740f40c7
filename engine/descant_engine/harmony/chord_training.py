"""Fitting the harmoniser's network to melodies with chords."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits

from descant_engine.arrays import Float32s, Ints
from descant_engine.harmony import crf
from descant_engine.harmony.beat_features import CONTEXT, PROFILES, WIDTH, beat_features
from descant_engine.harmony.beats import Beats
from descant_engine.harmony.chord_network import Weights, backward, forward
from descant_engine.harmony.vocabulary import SAME_TRIAD, UNKNOWN, least_risky_path, states_at
from descant_engine.music import Melody
from descant_engine.neural.optimiser import AdamW
from descant_engine.progress import Progress, silently

WINDOW, WINDOWS = 16, 32
"""A batch is so many beats in a row, from so many places."""
DROPOUT = 0.2
"""The chance that a block of inputs is hidden from a window."""
_BLOCKS = np.repeat(
    np.arange(len(PROFILES) + len(CONTEXT)), [12] * len(PROFILES) + [*CONTEXT.values()]
)


class LabelledBeats(NamedTuple):
    """The beats that have a chord, from many melodies end to end."""

    features: Float32s
    states: Ints

    @classmethod
    def of(cls, melodies: Iterable[Melody]) -> Self:
        features, states = [np.zeros((0, WIDTH), np.float32)], [np.zeros(0, np.int64)]
        for melody in melodies:
            beats = Beats.of(melody.bars, melody.end)
            span = beats.during(melody.onsets[0], melody.end)
            found = states_at(melody.timeline, beats.middles[span])
            features.append(beat_features(melody, beats)[span][found != UNKNOWN])
            states.append(found[found != UNKNOWN])
        return cls(np.concatenate(features), np.concatenate(states))

    def agreement(self, weights: Weights) -> float:
        """The share of the beats at which these weights choose the same triad."""
        path = least_risky_path(forward(weights, self.features[:, None])[0])
        return float(SAME_TRIAD[path, self.states].mean())


def fitted(
    start: Weights,
    examples: LabelledBeats,
    steps: int,
    rate: float,
    weight_decay: float = 0.0,
    progress: Progress = silently,
) -> Weights:
    """New weights, the same every time."""
    weights = {name: array.copy() for name, array in start.items()}
    decays = dict.fromkeys(["tonal", "tonal_out", "root", "changes"], weight_decay)
    optimiser = AdamW(weights, rate, steps, warm_up=10, weight_decay=decays)
    random, count = np.random.default_rng(0), len(examples.states)
    with threadpool_limits(1):
        for step in range(steps):
            progress("Learning chords", step, steps)
            beats = (random.integers(count, size=WINDOWS) + np.arange(WINDOW)[:, None]) % count
            shown = random.random((WINDOWS, _BLOCKS[-1] + 1)) > DROPOUT
            scales = (shown / (1 - DROPOUT)).astype(np.float32)[:, _BLOCKS]
            field, seen = forward(weights, examples.features[beats] * scales)
            gradient = crf.loss_and_gradient(field, examples.states[beats])[1]
            optimiser.step(backward(weights, seen, gradient))
    return weights
