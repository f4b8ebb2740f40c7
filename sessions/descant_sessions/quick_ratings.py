"""Ratings given while composing. They are of the notes, under whatever name."""

from typing import NamedTuple

from descant_engine.music import Melody
from descant_sessions.packing import fingerprint, pack, unpack
from descant_sessions.store import Store


class QuickRating(NamedTuple):
    rating: int
    comment: str


class QuickRatings:
    def __init__(self, store: Store) -> None:
        self._store = store

    def put(self, melody: Melody, rating: QuickRating) -> None:
        row = pack(melody) | rating._asdict() | {"fingerprint": fingerprint(melody)}
        self._store.insert("quick_ratings", row, "replace")

    def get(self, melody: Melody) -> QuickRating | None:
        sql = "select rating, comment from quick_ratings where fingerprint = ?"
        row = self._store.row(sql, fingerprint(melody))
        return QuickRating(**row) if row else None

    def by_fingerprint(self) -> dict[bytes, int]:
        rows = self._store.rows("select fingerprint, rating from quick_ratings")
        return {row["fingerprint"]: row["rating"] for row in rows}

    def all(self) -> list[tuple[Melody, int]]:
        rows = self._store.rows("select * from quick_ratings order by id")
        return [(melody, row["rating"]) for melody, row in zip(unpack(rows), rows, strict=True)]

    def revision(self) -> object:
        """Changes whenever a rating does."""
        return self._store.row("select max(id) from quick_ratings")
