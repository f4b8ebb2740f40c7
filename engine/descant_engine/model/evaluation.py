"""Cross-validation. Alphabets come from the whole corpus; nothing else crosses a fold."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.model.encoded_corpus import EncodedCorpus
from descant_engine.model.learned.combiner import Combiner
from descant_engine.model.learned.training import train_combiner
from descant_engine.model.ppm.automaton import Memory
from descant_engine.model.prediction import bits_of
from descant_engine.model.systems import System
from descant_engine.music import Melody, ticks
from descant_engine.progress import Progress, silently


@dataclass(frozen=True)
class Evaluation:
    system: System
    bits: dict[str, Floats]
    """Each melody's notes' information content."""
    seconds: float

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
    system: System, melodies: Sequence[Melody], folds: Sequence[Ints], progress: Progress = silently
) -> Evaluation:
    started = time.perf_counter()
    corpus = EncodedCorpus(system, melodies)
    bits = np.empty(len(corpus.notes))

    def test(memory: Memory, fold: Ints, report: Progress) -> None:
        combiner = Combiner()
        if system.learned:
            combiner = train_combiner(corpus, np.setdiff1d(np.concatenate(folds), fold), report)
        log_ps, _ = corpus.predict_melodies(memory, fold, combiner)
        notes = corpus.indices(fold)
        bits[notes] = bits_of(log_ps, corpus.encoding.alphabet, corpus.notes.pitch[notes])

    corpus.holding_out(folds, test, task="Cross-validating", progress=progress)
    each = zip(melodies, np.split(bits, corpus.notes.bounds[1:-1]), strict=True)
    by_name = {melody.name: part for melody, part in each}
    return Evaluation(system, by_name, time.perf_counter() - started)


def tune_families(melodies: Sequence[Melody]) -> Ints:
    """For each melody, the first melody of the same tune, however it is ornamented or transposed.

    Two are the same tune when they share a third of their runs of seven moves from beat to beat.
    """
    runs = []
    for melody in melodies:
        on_beat = ticks(melody.bars.locate(melody.onsets)[1]) % ticks(melody.meter.beat) == 0
        moves = [move for move in np.diff(melody.pitches[on_beat]).tolist() if move]
        runs.append({tuple(moves[at : at + 7]) for at in range(len(moves) - 6)})
    families, holders = np.arange(len(melodies)), defaultdict[object, list[int]](list)
    for index, own in enumerate(runs):
        for other, shared in Counter(other for run in own for other in holders[run]).items():
            if 3 * shared >= max(len(own), len(runs[other])):
                joined = families[[index, other]]
                families[np.isin(families, joined)] = joined.min()
        for run in own:
            holders[run].append(index)
    return families


def deal_by_tune(
    melodies: Sequence[Melody], folds: int = 10, seed: int | None = None
) -> list[Ints]:
    """Like `deal`, with every version of a tune in one fold."""
    tunes, families = np.unique(tune_families(melodies), return_inverse=True)
    return [np.flatnonzero(np.isin(families, fold)) for fold in deal(len(tunes), folds, seed)]
