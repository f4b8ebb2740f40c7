"""The SQLite file: connections, transactions, and its failures in plain words."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from descant_engine.errors import DescantError
from descant_sessions.migrations import APPLICATION_ID, VERSION, migrations

Row = dict[str, Any]

WAIT_SECONDS = 15
BRIEF_WAIT_SECONDS = 0.5
STILL_BUSY_SECONDS = 3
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
        self._file = path.absolute()
        self._thread = threading.local()
        self._writers: set[int] = set()
        self._busy_until = 0.0
        with self._plain_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            sqlite3.connect(path).close()  # Makes the file. No later connection may.
            self._status = path.stat()
        self.found_version = self._version()
        """The file's format before it was opened; 0 for a new one."""
        if self.found_version < VERSION:
            with self.write() as db:
                migrations.apply(db)
                db.execute(f"pragma user_version = {VERSION}")

    def rows(self, sql: str, *values: object) -> list[Row]:
        with self._plain_errors():
            cursor = self._db.conn.execute(sql, values)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def row(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def id_of(self, table: str, name: object) -> int | None:
        """For a row that is to refer to a named one."""
        row = self.row(f"select id from {table} where name = ?", name) if name else None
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
            self._writers.add(threading.get_ident())
            try:
                self._set_patience(db)
                yield db
                # A commit may have to wait for another program, so nobody should wait long for it.
                self._writers.discard(threading.get_ident())
                db.commit()
            finally:
                db.rollback()
                self._writers.discard(threading.get_ident())

    def wait_briefly(self, brief: bool = True) -> None:
        """For a thread that draws a screen: give up soon on a file that another program holds."""
        self._thread.brief = brief

    @contextmanager
    def holding(self, lock: "threading.RLock") -> Iterator[None]:
        """Take a lock whose holder may be waiting for the file, as patiently as for the file."""
        wait = self._patience()
        if not lock.acquire(timeout=max(wait, 0.05) if wait < WAIT_SECONDS else -1):
            raise self._failure(sqlite3.SQLITE_BUSY)
        try:
            yield
        finally:
            lock.release()

    def check(self) -> None:
        """Raise whatever would keep the file from being read just now."""
        if not self._writers:
            self.rows("pragma user_version")

    def close(self) -> None:
        if db := vars(self._thread).pop("db", None):
            db.close()

    @property
    def _db(self) -> Database:
        db: Database | None = getattr(self._thread, "db", None)
        if db and db.conn.in_transaction:
            return db
        if not (self._file.exists() and os.path.samestat(self._file.stat(), self._status)):
            raise DescantError(
                f"{self.path} has been moved, deleted or replaced. Put it back, or open it again."
            )
        if db is None:
            connection = sqlite3.connect(f"{self._file.as_uri()}?mode=rw", uri=True)
            # A file from a stranger must not run functions through views or triggers.
            connection.execute("pragma trusted_schema = off")
            connection.execute("pragma foreign_keys = on")
            db = self._thread.db = Database(connection, execute_plugins=False)
        self._set_patience(db)
        return db

    def _set_patience(self, db: Database) -> None:
        db.conn.execute(f"pragma busy_timeout = {1000 * self._patience():.0f}")

    def _patience(self) -> float:
        """Our own writers are always worth waiting for, and a file just found busy never is."""
        others = self._writers - {threading.get_ident()}
        if others or not getattr(self._thread, "brief", False):
            return WAIT_SECONDS
        return 0 if time.monotonic() < self._busy_until else BRIEF_WAIT_SECONDS

    def _failure(self, code: int) -> DescantError:
        if code == sqlite3.SQLITE_BUSY:
            self._busy_until = time.monotonic() + STILL_BUSY_SECONDS
        return DescantError(f"{self.path} {CAUSES[code]}.")

    def _version(self) -> int:
        (header,) = self.rows(
            "select * from pragma_application_id, pragma_user_version, pragma_page_count"
        )
        # SQLite takes a file of one byte for an empty one.
        empty = not header["page_count"] and self._status.st_size != 1
        if not empty and header["application_id"] != APPLICATION_ID:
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
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if str(error).startswith(("malformed JSON", "Could not decode")):
                code = sqlite3.SQLITE_CORRUPT
            if code not in CAUSES:
                raise
            raise self._failure(code) from error
        except OSError as error:
            raise DescantError(f"{error.filename or self.path}: {error.strerror}.") from error
