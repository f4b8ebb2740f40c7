"""A network that chooses among candidates.

The context's inputs are embedded and summed, and pass through a hidden layer. The output is a
weight for every input that a candidate can have, and a candidate's score is the sum of its own.
So the network decides, in each context, how much it matters to be a step, or to be in the chord.
A small hidden layer for each candidate adds what those inputs mean together. Its biases and its
output weights are the context's to decide as well.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from descant_engine.arrays import Float32s, Floats
from descant_engine.compiled import inlined, kernel, unsigned
from descant_engine.model.general.inputs import ABSENT, Codes, Inputs, Int16s, Records, encode
from descant_engine.model.general.row_sums import LANES, sum_rows

CANDIDATE_UNITS = LANES


class Network(NamedTuple):
    embeddings: Float32s
    hidden: Float32s
    hidden_bias: Float32s
    output: Float32s
    output_bias: Float32s
    """For each row of the candidates' inputs; then their units' biases, and their weights."""
    candidate_embeddings: Float32s


class Examples(NamedTuple):
    """Inputs as rows of weights."""

    contexts: Int16s
    """[example, 1, input]"""
    candidates: Int16s
    """[example, candidate, input]"""
    answers: Int16s

    def first(self, count: int) -> "Examples":
        return Examples(*(column[:count] for column in self))


class Units(NamedTuple):
    """Room for one example's pass through a network."""

    first: Float32s
    second: Float32s
    outputs: Float32s
    own: Float32s
    """[candidate, unit]"""
    log_p: Floats

    @classmethod
    def of(cls, width: int, outputs: int, candidates: int) -> "Units":
        shapes = width, width, outputs, (candidates, CANDIDATE_UNITS)
        first, second, last, own = (np.empty(shape, np.float32) for shape in shapes)
        return cls(first, second, last, own, np.empty(candidates))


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
    units: Units


class Architecture(NamedTuple):
    context: Inputs
    candidate: Inputs
    candidates: int
    units: int

    @property
    def outputs(self) -> int:
        return self.candidate.rows + 2 * CANDIDATE_UNITS

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        rows, units, outputs = self.context.rows, self.units, self.outputs
        shapes = (rows, units), (units, units), (units,), (units, outputs), (outputs,)
        own = self.candidate.rows, CANDIDATE_UNITS
        return dict(zip(Network._fields, (*shapes, own), strict=True))

    def untrained(self, random: np.random.Generator) -> Network:
        spreads = 0.3 * self.context.width**-0.5, self.units**-0.5, 0, 0.01, 0.1, 0.1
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
            Units.of(self.units, self.outputs, self.candidates),
        )


@inlined
def record(scratch: Scratch, known: int, example: int) -> None:
    """Keep the inputs that have just been described."""
    contexts, candidates, _ = scratch.examples
    encode(scratch.context_codes, known, scratch.context_values, contexts[example])
    encode(scratch.candidate_codes, known, scratch.candidate_values, candidates[example])


@inlined
def predict(
    network: Network, examples: Examples, example: int, units: Units, exponent: float
) -> None:
    """Fill `units.log_p` for one example, at a temperature of 1 / `exponent`."""
    first, second, outputs, own, log_p = units
    sum_rows(network.embeddings, examples.contexts[example, 0], first)
    _layer(first, network.hidden, network.hidden_bias, second)
    for unit in range(len(second)):
        second[unit] = max(first[unit], 0) + max(second[unit], 0)
    _layer(second, network.output, network.output_bias, outputs)
    score(network.candidate_embeddings, outputs, examples.candidates[example], own, log_p)
    normalise(log_p, exponent)


@inlined
def normalise(log_p: Floats, exponent: float) -> None:
    top, total = -math.inf, 0.0
    for value in log_p:
        top = max(top, value)
    for at, value in enumerate(log_p):
        log_p[at] = exponent * (value - top)
        total += math.exp(log_p[at])
    for at in range(len(log_p)):
        log_p[at] -= math.log(total)


@inlined
def _layer(inputs: Float32s, weights: Float32s, bias: Float32s, units: Float32s) -> None:
    """Negative inputs count as 0, and most are."""
    for unit in range(len(units)):
        units[unit] = bias[unit]
    for at in range(len(inputs)):
        value, row = inputs[at], weights[at]
        if value > 0:
            for unit in range(len(units)):
                units[unit] += value * row[unit]


@inlined
def score(
    embeddings: Float32s, outputs: Float32s, candidates: Int16s, units: Float32s, scores: Floats
) -> None:
    """Each candidate's own units are left in a row of `units`."""
    biases, weights = outputs[len(embeddings) :], outputs[len(embeddings) + CANDIDATE_UNITS :]
    for candidate in range(len(scores)):
        total: Any = np.float32(0)
        own = units[candidate]
        sum_rows(embeddings, candidates[candidate], own)
        for row in candidates[candidate]:
            total += outputs[unsigned(row)]
        for unit in range(len(own)):
            own[unit] = max(own[unit] + biases[unit], np.float32(0))
            total += own[unit] * weights[unit]
        scores[candidate] = total


def log_probabilities(network: Network, examples: Examples) -> Floats:
    """[example, candidate]"""
    count, candidates, _ = examples.candidates.shape
    log_ps = np.empty((count, candidates))
    units = Units.of(len(network.hidden), len(network.output_bias), candidates)
    _predict_all(network, examples, units, log_ps)
    return log_ps


@kernel
def _predict_all(network: Network, examples: Examples, units: Units, log_ps: Floats) -> None:
    for example in range(len(log_ps)):
        predict(network, examples, example, units, 1.0)
        for candidate, log_p in enumerate(units.log_p):
            log_ps[example, candidate] = log_p
