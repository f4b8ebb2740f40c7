"""A correction for the habits that the pitch network falls into when it follows its own notes.

It has only ever been asked for the note after a real tune's, which is already on its way to a
cadence. Left to itself it comes home early, or by a leap. So the sampler's model is the network
times a weight for each interval and degree in each position: a residual energy (Deng et al., 2020).
The weights are one Newton step on the likelihood of real tunes, with the network's random walks
on the same rhythms and forms standing in for the model.
"""

import math
from collections.abc import Sequence

import numpy as np

from descant_engine.arrays import Float32s, Floats
from descant_engine.compiled import inlined, kernel
from descant_engine.model.general.frame import Frame, Line, latest, phrase_end
from descant_engine.model.general.inputs import Int16s, Known
from descant_engine.model.general.memory import CorpusIndex
from descant_engine.model.general.network import Network, Scratch, predict, record
from descant_engine.model.general.pitch import describe, origin
from descant_engine.model.general.pitch_inputs import (
    PITCH,
    PLAIN_INPUTS,
    PLAIN_ROWS,
    WIDEST,
    candidate_of,
)
from descant_engine.model.general.training import Tune, memory_of
from descant_engine.model.ppm.combination import pick

OFF_PULSE, ON_PULSE, OPENING, CADENCE, CLOSE, POSITIONS = 0, 1, 2, 3, 6, 9
"""A cadence's last three notes are a position each, and so are those of the tune's close."""
ARRIVAL = POSITIONS
"""A further row, for the note on which a closed cadence reaches the tonic."""
SHAPE = POSITIONS + 1, PLAIN_ROWS
USUAL_ARRIVAL = 0.05
RIDGE, POISSON = 30.0, 1.2
FEWEST_WALKS, MOST_WALKS = 4, 16

_CHROMATIC = np.setdiff1d(range(-21, 0), range(-20, 0, 3))
"""The last rows are for a degree's being below, on or above each step of the scale."""
_OWN = np.eye(POSITIONS)
_SHARING = np.vstack([_OWN, _OWN[CADENCE:CLOSE] + _OWN[CLOSE:], np.ones(POSITIONS)])
"""A position's weights are the sum of its own, its like in any cadence, and those of all notes."""


def fit_residual(
    network: Network, tunes: Sequence[Tune], exponent: float = 1.0, notes: int = 100_000
) -> Float32s:
    """[position, row of the candidates' inputs]: log weights, from walks of about so many notes."""
    memory, random, scratch = memory_of(tunes), np.random.default_rng(0), PITCH.scratch()
    some = tunes[:: -(-FEWEST_WALKS * sum(len(tune.melody) for tune in tunes) // notes)]
    walks = min(max(notes // sum(len(tune.melody) for tune in some), FEWEST_WALKS), MOST_WALKS)
    counts = np.zeros((len(some), 1 + walks, POSITIONS, PLAIN_ROWS))
    for tune, own in zip(some, counts, strict=True):
        frame = tune.frame._replace(known=tune.frame.known & ~Known.CHORDS.value)
        for walk, each in enumerate(own):
            line, draws = Line.of(tune.melody), random.random(len(tune.melody) * (walk > 0))
            _count(network, frame, memory, tune.family, line, exponent, draws, scratch, each)
    weights = _newton_step(counts[:, 0], counts[:, 1:])
    return np.vstack([weights, _arrivals(tunes)]).astype(np.float32)


def _arrivals(tunes: Sequence[Tune]) -> Floats:
    """Against intervals by which the tunes seldom close, such as a minor key's whole step up.

    Told that a phrase closes, the network goes to the tonic from anywhere. One Newton step is too
    short to make that rare.
    """
    counts = np.zeros(PITCH.candidates)
    for melody, frame, *_ in tunes:
        for phrase, closed in zip(melody.phrases, frame.closed, strict=True):
            if closed and len(phrase) > 1:
                counts[candidate_of(melody.pitches[phrase[-1]] - melody.pitches[phrase[-2]])] += 1
    weights = np.log((counts + 1) / (USUAL_ARRIVAL * counts.sum() + 1)).clip(max=0)
    return np.pad(weights, (1, PLAIN_ROWS - len(weights) - 1))  # Row 0 is for no interval.


def _newton_step(real: Floats, walked: Floats) -> Floats:
    """From counts by [tune, position, row] and by [tune, walk, position, row]."""
    expected, walks = walked.mean(axis=1), walked.shape[1]
    shortfall = (real - expected).sum(axis=0)
    # One accidental leads to the next, so a little encouragement would fill a tune with them.
    shortfall[:, _CHROMATIC] = shortfall[:, _CHROMATIC].clip(max=0)
    deviations = (walked - expected[:, None]).reshape(-1, shortfall.size)
    # There are too few walks for so many covariances, so a Poisson variance is added to them.
    poisson = np.diag(POISSON * (real + expected).sum(axis=0).ravel() / 2)
    curvature = deviations.T @ deviations / (walks - 1) + poisson
    precision = RIDGE * np.kron(np.linalg.inv(_SHARING.T @ _SHARING), np.eye(PLAIN_ROWS))
    return np.linalg.solve(curvature + precision, shortfall.ravel()).reshape(shortfall.shape)


@inlined
def position(frame: Frame, line: Line, note: int) -> int:
    onset = line.onsets[note]
    phrase, bar = max(latest(frame.phrase_starts, onset), 0), latest(frame.barlines, onset)
    left = latest(line.onsets[note + 1 : note + 4], phrase_end(frame, phrase) - 1) + 1
    if left < CLOSE - CADENCE:
        return left + (CLOSE if phrase + 1 == len(frame.phrase_starts) else CADENCE)
    if onset == frame.phrase_starts[phrase]:
        return OPENING
    return OFF_PULSE if (onset - frame.barlines[bar]) % frame.bars[bar].pulse else ON_PULSE


@inlined
def correct(log_p: Floats, weights: Float32s, candidates: Int16s) -> None:
    """Add a position's weights to what the network has just predicted."""
    for candidate, rows in enumerate(candidates):
        for at in range(PLAIN_INPUTS):
            log_p[candidate] += weights[rows[at]]


@kernel
def _count(
    network: Network,
    frame: Frame,
    memory: CorpusIndex,
    family: int,
    line: Line,
    exponent: float,
    draws: Floats,
    scratch: Scratch,
    counts: Floats,
) -> None:
    """The intervals and degrees of a line in each position. With draws, it is drawn afresh."""
    chances = scratch.units.log_p
    for note in range(len(line.pitches)):
        describe(frame, memory, family, line, note, scratch)
        record(scratch, frame.known, 0)
        last = origin(frame, line.pitches, note)
        if len(draws):
            predict(network, scratch.examples, 0, scratch.units, exponent)
            for at, log_p in enumerate(chances):
                chances[at] = math.exp(log_p)
            line.pitches[note] = min(max(last + pick(chances, draws[note]) - WIDEST, 0), 127)
        rows = scratch.examples.candidates[0, candidate_of(line.pitches[note] - last)]
        for at in range(PLAIN_INPUTS):
            counts[position(frame, line, note), rows[at]] += 1
