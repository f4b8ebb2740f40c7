"""The gradient of a network's cross-entropy, for a batch of examples."""

import math

import numpy as np

from descant_engine.arrays import Float32s, Floats
from descant_engine.compiled import inlined, kernel, unsigned
from descant_engine.model.general.inputs import Int16s
from descant_engine.model.general.network import (
    CANDIDATE_UNITS,
    Examples,
    Network,
    normalise,
    score,
)
from descant_engine.model.general.row_sums import sum_rows

NEGLIGIBLE = math.log(1e-5)


def gradient(network: Network, batch: Examples, kept: Float32s) -> tuple[float, Network]:
    """The mean cross-entropy in nats, and its gradient. `kept` is each layer's dropout mask."""
    first = np.empty((len(batch.answers), len(network.hidden)), np.float32)
    _embed_all(network.embeddings, batch.contexts, first)
    first = np.maximum(first, 0) * kept[0]
    inner = np.maximum(first @ network.hidden + network.hidden_bias, 0) * kept[1]
    errors = (first + inner) @ network.output + network.output_bias
    own, count = network.candidate_embeddings, batch.candidates.shape[1]
    at_own, units = np.zeros_like(own), np.empty((count + 1, CANDIDATE_UNITS), np.float32)
    loss = _cross_entropy(own, errors, batch, at_own, units, np.empty(count))
    at_second = errors @ network.output.T
    at_inner = at_second * (inner > 0) * kept[1]
    embeddings = np.zeros_like(network.embeddings)
    at_first = (at_second + at_inner @ network.hidden.T) * (first > 0) * kept[0]
    _scatter_all(embeddings, batch.contexts, at_first)
    return loss, Network(
        embeddings,
        first.T @ at_inner,
        at_inner.sum(axis=0),
        (first + inner).T @ errors,
        errors.sum(axis=0),
        at_own,
    )


@kernel
def _embed_all(embeddings: Float32s, contexts: Int16s, units: Float32s) -> None:
    for example in range(len(units)):
        sum_rows(embeddings, contexts[example, 0], units[example])


@kernel
def _scatter_all(embeddings: Float32s, contexts: Int16s, gradients: Float32s) -> None:
    for example in range(len(gradients)):
        _scatter(embeddings, contexts[example, 0], gradients[example])


@inlined
def _scatter(embeddings: Float32s, rows: Int16s, gradient: Float32s) -> None:
    for row in rows:
        embedding = embeddings[unsigned(row)]
        for unit in range(len(gradient)):
            embedding[unit] += gradient[unit]


@kernel
def _cross_entropy(
    embeddings: Float32s,
    outputs: Float32s,
    batch: Examples,
    at_embeddings: Float32s,
    units: Float32s,
    errors: Floats,
) -> float:
    """The outputs are replaced by their gradient. `units` has a spare row."""
    loss, weights, rows = 0.0, units[-1], len(embeddings)
    for example, answer in enumerate(batch.answers):
        output, candidates = outputs[example], batch.candidates[example]
        score(embeddings, output, candidates, units, errors)
        normalise(errors, 1.0)
        loss -= errors[answer]
        # Tiny errors are not worth their time. Without them the rest must still sum to zero, or
        # the optimiser would chase the remainder along weights that make no difference yet.
        total = 0.0
        for candidate, log_p in enumerate(errors):
            errors[candidate] = math.exp(log_p) / len(outputs) * (log_p > NEGLIGIBLE)
            total += errors[candidate]
        errors[answer] -= total
        for unit in range(CANDIDATE_UNITS):
            weights[unit] = output[rows + CANDIDATE_UNITS + unit]
        for at in range(len(output)):
            output[at] = 0
        for candidate, own in enumerate(candidates):
            error, active = np.float32(errors[candidate]), units[candidate]
            if not error:
                continue
            for row in own:
                output[unsigned(row)] += error
            for unit in range(CANDIDATE_UNITS):
                output[rows + CANDIDATE_UNITS + unit] += error * active[unit]
                active[unit] = error * weights[unit] * (active[unit] > 0)
                output[rows + unit] += active[unit]
            _scatter(at_embeddings, own, active)
    return loss / len(outputs)
