"""Training models, opening them, and asking them about melodies.

A stored model is its system and its melodies. The suffix automata are rebuilt from those when it
is opened, which is about as quick as reading them would be, and keeps sessions small.
"""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

from descant_engine.compose.warm_up import warm_up
from descant_engine.errors import Cancelled, DescantError
from descant_engine.model.evaluation import Evaluation, cross_validate, deal, deal_by_tune
from descant_engine.model.explanation import Suggestion, suggest
from descant_engine.model.general.style import suited
from descant_engine.model.model import Model
from descant_engine.model.prediction import Prediction
from descant_engine.model.selection import POOLS, Selection, select
from descant_engine.model.systems import DEFAULT, LISTENER, System
from descant_engine.music import Melody
from descant_engine.progress import Progress
from descant_sessions import cache
from descant_sessions.corpora import Corpora
from descant_sessions.melodies import Melodies
from descant_sessions.packing import fingerprint, pack
from descant_sessions.saved import SavedMelodies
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
        self.entries, self.entry, self.check_free = stored.entries, stored.entry, stored.check_free
        self.keep, self.rename, self.delete = stored.keep, stored.rename, stored.delete

    def get(self, name: str | None = None, without: Iterable[Melody] = ()) -> Model:
        """A model, with some melodies, and the bases that they came from, left out of it.

        With no name, it is the style that suits the first of them, or else System E.
        """
        melodies = list(without)
        name = self.entry(name or (self.suited(melodies[0]) if melodies else None)).name
        model = self._open(name, self._stored.revision(name))
        bases = {base for melody in melodies for base in self._bases(melody)}
        melodies += [melody for melody in model.melodies if melody.name in bases] if bases else []
        return self._without(model, model.matches(melodies))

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
    ) -> Evaluation:
        """Cross-validate a system on a corpus. `by_tune` keeps a tune's versions in one fold."""
        system = System.of(system) if isinstance(system, str) else system
        melodies = self._joined(corpus)
        dealt = deal_by_tune(melodies, folds, seed) if by_tune else deal(len(melodies), folds, seed)
        warm_up(system.learned, self._progress)
        return cross_validate(system, melodies, dealt, self._progress)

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

    def surprise(self, melody: str | Melody, model: str | None = None) -> Prediction:
        """What a model expects at each note, with the melody itself left out of it."""
        melody = self._melodies.find(melody)
        return self.get(model or LISTENER, [melody]).predict(melody)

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

    def _shared(self, system: System, melodies: Sequence[Melody], name: str) -> Model:
        """System E on the chorales is trained once, for all sessions."""
        mark = zlib.crc32(
            repr([*map(pack, melodies)]).encode(),
            cache.edition(cache.ENGINE, "model/**/*.py", "model/**/*.npz"),
        )
        file = cache.cache_file("models", f"{name}-{mark:08x}.npz")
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
