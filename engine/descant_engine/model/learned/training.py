"""Training System E's network, by AdamW on a sampled softmax.

It learns only from predictions on melodies that the long-term memory had not seen, and only from
the melodies that it is given, so it can be trained inside a fold of a cross-validation.
"""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from descant_engine.arrays import Float32s, Ints
from descant_engine.model.encoded_corpus import EncodedCorpus
from descant_engine.model.learned.candidate_features import DISPLACED_DEGREE, MODAL_DEGREE
from descant_engine.model.learned.combiner import Combiner
from descant_engine.model.learned.global_score import fit_global_score
from descant_engine.model.learned.position_priors import count_position_priors
from descant_engine.model.ppm.automaton import Memory
from descant_engine.music import Melody
from descant_engine.neural.optimiser import AdamW
from descant_engine.progress import Progress, silently

FOLDS = 10
MOST_NOTES = 40_000
NOTES_AT_ONCE = 2000
# Each note is set against the likeliest other pitches, and a few that stand in for the rest.
HARD_NEGATIVES, SAMPLED_NEGATIVES = 8, 3
WALKS = 2

UNITS = 64
EPOCHS = 12
BATCH = 64
RATE = 0.008
WARM_UP = 45
WEIGHT_DECAY = {"from_context": 1.5, "from_candidate": 0.5, "to_score": 0.5}
DROPOUT = 0.2
MODAL_WEIGHTS = 0.5, -1.0
"""Where the weights of a mode's own and displaced degrees start. Only modal tunes move them."""


class Examples(NamedTuple):
    """For each note, its context and some candidates. The first candidate is the real pitch."""

    contexts: Float32s
    candidates: Float32s
    priors: Float32s
    """The paper's log probability, plus the log of how many pitches the candidate stands for."""


def train_combiner(
    corpus: EncodedCorpus, melodies: Ints, progress: Progress = silently
) -> Combiner:
    examples = _examples(corpus, melodies, progress)
    # These matrices are too small to share between cores.
    with threadpool_limits(1):
        return _fit(examples, _blank(corpus, melodies), progress)


def _blank(corpus: EncodedCorpus, melodies: Ints) -> Combiner:
    notes = corpus.indices(melodies)
    centre = np.array([corpus.notes.pitch[notes].mean() if len(notes) else 0], np.float32)
    priors = count_position_priors(corpus.notes, corpus.rhythm, notes)
    return Combiner(centre=centre, position_priors=priors)


def with_global_score(
    combiner: Combiner, corpus: EncodedCorpus, melodies: Ints, progress: Progress
) -> Combiner:
    """The network, with its score for a whole melody fitted to its own random walks."""

    melody = corpus.notes.melodies

    def walk(memory: Memory, fold: Ints, _: Progress) -> list[Melody]:
        walks, pitches = [], corpus.notes.pitch.copy()
        for seed in range(WALKS):
            corpus.walk(memory, fold, combiner, pitches, np.random.default_rng([seed, fold[0]]))
            walks += [
                melody[m].with_pitches(pitches[slice(*corpus.spans[m])]) for m in fold.tolist()
            ]
        return walks

    folds, rest = _folds(corpus, melodies)
    walks = corpus.holding_out(folds, walk, rest, "Trying out the model", progress)
    real = [melody[m] for m in np.concatenate(folds).tolist()]
    fitted = fit_global_score(
        real, [each for fold in walks for each in fold], combiner.position_priors
    )
    return combiner._replace(global_weights=fitted)


def _folds(corpus: EncodedCorpus, melodies: Ints) -> tuple[list[Ints], Ints]:
    """The folds to learn from, and the rest. Of a large corpus, one fold is enough."""
    share = MOST_NOTES / corpus.size(melodies)
    count = min(max(FOLDS, round(1 / share)), len(melodies))
    folds = [melodies[fold::count] for fold in range(min(max(round(count * share), 1), count))]
    return folds, np.setdiff1d(melodies, np.concatenate(folds))


def _examples(corpus: EncodedCorpus, melodies: Ints, progress: Progress) -> Examples:
    folds, rest = _folds(corpus, melodies)

    def of_fold(memory: Memory, fold: Ints, _: Progress) -> list[Examples]:
        blank = _blank(corpus, np.setdiff1d(melodies, fold))
        chunks = np.array_split(fold, min(corpus.size(fold) // NOTES_AT_ONCE + 1, len(fold)))
        return [_held_out_examples(corpus, memory, chunk, blank) for chunk in chunks]

    by_fold = corpus.holding_out(folds, of_fold, rest, "Listening to the corpus", progress)
    parts = [part for fold in by_fold for part in fold]
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _held_out_examples(
    corpus: EncodedCorpus, memory: Memory, melodies: Ints, blank: Combiner
) -> Examples:
    log_ps, intermediates = corpus.predict_melodies(memory, melodies, blank, keep=True)
    real = corpus.encoding.alphabet.searchsorted(corpus.notes.pitch[corpus.indices(melodies)])
    notes = np.arange(len(real))[:, None]
    ranked = np.argsort(np.where(np.arange(log_ps.shape[1]) == real[:, None], -np.inf, -log_ps))
    others = np.random.default_rng(melodies[0]).permuted(ranked[:, HARD_NEGATIVES + 1 :], axis=1)
    chosen = np.hstack([ranked[:, : HARD_NEGATIVES + 1], others[:, :SAMPLED_NEGATIVES]])
    priors = log_ps[notes, chosen].astype(np.float32)
    priors[:, HARD_NEGATIVES + 1 :] += np.log(max(others.shape[1] / SAMPLED_NEGATIVES, 1))
    return Examples(intermediates.contexts, intermediates.candidates[notes, chosen], priors)


def _fit(examples: Examples, blank: Combiner, progress: Progress) -> Combiner:
    random = np.random.default_rng(0)

    def initial(inputs: Float32s) -> Float32s:
        # An input that never occurs, such as a mode that the corpus lacks, must have no effect.
        occurs = np.reshape(inputs.reshape(-1, inputs.shape[-1]).any(axis=0), (-1, 1))
        return (random.normal(0, len(occurs) ** -0.5, (len(occurs), UNITS)) * occurs).astype("f4")

    combiner = blank._replace(
        from_context=initial(examples.contexts),
        from_candidate=initial(examples.candidates),
        to_score=random.normal(0, 0.05, UNITS).astype(np.float32),
        direct=np.zeros(examples.candidates.shape[2], np.float32),
    )
    combiner.direct[[MODAL_DEGREE, DISPLACED_DEGREE]] = MODAL_WEIGHTS
    notes = len(examples.contexts)
    batches = -(-notes // BATCH)
    optimiser = AdamW(combiner._asdict(), RATE, EPOCHS * batches, WARM_UP, WEIGHT_DECAY)
    for epoch in range(EPOCHS):
        progress("Learning to combine viewpoints", epoch, EPOCHS)
        for batch in np.array_split(random.permutation(notes), batches):
            kept = (random.random((len(batch), UNITS)) > DROPOUT).astype(np.float32)
            kept /= 1 - DROPOUT
            chosen = Examples(*(each[batch] for each in examples))
            optimiser.step(_gradients(combiner, chosen, kept))
    return combiner


def _gradients(combiner: Combiner, examples: Examples, kept: Float32s) -> dict[str, Float32s]:
    """The gradient of the mean information content of the real pitches."""
    contexts, candidates, priors = examples
    flat = candidates.reshape(-1, candidates.shape[2])
    hidden = (flat @ combiner.from_candidate).reshape(*priors.shape, -1)
    hidden += (contexts @ combiner.from_context)[:, None]
    np.maximum(hidden, 0, out=hidden)
    to_score = combiner.to_score * kept
    scores = priors + (hidden @ to_score[:, :, None])[:, :, 0] + candidates @ combiner.direct

    errors = np.exp(scores - scores.max(axis=1, keepdims=True))
    errors /= errors.sum(axis=1, keepdims=True)
    errors[:, 0] -= 1
    errors /= len(errors)
    deltas = errors[:, :, None] * to_score[:, None] * (hidden > 0)
    return {
        "from_context": contexts.T @ deltas.sum(axis=1),
        "from_candidate": flat.T @ deltas.reshape(len(flat), -1),
        "to_score": ((errors[:, None] @ hidden)[:, 0] * kept).sum(axis=0),
        "direct": errors.ravel() @ flat,
    }
