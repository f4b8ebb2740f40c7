"""Saved melodies, each with what made it and the melody that it is a variant of."""

import json
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from descant_engine.errors import DescantError, unknown
from descant_engine.music import Melody
from descant_engine.plain_text import plain
from descant_sessions.accompaniments import Accompaniments
from descant_sessions.corpora import Corpora
from descant_sessions.damage import FAULTS, decoding
from descant_sessions.names import check_name, name_from
from descant_sessions.packing import fingerprint, unpack
from descant_sessions.store import Row, Store

WITH_NAMES = """
    select m.*, p.name as parent_name, models.name as model_name,
        b.name as saved_base, coalesce(b.name, corpora.name || '/' || c.name) as base_name
    from melodies m
    left join melodies p on p.id = m.parent
    left join melodies b on b.id = m.base
    left join models on models.id = m.model
    left join corpus_melodies c on c.id = m.corpus_melody
    left join corpora on corpora.id = c.corpus
"""
FOREBEARS = """
    with recursive line (id, parent) as (select id, parent from melodies where id = ?
        union select m.id, m.parent from melodies m join line on m.id = line.parent)
    select id from line
"""
FAMILY = """
    with recursive family (id) as
        (select ? union select m.id from melodies m join family f on m.parent = f.id)
    select m.id, m.name, m.parent, m.starred, m.fingerprint,
        coalesce(models.name, json_extract(origin, '$.model'),
            json_extract(origin, '$.harmoniser') || ' chords') as model,
        json_extract(origin, '$.seed') as seed
    from family join melodies m using (id) left join models on models.id = m.model
    order by m.id
"""


@dataclass(frozen=True)
class Saved:
    """A saved melody. Its notes are unpacked only when they are asked for."""

    id: int
    name: str
    parent: str | None
    starred: bool
    _row: Row
    _accompaniments: Accompaniments

    @property
    def melody(self) -> Melody:
        return self._accompaniments.unpack([self._row])[0]

    @property
    def unaccompanied(self) -> Melody:
        """Quicker to unpack."""
        return unpack([self._row])[0]

    @property
    def saved_base(self) -> str | None:
        """The name of its base, if that is a saved melody."""
        return self._row["saved_base"] or None

    @property
    def created(self) -> datetime | None:
        """In local time. None if it was saved by a version of Descant that kept no dates."""
        with suppress(OSError, *FAULTS):
            return datetime.fromtimestamp(self._row["created"])
        return None

    @property
    def origin(self) -> dict[str, Any]:
        """What made it: the model, base, settings and seed, under the names that they have now."""
        with decoding(f"The origin of '{self.name}'"):
            origin = {**json.loads(self._row["origin"])}
        names = {"model": self._row["model_name"], _base_key(origin): self._row["base_name"]}
        return origin | {key: name for key, name in names.items() if name}


class SavedMelodies:
    def __init__(self, store: Store, accompaniments: Accompaniments, corpora: Corpora) -> None:
        self._store, self._accompaniments, self._corpora = store, accompaniments, corpora

    def add(
        self, melody: Melody, origin: Mapping[str, object] | None = None, parent: str | None = None
    ) -> Melody:
        """Keep a melody under its name, numbered if that is taken. Returns it as named."""
        stem, origin = name_from(melody.name), origin or {}
        base = plain(str(origin.get(_base_key(origin)) or ""))
        with self._store.write() as db:
            if self._taken(stem):
                stem = re.sub(r"(?<=.)-\d+$", "", stem)
            sql = "select coalesce(max(number), 0) + 1 from melodies where stem = ?"
            (number,) = db.conn.execute(sql, [stem]).fetchone()
            while self._taken(name := stem if number == 1 else f"{stem}-{number}"):
                number += 1
            melody = replace(melody, name=name)
            row = self._accompaniments.pack(melody) | {
                "stem": stem,
                "number": number,
                "fingerprint": fingerprint(melody),
                "created": time.time(),
                "origin": json.dumps(dict(origin)),
                "parent": self._id(parent) if parent else None,
                "model": self._store.id_of("models", origin.get("model")),
                "base": self._store.id_of("melodies", base),
                "corpus_melody": self._corpora.id_at(base) if "/" in base else None,
            }
            self._store.insert("melodies", row)
        return melody

    def find(self, name: str | None) -> Saved | None:
        return next(iter(self._where("m.name = ?", name and plain(name))), None)

    def get(self, name: str) -> Saved:
        if found := self.find(name):
            return found
        raise unknown("saved melody", name, self.names())

    def by_id(self, number: int | None) -> Saved | None:
        return next(iter(self._where("m.id = ?", number)), None)

    def name_of(self, number: int | None) -> str | None:
        return saved.name if (saved := self.by_id(number)) else None

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._store.id_of("melodies", plain(name)) is not None

    def names(self) -> list[str]:
        return [row["name"] for row in self._store.rows("select name from melodies order by id")]

    def all(self, starred: bool = False) -> Sequence[Saved]:
        """Oldest first, as are the other lists."""
        return self._where("m.starred >= ?", starred)

    def with_notes(self, melody: Melody) -> list[Saved]:
        return self._where("m.fingerprint = ?", fingerprint(melody))

    def lineage(self, number: int | None) -> list[Saved]:
        """A melody and its forebears."""
        return self._where(f"m.id in ({FOREBEARS})", number)

    def root(self, number: int | None) -> Saved | None:
        return next(iter(self._where(f"m.id in ({FOREBEARS} where parent is null)", number)), None)

    def family(self, root: Saved) -> list[Row]:
        """A melody and its descendants, with only what a tree of thousands needs to show."""
        return self._store.rows(FAMILY, root.id)

    def adopt_variants(self, root: Saved) -> None:
        """Become the parent of the parentless melodies that were composed from the same notes."""
        melody = root.melody
        with self._store.write() as db:
            rows = self._store.rows(
                "select * from melodies where parent is null and id != ?"
                " and json_extract(origin, '$.base_pitches') = json(?)",
                *(root.id, json.dumps(melody.pitches.tolist())),
            )
            for row, variant in zip(rows, unpack(rows), strict=True):
                if same_key_and_time(variant, melody):
                    db.execute("update melodies set parent = ? where id = ?", [root.id, row["id"]])

    def rename(self, name: str, new: str) -> None:
        name, new = plain(name), check_name(new)
        with self._store.write():
            if new != name and self._taken(new):
                raise DescantError(f"There is already a melody or a corpus named '{new}'.")
            self._change(name, "update melodies set name = ?, stem = ?, number = 1", new, new)

    def star(self, name: str, starred: bool = True) -> None:
        self._change(name, "update melodies set starred = ?", starred)

    def delete(self, name: str, heir: int | None = None) -> None:
        """Its children pass to `heir`."""
        with self._store.write() as db:
            db.execute("update melodies set parent = ? where parent = ?", [heir, self.get(name).id])
            self._change(name, "delete from melodies")

    def _where(self, condition: str, *values: object) -> list[Saved]:
        return [
            Saved(
                row["id"],
                row["name"],
                row["parent_name"],
                bool(row["starred"]),
                row,
                self._accompaniments,
            )
            for row in self._store.rows(f"{WITH_NAMES} where {condition} order by m.id", *values)
        ]

    def _change(self, name: str, statement: str, *values: object) -> None:
        with self._store.write() as db:
            db.execute(f"{statement} where id = ?", [*values, self.get(name).id])

    def _id(self, name: str) -> int:
        return self._store.id_of("melodies", plain(name)) or self.get(name).id

    def _taken(self, name: str) -> bool:
        return name in self or name in self._corpora


def same_key_and_time(one: Melody, other: Melody) -> bool:
    """All that format 1 kept of a timeline, so that its melodies still know their kin."""
    ours, theirs = ((each.key, each.bars.changes, each.tempo) for each in (one, other))
    return ours == theirs


def _base_key(origin: Mapping[str, object]) -> str:
    return "base" if origin.get("base") else "source"
