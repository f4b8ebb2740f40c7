"""A corpus read through a system's viewpoints, and the long-term memories made from it."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.model import ppm
from descant_engine.model.ear import Ear, listen, new_ear, study
from descant_engine.model.notes import Notes
from descant_engine.model.ppm import Memory
from descant_engine.model.reading import Vocabulary
from descant_engine.model.systems import System
from descant_engine.model.viewpoints import Register
from descant_engine.music import Melody

T = TypeVar("T")
CORES = os.cpu_count() or 1


class Corpus:
    """Melodies are picked out by arrays of their indices."""

    def __init__(self, system: System, melodies: Sequence[Melody]) -> None:
        if not melodies:
            raise DescantError("There are no melodies to learn from.")
        self.system = system
        self.notes = notes = Notes(melodies)
        register = Register(float(notes.pitch.mean()), float(notes.pitch.std()))
        no_pitches = np.empty(0, np.int64)
        self.vocabulary = Vocabulary(system.links, system.rhythm == "known", register, no_pitches)
        self.reading = self.vocabulary.read(notes)
        self.spans = np.stack([notes.bounds[:-1], notes.bounds[1:]], axis=1)

    def size(self, melodies: Ints) -> int:
        return int(np.diff(self.spans[melodies]).sum())

    def indices(self, melodies: Ints) -> Ints:
        """The indices of these melodies' notes."""
        return np.concatenate([np.arange(*span) for span in self.spans[melodies].tolist()])

    @property
    def room(self) -> int:
        """The symbols in the whole corpus, end marks included."""
        return len(self.notes) + len(self.spans)

    def memory_of(self, melodies: Ints) -> Memory:
        memory = self.blank_memory()
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(partial(self.teach, memory, melodies), range(len(self.reading.parts))))
        return memory

    def blank_memory(self, like: Memory | None = None) -> Memory:
        return ppm.new_memory(len(self.reading.parts), self.room, like)

    def teach(self, memory: Memory, melodies: Ints, link: int) -> None:
        study(self.reading, link, memory, self.notes.pitch, self.spans[melodies])

    def listen(self, memory: Memory, melodies: Ints, keep: bool = False) -> tuple[Floats, Ear]:
        """The distribution at each note of these melodies. With `+`, the memory learns them."""
        size, longest = self.size(melodies), int(np.diff(self.spans).max())
        learns = self.system.memory.endswith("+")
        ear = new_ear(self.system, self.reading, memory, longest, learns, size if keep else 1)
        log_ps = np.empty((size, len(self.reading.alphabet)))
        listen(ear, self.notes.pitch, self.spans[melodies], log_ps)
        return log_ps, ear

    def holding_out(self, folds: Sequence[Ints], test: Callable[[Memory, Ints], T]) -> list[T]:
        """For each fold, call `test` with a memory of all the other folds.

        Halving shares the learning: each melody is learnt log k times, not k times.
        """

        def descend(memory: Memory, folds: Sequence[Ints], others: Sequence[Ints]) -> list[T]:
            for link in range(len(self.reading.parts)):
                self.teach(memory, np.concatenate(others), link)
            if len(folds) == 1:
                return [test(memory, folds[0])]
            left, right = folds[: len(folds) // 2], folds[len(folds) // 2 :]
            return descend(self.blank_memory(memory), left, right) + descend(memory, right, left)

        left, right = folds[: len(folds) // 2], folds[len(folds) // 2 :]
        with ThreadPoolExecutor(1) as pool:
            second = pool.submit(descend, self.blank_memory(), right, left)
            return descend(self.blank_memory(), left, right) + second.result()
