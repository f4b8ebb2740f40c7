"""The studies in a session, with their stimuli."""

import json
from dataclasses import asdict

from descant_engine.errors import DescantError, unknown
from descant_engine.study.descriptors import Norms
from descant_engine.study.protocol import Protocol, Stimulus
from descant_sessions.damage import decoding
from descant_sessions.names import check_name
from descant_sessions.packing import pack, unpack
from descant_sessions.store import Row, Store
from descant_sessions.studies.study import Study


class StoredStudies:
    def __init__(self, store: Store) -> None:
        self._store = store

    def names(self) -> list[str]:
        """The newest first."""
        return [row["name"] for row in self.summaries()]

    def summaries(self) -> list[Row]:
        """Each study's id, uid, name and kind, and its numbers of tests and practice items."""
        return self._store.rows(
            "select id, uid, name, kind,"
            " (select count(*) from stimuli where study = t.id and not practice) as tests,"
            " (select count(*) from stimuli where study = t.id and practice) as practice"
            " from studies t order by id desc"
        )

    def check_free(self, name: str) -> None:
        check_name(name)
        if name in self.names():
            raise DescantError(f"There is a study named '{name}' already.")

    def add(self, study: Study) -> Study:
        row = {
            "uid": study.uid,
            "name": study.name,
            "kind": study.kind,
            "protocol": json.dumps(asdict(study.protocol)),
            "norms": json.dumps(study.norms and asdict(study.norms)),
            "origin": json.dumps(study.origin),
        }
        with self._store.write():
            self.check_free(study.name)
            owner = self._store.insert("studies", row)
            for each in study.stimuli.values():
                labels = {"source": each.name, "system": each.system, "base": each.base}
                place = {"study": owner, "practice": each.practice}
                self._store.insert("stimuli", pack(each.melody) | labels | place)
            return self.get(study.name)

    def get(self, name: str) -> Study:
        found = self._store.row("select * from studies where name = ?", name)
        if found is None:
            raise unknown("study", name, self.names())
        rows = self._store.rows("select * from stimuli where study = ? order by id", found["id"])
        stimuli = {
            melody.name: Stimulus(
                melody, row["source"], row["system"], row["base"], bool(row["practice"])
            )
            for row, melody in zip(rows, unpack(rows), strict=True)
        }
        with decoding(f"The study '{name}'"):
            protocol, norms = Protocol(**json.loads(found["protocol"])), json.loads(found["norms"])
            norms, origin = norms and Norms(**norms), {**json.loads(found["origin"])}
        return Study(
            name, found["kind"], protocol, stimuli, norms, origin, found["uid"], found["id"]
        )

    def with_uid(self, uid: str) -> Study | None:
        row = self._store.row("select name from studies where uid = ?", uid)
        return self.get(row["name"]) if row else None

    def delete(self, study: Study) -> None:
        with self._store.write() as db:
            db.execute("delete from studies where id = ?", [study.id])
