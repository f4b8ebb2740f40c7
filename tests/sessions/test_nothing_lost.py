import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from descant_engine.errors import Cancelled, DescantError
from descant_sessions import Session, store

NOBODY = 65534


@pytest.fixture
def melodies(tune):
    return [tune(f"C4 D4 E4 {60 + n % 12} G4:2. " * 4, f"m{n}") for n in range(20)]


def test_killed_at_random_moments_each_action_is_whole_or_absent(session, melodies, tmp_path):
    session.melodies.export(melodies, table := tmp_path / "table.csv")
    command = [sys.executable, Path(__file__).with_name("victim.py"), session.path, table]
    done = [line.split() for line in subprocess.check_output(command, text=True).splitlines()]
    assert len(done) > 8

    assert session.store.rows("pragma integrity_check") == [{"integrity_check": "ok"}]
    corpora = {each.name: each.melodies for each in session.corpora.list() if not each.built_in}
    models = {
        e.name: len(session.models.get(e.name).known) for e in session.models.entries() if e.stored
    }
    assert {*corpora.values(), *models.values()} == {20}
    saved = session.melodies.names()
    assert len(saved) % 3 == 0
    for kind, name in done:
        assert name in {"corpus": corpora, "model": models}.get(kind, saved)
        assert kind != "rated" or session.studies.rating(session.melodies.find(name))


def test_cancelled_work_leaves_no_trace(session, melodies):
    session.corpora.create("few", melodies)
    session.models.train("plain", "few", "A")
    before = session.path.read_bytes()

    def cancel(task, done, total):
        if done:
            raise Cancelled

    session.progress = cancel
    with pytest.raises(Cancelled):
        session.models.train("learned", "few", "E")
    with pytest.raises(Cancelled):
        session.composer.compose("few/m1", "plain", count=4)
    assert session.path.read_bytes() == before


def test_a_full_disk(session, melodies):
    session.corpora.create("kept", melodies[:1])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (session.path.stat().st_size, limits[1]))
    try:
        with pytest.raises(DescantError, match="disk is full"):
            session.corpora.create("big", melodies * 10)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "big" not in session.corpora.names()
    assert session.melodies.find("kept/m0").same_notes(melodies[0])


def test_a_read_only_folder(melodies):
    with tempfile.TemporaryDirectory() as folder:
        with Session(path := Path(folder, "session.db")) as session:
            session.melodies.save(melodies[0])
        path.parent.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or NOBODY)  # Permissions do not bind root.
        try:
            with Session(path) as session:
                assert session.melodies.names() == ["m0"]
                with pytest.raises(DescantError, match="read-only"):
                    session.melodies.save(melodies[1])
            with pytest.raises(DescantError, match="permissions"):
                Session(Path(folder, "new.db"))
        finally:
            os.seteuid(user)


def test_a_session_held_by_another_program(tmp_path, melodies, monkeypatch):
    monkeypatch.setattr(store, "WAIT_SECONDS", 0.05)
    with Session(tmp_path / "s.db") as ours, Session(ours.path) as theirs:
        with theirs.store.write(), pytest.raises(DescantError, match="another program"):
            ours.melodies.save(melodies[0])
        ours.melodies.save(melodies[0])
        assert theirs.melodies.names() == ["m0"]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (None, "not a Descant session"),
        ("create table invoices (id)", "not a Descant session"),
        (
            f"create table t (id); pragma application_id = {0x44736374}; pragma user_version = 99",
            "newer",
        ),
    ],
)
def test_other_files_are_refused_and_left_alone(descant, script, message):
    if script:
        with closing(sqlite3.connect(descant.path)) as connection:
            connection.executescript(script)
    else:
        descant.path.write_text("My notes, which are not a database at all.")
    before = descant.path.read_bytes()
    assert message in descant.refusal("corpus", "list")
    assert descant.path.read_bytes() == before
