"""Named collections of melodies to learn from."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from descant_engine.errors import DescantError, unknown
from descant_engine.inference import Choices
from descant_engine.music import Melody
from descant_engine.parallel import map_processes
from descant_engine.paths import located
from descant_engine.plain_text import plain, plain_line
from descant_engine.progress import Progress
from descant_sessions import built_in
from descant_sessions.accompaniments import Accompaniments
from descant_sessions.importing import Outcome, gather, try_file
from descant_sessions.names import check_name
from descant_sessions.packing import unpack
from descant_sessions.store import Row, Store

UPSERT = """
    insert into corpus_melodies
        (corpus, name, source, timeline, header, notes, accompaniment, length)
    values (:corpus, :name, :source, :timeline, :header, :notes, :accompaniment, :length)
    on conflict (corpus, name) do update set (timeline, header, notes, accompaniment, length)
        = (:timeline, :header, :notes, :accompaniment, :length)
"""


@dataclass(frozen=True)
class CorpusEntry:
    name: str
    melodies: int
    notes: int | None
    """None for Essen until it is first used."""
    built_in: bool = False
    about: str = ""


@dataclass(frozen=True)
class Addition:
    """The report of `Corpora.add`. Its melodies have the names that they were stored under."""

    corpus: str
    read: Sequence[Outcome]
    failed: Sequence[Outcome]
    ignored: Sequence[Path]
    """Files in the folders that are not of a kind that Descant reads."""
    replaced: int
    """Melodies that had been added from the same file before."""

    @property
    def inferred(self) -> Counter[str]:
        """For each subject, such as the key, the number of melodies whose file left it open."""
        made = (r.decisions.items() for one in self.read for r in one.readings)
        return Counter(what for pairs in made for what, d in pairs if d.source == "inferred")


class Corpora:
    def __init__(self, store: Store, accompaniments: Accompaniments, progress: Progress) -> None:
        self._store, self._accompaniments, self._progress = store, accompaniments, progress

    def __contains__(self, corpus: str) -> bool:
        return built_in.covers(corpus) or self._find(corpus) is not None

    def names(self) -> list[str]:
        own = self._store.rows("select name from corpora order by name")
        return [*built_in.ABOUT, *(row["name"] for row in own)]

    def melodies(self, corpus: str, accompanied: bool = True) -> list[Melody]:
        """In the order they were added. They open faster without their other parts."""
        if built_in.covers(corpus):
            return built_in.melodies(corpus, self._progress, accompanied)
        sql = "select * from corpus_melodies where corpus = ? order by id"
        rows = self._store.rows(sql, self._id(corpus))
        return self._accompaniments.unpack(rows) if accompanied else unpack(rows)

    def melody(self, corpus: str, name: str) -> Melody:
        if built_in.covers(corpus):
            found = built_in.melodies(corpus, self._progress, name=name)
        else:
            sql = "select * from corpus_melodies where corpus = ? and name = ?"
            found = self._accompaniments.unpack(
                self._store.rows(sql, self._id(corpus), plain(name))
            )
        if not found:
            others = (f"{corpus}/{melody.name}" for melody in self.melodies(corpus, False))
            raise unknown("melody", f"{corpus}/{name}", others)
        return found[0]

    def addresses(self) -> list[str]:
        """`corpus/name` for each melody that is not built in."""
        sql = "select c.name || '/' || m.name as address from corpus_melodies m join corpora c"
        return [row["address"] for row in self._store.rows(f"{sql} on c.id = m.corpus")]

    def id_at(self, address: str) -> int | None:
        """The id of the melody at `corpus/name`, if it is stored."""
        corpus, _, name = address.partition("/")
        sql = "select id from corpus_melodies where corpus = ? and name = ?"
        row = self._store.row(sql, self._find(corpus), plain(name))
        return row["id"] if row else None

    def revision(self, corpus: str) -> tuple[int, ...]:
        """Changes whenever the melodies under this name do."""
        row = self._store.row("select id, revision from corpora where id = ?", self._find(corpus))
        return tuple(row.values()) if row else ()

    def add(
        self, corpus: str, paths: Iterable[Path | str], choices: Choices | None = None
    ) -> Addition:
        """Read files, folders and globs into a new or an existing corpus."""
        corpus = self._check_own(corpus)
        files, ignored = gather(map(located, paths))
        if not files:
            raise DescantError("There are no MIDI, MusicXML, kern, ABC, MEI or CSV files there.")
        work = partial(try_file, choices or Choices())
        outcomes = map_processes(work, files, "Reading files", self._progress)
        read = [outcome for outcome in outcomes if not outcome.failure]
        failed = [outcome for outcome in outcomes if outcome.failure]
        if not read:
            rest = f" The other {len(failed) - 1} could not be read either." * (len(failed) > 1)
            raise DescantError(f"{failed[0].path}: {failed[0].failure}{rest}")
        sources = [(one.path.resolve().as_uri(), r.melody) for one in read for r in one.readings]
        stored, replaced = self._put(corpus, sources)
        renamed = iter(stored)
        read = [
            replace(one, readings=[replace(r, melody=next(renamed)) for r in one.readings])
            for one in read
        ]
        return Addition(corpus, read, failed, ignored, replaced)

    def create(self, corpus: str, melodies: Sequence[Melody]) -> None:
        """Store melodies that are already in memory, in a new or an existing corpus."""
        named = [("", replace(melody, name=plain_line(melody.name))) for melody in melodies]
        self._put(self._check_own(corpus), named)

    def rename(self, corpus: str, name: str) -> None:
        corpus, name = self._check_own(corpus), self._check_own(name)
        with self._store.write() as db:
            if name != corpus and name in self.names():
                raise DescantError(f"There is already a corpus named '{name}'.")
            db.execute("update corpora set name = ? where id = ?", [name, self._id(corpus)])

    def delete(self, corpus: str) -> None:
        """Models that were trained on it are kept."""
        self._check_own(corpus)
        with self._store.write() as db:
            db.execute("delete from corpora where id = ?", [self._id(corpus)])

    def remove(self, corpus: str, name: str) -> None:
        """Take one melody out."""
        corpus = self._check_own(corpus)
        with self._store.write() as db:
            name = self.melody(corpus, name).name
            sql = "delete from corpus_melodies where corpus = ? and name = ?"
            db.execute(sql, [self._id(corpus), name])
            db.execute("update corpora set revision = revision + 1 where name = ?", [corpus])

    def collections(self) -> list[CorpusEntry]:
        """The parts of Essen that can be used as corpora."""
        return [self._built_in(name) for name in built_in.collections()]

    def _built_in(self, name: str) -> CorpusEntry:
        about = built_in.ABOUT[name.partition(":")[0]]
        return CorpusEntry(name, *built_in.size(name, self._progress), True, about)

    def _put(self, corpus: str, sources: list[tuple[str, Melody]]) -> tuple[list[Melody], int]:
        """What came from these files before is replaced. A melody read again keeps its name."""
        with self._store.write() as db:
            db.execute("insert or ignore into corpora (name) values (?)", [corpus])
            owner, files = self._id(corpus), {source for source, _ in sources if source}
            db.execute("update corpora set revision = revision + 1 where id = ?", [owner])
            sql = "select id, name, source from corpus_melodies where corpus = ? order by id"
            rows = self._store.rows(sql, owner)
            old = [row for row in rows if row["source"] in files]
            earlier = _earlier_names(sources, old)
            gone = {row["name"] for row in old} - {*earlier}
            sql = "delete from corpus_melodies where corpus = ? and name = ?"
            db.conn.executemany(sql, [(owner, name) for name in gone])
            taken, copies, stored = {row["name"] for row in rows} - gone, Counter[str](), []
            for (source, melody), known in zip(sources, earlier, strict=True):
                name = known or melody.name
                while not known and name in taken:
                    copies[melody.name] += 1
                    name = f"{melody.name}-{copies[melody.name] + 1}"
                taken.add(name)
                stored.append(replace(melody, name=name))
                row = self._accompaniments.pack(stored[-1])
                db.conn.execute(
                    UPSERT, row | {"corpus": owner, "source": source, "length": len(melody)}
                )
        return stored, len(old)

    def _find(self, corpus: str) -> int | None:
        return self._store.id_of("corpora", plain(corpus))

    def _id(self, corpus: str) -> int:
        if found := self._find(corpus):
            return found
        raise unknown("corpus", corpus, self.names())

    def _check_own(self, corpus: str) -> str:
        if built_in.covers(corpus):
            raise DescantError(f"'{corpus}' is built in and cannot be changed. Use another name.")
        return check_name(corpus)

    # Last, because it hides the built-in `list` from the annotations after it.
    def list(self) -> Sequence[CorpusEntry]:
        own = self._store.rows(
            "select c.name, count(m.id) as melodies, coalesce(sum(m.length), 0) as notes"
            " from corpora c left join corpus_melodies m on m.corpus = c.id"
            " group by c.id order by c.name",
        )
        return [*map(self._built_in, built_in.ABOUT), *(CorpusEntry(**row) for row in own)]


def _earlier_names(sources: list[tuple[str, Melody]], old: list[Row]) -> list[str | None]:
    """The name that each melody had from the same file: its own, or that with a number added."""
    unclaimed = {(row["source"], row["name"]): row["name"] for row in old}
    exact = [unclaimed.pop((source, melody.name), None) for source, melody in sources]
    numbered = defaultdict[tuple[str, str], deque[str]](deque)
    for source, name in unclaimed:
        numbered[source, re.sub(r"-\d+$", "", name)].append(name)
    queues = (numbered[source, melody.name] for source, melody in sources)
    return [
        name or (queue.popleft() if queue else None)
        for name, queue in zip(exact, queues, strict=True)
    ]
