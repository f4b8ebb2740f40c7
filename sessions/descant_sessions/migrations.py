"""The session format's history. To change the format, add a migration and raise VERSION.

A migration goes on meaning what it meant, so nothing here uses the rest of Descant.
"""

import json
import re
import struct
from contextlib import suppress
from hashlib import sha256
from importlib.resources import files
from unicodedata import normalize

from sqlite_utils import Database, Migrations

APPLICATION_ID = int.from_bytes(b"Dsct")
VERSION = 2

migrations = Migrations("descant")


@migrations()
def version_1(db: Database) -> None:
    db.execute(f"pragma application_id = {APPLICATION_ID}")
    _run(db, "1.sql")


@migrations()
def version_2(db: Database) -> None:
    _run(db, "2.sql")
    for function in (_timeline, _named, _sha256, _plain, _plain_origin):
        db.conn.create_function(f"version_2{function.__name__}", -1, function)
    rated = "melodies", "quick_ratings"
    for table in rated:
        db.execute(f"update {table} set fingerprint = version_2_sha256(cast(notes as blob))")
    for table in (*rated, "corpus_melodies", "model_melodies", "sketches", "stimuli"):
        db.execute(
            f"update {table} set timeline = version_2_timeline(timeline, notes),"
            " notes = version_2_named(cast(notes as blob))"
        )
    # Names are now looked up in their plain form. Of two that would be the same, one is numbered.
    name = "version_2_plain(cast(name as blob))"
    music = "corpus_melodies", "model_melodies", "sketches"
    for table in (*rated, *music, "corpora", "models", "studies"):
        for new in (name, f"{name} || '-' || id"):
            db.execute(f"update or ignore {table} set name = {new} where name != {name}")
    db.execute("update melodies set origin = version_2_plain_origin(cast(origin as blob))")


def _run(db: Database, script: str) -> None:
    # executescript would commit, and a half-made session must never reach the disk.
    for statement in (files(__package__) / "schema" / script).read_text("utf-8").split(";\n"):
        db.execute(statement)


def _timeline(heading: str, notes: bytes) -> str:
    """A damaged melody stays damaged, and does not keep the others shut."""
    with suppress(ValueError, LookupError, TypeError, ArithmeticError, struct.error):
        old, (first_note,) = json.loads(heading), struct.unpack_from("<d", notes)
        beats, unit = map(int, str(old["meters"][0][1]).split("/"))
        pickup = first_note if first_note < 4 * beats / unit else 0.0
        bars = {"changes": old["meters"], "start": pickup}
        return json.dumps({"bars": bars, "keys": [[0, old["key"]]], "tempos": [[0, old["tempo"]]]})
    return ""


def _named(notes: bytes | None) -> bytes:
    return b"onsets:<f8 durations:<f8 pitches:u1 phrase_ends:?\n\n" + (notes or b"")


def _plain(name: bytes | None) -> str:
    unprintable = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]"
    text = re.sub(unprintable, "", (name or b"").decode(errors="replace"))
    return normalize("NFC", text) or "melody"


def _plain_origin(origin: bytes | None) -> str:
    """The melodies that a model must leave out are known by their names."""
    text = (origin or b"").decode(errors="replace")
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        facts = json.loads(text)
        left_out = [_plain(name.encode()) for name in facts["left_out"]]
        return json.dumps(facts | {"left_out": left_out})
    return text


def _sha256(notes: bytes | None) -> bytes:
    return sha256(notes or b"").digest()
