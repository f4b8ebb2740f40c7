"""What a model expects of each note from those before it: its pitch, and when it comes."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from descant_engine.arrays import Floats, Ints
from descant_engine.model.general.inputs import AHEAD, SO_FAR, Known
from descant_engine.model.general.listener import listen
from descant_engine.model.model import Model, check_length
from descant_engine.model.onsets import OnsetPrediction, onsets_by_network, onsets_by_ppm
from descant_engine.model.ppm.causal import predict_causally
from descant_engine.model.prediction import Prediction
from descant_engine.model.stated import StatedMelody
from descant_engine.model.systems import LISTENER
from descant_engine.music import Key
from descant_engine.progress import Progress
from descant_engine.threads import map_threads

MOST_TRAININGS = 10


@dataclass(frozen=True, eq=False)
class Surprise(Prediction):
    """The prediction of a melody's pitches, with that of its timing and how both were made."""

    timing: OnsetPrediction
    seconds: Floats
    """When each note starts."""
    model: str
    key: Key | None
    """The one key that the model assumed, or None if it worked the key out as it went."""
    familiar: bool
    """Whether the shipped weights behind the model learned from a setting of this tune."""
    left_out: tuple[str, ...] = ()
    """The melodies that were taken out of the model's corpus for this one."""

    @property
    def places(self) -> tuple[Ints, Floats]:
        """Each note's bar and beat."""
        bars, onsets = self.melody.bars, self.melody.onsets
        beats = np.array([meter.beat for _, meter in bars.changes])[bars.sections(onsets)]
        return bars.numbers(onsets), 1 + bars.locate(onsets)[1] / beats


def hear_without(
    model: Model,
    stimuli: Sequence[StatedMelody],
    copies: Sequence[tuple[int, ...]],
    retrained: Callable[[Model, tuple[int, ...]], Model],
    rhythm_known: bool,
    progress: Progress,
) -> list[Surprise]:
    """Each stimulus is heard by the model as `retrained` without its own `copies`.

    Networks are slow to train, so a large set shares ten of them, as folds do.
    """
    absences = {each: each for each in copies}
    distinct = sorted(filter(None, absences))
    if model.system.learned and len(distinct) > MOST_TRAININGS:
        for fold in (distinct[at::MOST_TRAININGS] for at in range(MOST_TRAININGS)):
            absences |= dict.fromkeys(fold, tuple(sorted(set[int]().union(*fold))))
    groups: dict[tuple[int, ...], list[int]] = {}
    for at, own in enumerate(copies):
        groups.setdefault(absences[own], []).append(at)
    heard: dict[int, Surprise] = {}

    def hear(hearer: Model, at: int, report: Progress) -> None:
        names = tuple(model.corpus_melodies[index].name for index in copies[at])
        heard[at] = replace(expect(hearer, stimuli[at], rhythm_known), left_out=names)
        report("Listening", len(heard), len(stimuli))

    for absent, (first, *others) in groups.items():
        work = partial(hear, retrained(model, absent) if absent else model)
        progress("Listening", len(heard), len(stimuli))
        work(first, progress)  # Alone, since it builds the memories that the others share.
        with threadpool_limits(1) if others else nullcontext():
            map_threads(work, others, progress)
    return [heard[at] for at in range(len(stimuli))]


def expect(model: Model, stated: StatedMelody, rhythm_known: bool = False) -> Surprise:
    """With `rhythm_known`, pitches are predicted with the whole rhythm and phrasing in view."""
    melody, style, keyed = stated.melody, model.style, True
    check_length(melody)
    if not style:
        pitches = predict_causally(model.corpus, model.memory, melody, rhythm_known)
    elif rhythm_known:
        pitches = style.predict(melody, SO_FAR | AHEAD)
    elif model.system.name == LISTENER:
        pitches, keyed = listen(melody, stated.metered), False
    else:
        # Only the shipped weights have learned to do without a key or a metre.
        keyed = stated.keyed or not model.system.shipped
        metered = stated.metered or not model.system.shipped
        known = SO_FAR & ~Known(Known.KEY * (not keyed) | Known.METER * (not metered))
        pitches = style.predict_causally(melody, known)
    return Surprise(
        melody,
        pitches.alphabet,
        pitches.log_ps,
        onsets_by_network(style, melody)
        if style
        else onsets_by_ppm(model.onset_corpus(), model.onset_memory, melody),
        melody.timeline.seconds(melody.onsets) if stated.seconds is None else stated.seconds,
        model.name,
        (melody.key if style else melody.key.tonal) if keyed else None,
        model.has_met(melody),
    )
