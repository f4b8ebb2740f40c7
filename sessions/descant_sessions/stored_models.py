"""The models in a session. Each has its own copy of its melodies, so it outlives its corpus."""

import json
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from descant_engine.errors import DescantError, unknown
from descant_engine.model.systems import BUILT_IN, DEFAULT, SHIPPED, SYSTEMS, System
from descant_engine.music import Melody
from descant_sessions.damage import decoding, require
from descant_sessions.names import check_name
from descant_sessions.packing import pack, unpack
from descant_sessions.store import Store

if TYPE_CHECKING:
    from descant_engine.model.model import Model

BUILT_IN_CORPUS = "chorales"
NO_CORPUS = "built in"


@dataclass(frozen=True)
class ModelEntry:
    name: str
    corpus: str
    """A deleted corpus goes by the name that it had when the model was trained."""
    system: System
    bits_per_note: float | None = None
    stored: bool = False
    """Models A to E, on the chorales, are always on offer. They are stored once they are used."""


class StoredModels:
    def __init__(self, store: Store) -> None:
        self._store = store

    def entries(self) -> list[ModelEntry]:
        entries = {name: ModelEntry(name, BUILT_IN_CORPUS, each) for name, each in SYSTEMS.items()}
        entries |= {name: ModelEntry(name, NO_CORPUS, each) for name, each in SHIPPED.items()}
        for row in self._store.rows(
            "select m.name, coalesce(c.name, corpus_name) as corpus, system, bits_per_note"
            " from models m left join corpora c on c.id = m.corpus order by m.id"
        ):
            with decoding(f"Model '{row['name']}'"):
                system = System(**json.loads(row["system"]))
                require(not system.shipped)
            name = row["name"]
            entries[name] = ModelEntry(name, row["corpus"], system, row["bits_per_note"], True)
        return list(entries.values())

    def entry(self, name: str | None = None) -> ModelEntry:
        """A model's description. With no name, System E's."""
        entries, name = {entry.name: entry for entry in self.entries()}, name or DEFAULT
        built_in = {each.casefold(): entries[each] for each in BUILT_IN}
        if found := entries.get(name) or built_in.get(name.casefold()):
            return found
        raise unknown("model", name, entries)

    def revision(self, name: str) -> tuple[int, ...]:
        """Changes whenever the model under this name does. Empty if it is not stored."""
        row = self._store.row("select id, revision from models where name = ?", name)
        return tuple(row.values()) if row else ()

    def melodies(self, name: str) -> list[Melody]:
        """A built-in style keeps none, so some of its own making stand for it."""
        if name in SHIPPED and not self.revision(name):
            from descant_engine.compose.invention import examples

            return examples(name)
        sql = "select * from model_melodies where model = ? order by id"
        return unpack(self._store.rows(sql, self._store.id_of("models", name)))

    def weights(self, name: str) -> bytes | None:
        sql = "select cast(weights as blob) as weights from models where name = ?"
        row = self._store.row(sql, name)
        return row["weights"] if row else None

    def check_free(self, name: str, force: bool = False) -> None:
        check_name(name)
        if not force and self.revision(name):
            raise DescantError(
                f"There is already a model '{name}'. Choose another name, or --force."
            )

    def put(self, model: "Model", corpus: str, force: bool = False) -> None:
        """A model that takes another's place takes its id, so what used that one uses this."""
        system = json.dumps(asdict(model.system))
        with self._store.write() as db:
            self.check_free(model.name, force)
            db.execute(
                "insert into models (name, corpus, corpus_name, system, weights)"
                " values (?1, ?2, ?3, ?4, ?5) on conflict (name) do update"
                " set (corpus, corpus_name, system, weights, bits_per_note, revision)"
                " = (?2, ?3, ?4, ?5, null, revision + 1)",
                [model.name, self._store.id_of("corpora", corpus), corpus, system, model.weights],
            )
            owner = self._store.id_of("models", model.name)
            db.execute("delete from model_melodies where model = ?", [owner])
            db.conn.executemany(
                "insert into model_melodies (model, name, timeline, notes)"
                " values (:model, :name, :timeline, :notes)",
                ({"model": owner, **pack(melody)} for melody in model.corpus_melodies),
            )

    def keep(self, model: "Model") -> None:
        """Store a built-in model, so that what it has composed can always be composed again."""
        with self._store.write():
            if model.name in SYSTEMS and not self.revision(model.name):
                self.put(model, BUILT_IN_CORPUS)

    def note_figure(self, model: "Model", bits: float) -> None:
        with self._store.write() as db:
            self.keep(model)
            db.execute("update models set bits_per_note = ? where name = ?", [bits, model.name])

    def note_weights(self, model: "Model", revision: tuple[int, ...]) -> None:
        if revision:
            with self._store.write() as db:
                sql = "update models set weights = ? where id = ? and revision = ?"
                db.execute(sql, [model.weights, *revision])

    def rename(self, name: str, new_name: str) -> None:
        with self._store.write() as db:
            name = self._stored(name)
            self.check_free(new_name)
            db.execute("update models set name = ? where name = ?", [new_name, name])

    def delete(self, name: str) -> None:
        with self._store.write() as db:
            db.execute("delete from models where name = ?", [self._stored(name)])

    def _stored(self, name: str) -> str:
        entry = self.entry(name)
        if not entry.stored:
            raise DescantError(f"Model {entry.name} is built in.")
        return entry.name
