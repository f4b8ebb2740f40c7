"""Plain counts from a corpus, which temper a trained network's predictions.

From a few thousand notes a network learns some accidents, and learns the plainest facts, such as
the degree that a tune ends on, less well than counting does. So a prediction is a weighted product
of the network's, of naive Bayes terms for some of its inputs, and of the corpus's register.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from descant_engine.arrays import Float32s, Floats
from descant_engine.model.general.inputs import AHEAD, SO_FAR
from descant_engine.model.general.network import Examples
from descant_engine.model.general.pitch_inputs import CONTEXT, PLAIN_INPUTS, PLAIN_ROWS
from descant_engine.model.general.training import Tune, pitch_examples

NETWORK, REGISTER = 0.89, 0.14
EXPONENTS = {
    "notes_left_in_piece": (0.03, 0.27),
    "notes_left_in_phrase": (0.04, 0.13),
    "notes_into_phrase": (0.08, 0.07),
    "accent": (0.06, 0.1),
    "approach": (0.04, 0.0),
    "figure": (0.03, 0.0),
    "value": (0.04, 0.0),
    "intervals": (0.06, 0.0),
}
"""For what an input says of the interval, and of the degree. Fitted on development corpora."""
PRIOR_NOTES, RAREST_PITCH = 16, 0.002
MOST_NOTES = 50_000
_COLUMNS = [CONTEXT.column(name) for name in EXPONENTS]


class CorpusCounts(NamedTuple):
    """As log weights."""

    by_context: Float32s = np.zeros((CONTEXT.rows, PLAIN_ROWS), np.float32)
    by_pitch: Float32s = np.zeros(128, np.float32)

    @classmethod
    def of(cls, tunes: Sequence[Tune]) -> Self:
        pitches = np.concatenate([tune.line.pitches for tune in tunes])
        some = tunes[:: -(-len(pitches) // MOST_NOTES)]
        contexts, candidates, answers = pitch_examples(
            some, [tune.frame._replace(known=(SO_FAR | AHEAD).value) for tune in some]
        )
        chosen = candidates[np.arange(len(answers)), answers, :PLAIN_INPUTS]
        table = np.zeros_like(cls().by_context)
        for column, exponents in zip(_COLUMNS, EXPONENTS.values(), strict=True):
            rows, classes = np.unique(contexts[:, 0, column], return_inverse=True)
            for outcomes, exponent in zip(chosen.T, exponents, strict=True):
                counts = np.zeros((len(rows), PLAIN_ROWS))
                np.add.at(counts, (classes, outcomes), 1)
                usual = (counts.sum(axis=0) + 0.5) / (len(answers) + 0.5 * PLAIN_ROWS)
                lifts = (counts / usual + PRIOR_NOTES) / (counts.sum(axis=1) + PRIOR_NOTES)[:, None]
                seen = np.unique(outcomes)
                table[np.ix_(rows, seen)] += exponent * np.log(lifts[:, seen])
        table[CONTEXT.codes.offsets] = 0  # An input that is not given says nothing.
        shares = np.bincount(pitches, minlength=128) / len(pitches)
        return cls(table, (REGISTER * np.log(shares + RAREST_PITCH)).astype(np.float32))

    def temper(self, log_ps: Floats, examples: Examples) -> Floats:
        """[example, candidate], without the register."""
        weights = self.by_context[examples.contexts[:, :, _COLUMNS]].sum(axis=2)
        rows = examples.candidates[..., :PLAIN_INPUTS]
        return np.asarray(NETWORK * log_ps + np.take_along_axis(weights, rows, axis=2).sum(axis=2))
