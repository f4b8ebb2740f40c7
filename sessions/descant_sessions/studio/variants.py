"""The tree of saved melodies that grows from the one that was opened."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from descant_engine.errors import DescantError
from descant_engine.music import Melody
from descant_sessions.packing import pack, unpack
from descant_sessions.store import Row
from descant_sessions.studio.sketch import Sketch

if TYPE_CHECKING:
    from descant_sessions.composer import Composition
    from descant_sessions.session import Session
    from descant_sessions.studio.studio import Studio


class Variant(NamedTuple):
    id: int
    name: str
    depth: int
    starred: bool
    rating: int | None
    model: str | None
    """None for the original and for edits by hand."""
    seed: int | None
    bits_per_note: float | None
    score: float | None = None
    """Once ranked: the points lost, or the rating predicted."""


class Variants:
    def __init__(self, session: "Session", studio: "Studio") -> None:
        self._session, self._store, self._studio = session, session.store, studio

    def tree(self, sketch: Sketch) -> list[Variant]:
        """The sketch's whole family, each variant after its parent."""
        if not (root := self._root(sketch)):
            return []
        rows = self._store.rows(
            "with recursive family (id) as"
            " (select ? union select m.id from melodies m join family f on m.parent = f.id)"
            " select m.id, m.name, m.parent, m.starred, q.rating,"
            " json_extract(m.origin, '$.model', '$.seed', '$.bits_per_note') as making"
            " from family join melodies m using (id)"
            " left join quick_ratings q on q.notes = m.notes order by m.id desc",
            root["id"],
        )
        children = defaultdict(list)
        for row in rows:
            children[row["parent"]].append(row)
        tree, waiting = [], [(row, 0) for row in children[None]]
        while waiting:
            row, depth = waiting.pop()
            marks = bool(row["starred"]), row["rating"]
            tree.append(Variant(row["id"], row["name"], depth, *marks, *json.loads(row["making"])))
            waiting += [(child, depth + 1) for child in children[row["id"]]]
        return tree

    def original(self, sketch: Sketch) -> Melody:
        root = self._root(sketch)
        return unpack(root) if root else sketch.melody

    def name(self, variant: int | None) -> str | None:
        row = self._store.row("select name from melodies where id = ?", variant)
        return row["name"] if row else None

    def number(self, name: str) -> int | None:
        row = self._store.row("select id from melodies where name = ?", name)
        return row["id"] if row else None

    def plant(self, melody: Melody, source: str | None, part: int | None) -> int | None:
        """Save a melody as the root of a tree, unless it is one already."""
        # However it is edited from now on, a model that has learned it must leave it out.
        packed, origin = pack(melody), {"source": source, "part": part, "left_out": [melody.name]}
        with self._store.write() as db:
            known = self._store.row(
                "select name from melodies where parent is null and notes = ? and heading = ?"
                " and json_extract(origin, '$.source') is ?",
                *(packed["notes"], packed["heading"], source),
            )
            name = known["name"] if known else self._session.melodies.save(melody, origin).name
            # What the shell composed from the same base belongs in the same tree.
            db.execute(
                "update melodies set parent = (select id from melodies where name = ?1)"
                " where parent is null and json_extract(origin, '$.base_pitches') = json(?2)"
                " and heading = ?3 and name != ?1",
                [name, json.dumps(melody.pitches.tolist()), packed["heading"]],
            )
            return self.number(name)

    def make(self, count: int, only: Sequence[int] = ()) -> list["Composition"]:
        """Compose variants of the current melody, or of some of its notes, and open the first."""
        studio = self._studio
        self.keep()
        sketch = studio.sketch
        made = self._compose(sketch, count, only, save=True)
        with studio.lock:
            # Anyone who went on editing meanwhile is left where they are.
            if studio.sketch.number == sketch.number and not studio.sampler.running:
                first = made[0].melody
                opened = replace(sketch.holding(first), variant=self.number(first.name))
                studio.book.add(opened, f"open {first.name}")
        return made

    def try_out(self, count: int, only: Sequence[int] = ()) -> list["Composition"]:
        """Run several chains and save nothing, to see whether they converge."""
        self._studio.sampler.pause()
        return self._compose(self._studio.sketch, count, only, save=False)

    def keep(self) -> str:
        """Save the current melody in the tree, if it is not there. Returns its name."""
        self._studio.sampler.pause()
        sketch = self._studio.sketch
        if sketch.kept:
            return sketch.melody.name
        packed = pack(sketch.melody)
        twin = self._store.row(
            "select name from melodies where (parent = ?1 or id = ?2 or parent = ?2)"
            " and notes = ?3 and heading = ?4",
            *(sketch.variant, sketch.chain and sketch.chain.variant),
            *(packed["notes"], packed["heading"]),
        )
        name: str | None = twin["name"] if twin else self._studio.sampler.save(sketch)
        with self._store.write():
            if name is None:
                parent = self.name(sketch.variant)
                name = self._session.melodies.save(sketch.melody, {"edited": True}, parent).name
            self._studio.book.file_under(sketch, self.number(name) or 0)
        return name

    def star(self, name: str | None = None, starred: bool | None = None) -> tuple[str, bool]:
        """Star or unstar a saved melody, by default the current one, and by default the opposite
        of what it is. Returns its name and whether it is now starred."""
        name = name or self.keep()
        if starred is None:
            starred = not self._session.melodies.saved(name).starred
        self._session.melodies.star(name, starred)
        return name, starred

    def ranked(self, sketch: Sketch, by: str = "paper") -> list[Variant]:
        """The sketch's family, the best first: by the paper's weights, or by the user's ratings."""
        tree = {variant.name: variant for variant in self.tree(sketch)}
        best = self._session.studies.rank(list(tree), self._studio.advice.corpus(sketch), by)
        return [
            tree[one.melody.name]._replace(
                score=one.points_lost if by == "paper" else one.predicted
            )
            for one in best
        ]

    def delete(self, name: str) -> None:
        """Delete a variant. Its children, and any sketch of it, pass to its parent."""
        with self._studio.lock, self._store.write() as db:
            row = self._store.row("select id, parent from melodies where name = ?", name)
            if not (row and row["parent"]):
                raise DescantError("The original stays. To delete it, use the Library.")
            if self._studio.sketch.variant == row["id"]:
                self._studio.open(self.name(row["parent"]) or "")
            db.execute("update melodies set parent = :parent where parent = :id", row)
            db.execute("update sketches set variant = :parent where variant = :id", row)
            db.execute("delete from melodies where id = :id", row)

    def related(self, one: Sketch, other: Sketch) -> bool:
        roots = self._root(one), self._root(other)
        return bool(roots[0] and roots[1] and roots[0]["id"] == roots[1]["id"])

    def _compose(
        self, sketch: Sketch, count: int, only: Sequence[int], save: bool
    ) -> list["Composition"]:
        self._studio.advice.model(sketch)
        settings, original = replace(sketch.settings, only=tuple(only)), self.original(sketch)
        return self._session.composer.compose(
            sketch.melody, sketch.model, settings, sketch.seed, count, [original], save
        )

    def _root(self, sketch: Sketch) -> Row | None:
        return self._store.row(
            "with recursive line (id, parent) as (select id, parent from melodies where id = ?"
            " union select m.id, m.parent from melodies m join line on m.id = line.parent)"
            " select m.* from line join melodies m using (id) where line.parent is null",
            sketch.variant,
        )
