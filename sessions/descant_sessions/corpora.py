"""Named collections of melodies to learn from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from descant_engine.errors import DescantError, unknown
from descant_engine.inference import Choices
from descant_engine.music import Melody
from descant_engine.parallel import map_processes
from descant_sessions import built_in
from descant_sessions.importing import Outcome, gather, try_file
from descant_sessions.names import check_name
from descant_sessions.packing import NOTE, pack, unpack

if TYPE_CHECKING:
    from descant_sessions.session import Session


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
    def __init__(self, session: "Session") -> None:
        self._session, self._store = session, session.store

    def names(self) -> list[str]:
        own = self._store.rows("select name from corpora order by name")
        return [*built_in.ABOUT, *(row["name"] for row in own)]

    def melodies(self, corpus: str) -> list[Melody]:
        """A corpus's melodies, in the order they were added."""
        if built_in.covers(corpus):
            return built_in.melodies(corpus, self._session.progress)
        sql = "select * from corpus_melodies where corpus = ? order by id"
        return [unpack(row) for row in self._store.rows(sql, self._id(corpus))]

    def melody(self, corpus: str, name: str) -> Melody:
        if built_in.covers(corpus):
            found = built_in.melody(corpus, name, self._session.progress)
        else:
            sql = "select * from corpus_melodies where corpus = ? and name = ?"
            row = self._store.row(sql, self._id(corpus), name)
            found = unpack(row) if row else None
        if found is None:
            others = (f"{corpus}/{melody.name}" for melody in self.melodies(corpus))
            raise unknown("melody", f"{corpus}/{name}", others)
        return found

    def file_of(self, corpus: str, name: str) -> Path | None:
        """Where an imported melody came from. It is kept as a URI: a path need not be text."""
        from urllib.request import url2pathname

        row = self._store.row(
            "select source from corpus_melodies m join corpora c on c.id = m.corpus"
            " where c.name = ? and m.name = ? and source != ''",
            corpus,
            name,
        )
        return Path(url2pathname(row["source"].removeprefix("file://"))) if row else None

    def add(
        self, corpus: str, paths: Iterable[Path | str], choices: Choices | None = None
    ) -> Addition:
        """Read files, folders and globs into a new or an existing corpus."""
        self._check_own(corpus)
        files, ignored = gather(paths)
        if not files:
            raise DescantError("There are no MIDI, MusicXML, kern, ABC, MEI or CSV files there.")
        work = partial(try_file, choices or Choices())
        outcomes = map_processes(work, files, "Reading files", self._session.progress)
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
        self._check_own(corpus)
        self._put(corpus, [("", melody) for melody in melodies])

    def rename(self, corpus: str, name: str) -> None:
        self._check_own(corpus)
        self._check_own(name)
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
        self._check_own(corpus)
        with self._store.write() as db:
            self.melody(corpus, name)
            sql = "delete from corpus_melodies where corpus = ? and name = ?"
            db.execute(sql, [self._id(corpus), name])

    def collections(self) -> list[CorpusEntry]:
        """The parts of Essen that can be used as corpora."""
        return [self._built_in(name) for name in built_in.collections()]

    def _built_in(self, name: str) -> CorpusEntry:
        about = built_in.ABOUT[name.partition(":")[0]]
        return CorpusEntry(name, *built_in.size(name, self._session.progress), True, about)

    def _put(self, corpus: str, sources: list[tuple[str, Melody]]) -> tuple[list[Melody], int]:
        """A melody from the same file with the same pitches takes the place of its old reading."""
        with self._store.write() as db:
            db.execute("insert or ignore into corpora (name) values (?)", [corpus])
            owner = self._id(corpus)
            old = self._store.rows("select * from corpus_melodies where corpus = ?", owner)
            earlier = defaultdict(list)
            for row in old:
                earlier[row["source"], unpack(row).pitches.tobytes()].append(row["name"])
            taken, copies = {row["name"] for row in old}, Counter[str]()
            stored, rows, replaced = [], [], 0
            for source, melody in sources:
                name = melody.name
                if source and (same := earlier[source, melody.pitches.tobytes()]):
                    name, replaced = same.pop(0), replaced + 1
                else:
                    while name in taken:
                        copies[melody.name] += 1
                        name = f"{melody.name}-{copies[melody.name] + 1}"
                    taken.add(name)
                stored.append(replace(melody, name=name))
                rows.append({**pack(stored[-1]), "corpus": owner, "source": source})
            db.conn.executemany(
                "insert into corpus_melodies (corpus, name, heading, notes, source)"
                " values (:corpus, :name, :heading, :notes, :source) on conflict (corpus, name)"
                " do update set heading = excluded.heading, notes = excluded.notes",
                rows,
            )
        return stored, replaced

    def _id(self, corpus: str) -> int:
        if row := self._store.row("select id from corpora where name = ?", corpus):
            return int(row["id"])
        raise unknown("corpus", corpus, self.names())

    def _check_own(self, corpus: str) -> None:
        check_name(corpus)
        if built_in.covers(corpus):
            raise DescantError(f"'{corpus}' is built in and cannot be changed. Use another name.")

    # Last, because it hides the built-in `list` from the annotations after it.
    def list(self) -> Sequence[CorpusEntry]:
        own = self._store.rows(
            "select c.name, count(m.id) as melodies, coalesce(sum(length(notes)), 0) / ? as notes"
            " from corpora c left join corpus_melodies m on m.corpus = c.id"
            " group by c.id order by c.name",
            NOTE.itemsize,
        )
        return [*map(self._built_in, built_in.ABOUT), *(CorpusEntry(**row) for row in own)]
