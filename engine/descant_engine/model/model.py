"""A trained model, and the same model attending to one melody."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.errors import DescantError
from descant_engine.model.encoded_corpus import EncodedCorpus
from descant_engine.model.learned.combiner import Combiner
from descant_engine.model.learned.rhythm_features import rhythm_features
from descant_engine.model.learned.training import train_combiner, with_global_score
from descant_engine.model.note_table import NoteTable
from descant_engine.model.online import AS_WRITTEN, predict_melodies
from descant_engine.model.ppm import automaton
from descant_engine.model.ppm.automaton import Memory
from descant_engine.model.prediction import Prediction
from descant_engine.model.predictor_state import new_predictor_state
from descant_engine.model.quotations import Quotations
from descant_engine.model.systems import System
from descant_engine.music import Melody, ticks
from descant_engine.neural.weights import OtherInputs
from descant_engine.progress import Progress, silently

MAX_NOTES = 20_000


class Model:
    """A learned system trains its network here, unless it is given weights for its inputs."""

    def __init__(
        self,
        system: System,
        melodies: Sequence[Melody],
        name: str = "",
        weights: bytes | None = None,
        progress: Progress = silently,
    ) -> None:
        self.system, self.name = system, name or system.name
        self.corpus = EncodedCorpus(system, melodies)
        self.known = np.arange(len(melodies))
        """The melodies in the long-term memory."""
        self.combiner = Combiner()
        if system.learned and weights:
            with suppress(OtherInputs):
                self.combiner = Combiner.from_bytes(weights, system)
        if system.learned and not len(self.combiner.to_score):
            combiner = train_combiner(self.corpus, self.known, progress)
            self.combiner = with_global_score(combiner, self.corpus, self.known, progress)

    @property
    def weights(self) -> bytes | None:
        """What a learned system has learned, as a file."""
        return self.combiner.to_bytes(self.system) if self.system.learned else None

    @property
    def corpus_melodies(self) -> Sequence[Melody]:
        """Those left out too."""
        return self.corpus.notes.melodies

    @property
    def melodies(self) -> list[Melody]:
        return [self.corpus.notes.melodies[index] for index in self.known.tolist()]

    @property
    def left_out(self) -> list[Melody]:
        melodies = self.corpus.notes.melodies
        return [
            melodies[index] for index in np.setdiff1d(range(len(melodies)), self.known).tolist()
        ]

    @cached_property
    def memory(self) -> Memory:
        return self.corpus.memory_of(self.known)

    @cached_property
    def quotations(self) -> Quotations:
        return Quotations(self.melodies)

    @cached_property
    def keys(self) -> set[tuple[int, bool]]:
        return {(melody.key.tonic, melody.key.minor) for melody in self.corpus.notes.melodies}

    def matches(self, melodies: Iterable[Melody]) -> tuple[int, ...]:
        """Which of the corpus's melodies are one of these, in any key."""
        corpus, found = self.corpus.notes, set()
        for melody in melodies:
            for index in np.flatnonzero(np.diff(corpus.bounds) == len(melody)).tolist():
                other = corpus.melodies[index]
                gaps = other.pitches - melody.pitches, ticks(other.onsets) - ticks(melody.onsets)
                if not np.ptp(gaps, axis=1).any():
                    found.add(index)
        return tuple(sorted(found))

    def without(self, melodies: Iterable[Melody]) -> "Model":
        """This model with these melodies left out of its long-term memory."""
        return self.forgetting(self.matches(melodies))

    def forgetting(self, indices: tuple[int, ...]) -> "Model":
        known = np.setdiff1d(self.known, indices)
        if len(known) == len(self.known):
            return self
        model = copy(self)
        model.known = known
        for derived in ("memory", "quotations"):
            vars(model).pop(derived, None)
        return model

    def predict(self, melody: Melody) -> Prediction:
        """Each note's distribution. The paper's systems take the melody exactly as written."""
        learns = self.system.memory.endswith("+")
        return Predictor(self, melody, transposes=self.system.learned, learns=learns).predict()


class Predictor:
    """A model attending to one rhythm, ready to hear any pitches on it.

    A melody in a key or register that the corpus lacks is heard `shift` semitones away. Only
    `state` works at that pitch: everything that a predictor takes and gives is as written.
    """

    def __init__(
        self,
        model: Model,
        melody: Melody,
        extra: Sequence[int] = (),
        *,
        transposes: bool = True,
        learns: bool = False,
    ) -> None:
        if len(melody) > MAX_NOTES:
            raise DescantError(f"'{melody.name}' has over {MAX_NOTES:,} notes. Take it in parts.")
        self.model, self.melody = model, melody
        self.shift = _best_shift(model, melody, extra) if transposes else 0
        timeline = melody.timeline.transposed(self.shift)
        heard = replace(melody, pitches=melody.pitches + self.shift, timeline=timeline)
        notes = NoteTable([heard], modal=model.system.learned)

        vocabulary = model.corpus.vocabulary.copy()
        pitches = np.union1d(vocabulary.pitches, np.array(extra, np.int64) + self.shift)
        playable = np.minimum(pitches, pitches - self.shift) >= 0
        vocabulary.pitches = pitches[playable & (np.maximum(pitches, pitches - self.shift) <= 127)]
        encoding = vocabulary.encode(notes)
        self.alphabet: Ints = encoding.alphabet - self.shift

        memory = model.memory
        if learns:
            memory = automaton.new_memory(
                len(memory.sizes), model.corpus.room + len(melody) + 1, memory
            )
        system, rhythm = model.system, rhythm_features(notes, model.system)
        self.state = new_predictor_state(
            system, encoding, rhythm, memory, model.combiner, len(melody), learns
        )

    def predict(self, pitches: Ints | None = None) -> Prediction:
        melody = self.melody if pitches is None else self.melody.with_pitches(pitches)
        log_ps = np.empty((len(melody), len(self.alphabet)))
        predict_melodies(
            self.state,
            melody.pitches + self.shift,
            np.array([[0, len(melody)]]),
            log_ps,
            AS_WRITTEN,
        )
        return Prediction(melody, self.alphabet, log_ps)


def _best_shift(model: Model, melody: Melody, wanted: Sequence[int]) -> int:
    """The transposition that suits the corpus: none, if the melody is at home as it is."""
    vocabulary, key = model.corpus.vocabulary, melody.key
    tonics = {tonic for tonic, minor in model.keys if minor == key.minor}
    # Where a range is asked for, the melody will move there, so that is what has to fit.
    pitches = np.array(wanted) if len(wanted) else melody.pitches
    low, high = min([melody.pitches.min(), *wanted]), max([melody.pitches.max(), *wanted])
    away = vocabulary.register.centre - pitches.mean()
    in_key = not tonics or key.tonic in tonics
    if in_key and abs(away) <= max(2 * vocabulary.register.spread, 6):
        return 0
    shifts = [s for s in range(-low, 128 - high) if not tonics or (key.tonic + s) % 12 in tonics]
    return min(shifts, key=lambda shift: abs(shift - away), default=0)
