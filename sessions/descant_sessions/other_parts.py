"""Format 1 looked a variant's other parts up in its source. An upgraded session takes them in."""

from contextlib import suppress
from dataclasses import replace
from urllib.request import url2pathname

from descant_engine.errors import DescantError
from descant_engine.inference import Choices
from descant_engine.music import Accompaniment, Melody
from descant_sessions.accompaniments import Accompaniments
from descant_sessions.damage import FAULTS
from descant_sessions.melodies import Melodies
from descant_sessions.packing import unpack
from descant_sessions.saved import Saved, SavedMelodies
from descant_sessions.store import Row, Store


def restore_other_parts(
    store: Store, accompaniments: Accompaniments, saved: SavedMelodies, melodies: Melodies
) -> None:
    """A tree of variants whose source has gone or changed stays unaccompanied."""
    sources: dict[object, list[Melody]] = {}
    for root in saved.all():
        with suppress(DescantError, *FAULTS):
            if root.parent or not (name := _source(store, root)):
                continue
            if (wanted := (name, root.origin.get("part"))) not in sources:
                sources[wanted] = []
                sources[wanted] = [r.melody for r in melodies.read(name, Choices(part=wanted[1]))]
            base = root.melody.with_pitches(root.origin.get("base_pitches", root.melody.pitches))
            for found in sources[wanted]:
                if found.accompaniment and found.same_notes(base):
                    _give(store, accompaniments, saved.family(root), base, found.accompaniment)
                    break


def _source(store: Store, root: Saved) -> str | None:
    name: str = root.origin.get("base") or root.origin.get("source") or ""
    row = store.row(
        "select c.source from melodies m join corpus_melodies c on c.id = m.corpus_melody"
        " where m.id = ?",
        root.id,
    )
    return url2pathname(row["source"].removeprefix("file://")) if row else name


def _give(
    store: Store,
    accompaniments: Accompaniments,
    family: list[Row],
    base: Melody,
    parts: Accompaniment,
) -> None:
    """To each variant and sketch that is still in the base's key and metre."""
    with store.write() as db:
        key = accompaniments.pack(replace(base, accompaniment=parts))["accompaniment"]
        for member in family:
            for table, column in (("melodies", "id"), ("sketches", "variant")):
                rows = store.rows(f"select * from {table} where {column} = ?", member["id"])
                for row, melody in zip(rows, unpack(rows), strict=True):
                    if (melody.key, melody.bars.changes) == (base.key, base.bars.changes):
                        sql = f"update {table} set accompaniment = ? where id = ?"
                        db.execute(sql, [key, row["id"]])
