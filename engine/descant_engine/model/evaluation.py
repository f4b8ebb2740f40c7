"""Cross-validation. Alphabets come from the whole corpus; nothing else crosses a fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
from threadpoolctl import threadpool_limits

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.model.general.corpus_counts import CorpusCounts
from descant_engine.model.general.fine_tuning import (
    familiar,
    schedule_for,
    starting_weights,
    unfamiliar_stage,
)
from descant_engine.model.general.style import Style
from descant_engine.model.general.training import pitch_examples, train, tunes_of
from descant_engine.model.general.weights import Weights
from descant_engine.model.kinship import tune_families
from descant_engine.model.model import known_to
from descant_engine.model.near_copies import NearCopies
from descant_engine.model.ppm.encoded_corpus import EncodedCorpus
from descant_engine.model.systems import System
from descant_engine.music import Melody
from descant_engine.progress import Progress, silently
from descant_engine.threads import map_threads

TASK = "Cross-validating"


@dataclass(frozen=True)
class Evaluation:
    system: System
    bits: dict[str, Floats]
    """Each melody's notes' information content."""
    seconds: float
    start: str = ""
    """For a learned system, which shipped weights each fold began from, or `nothing`."""
    familiar: tuple[str, ...] = ()
    """The few melodies that those weights had met in some setting, and that are not scored."""
    left_out: tuple[str, ...] = ()
    """The melodies that were not pretrained on, being near copies of those that are scored."""

    @property
    def means(self) -> dict[str, float]:
        return {name: float(bits.mean()) for name, bits in self.bits.items()}

    @property
    def bits_per_note(self) -> float:
        """The mean of the melodies' means."""
        return float(np.mean(list(self.means.values())))


def deal(melodies: int, folds: int = 10, seed: int | None = None) -> list[Ints]:
    """Melody i goes to fold i mod k; with a seed, after a shuffle."""
    if folds < 2 or melodies < 2:
        raise DescantError("Cross-validation needs at least two melodies and two folds.")
    order = (
        np.arange(melodies) if seed is None else np.random.default_rng(seed).permutation(melodies)
    )
    return [np.sort(order[fold::folds]) for fold in range(min(folds, melodies))]


def cross_validate(
    system: System,
    melodies: Sequence[Melody],
    folds: Sequence[Ints],
    progress: Progress = silently,
    pretraining: Sequence[Melody] = (),
) -> Evaluation:
    """Every fold's model also learns the `pretraining` melodies, which are not scored."""
    started, copies = time.perf_counter(), set[int]()
    if pretraining:
        copies = copies.union(*map(NearCopies(pretraining).of, melodies))
    given = [melody for index, melody in enumerate(pretraining) if index not in copies]
    if system.learned:
        bits, start, familiar = _by_networks(system, melodies, given, folds, progress)
    else:
        bits, start, familiar = _by_ppm(system, melodies, given, folds, progress), "", ()
    left_out = tuple(pretraining[index].name for index in sorted(copies))
    return Evaluation(system, bits, time.perf_counter() - started, start, familiar, left_out)


def _by_ppm(
    system: System,
    melodies: Sequence[Melody],
    given: list[Melody],
    folds: Sequence[Ints],
    progress: Progress,
) -> dict[str, Floats]:
    corpus = EncodedCorpus(system, [*melodies, *given])
    bits = np.empty(len(corpus.notes))

    def score(notes: Ints, pools: list[Floats]) -> None:
        bits[notes] = corpus.bits(notes, *pools)

    corpus.holding_out(folds, score, task=TASK, progress=progress)
    each = zip(melodies, np.split(bits, corpus.notes.bounds[1:-1]), strict=False)
    return {melody.name: part for melody, part in each}


def _by_networks(
    system: System,
    melodies: Sequence[Melody],
    given: list[Melody],
    folds: Sequence[Ints],
    progress: Progress,
) -> tuple[dict[str, Floats], str, tuple[str, ...]]:
    stage, bits = unfamiliar_stage(melodies), dict[int, Floats]()
    met = familiar(stage, melodies) if stage else [False] * len(melodies)
    tunes, done = tunes_of(melodies, 0), list[Ints]()
    pretrained = _pretrained(stage, given, progress) if given else None

    def test(fold: Ints, report: Progress) -> None:
        others = np.setdiff1d(np.concatenate(folds), fold).tolist()
        known = [melodies[index] for index in others]
        start = pretrained or starting_weights(stage, known)
        own = [tunes[i]._replace(frame=tunes[i].frame._replace(style=start.style)) for i in others]
        schedule = schedule_for(own, from_nothing=not (stage or pretrained))
        pitch = train(
            start.pitch,
            partial(pitch_examples, others=given),
            own,
            schedule,
            lambda *_: report(TASK, len(done), len(folds)),
        )
        style = Style(start._replace(pitch=pitch, counts=CorpusCounts.of(own)), known + given)
        bits.update(
            {
                i: style.predict(melodies[i], known_to(system)).bits
                for i in fold.tolist()
                if not met[i]
            }
        )
        done.append(fold)

    with threadpool_limits(1):
        map_threads(test, folds, progress)
    unscored = tuple(melody.name for melody in compress(melodies, met))
    return (
        {melodies[index].name: bits[index] for index in sorted(bits)},
        stage or "nothing",
        unscored,
    )


def _pretrained(stage: str | None, melodies: Sequence[Melody], progress: Progress) -> Weights:
    start = starting_weights(stage, melodies)
    tunes = tunes_of(melodies, start.style)
    schedule = schedule_for(tunes, from_nothing=not stage)
    return start._replace(pitch=train(start.pitch, pitch_examples, tunes, schedule, progress))


def deal_by_tune(
    melodies: Sequence[Melody], folds: int = 10, seed: int | None = None
) -> list[Ints]:
    """Like `deal`, with every version of a tune in one fold."""
    tunes, families = np.unique(tune_families(melodies), return_inverse=True)
    return [np.flatnonzero(np.isin(families, fold)) for fold in deal(len(tunes), folds, seed)]
