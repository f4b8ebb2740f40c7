"""A network that chooses among candidates, and its gradient.

The context's inputs are embedded and summed, and pass through a hidden layer. The output is a
weight for every input that a candidate can have, and a candidate's score is the sum of its own.
So the network decides, in each context, how much it matters to be a step, or to be in the chord.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from descant_engine.arrays import Float32s, Floats
from descant_engine.compiled import kernel, unsigned
from descant_engine.model.general.inputs import ABSENT, Codes, Inputs, Int16s, Records, encode


class Network(NamedTuple):
    embeddings: Float32s
    hidden: Float32s
    hidden_bias: Float32s
    output: Float32s
    output_bias: Float32s


class Examples(NamedTuple):
    """Inputs as rows of weights."""

    contexts: Int16s
    """[example, 1, input]"""
    candidates: Int16s
    """[example, candidate, input]"""
    answers: Int16s

    def first(self, count: int) -> "Examples":
        return Examples(*(column[:count] for column in self))


class Scratch(NamedTuple):
    """One context and its candidates, as records and as the same memory in plain numbers."""

    context: Records
    candidates: Records
    context_values: Int16s
    candidate_values: Int16s
    context_codes: Codes
    candidate_codes: Codes
    examples: Examples
    """As many as there is room for; the first serves again once that runs out."""
    units: Float32s
    log_p: Floats


class Architecture(NamedTuple):
    context: Inputs
    candidate: Inputs
    candidates: int
    units: int

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        rows, units, outputs = self.context.rows, self.units, self.candidate.rows
        shapes = (rows, units), (units, units), (units,), (units, outputs), (outputs,)
        return dict(zip(Network._fields, shapes, strict=True))

    def untrained(self, random: np.random.Generator) -> Network:
        spreads = 0.3 * self.context.width**-0.5, self.units**-0.5, 0, 0.01, 0
        drawn = (
            random.normal(0, s, shape)
            for s, shape in zip(spreads, self.shapes.values(), strict=True)
        )
        return Network(*(array.astype(np.float32) for array in drawn))

    def scratch(self, examples: int = 1) -> Scratch:
        context = np.full((1, self.context.width), ABSENT, np.int16)
        candidates = np.full((self.candidates, self.candidate.width), ABSENT, np.int16)
        shapes = (examples, *context.shape), (examples, *candidates.shape), examples
        return Scratch(
            context.view(self.context.record)[:, 0],
            candidates.view(self.candidate.record)[:, 0],
            context,
            candidates,
            self.context.codes,
            self.candidate.codes,
            Examples(*(np.empty(shape, np.int16) for shape in shapes)),
            np.empty((3, max(self.units, self.candidate.rows)), np.float32),
            np.empty(self.candidates),
        )


@kernel
def record(scratch: Scratch, known: int, example: int) -> None:
    """Keep the inputs that have just been described."""
    contexts, candidates, _ = scratch.examples
    encode(scratch.context_codes, known, scratch.context_values, contexts[example])
    encode(scratch.candidate_codes, known, scratch.candidate_values, candidates[example])


@kernel
def predict(network: Network, scratch: Scratch, exponent: float) -> None:
    """Fill `scratch.log_p` for the first example, at a temperature of 1 / `exponent`."""
    width, outputs = network.output.shape
    first, second = scratch.units[0, :width], scratch.units[1, :width]
    weights = scratch.units[2, :outputs]
    _embed(network.embeddings, scratch.examples.contexts[0, 0], first)
    _layer(first, network.hidden, network.hidden_bias, second)
    for unit in range(width):
        second[unit] = max(first[unit], 0) + max(second[unit], 0)
    _layer(second, network.output, network.output_bias, weights)
    _log_softmax(weights, scratch.examples.candidates[0], scratch.log_p, exponent)


@kernel
def _normalise(log_p: Floats, exponent: float) -> None:
    top, total = -math.inf, 0.0
    for value in log_p:
        top = max(top, value)
    for at, value in enumerate(log_p):
        log_p[at] = exponent * (value - top)
        total += math.exp(log_p[at])
    for at in range(len(log_p)):
        log_p[at] -= math.log(total)


@kernel
def _embed(embeddings: Float32s, rows: Int16s, units: Float32s) -> None:
    for unit in range(len(units)):
        units[unit] = 0
    for row in rows:
        embedding = embeddings[unsigned(row)]
        for unit in range(len(units)):
            units[unit] += embedding[unit]


@kernel
def _layer(inputs: Float32s, weights: Float32s, bias: Float32s, units: Float32s) -> None:
    """Negative inputs count as 0, and most are."""
    for unit in range(len(units)):
        units[unit] = bias[unit]
    for at in range(len(inputs)):
        value, row = inputs[at], weights[at]
        if value > 0:
            for unit in range(len(units)):
                units[unit] += value * row[unit]


@kernel
def _log_softmax(weights: Float32s, candidates: Int16s, log_p: Floats, exponent: float) -> None:
    for candidate in range(len(log_p)):
        score: Any = np.float32(0)
        for row in candidates[candidate]:
            score += weights[unsigned(row)]
        log_p[candidate] = score
    _normalise(log_p, exponent)


def log_probabilities(network: Network, examples: Examples) -> Floats:
    """[example, candidate]: what `predict` gives, for many at once."""
    log_ps = np.empty(examples.candidates.shape[:2])
    outputs = _forward(network, examples, np.ones((2, 1, 1), np.float32))[-1]
    _log_softmax_all(outputs, examples.candidates, log_ps)
    return log_ps


def _forward(network: Network, examples: Examples, kept: Float32s) -> tuple[Float32s, ...]:
    first = np.empty((len(examples.answers), len(network.hidden)), np.float32)
    _embed_all(network.embeddings, examples.contexts, first)
    first = np.maximum(first, 0) * kept[0]
    inner = np.maximum(first @ network.hidden + network.hidden_bias, 0) * kept[1]
    return first, inner, (first + inner) @ network.output + network.output_bias


def gradient(network: Network, batch: Examples, kept: Float32s) -> tuple[float, Network]:
    """The mean cross-entropy in nats, and its gradient. `kept` is each layer's dropout mask."""
    first, inner, errors = _forward(network, batch, kept)
    loss = _cross_entropy(errors, batch, np.empty(batch.candidates.shape[1]))
    at_second = errors @ network.output.T
    at_inner = at_second * (inner > 0) * kept[1]
    embeddings = np.zeros_like(network.embeddings)
    at_first = (at_second + at_inner @ network.hidden.T) * (first > 0) * kept[0]
    _scatter(embeddings, batch.contexts, at_first)
    return loss, Network(
        embeddings,
        first.T @ at_inner,
        at_inner.sum(axis=0),
        (first + inner).T @ errors,
        errors.sum(axis=0),
    )


@kernel
def _embed_all(embeddings: Float32s, contexts: Int16s, units: Float32s) -> None:
    for example in range(len(units)):
        _embed(embeddings, contexts[example, 0], units[example])


@kernel
def _log_softmax_all(outputs: Float32s, candidates: Int16s, log_ps: Floats) -> None:
    for example in range(len(outputs)):
        _log_softmax(outputs[example], candidates[example], log_ps[example], 1.0)


@kernel
def _scatter(embeddings: Float32s, contexts: Int16s, gradients: Float32s) -> None:
    for example in range(len(gradients)):
        for row in contexts[example, 0]:
            embedding, own = embeddings[unsigned(row)], gradients[example]
            for unit in range(len(own)):
                embedding[unit] += own[unit]


@kernel
def _cross_entropy(outputs: Float32s, batch: Examples, log_p: Floats) -> float:
    """The outputs are replaced by their gradient."""
    loss = 0.0
    for example, answer in enumerate(batch.answers):
        weights, candidates = outputs[example], batch.candidates[example]
        _log_softmax(weights, candidates, log_p, 1.0)
        loss -= log_p[answer]
        for at in range(len(weights)):
            weights[at] = 0
        # Tiny errors would slow the processor. Without them the rest must still sum to zero, or
        # the optimiser would chase the remainder along weights that make no difference yet.
        total = 0.0
        for candidate in range(len(log_p)):
            error = math.exp(log_p[candidate]) / len(outputs)
            if error > 1e-9 and candidate != answer:
                total += error
                for row in candidates[candidate]:
                    weights[unsigned(row)] += error
        for row in candidates[answer]:
            weights[unsigned(row)] -= total
    return loss / len(outputs)
