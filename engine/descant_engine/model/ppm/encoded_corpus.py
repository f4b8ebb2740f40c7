"""A corpus read through a system's viewpoints, and the long-term memories made from it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.model.note_table import NoteTable
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import Automaton, Memory
from descant_engine.model.ppm.combination import combine, new_pool
from descant_engine.model.ppm.encoding import Vocabulary
from descant_engine.model.ppm.online import hear_spans, train
from descant_engine.model.ppm.predictor_state import new_predictor_state
from descant_engine.model.prediction import bits_of
from descant_engine.model.systems import System
from descant_engine.model.viewpoints import Register
from descant_engine.music import Melody
from descant_engine.progress import Progress, silently
from descant_engine.threads import map_threads

T = TypeVar("T")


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

    def memory_of(self, melodies: Ints) -> Memory:
        symbols = self.size(melodies) + len(melodies)  # Each has an end mark.
        memory = automaton.new_memory(len(self.encoding.parts), symbols)
        automata = memory.automata()
        map_threads(
            lambda link, _: self._train(link, automata[link], melodies, 1), range(len(automata))
        )
        return memory

    def _train(self, link: int, long: Automaton, melodies: Ints, times: int) -> None:
        train(self.encoding, link, long, self.notes.pitch, self.spans[melodies], times)

    def bits(self, notes: Ints, pool: Floats) -> Floats:
        """These notes' information content, from their pool, which is emptied."""
        log_ps = np.empty((len(notes), len(self.encoding.alphabet)))
        combine(pool, float(self.system.memory_bias), log_ps)
        return bits_of(log_ps, self.encoding.alphabet, self.notes.pitch[notes])

    def holding_out(
        self,
        folds: Sequence[Ints],
        score: Callable[[Ints, list[Floats]], T],
        apart: bool = False,
        task: str = "",
        progress: Progress = silently,
    ) -> list[T]:
        """Predict each fold from all the other melodies, and `score` it, in any order.

        `score` is given the indices of the fold's notes and one pool, or a pool for each link if
        they are to be kept `apart`. The corpus is learnt once, and each fold is counted out of
        it. Only Tessitura, which is measured against the other melodies alone, can need more.
        """
        everything, scores = np.arange(len(self.spans)), list[T]()
        alike: dict[bytes, tuple[EncodedCorpus, list[Ints]]] = {}
        for fold in folds:
            corpus = self.in_register_of(np.delete(everything, fold))
            alike.setdefault(corpus.encoding.stems.tobytes(), (corpus, []))[1].append(fold)

        def test(corpus: EncodedCorpus, memory: Memory, fold: Ints, report: Progress) -> None:
            report(task, len(scores), len(folds))
            scores.append(score(self.indices(fold), corpus._pools(memory, fold, apart)))

        for corpus, group in alike.values():
            map_threads(partial(test, corpus, corpus.memory_of(everything)), group, progress)
        return scores

    def _pools(self, memory: Memory, fold: Ints, apart: bool) -> list[Floats]:
        """`memory` holds the whole corpus, and is left as it is."""
        encoding, pitches, spans = self.encoding, self.notes.pitch, self.spans[fold]
        longest, learns = int(np.diff(spans).max()), self.system.memory.endswith("+")
        predictor = new_predictor_state(self.system, encoding, memory, longest, learns)
        pools: list[Floats] = []
        for link, long in enumerate(memory.recountable()):
            if apart or not pools:
                pools.append(new_pool(self.size(fold), len(encoding.alphabet)))
            self._train(link, long, fold, -1)
            hear_spans(predictor, encoding, link, long, pitches, spans, pools[-1], False)
        return pools
