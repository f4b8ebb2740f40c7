"""A trained model: PPM over the paper's viewpoints, or System E's networks."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache, cached_property

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.model.general.fine_tuning import familiar, fine_tuned, starting_stage
from descant_engine.model.general.inputs import AHEAD, SO_FAR, Known
from descant_engine.model.general.listener import listen
from descant_engine.model.general.style import Style
from descant_engine.model.general.weights import STAGES, Weights
from descant_engine.model.near_copies import NearCopies, same_moves
from descant_engine.model.onsets import encode_onsets
from descant_engine.model.ppm.automaton import Memory
from descant_engine.model.ppm.encoded_corpus import EncodedCorpus
from descant_engine.model.ppm.predictor import Predictor
from descant_engine.model.prediction import Prediction
from descant_engine.model.quotations import Quotations
from descant_engine.model.systems import LISTENER, System
from descant_engine.music import Melody
from descant_engine.progress import Progress, silently

MAX_NOTES = 20_000


def known_to(system: System) -> Known:
    """What a learned system is told when its predictions are measured."""
    return SO_FAR | (AHEAD if system.rhythm == "known" else Known.PAST)


def check_length(melody: Melody) -> None:
    if len(melody) > MAX_NOTES:
        raise DescantError(f"'{melody.name}' has over {MAX_NOTES:,} notes. Take it in parts.")


class Model:
    """A learned system is trained here, unless it is given its weights or is a built-in style."""

    def __init__(
        self,
        system: System,
        melodies: Sequence[Melody] = (),
        name: str = "",
        weights: bytes | None = None,
        progress: Progress = silently,
    ) -> None:
        if not melodies and not system.shipped:
            raise DescantError("There are no melodies to learn from.")
        # Compiled code uses pitches as indices, unchecked.
        if any(not 0 <= m.pitches.min() <= m.pitches.max() <= 127 for m in melodies):
            raise DescantError("A pitch is outside MIDI's range, 0 to 127.")
        self.system, self.name = system, name or system.name
        self.corpus_melodies = melodies
        """Those left out too."""
        self.known = np.arange(len(melodies))
        """The melodies in the long-term memory."""
        self._quotable = self.known
        self._networks: Weights | None = None
        if not system.learned:
            self.corpus = EncodedCorpus(system, melodies)
            self.onset_corpus = cache(lambda: encode_onsets(system, melodies))
            """Made when it is first wanted, by this model or by any that is a part of it."""
        elif not system.shipped:
            self._networks = (
                Weights.from_bytes(weights) if weights else fine_tuned(melodies, progress)
            )

    @property
    def weights(self) -> bytes | None:
        """What a learned system has learned from its corpus, as a file."""
        return self._networks and self._networks.to_bytes()

    @property
    def melodies(self) -> list[Melody]:
        return [self.corpus_melodies[index] for index in self.known.tolist()]

    @property
    def left_out(self) -> list[Melody]:
        absent = np.setdiff1d(range(len(self.corpus_melodies)), self.known)
        return [self.corpus_melodies[index] for index in absent.tolist()]

    @cached_property
    def style(self) -> Style | None:
        """None for the paper's systems."""
        if self.system.shipped:
            return Style.built_in(self.system.name)
        return self._networks and Style(self._networks, self.melodies)

    @cached_property
    def memory(self) -> Memory:
        """PPM's long-term memory."""
        return self.corpus.memory_of(self.known)

    @cached_property
    def onset_memory(self) -> Memory:
        return self.onset_corpus().memory_of(self.known)

    @cached_property
    def _stage(self) -> str:
        return STAGES[0] if self.system.shipped else starting_stage(self.corpus_melodies)

    def has_met(self, melody: Melody) -> bool:
        """Whether the shipped weights that it has, or began from, learned a setting of this."""
        return self.system.learned and familiar(self._stage, [melody])[0]

    @cached_property
    def quotations(self) -> Quotations:
        return Quotations([self.corpus_melodies[index] for index in self._quotable.tolist()])

    @cached_property
    def _near_copies(self) -> NearCopies:
        return NearCopies(self.corpus_melodies)

    def matches(self, melodies: Iterable[Melody]) -> tuple[int, ...]:
        """Which of the corpus's melodies are one of these, or a near copy of one."""
        if not self.corpus_melodies:
            return ()
        return tuple(sorted({index for each in melodies for index in self._near_copies.of(each)}))

    def exact_matches(self, melodies: Sequence[Melody]) -> tuple[int, ...]:
        """Which of them have the very intervals and timing of one of these."""
        return tuple(
            index
            for index in self.matches(melodies)
            if any(same_moves(self.corpus_melodies[index], each) for each in melodies)
        )

    def without(self, melodies: Sequence[Melody]) -> "Model":
        """This model with these melodies and their near copies out of its long-term memory."""
        return self.forgetting(self.matches(melodies), self.exact_matches(melodies))

    def forgetting(self, indices: tuple[int, ...], own: tuple[int, ...] = ()) -> "Model":
        """To repeat a forgotten melody is still to quote it, unless it is the composer's `own`."""
        known, quotable = np.setdiff1d(self.known, indices), np.setdiff1d(self._quotable, own)
        if (len(known), len(quotable)) == (len(self.known), len(self._quotable)):
            return self
        model = copy(self)
        model.known, model._quotable = known, quotable
        if not self.system.learned:
            model.corpus = self.corpus.in_register_of(known)
        for derived in ("style", "memory", "onset_memory", "quotations"):
            vars(model).pop(derived, None)
        return model

    def predict(self, melody: Melody) -> Prediction:
        """Each note's distribution. The paper's systems take the melody exactly as written."""
        if self.style:
            check_length(melody)
            if self.system.name == LISTENER:
                return listen(melody)
            return self.style.predict(melody, known_to(self.system))
        return self.predictor(
            melody, transposes=False, learns=self.system.memory.endswith("+")
        ).predict()

    def advise(self, melody: Melody) -> Prediction:
        """As a composer's sampler hears it: with its chords, or else in the corpus's register."""
        check_length(melody)
        return self.style.advise(melody) if self.style else self.predictor(melody).predict()

    def predictor(
        self,
        melody: Melody,
        extra: Sequence[int] = (),
        transposes: bool = True,
        learns: bool = False,
    ) -> Predictor:
        """PPM attending to one rhythm. `extra` pitches join its alphabet."""
        check_length(melody)
        return Predictor(self.corpus, self.memory, melody, extra, transposes, learns)
