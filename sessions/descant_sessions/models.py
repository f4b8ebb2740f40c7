"""Training models, keeping them, and asking them about melodies.

A stored model is its system and its melodies. The suffix automata are rebuilt from those when it
is opened, which is about as quick as reading them would be, and keeps sessions small.
"""

import json
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from descant_engine.compose.warm_up import warm_up
from descant_engine.errors import DescantError, unknown
from descant_engine.model.evaluation import Evaluation, cross_validate, deal, deal_by_tune
from descant_engine.model.explanation import Suggestion, suggest
from descant_engine.model.model import Model
from descant_engine.model.prediction import Prediction
from descant_engine.model.selection import POOLS, Selection, select
from descant_engine.model.systems import DEFAULT, SYSTEMS, System
from descant_engine.music import Melody
from descant_sessions import cache
from descant_sessions.names import check_name
from descant_sessions.packing import pack, unpack
from descant_sessions.store import Row

if TYPE_CHECKING:
    from descant_sessions.session import Session

BUILT_IN_CORPUS = "chorales"


@dataclass(frozen=True)
class ModelEntry:
    name: str
    corpus: str
    system: System
    bits_per_note: float | None = None
    stored: bool = False
    """Models A to E, on the chorales, are always on offer. They are stored once they are used."""


class Models:
    def __init__(self, session: "Session") -> None:
        self._session, self._store = session, session.store
        self._open = lru_cache(maxsize=4)(self._load)
        self._without = lru_cache(maxsize=4)(Model.forgetting)

    def entries(self) -> list[ModelEntry]:
        entries = {name: ModelEntry(name, BUILT_IN_CORPUS, each) for name, each in SYSTEMS.items()}
        for row in self._store.rows("select name, corpus, system, bits_per_note from models"):
            entry = {**row, "system": System(**json.loads(row["system"])), "stored": True}
            entries[row["name"]] = ModelEntry(**entry)
        return list(entries.values())

    def entry(self, name: str | None = None) -> ModelEntry:
        """A model's description. With no name, the default model's."""
        entries, name = {entry.name: entry for entry in self.entries()}, name or DEFAULT
        if found := entries.get(name) or (name.upper() in SYSTEMS and entries[name.upper()]):
            return found
        raise unknown("model", name, entries)

    def get(self, name: str | None = None, without: Iterable[Melody] = ()) -> Model:
        """A model, with some melodies, and the bases that they came from, left out of it."""
        entry = self.entry(name)
        row = self._row(entry.name)
        model = self._open(entry.name, row["id"] if row else None)
        melodies = list(without)
        bases = {base for melody in melodies for base in self._bases(melody)}
        melodies += [melody for melody in model.melodies if melody.name in bases] if bases else []
        return self._without(model, model.matches(melodies))

    def train(
        self, name: str, corpus: str, system: System | str = DEFAULT, force: bool = False
    ) -> Model:
        self.check_free(name, force)
        system = System.of(system) if isinstance(system, str) else system
        model = self._model(system, self._session.corpora.melodies(corpus), name)
        with self._store.write() as db:
            self.check_free(name, force)
            db.execute("delete from models where name = ?", [name])
            self._insert(model, corpus)
        return model

    def check_free(self, name: str, force: bool = False) -> None:
        check_name(name)
        if not force and self._row(name):
            raise DescantError(
                f"There is already a model '{name}'. Choose another name, or --force."
            )

    def keep(self, model: Model) -> None:
        """Store a built-in model, so that what it has composed can always be composed again."""
        with self._store.write():
            if model.name in SYSTEMS and not self._row(model.name):
                self._insert(model, BUILT_IN_CORPUS)

    def rename(self, name: str, new_name: str) -> None:
        with self._store.write() as db:
            name = self._stored(name)
            self.check_free(new_name)
            db.execute("update models set name = ? where name = ?", [new_name, name])
            for table, column in (("melodies", "origin"), ("sketches", "wishes")):
                db.execute(
                    f"update {table} set {column} = json_set({column}, '$.model', ?)"
                    f" where json_extract({column}, '$.model') = ?",
                    [new_name, name],
                )

    def delete(self, name: str) -> None:
        with self._store.write() as db:
            db.execute("delete from models where name = ?", [self._stored(name)])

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
        melodies = self._session.corpora.melodies(corpus)
        dealt = deal_by_tune(melodies, folds, seed) if by_tune else deal(len(melodies), folds, seed)
        warm_up(self._session.progress)
        return cross_validate(system, melodies, dealt, self._session.progress)

    def select(self, corpus: str, pool: str = "D", folds: int = 10, **settings: Any) -> Selection:
        """Stepwise selection from System C's pool, D's, or any list of viewpoints."""
        system = System.of(viewpoints=POOLS.get(pool.upper(), pool), **settings)
        melodies = self._session.corpora.melodies(corpus)
        warm_up(self._session.progress)
        return select(system, melodies, deal(len(melodies), folds), self._session.progress)

    def measure(self, name: str) -> float:
        """Cross-validate a model's system on its own melodies, and store the figure with it."""
        model = self.get(name)
        melodies, progress = model.melodies, self._session.progress
        bits = cross_validate(model.system, melodies, deal(len(melodies)), progress).bits_per_note
        with self._store.write() as db:
            self.keep(model)
            db.execute("update models set bits_per_note = ? where name = ?", [bits, model.name])
        return bits

    def surprise(self, melody: str | Melody, model: str | None = None) -> Prediction:
        """What a model expects at each note, with the melody itself left out of it."""
        melody = self._session.melodies.find(melody)
        return self.get(model, [melody]).predict(melody)

    def suggest(
        self, melody: str | Melody, notes: Iterable[int] | None = None, model: str | None = None
    ) -> list[Suggestion]:
        """The alternatives at some notes, counted from 0; by default, at the three oddest."""
        melody = self._session.melodies.find(melody)
        return suggest(self.get(model, [melody]), melody, notes)

    def _row(self, name: str) -> Row | None:
        return self._store.row("select * from models where name = ?", name)

    def _stored(self, name: str) -> str:
        entry = self.entry(name)
        if not entry.stored:
            raise DescantError(f"Model {entry.name} is built in.")
        return entry.name

    def _bases(self, melody: Melody) -> list[str]:
        """The corpus melodies that were left out when this one, or a forebear, was composed."""
        rows = self._store.rows(
            "with recursive line as (select * from melodies where name = ?"
            " union select m.* from melodies m join line on m.id = line.parent)"
            " select value from line, json_each(line.origin, '$.left_out')",
            melody.name,
        )
        return [row["value"] for row in rows]

    def _insert(self, model: Model, corpus: str) -> None:
        row = {"name": model.name, "corpus": corpus, "system": json.dumps(asdict(model.system))}
        with self._store.write() as db:
            owner = db.table("models").insert(row | {"weights": model.weights}).last_pk
            rows = ({"model": owner, **pack(melody)} for melody in model.corpus_melodies)
            db.table("model_melodies").insert_all(rows)

    def _load(self, name: str, number: int | None) -> Model:
        if row := self._row(name):
            rows = self._store.rows(
                "select * from model_melodies where model = ? order by id", number
            )
            system = System(**json.loads(row["system"]))
            return self._model(system, [unpack(each) for each in rows], name, row["weights"])
        system, melodies = SYSTEMS[name], self._session.corpora.melodies(BUILT_IN_CORPUS)
        if not system.learned:
            return self._model(system, melodies, name)
        # Every new session starts on this model, so its weights are trained once for them all.
        mark = zlib.crc32(
            repr([*map(pack, melodies)]).encode(), cache.edition(cache.ENGINE, "model/**/*.py")
        )
        file = cache.cache_file("models", f"{name}-{mark:08x}.npz")
        with suppress(OSError, DescantError):
            return self._model(system, melodies, name, file.read_bytes())
        model = self._model(system, melodies, name)
        cache.keep(file, model.weights or b"")
        return model

    def _model(
        self, system: System, melodies: Sequence[Melody], name: str, weights: bytes | None = None
    ) -> Model:
        warm_up(self._session.progress)
        return Model(system, melodies, name, weights, self._session.progress)
