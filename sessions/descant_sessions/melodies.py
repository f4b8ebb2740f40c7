"""Finding the melody that a user names, keeping melodies, and writing them to files."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from descant_engine import formats
from descant_engine.built_in import CHORALES, chorale_score
from descant_engine.errors import DescantError, unknown
from descant_engine.formats import typed
from descant_engine.formats.output import check_output, write_output
from descant_engine.inference import Choices, Reading, interpret
from descant_engine.music import Melody
from descant_sessions import built_in
from descant_sessions.importing import read_file
from descant_sessions.names import check_name
from descant_sessions.packing import pack, unpack
from descant_sessions.store import Row

if TYPE_CHECKING:
    from descant_sessions.session import Session

WITH_PARENTS = (
    "select m.*, p.name as parent_name from melodies m left join melodies p on p.id = m.parent"
)


@dataclass(frozen=True)
class Saved:
    """A saved melody. Its notes are unpacked only when they are asked for."""

    name: str
    parent: str | None
    starred: bool
    _row: Row

    @property
    def melody(self) -> Melody:
        return unpack(self._row)

    @property
    def origin(self) -> dict[str, Any]:
        """What made it: the model, base, settings and seed."""
        return dict(json.loads(self._row["origin"]))


class Melodies:
    def __init__(self, session: "Session") -> None:
        self._session, self._store = session, session.store

    def find(self, name: str | Path | Melody, choices: Choices | None = None) -> Melody:
        """The one melody that a saved name, `corpus/name`, a file or a typed tune stands for."""
        return name if isinstance(name, Melody) else self._only(name, choices).melody

    def keep(self, source: str | Path, name: str, choices: Choices | None = None) -> Reading:
        """Read a melody and save it, so that the choices made need not be made again."""
        check_name(name)
        reading = self._only(source, choices)
        origin = {"source": str(source)} | {what: d.value for what, d in reading.decisions.items()}
        return replace(reading, melody=self.save(replace(reading.melody, name=name), origin))

    def _only(self, name: str | Path, choices: Choices | None) -> Reading:
        first, *others = self.read(name, choices)
        if others:
            one = f"{name}#1" if Path(name).suffix else f"{name}/{first.melody.name}"
            raise DescantError(f"'{name}' holds {len(others) + 1} melodies. Choose one: '{one}'.")
        return first

    def read(self, name: str | Path, choices: Choices | None = None) -> list[Reading]:
        """Every melody under a name, with what was decided. A whole corpus may be named."""
        name, choices = str(name), choices or Choices()
        label = name.encode(errors="replace").decode()  # A path need not be valid text.
        corpus, slash, title = label.partition("/")
        if row := self._store.row("select * from melodies where name = ?", label):
            stored = [unpack(row)]
        elif os.path.isfile(path := os.path.expanduser(name)):  # noqa: PTH111, PTH113
            return read_file(Path(path), choices)
        elif corpus == "chorales" and title in CHORALES and choices.part:
            return [interpret(chorale_score(title), choices)]
        elif (source := name.rpartition("#")[0]) and Path(source).suffix.lower() in formats.READERS:
            return [_pick(read_file(Path(source).expanduser(), choices), name[len(source) + 1 :])]
        elif built_in.covers(corpus) or corpus in self._session.corpora.names():
            corpora = self._session.corpora
            stored = [corpora.melody(corpus, title)] if slash else corpora.melodies(corpus)
        elif score := typed.read(name):
            return [interpret(score, choices)]
        else:
            raise self._not_found(name)
        if choices == Choices():
            return [Reading(melody) for melody in stored]
        return [interpret(melody.score(), choices) for melody in stored]

    def save(
        self, melody: Melody, origin: Mapping[str, object] | None = None, parent: str | None = None
    ) -> Melody:
        """Keep a melody under its name, numbered if that is taken. Returns it as named."""
        stem = " ".join(melody.name.replace("/", "-").split()) or "melody"
        with self._store.write() as db:
            if self._taken(stem):
                stem = re.sub(r"(?<=.)-\d+$", "", stem)
            sql = "select coalesce(max(number), 0) + 1 from melodies where stem = ?"
            (number,) = db.execute(sql, [stem]).fetchone()
            while self._taken(name := stem if number == 1 else f"{stem}-{number}"):
                number += 1
            melody = replace(melody, name=name)
            db.execute(
                "insert into melodies (name, stem, number, heading, notes, origin, parent) values"
                " (:name, :stem, :number, :heading, :notes, :origin, :parent)",
                pack(melody)
                | {"stem": stem, "number": number, "origin": json.dumps(dict(origin or {}))}
                | {"parent": self.saved(parent)._row["id"] if parent else None},
            )
        return melody

    def saved(self, name: str) -> Saved:
        if row := self._store.row(f"{WITH_PARENTS} where m.name = ?", name):
            return _saved(row)
        raise unknown("saved melody", name, self.names())

    def names(self) -> list[str]:
        return [row["name"] for row in self._store.rows("select name from melodies order by id")]

    def origin(self, name: str) -> dict[str, Any]:
        return self.saved(name).origin

    def rename(self, name: str, new: str) -> None:
        check_name(new)
        with self._store.write():
            if new != name and self._taken(new):
                raise DescantError(f"There is already a melody or a corpus named '{new}'.")
            self._change(name, "update melodies set name = ?, stem = ?, number = 1", new, new)

    def star(self, name: str, starred: bool = True) -> None:
        self._change(name, "update melodies set starred = ?", starred)

    def delete(self, name: str) -> None:
        self._change(name, "delete from melodies")

    def export(
        self,
        names: str | Melody | Iterable[str | Melody],
        path: Path | str,
        force: bool = False,
        choices: Choices | None = None,
        suffix: str | None = None,
    ) -> list[Path]:
        """Write one file of the kind that `path` ends in, or, given a suffix, a folder of them."""
        path, melodies = Path(path).expanduser(), []
        for name in [names] if isinstance(names, str | Melody) else names:
            found = [Reading(name)] if isinstance(name, Melody) else self.read(name, choices)
            melodies += [reading.melody for reading in found]
        melodies = _distinct(melodies, file_names=bool(suffix))
        if suffix and path.suffix.lower() != suffix:
            files = {path / f"{_file_name(melody.name)}{suffix}": [melody] for melody in melodies}
        else:
            files = {path: melodies}
        for file in files:
            check_output(file, force)
        contents = {file: formats.render(held, file.suffix) for file, held in files.items()}
        for done, (file, content) in enumerate(contents.items(), 1):
            write_output(file, content, force)
            self._session.progress("Writing files", done, len(files))
        return [*files]

    def _change(self, name: str, statement: str, *values: object) -> None:
        with self._store.write() as db:
            db.execute(f"{statement} where id = ?", [*values, self.saved(name)._row["id"]])

    def _taken(self, name: str) -> bool:
        sql = "select 1 from melodies where name = ?1 union select 1 from corpora where name = ?1"
        return built_in.covers(name) or self._store.row(sql, name) is not None

    def _not_found(self, name: str) -> DescantError:
        if os.path.isdir(name):  # noqa: PTH112
            return DescantError(f"{name} is a folder. Read it with: corpus add NAME {name}")
        if Path(name).suffix.lower() in formats.READERS:
            return DescantError(f"{name}: No such file or directory.")
        own = self._store.rows(
            "select c.name || '/' || m.name as name"
            " from corpus_melodies m join corpora c on c.id = m.corpus"
        )
        chorales = [f"chorales/{title}" for title in CHORALES]
        return unknown("melody", name, [*self.names(), *(row["name"] for row in own), *chorales])

    # Last, because it hides the built-in `list` from the annotations after it.
    def list(self, starred: bool = False) -> Sequence[Saved]:
        """Saved melodies, oldest first."""
        rows = self._store.rows(f"{WITH_PARENTS} where m.starred >= ? order by m.id", starred)
        return [_saved(row) for row in rows]


def _saved(row: Row) -> Saved:
    return Saved(row["name"], row["parent_name"], bool(row["starred"]), row)


def _pick(readings: list[Reading], wanted: str) -> Reading:
    """A file's melody, by its name or else its number."""
    named = {str(number): reading for number, reading in enumerate(readings, 1)}
    named |= {reading.melody.name: reading for reading in reversed(readings)}
    if wanted not in named:
        raise unknown("melody", wanted, named)
    return named[wanted]


def _file_name(name: str) -> str:
    return re.sub(r"[^\w ,'()#+.-]", "_", name)[:60].strip(". ") or "melody"


def _distinct(melodies: list[Melody], file_names: bool) -> list[Melody]:
    """Melodies with one name would run together in a table, or overwrite each other's file."""
    seen: dict[str, Melody] = {}
    for number, melody in enumerate(melodies, 1):
        name = _file_name(melody.name) if file_names else melody.name
        if name.casefold() in seen:
            name = f"{number}-{name}"
        seen[name.casefold()] = replace(melody, name=name)
    return [*seen.values()]
