"""Training models, opening them, and asking them about melodies.

A stored model is its system and its melodies. The suffix automata are rebuilt from those when it
is opened, which is about as quick as reading them would be, and keeps sessions small.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from typing import Any

from descant_engine.compose.warm_up import warm_up
from descant_engine.errors import Cancelled, DescantError, unknown
from descant_engine.inference import Choices
from descant_engine.model.evaluation import Evaluation, cross_validate, deal, deal_by_tune
from descant_engine.model.expectation import Surprise, hear_without
from descant_engine.model.explanation import Suggestion, suggest
from descant_engine.model.general.style import suited
from descant_engine.model.model import Model
from descant_engine.model.selection import POOLS, Selection, select
from descant_engine.model.stated import StatedMelody
from descant_engine.model.systems import DEFAULT, LISTENER, RHYTHMS, System
from descant_engine.music import Melody
from descant_engine.progress import Progress
from descant_sessions import cache
from descant_sessions.corpora import Corpora
from descant_sessions.melodies import Melodies
from descant_sessions.packing import fingerprint, pack
from descant_sessions.saved import SavedMelodies
from descant_sessions.stimulus_sets import Source, StimulusReader
from descant_sessions.stored_models import BUILT_IN_CORPUS, ModelEntry, StoredModels

__all__ = ["BUILT_IN_CORPUS", "ModelEntry", "Models"]


class Models:
    def __init__(
        self,
        stored: StoredModels,
        corpora: Corpora,
        melodies: Melodies,
        saved: SavedMelodies,
        progress: Progress,
    ) -> None:
        self._stored, self._corpora, self._melodies = stored, corpora, melodies
        self._saved, self._progress = saved, progress
        self._open = lru_cache(maxsize=4)(self._load)
        self._suited: dict[object, str] = {}
        self._without = lru_cache(maxsize=4)(Model.forgetting)
        self._retrained = lru_cache(maxsize=2)(self._retrain)
        self._stimuli = StimulusReader(melodies, corpora, saved, progress)
        self.entries, self.entry, self.check_free = stored.entries, stored.entry, stored.check_free
        self.keep, self.rename, self.delete = stored.keep, stored.rename, stored.delete

    def get(self, name: str | None = None, without: Iterable[Melody] = ()) -> Model:
        """A model, with some melodies, their bases and their near copies out of its memory.

        With no name, it is the style that suits the first of them, or else System E.
        """
        melodies = list(without)
        name = self.entry(name or (self.suited(melodies[0]) if melodies else None)).name
        model = self._open(name, self._stored.revision(name))
        own = {*model.exact_matches(melodies), *self._bases_in(model, melodies)}
        return self._without(model, self._copies(model, melodies), tuple(sorted(own)))

    def suited(self, melody: Melody) -> str:
        """The name of the built-in style that a melody is most like."""
        key = fingerprint(melody), melody.meter, melody.key
        if key not in self._suited:
            warm_up(True, self._progress)
            self._suited[key] = suited([melody])
        return self._suited[key]

    def train(
        self, name: str, corpus: str, system: System | str = DEFAULT, force: bool = False
    ) -> Model:
        self.check_free(name, force)
        system = System.of(system) if isinstance(system, str) else system
        model = self._model(system, self._joined(corpus), name)
        self._stored.put(model, corpus, force)
        return model

    def evaluate(
        self,
        corpus: str,
        system: System | str = DEFAULT,
        folds: int = 10,
        seed: int | None = None,
        by_tune: bool = False,
        pretrain: str | None = None,
    ) -> Evaluation:
        """Cross-validate a system on a corpus. `by_tune` keeps a tune's versions in one fold.

        Every fold's model also learns the corpora in `pretrain`, less any near copies.
        """
        system = System.of(system) if isinstance(system, str) else system
        melodies = self._joined(corpus)
        dealt = deal_by_tune(melodies, folds, seed) if by_tune else deal(len(melodies), folds, seed)
        warm_up(system.learned, self._progress)
        given = self._joined(pretrain) if pretrain else []
        return cross_validate(system, melodies, dealt, self._progress, given)

    def select(self, corpus: str, pool: str = "D", folds: int = 10, **settings: Any) -> Selection:
        """Stepwise selection from System C's pool, D's, or any list of viewpoints."""
        system = System.of(viewpoints=POOLS.get(pool.upper(), pool), **settings)
        melodies = self._joined(corpus)
        warm_up(False, self._progress)
        return select(system, melodies, deal(len(melodies), folds), self._progress)

    def measure(self, name: str) -> float:
        """Cross-validate a model's system on its own melodies, and store the figure with it."""
        model = self.get(name)
        if model.system.shipped:
            raise DescantError(f"{model.name} comes with no corpus to be measured on.")
        melodies, progress = model.melodies, self._progress
        bits = cross_validate(model.system, melodies, deal(len(melodies)), progress).bits_per_note
        self._stored.note_figure(model, bits)
        return bits

    def surprise(
        self,
        melody: Source,
        model: str | None = None,
        rhythm: str = "unknown",
        choices: Choices | None = None,
    ) -> Surprise:
        """What a model expects at each note of one melody: see `surprises`."""
        first, *others = self._stimuli.read([melody], choices or Choices(), _is_known(rhythm))
        if others:
            raise DescantError(f"'{melody}' holds {len(others) + 1} melodies. Choose one.")
        return self._surprises([first], model, rhythm)[0]

    def surprises(
        self,
        melodies: Iterable[Source],
        model: str | None = None,
        rhythm: str = "unknown",
        choices: Choices | None = None,
    ) -> list[Surprise]:
        """For melodies, files, folders and corpora, from only the notes so far and what is stated.

        Each is heard by a model that has learned neither it nor its near copies.
        """
        self.entry(model)
        stimuli = self._stimuli.read(melodies, choices or Choices(), _is_known(rhythm))
        return self._surprises(stimuli, model, rhythm)

    def _surprises(
        self, stimuli: Sequence[StatedMelody], name: str | None, rhythm: str
    ) -> list[Surprise]:
        model = self.get(name or LISTENER)
        copies = [self._copies(model, [each.melody]) for each in stimuli]
        return hear_without(
            model, stimuli, copies, self._retrained, _is_known(rhythm), self._progress
        )

    def suggest(
        self, melody: str | Melody, notes: Iterable[int] | None = None, model: str | None = None
    ) -> list[Suggestion]:
        """The alternatives at some notes, counted from 0; by default, at the three oddest."""
        melody = self._melodies.find(melody)
        return suggest(self.get(model, [melody]), melody, notes)

    def _joined(self, corpora: str) -> list[Melody]:
        """One corpus, or several as `a,b`. In `essen:erk,lux` the comma joins collections."""
        if corpora in self._corpora.names() or "," not in corpora:
            return self._corpora.melodies(corpora, accompanied=False)
        names: list[str] = []
        for word in filter(None, map(str.strip, corpora.split(","))):
            if names and ":" in names[-1] and word not in self._corpora:
                names[-1] += f",{word}"
            elif word not in names:
                names.append(word)
        return [
            replace(melody, name=f"{name}/{melody.name}") if names[1:] else melody
            for name in names
            for melody in self._corpora.melodies(name, accompanied=False)
        ]

    def _copies(self, model: Model, melodies: list[Melody]) -> tuple[int, ...]:
        return tuple(sorted({*model.matches(melodies), *self._bases_in(model, melodies)}))

    def _bases_in(self, model: Model, melodies: list[Melody]) -> list[int]:
        corpus = model.corpus_melodies
        bases = {base for melody in melodies if corpus for base in self._bases(melody)}
        return [at for at, each in enumerate(corpus) if each.name in bases] if bases else []

    def _bases(self, melody: Melody) -> list[str]:
        """The corpus melodies that were left out when this one, or a forebear, was composed."""
        saved = self._saved.find(melody.name)
        lineage = self._saved.lineage(saved.id) if saved else []
        return [name for each in lineage for name in each.origin.get("left_out", ())]

    def _load(self, name: str, revision: tuple[int, ...]) -> Model:
        system = self.entry(name).system
        if system.shipped:
            return self._model(system, [], name)
        if revision:
            melodies, weights = self._stored.melodies(name), self._stored.weights(name)
        else:
            melodies, weights = self._corpora.melodies(BUILT_IN_CORPUS, accompanied=False), None
        if not system.learned:
            return self._model(system, melodies, name)
        if model := self._trained(system, melodies, name, weights):
            return model
        model = (self._model if revision else self._shared)(system, melodies, name)
        with suppress(DescantError):  # A read-only session trains again each time.
            self._stored.note_weights(model, revision)
        return model

    def _retrain(self, model: Model, absent: tuple[int, ...]) -> Model:
        """With some melodies out of its weights as well as its memory. PPM keeps its alphabets."""
        if not model.system.learned:
            return model.forgetting(absent)
        gone = set(absent)
        rest = [each for at, each in enumerate(model.corpus_melodies) if at not in gone]
        if not rest:
            raise DescantError(
                f"All that {model.name} learned from would be left out. Use another model."
            )
        return self._shared(model.system, rest, model.name)

    def _shared(self, system: System, melodies: Sequence[Melody], name: str) -> Model:
        """System E is trained once on these melodies, for all sessions."""
        mark = sha256(repr([*map(pack, melodies)]).encode()).hexdigest()[:16]
        edition = cache.edition(cache.ENGINE, "model/**/*.py", "model/**/*.npz")
        file = cache.cache_file("models", f"{edition:08x}-{mark}.npz")
        with suppress(OSError):
            if model := self._trained(system, melodies, name, file.read_bytes()):
                return model
        model = self._model(system, melodies, name)
        cache.keep(file, model.weights or b"")
        return model

    def _trained(
        self, system: System, melodies: Sequence[Melody], name: str, weights: bytes | None
    ) -> Model | None:
        """None if there are no weights, or they are damaged or for other inputs."""
        try:
            return self._model(system, melodies, name, weights) if weights else None
        except Cancelled:
            raise
        except DescantError:
            return None

    def _model(
        self, system: System, melodies: Sequence[Melody], name: str, weights: bytes | None = None
    ) -> Model:
        warm_up(system.learned, self._progress)
        return Model(system, melodies, name, weights, self._progress)


def _is_known(rhythm: str) -> bool:
    if rhythm not in RHYTHMS:
        raise unknown("rhythm", rhythm, RHYTHMS)
    return rhythm == "known"
