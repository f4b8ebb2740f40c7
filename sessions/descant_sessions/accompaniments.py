"""The other parts of stored melodies. Each set is kept once, for as long as a row refers to it."""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from weakref import WeakKeyDictionary

from descant_engine.errors import DescantError
from descant_engine.music import Accompaniment, Melody
from descant_sessions import packing
from descant_sessions.store import Row, Store

_ids: WeakKeyDictionary[Accompaniment, str] = WeakKeyDictionary()


class Accompaniments:
    def __init__(self, store: Store) -> None:
        self._store = store
        # An id is a hash of the content, so what it once gave is never stale.
        self._get = lru_cache(maxsize=16)(self._load)

    def pack(self, melody: Melody) -> Row:
        """A melody's row. Call it in the transaction that inserts the row, just before that."""
        parts, key = melody.accompaniment, _id(melody.accompaniment)
        row = packing.pack(melody) | {"accompaniment": key}
        new = parts and not self._store.row("select 1 from accompaniments where id = ?", key)
        content = packing.pack_accompaniment(parts) if parts and new else None
        try:  # One row that cannot be read back would shut its whole corpus.
            packing.unpack([row | {"accompaniment": content}], packing.unpack_accompaniment)
        except DescantError as error:
            raise DescantError(
                f"'{melody.name}' cannot be stored: a time or a value is out of order or range."
            ) from error
        if content:
            self._store.insert("accompaniments", {"id": key, "content": content})
        return row

    def unpack(self, rows: Sequence[Row]) -> list[Melody]:
        return packing.unpack(rows, self._get)

    def _load(self, key: str) -> Accompaniment:
        (row,) = self._store.rows("select content from accompaniments where id = ?", key)
        found = packing.unpack_accompaniment(row["content"])
        _ids[found] = key
        return found


def same_music(one: Melody, other: Melody) -> bool:
    """Whether two melodies differ in nothing but their names."""
    return (
        (one.timeline, one.header) == (other.timeline, other.header)
        and packing.pack(one)["notes"] == packing.pack(other)["notes"]
        and _id(one.accompaniment) == _id(other.accompaniment)
    )


def _id(accompaniment: Accompaniment | None) -> str | None:
    if accompaniment is None:
        return None
    if accompaniment not in _ids:
        content = packing.pack_accompaniment(accompaniment)
        _ids[accompaniment] = sha256(content.encode()).hexdigest()
    return _ids[accompaniment]
