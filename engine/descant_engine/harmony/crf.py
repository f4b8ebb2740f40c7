"""A linear-chain conditional random field (Lafferty, McCallum and Pereira, 2001) over beats."""

from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Float32s, Ints

IMPOSSIBLE = -1e4


class Potentials(NamedTuple):
    """In nats. A path scores its states, its changes, and each beat at which it does not change."""

    states: Float32s
    """[beat, sequence, state]"""
    holds: Float32s
    """[beat, sequence]"""
    changes: Float32s
    """[from, to]. The diagonal is not used."""


def expectations(field: Potentials) -> tuple[Potentials, float]:
    """How often each potential is used on average, and the log of the partition function."""
    peaks = field.states.max(axis=2, keepdims=True)
    # The floor keeps the products clear of denormal numbers, which are very slow.
    fits = np.exp(np.maximum(field.states - peaks, -30))
    holds, changes = np.exp(field.holds.clip(-20, 20))[..., None], np.exp(field.changes)
    np.fill_diagonal(changes, 0)
    forward, backward, sums = fits.copy(), np.ones_like(fits), np.empty_like(holds)
    for beat in range(len(fits)):
        if beat:
            forward[beat] *= forward[beat - 1] @ changes + forward[beat - 1] * holds[beat]
        sums[beat] = forward[beat].sum(axis=1, keepdims=True)
        forward[beat] /= sums[beat]
    ahead = fits / sums
    for beat in range(len(fits) - 1, 0, -1):
        ahead[beat] *= backward[beat]
        backward[beat - 1] = ahead[beat] @ changes.T + ahead[beat] * holds[beat]
    held = np.zeros_like(field.holds)
    held[1:] = (forward[:-1] * ahead[1:]).sum(axis=2) * holds[1:, :, 0]
    before, after = (each.reshape(-1, len(changes)) for each in (forward[:-1], ahead[1:]))
    used = Potentials(forward * backward, held, before.T @ after * changes)
    return used, float(np.log(sums).sum() + peaks.sum())


def loss_and_gradient(field: Potentials, paths: Ints) -> tuple[float, Potentials]:
    """The negative log likelihood of these paths, which are [beat, sequence]."""
    gradient, log_partition = expectations(field)
    beat, sequence = np.indices(paths.shape)
    held = paths[1:] == paths[:-1]
    changed = paths[:-1][~held], paths[1:][~held]
    gradient.states[beat, sequence, paths] -= 1
    gradient.holds[1:] -= held
    np.subtract.at(gradient.changes, changed, 1)
    score = field.states[beat, sequence, paths].sum() + field.changes[changed].sum()
    return log_partition - float(score + field.holds[1:][held].sum()), gradient


def best_path(field: Potentials) -> Ints:
    """Viterbi's algorithm, for the first sequence."""
    states, into = field.states[:, 0], field.changes.T.astype(float)
    every, best = np.arange(len(into)), states[0].astype(float)
    sources = np.zeros(states.shape, dtype=np.int64)
    for beat in range(1, len(states)):
        into[every, every] = field.holds[beat, 0]
        scores = into + best
        sources[beat] = scores.argmax(axis=1)
        best = scores[every, sources[beat]] + states[beat]
    path = np.full(len(states), best.argmax())
    for beat in range(len(states) - 1, 0, -1):
        path[beat - 1] = sources[beat, path[beat]]
    return path
