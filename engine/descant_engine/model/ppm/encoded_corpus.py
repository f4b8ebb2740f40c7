"""A corpus read through a system's viewpoints, and the long-term memories made from it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import TypeVar

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.model.note_table import NoteTable
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import Memory
from descant_engine.model.ppm.encoding import Vocabulary
from descant_engine.model.ppm.online import predict_melodies, train_memory
from descant_engine.model.ppm.predictor_state import (
    Intermediates,
    new_predictor_state,
)
from descant_engine.model.systems import System
from descant_engine.model.viewpoints import Register
from descant_engine.music import Melody
from descant_engine.progress import Progress, silently
from descant_engine.threads import map_threads

T = TypeVar("T")
Half = tuple[Memory, Sequence[Ints], Sequence[Ints]]
"""A memory, the folds to test, and the folds that it has yet to learn."""


class EncodedCorpus:
    """Melodies are picked out by arrays of their indices."""

    def __init__(self, system: System, melodies: Sequence[Melody]) -> None:
        self.system = system
        self.notes = notes = NoteTable(melodies)
        register = Register.of(notes.pitch)
        no_pitches = np.empty(0, np.int64)
        self.vocabulary = Vocabulary(system.links, system.rhythm == "known", register, no_pitches)
        self.encoding = self.vocabulary.encode(notes)
        self.spans = np.stack([notes.bounds[:-1], notes.bounds[1:]], axis=1)

    def size(self, melodies: Ints) -> int:
        return int(np.diff(self.spans[melodies]).sum())

    def indices(self, melodies: Ints) -> Ints:
        """The indices of these melodies' notes."""
        starts, lengths = self.spans[melodies, 0], np.diff(self.spans[melodies])[:, 0]
        skipped = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
        return np.asarray(np.arange(len(skipped)) + skipped)

    def in_register_of(self, melodies: Ints) -> "EncodedCorpus":
        """With Tessitura measured against only these melodies."""
        if not len(melodies):
            return self
        register = Register.of(self.notes.pitch[self.indices(melodies)])
        if np.array_equal(stems := self.vocabulary.stems_for(register), self.encoding.stems):
            return self
        corpus = copy(self)
        corpus.vocabulary = replace(self.vocabulary, register=register)
        corpus.encoding = self.encoding._replace(stems=stems)
        return corpus

    @property
    def room(self) -> int:
        """The symbols in the whole corpus, end marks included."""
        return len(self.notes) + len(self.spans)

    def memory_of(self, melodies: Ints) -> Memory:
        memory = self.blank_memory()
        map_threads(
            lambda link, _: self.train_link(memory, melodies, link), range(len(self.encoding.parts))
        )
        return memory

    def blank_memory(self, like: Memory | None = None) -> Memory:
        return automaton.new_memory(len(self.encoding.parts), self.room, like)

    def train_link(self, memory: Memory, melodies: Ints, link: int) -> None:
        train_memory(self.encoding, link, memory, self.notes.pitch, self.spans[melodies])

    def predict_melodies(
        self, memory: Memory, melodies: Ints, keep: bool = False
    ) -> tuple[Floats, Intermediates]:
        """The distribution at each note of these melodies. With `+`, the memory learns them."""
        size = self.size(melodies)
        longest, learns = int(np.diff(self.spans).max()), self.system.memory.endswith("+")
        predictor = new_predictor_state(
            self.system, self.encoding, memory, longest, learns, size if keep else 1
        )
        log_ps = np.empty((size, len(self.encoding.alphabet)))
        predict_melodies(predictor, self.notes.pitch, self.spans[melodies], log_ps)
        return log_ps, predictor.intermediates

    def holding_out(
        self,
        folds: Sequence[Ints],
        test: Callable[["EncodedCorpus", Memory, Ints], T],
        task: str = "",
        progress: Progress = silently,
    ) -> list[T]:
        """For each fold, in any order, call `test` with a memory of all the other melodies.

        Tessitura is measured against those melodies alone, so `test` is given the corpus as they
        have it encoded.
        """
        everything = np.arange(len(self.spans))
        alike: dict[bytes, tuple[EncodedCorpus, list[Ints]]] = {}
        for fold in folds:
            corpus = self.in_register_of(np.setdiff1d(everything, fold))
            alike.setdefault(corpus.encoding.stems.tobytes(), (corpus, []))[1].append(fold)
        results: list[T] = []

        def report(_: str, done: int, __: int) -> None:
            progress(task, len(results) + done, len(folds))

        for corpus, group in alike.values():
            memory = corpus.memory_of(np.setdiff1d(everything, np.concatenate(group)))
            results += corpus._by_halves(memory, group, test, report)
        return results

    def _by_halves(
        self,
        memory: Memory,
        folds: Sequence[Ints],
        test: Callable[["EncodedCorpus", Memory, Ints], T],
        progress: Progress,
    ) -> list[T]:
        """Halving shares the learning: each melody is learnt log k times, not k times."""
        done: list[T] = []

        def descend(half: Half, report: Progress) -> list[T]:
            memory, folds, others = half
            for link in range(len(self.encoding.parts) if others else 0):
                self.train_link(memory, np.concatenate(others), link)
            if len(folds) > 1:
                return [
                    result for each in halves(memory, folds) for result in descend(each, report)
                ]
            report("", len(done), total)
            done.append(result := test(self, memory, folds[0]))
            return [result]

        def halves(memory: Memory, folds: Sequence[Ints]) -> list[Half]:
            left, right = folds[: len(folds) // 2], folds[len(folds) // 2 :]
            return [(self.blank_memory(memory), left, right), (memory, right, left)]

        total = len(folds)
        jobs = halves(memory, folds) if total > 1 else [(memory, folds, ())]
        return [result for half in map_threads(descend, jobs, progress) for result in half]
