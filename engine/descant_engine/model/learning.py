"""Training System E's network, by Adam with weight decay.

It learns only from predictions on melodies that the long-term memory had not seen, and only from
the melodies that it is given, so it can be trained inside a fold of a cross-validation.
"""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from descant_engine.arrays import Float32s, Ints
from descant_engine.model.corpus import Corpus
from descant_engine.model.habits import count_habits
from descant_engine.model.network import Network, untrained
from descant_engine.model.outline import fit_outline
from descant_engine.model.ppm import Memory
from descant_engine.music import Melody
from descant_engine.progress import Progress, silently

FOLDS = 10
MOST_NOTES = 40_000
NOTES_AT_ONCE = 2000
# Each note is set against the likeliest other pitches, and a few that stand in for the rest.
RIVALS, STAND_INS = 8, 3
WALKS = 2

UNITS = 64
EPOCHS = 12
BATCH = 64
RATE = 0.008
DECAY, SCENE_DECAY = 0.5, 1.5
DROPOUT = 0.2


class Lessons(NamedTuple):
    """For each note, its scene and some candidates. The first candidate is the real pitch."""

    scenes: Float32s
    cues: Float32s
    priors: Float32s
    """The paper's log probability, plus the log of how many pitches the candidate stands for."""


def train_network(corpus: Corpus, melodies: Ints, progress: Progress = silently) -> Network:
    lessons = _lessons(corpus, melodies, progress)
    # These matrices are too small to share between cores.
    with threadpool_limits(1):
        return _fit(lessons, _blank(corpus, melodies), progress)


def _blank(corpus: Corpus, melodies: Ints) -> Network:
    notes = corpus.indices(melodies)
    centre = corpus.notes.pitch[notes].mean() if len(notes) else 0
    return untrained(float(centre), count_habits(corpus.notes, corpus.facts, notes))


def with_outline(network: Network, corpus: Corpus, melodies: Ints, progress: Progress) -> Network:
    """The network, with its sense of a whole melody fitted to its own random walks."""

    melody = corpus.notes.melodies

    def walk(memory: Memory, fold: Ints, _: Progress) -> list[Melody]:
        walks, pitches = [], corpus.notes.pitch.copy()
        for seed in range(WALKS):
            corpus.walk(memory, fold, network, pitches, np.random.default_rng([seed, fold[0]]))
            walks += [
                melody[m].with_pitches(pitches[slice(*corpus.spans[m])]) for m in fold.tolist()
            ]
        return walks

    folds, rest = _folds(corpus, melodies)
    walks = corpus.holding_out(folds, walk, rest, "Trying out the model", progress)
    real = [melody[m] for m in np.concatenate(folds).tolist()]
    outline = fit_outline(real, [each for fold in walks for each in fold], network.habits)
    return network._replace(outline=outline)


def _folds(corpus: Corpus, melodies: Ints) -> tuple[list[Ints], Ints]:
    """The folds to learn from, and the rest. Of a large corpus, one fold is enough."""
    share = MOST_NOTES / corpus.size(melodies)
    count = min(max(FOLDS, round(1 / share)), len(melodies))
    folds = [melodies[fold::count] for fold in range(min(max(round(count * share), 1), count))]
    return folds, np.setdiff1d(melodies, np.concatenate(folds))


def _lessons(corpus: Corpus, melodies: Ints, progress: Progress) -> Lessons:
    folds, rest = _folds(corpus, melodies)

    def examine(memory: Memory, fold: Ints, _: Progress) -> list[Lessons]:
        blank = _blank(corpus, np.setdiff1d(melodies, fold))
        chunks = np.array_split(fold, min(corpus.size(fold) // NOTES_AT_ONCE + 1, len(fold)))
        return [_examine(corpus, memory, chunk, blank) for chunk in chunks]

    examined = corpus.holding_out(folds, examine, rest, "Listening to the corpus", progress)
    parts = [part for fold in examined for part in fold]
    return Lessons(*map(np.concatenate, zip(*parts, strict=True)))


def _examine(corpus: Corpus, memory: Memory, melodies: Ints, blank: Network) -> Lessons:
    log_ps, workings = corpus.listen(memory, melodies, blank, keep=True)
    real = corpus.reading.alphabet.searchsorted(corpus.notes.pitch[corpus.indices(melodies)])
    notes = np.arange(len(real))[:, None]
    ranked = np.argsort(np.where(np.arange(log_ps.shape[1]) == real[:, None], -np.inf, -log_ps))
    others = np.random.default_rng(melodies[0]).permuted(ranked[:, RIVALS + 1 :], axis=1)
    chosen = np.hstack([ranked[:, : RIVALS + 1], others[:, :STAND_INS]])
    priors = log_ps[notes, chosen].astype(np.float32)
    priors[:, RIVALS + 1 :] += np.log(max(others.shape[1] / STAND_INS, 1))
    return Lessons(workings.scenes, workings.cues[notes, chosen], priors)


def _fit(lessons: Lessons, blank: Network, progress: Progress) -> Network:
    random = np.random.default_rng(0)
    notes, _, cues = lessons.cues.shape
    shapes = (lessons.scenes.shape[1], UNITS), (cues, UNITS), (UNITS,), (cues,)
    spreads = shapes[0][0] ** -0.5, cues**-0.5, 0.05, 0
    weights = [
        random.normal(0, *each).astype(np.float32) for each in zip(spreads, shapes, strict=True)
    ]
    network = Network._make([*weights, *blank[len(weights) :]])
    moments = [np.zeros((2, *shape), np.float32) for shape in shapes]

    batches = -(-notes // BATCH)
    step, steps = 0, EPOCHS * batches
    for epoch in range(EPOCHS):
        progress("Learning to combine viewpoints", epoch, EPOCHS)
        for batch in np.array_split(random.permutation(notes), batches):
            step += 1
            rate = RATE * min(step / 30, 1) * (1 - step / steps)
            kept = (random.random((len(batch), UNITS)) > DROPOUT).astype(np.float32)
            kept /= 1 - DROPOUT
            slopes = _slopes(network, Lessons(*(each[batch] for each in lessons)), kept)
            decays = SCENE_DECAY, DECAY, DECAY, 0
            for weight, slope, (mean, square), decay in zip(
                weights, slopes, moments, decays, strict=True
            ):
                mean += 0.1 * (slope - mean)
                square += 0.01 * (slope * slope - square)
                weight -= rate * (
                    mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + decay * weight
                )
    return network


def _slopes(network: Network, lessons: Lessons, kept: Float32s) -> list[Float32s]:
    """The gradient of the mean information content of the real pitches."""
    scenes, cues, priors = lessons
    flat = cues.reshape(-1, cues.shape[2])
    hidden = (flat @ network.from_cues).reshape(*priors.shape, -1)
    hidden += (scenes @ network.from_scene)[:, None]
    np.maximum(hidden, 0, out=hidden)
    to_score = network.to_score * kept
    scores = priors + (hidden @ to_score[:, :, None])[:, :, 0] + cues @ network.direct

    errors = np.exp(scores - scores.max(axis=1, keepdims=True))
    errors /= errors.sum(axis=1, keepdims=True)
    errors[:, 0] -= 1
    errors /= len(errors)
    blame = errors[:, :, None] * to_score[:, None] * (hidden > 0)
    return [
        scenes.T @ blame.sum(axis=1),
        flat.T @ blame.reshape(len(flat), -1),
        ((errors[:, None] @ hidden)[:, 0] * kept).sum(axis=0),
        errors.ravel() @ flat,
    ]
