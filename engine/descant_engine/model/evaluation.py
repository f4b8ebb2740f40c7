"""Cross-validation. Alphabets come from the whole corpus; nothing else crosses a fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.model.corpus import Corpus
from descant_engine.model.ppm import Memory
from descant_engine.model.prediction import bits_of
from descant_engine.model.systems import System
from descant_engine.music import Melody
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
    corpus = Corpus(system, melodies)
    bits = np.empty(len(corpus.notes))
    done = iter(range(1, len(folds) + 1))

    def test(memory: Memory, fold: Ints) -> None:
        log_ps, _ = corpus.listen(memory, fold)
        notes = corpus.indices(fold)
        bits[notes] = bits_of(log_ps, corpus.reading.alphabet, corpus.notes.pitch[notes])
        progress("Cross-validating", next(done), len(folds))

    corpus.holding_out(folds, test)
    each = zip(melodies, np.split(bits, corpus.notes.bounds[1:-1]), strict=True)
    by_name = {melody.name: part for melody, part in each}
    return Evaluation(system, by_name, time.perf_counter() - started)
