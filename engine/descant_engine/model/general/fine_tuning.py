"""Training on a user's melodies, starting from the shipped weights that have not met them."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from descant_engine.model.general.corpus_counts import CorpusCounts
from descant_engine.model.general.network import Network
from descant_engine.model.general.place import STYLES
from descant_engine.model.general.residual import fit_residual
from descant_engine.model.general.style import log_likelihoods
from descant_engine.model.general.training import (
    Schedule,
    Tune,
    pitch_examples,
    rhythm_examples,
    train,
    tunes_of,
)
from descant_engine.model.general.weights import STAGES, Weights, learned_from, shipped
from descant_engine.music import Melody
from descant_engine.progress import Progress, silently
from descant_engine.threads import map_threads

MOST_FAMILIAR = 0.15
"""Weights that have met more than this share of a corpus have learned from that collection."""
NOTES_TO_SEE, MOST_EPOCHS = 120_000, 6


def familiar(stage: str, melodies: Sequence[Melody]) -> list[bool]:
    """Which melodies, in any setting, some shipped weights have learned from."""
    return [len(learned_from(stage).settings_of(melody)) > 0 for melody in melodies]


def unfamiliar_stage(melodies: Sequence[Melody]) -> str | None:
    """The best shipped weights that did not learn from this collection, if there are any."""
    some = melodies[:: -(-len(melodies) // 100)]
    return next((s for s in STAGES if sum(familiar(s, some)) <= MOST_FAMILIAR * len(some)), None)


def starting_stage(melodies: Sequence[Melody]) -> str:
    """The shipped weights that training on these melodies begins from."""
    return unfamiliar_stage(melodies) or STAGES[0]


def starting_weights(stage: str | None, melodies: Sequence[Melody]) -> Weights:
    """Set to the style that fits best. With no stage, they know nothing."""
    if stage is None:
        return Weights.untrained()
    logs = log_likelihoods(shipped(stage), range(len(STYLES)), melodies)
    return shipped(stage)._replace(style=int(logs.argmax()))


def schedule_for(tunes: Sequence[Tune], from_nothing: bool = False) -> Schedule:
    notes = sum(len(tune.melody) for tune in tunes)
    epochs = min(max(round(NOTES_TO_SEE / notes), 1), MOST_EPOCHS)
    batch = 128 if notes < 15_000 else 256
    if from_nothing:
        return Schedule(2 * epochs, 0.003, batch, dropout=0.2, weight_decay=0.3)
    # A handful of tunes would be learned by heart at the rate that suits hundreds, and fewer passes
    # need longer steps.
    rate = 0.00045 * min(notes / 6000, 1) ** 0.35 * min(MOST_EPOCHS / epochs, 2)
    return Schedule(epochs, rate, batch, dropout=0.35)


def fine_tuned(melodies: Sequence[Melody], progress: Progress = silently) -> Weights:
    start = starting_weights(starting_stage(melodies), melodies)
    tunes = tunes_of(melodies, start.style)

    def learn(pitch: bool, report: Progress) -> Network:
        if pitch:
            return train(start.pitch, pitch_examples, tunes, schedule_for(tunes), report)
        return train(start.rhythm, rhythm_examples, tunes, schedule_for(tunes))

    # Or the first to finish would lift the other's limit, and its sums would vary in order.
    with threadpool_limits(1):
        pitch, rhythm = map_threads(learn, (True, False), progress)
        learned = Weights(
            pitch, rhythm, start.style, fit_residual(pitch, tunes), CorpusCounts.of(tunes)
        )
    # As they will be when they are read back, so that a seed gives the same melody then.
    return Weights.from_bytes(learned.to_bytes())
