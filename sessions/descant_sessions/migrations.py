"""The session format's history. To change the format, add a migration and raise VERSION."""

from importlib.resources import files

from sqlite_utils import Database, Migrations

APPLICATION_ID = int.from_bytes(b"Dsct")
VERSION = 1

migrations = Migrations("descant")


@migrations()
def version_1(db: Database) -> None:
    db.execute(f"pragma application_id = {APPLICATION_ID}")
    for script in sorted((files(__package__) / "schema").iterdir(), key=lambda file: file.name):
        # executescript would commit, and a half-made session must never reach the disk.
        for statement in script.read_text("utf-8").split(";\n"):
            db.execute(statement)
