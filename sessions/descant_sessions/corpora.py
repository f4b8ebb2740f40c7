"""Named collections of melodies to learn from."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from descant_engine.errors import unknown
from descant_engine.music import Melody
from descant_sessions.packing import pack, unpack

if TYPE_CHECKING:
    from descant_sessions.session import Session


class Corpora:
    def __init__(self, session: "Session") -> None:
        self._store = session.store

    def names(self) -> list[str]:
        return [row["name"] for row in self._store.rows("select name from corpora order by name")]

    def melodies(self, corpus: str) -> list[Melody]:
        """A corpus's melodies, in the order they were added."""
        if corpus not in self.names():
            raise unknown("corpus", corpus, self.names())
        rows = self._store.rows(
            "select m.* from corpus_melodies m join corpora c on c.id = m.corpus"
            " where c.name = ? order by m.id",
            corpus,
        )
        return [unpack(row) for row in rows]

    def create(self, corpus: str, melodies: Sequence[Melody]) -> None:
        """Store melodies that are already in memory."""
        with self._store.write() as db:
            owner = db.table("corpora").insert({"name": corpus}).last_pk
            db.table("corpus_melodies").insert_all({"corpus": owner, **pack(m)} for m in melodies)
