"""The SQLite file: connections, transactions, and its failures in plain words."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from descant_engine.errors import DescantError
from descant_sessions.migrations import APPLICATION_ID, VERSION, migrations

Row = dict[str, Any]

WAIT_SECONDS = 15
CAUSES = {
    sqlite3.SQLITE_BUSY: "is busy: another program is writing to it",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check its folder and permissions",
    sqlite3.SQLITE_CORRUPT: "is damaged",
    sqlite3.SQLITE_FULL: "was left as it was: the disk is full",
    sqlite3.SQLITE_IOERR: "was left as it was: the disk is full or failing",
    sqlite3.SQLITE_NOTADB: "is not a Descant session",
    sqlite3.SQLITE_READONLY: "was left as it was: it or its folder is read-only",
}


class Store:
    """Each thread gets its own connection. The rollback journal keeps a session to one file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._thread = threading.local()
        with self._plain_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
        self.found_version = self._version()
        """The file's format before it was opened; 0 for a new one."""
        if self.found_version < VERSION:
            with self.write() as db:
                migrations.apply(db)
                db.execute(f"pragma user_version = {VERSION}")

    def rows(self, sql: str, *values: object) -> list[Row]:
        with self._plain_errors():
            return list(self._db.query(sql, values))

    def row(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def id_of(self, table: str, name: object) -> int | None:
        """For a row that is to refer to a named one."""
        row = self.row(f"select id from {table} where name = ?", name)
        return row["id"] if row else None

    def insert(self, table: str, row: Row, verb: str = "insert") -> int:
        """Returns the new row's id."""
        sql = f"{verb} into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})"
        with self.write() as db:
            return db.conn.execute(sql, [*row.values()]).lastrowid or 0

    @contextmanager
    def write(self) -> Iterator[Database]:
        """All of the block's changes are kept, or none. Keep it short: other writers wait."""
        with self._plain_errors():
            db = self._db
            if db.conn.in_transaction:
                yield db
                return
            # Taking the write lock first means two writers queue, and cannot deadlock.
            db.conn.execute("begin immediate")
            try:
                yield db
                db.commit()
            finally:
                db.rollback()

    def close(self) -> None:
        self._db.close()
        del self._thread.db

    @property
    def _db(self) -> Database:
        if not hasattr(self._thread, "db"):
            connection = sqlite3.connect(self.path, timeout=WAIT_SECONDS)
            # A file from a stranger must not run functions through views or triggers.
            connection.execute("pragma trusted_schema = off")
            connection.execute("pragma foreign_keys = on")
            self._thread.db = Database(connection, execute_plugins=False)
        db: Database = self._thread.db
        return db

    def _version(self) -> int:
        (header,) = self.rows(
            "select *, (select count(*) from sqlite_master) as tables"
            " from pragma_application_id, pragma_user_version"
        )
        if header["tables"] and header["application_id"] != APPLICATION_ID:
            raise DescantError(f"{self.path} is not a Descant session.")
        if header["user_version"] > VERSION:
            raise DescantError(
                f"{self.path} was written by a newer Descant (format {header['user_version']};"
                f" this one reads up to {VERSION}). Upgrade to open it."
            )
        return int(header["user_version"])

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            cause = CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if str(error).startswith(("malformed JSON", "Could not decode")):
                cause = CAUSES[sqlite3.SQLITE_CORRUPT]
            if cause is None:
                raise
            raise DescantError(f"{self.path} {cause}.") from error
        except OSError as error:
            raise DescantError(f"{error.filename or self.path}: {error.strerror}.") from error
