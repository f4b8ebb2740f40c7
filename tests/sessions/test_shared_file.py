"""A session file that other programs change, hold, move or aim at."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from descant_engine.errors import DescantError
from descant_engine.music import editing
from descant_sessions import Session

CHANGES = {
    "edit": lambda studio: studio.edit("raise", lambda melody: editing.stepped(melody, [0], 1)),
    "lock": lambda studio: studio.lock_only([2, 3]),
    "set": lambda studio: studio.set({"temperature": "2"}),
    "undo": lambda studio: studio.undo(),
    "open": lambda studio: studio.open("K:G GABc|d4"),
}


@pytest.fixture
def shell(session):
    """The studio as a second program has it."""
    session.studio.set({"model": "A", "seed": "7", "iterations": "100000"})
    with Session(session.path) as other:
        yield other.studio


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_from_a_shell_stops_a_run_and_both_are_kept(session, shell, change):
    acknowledged = []

    def meanwhile(task, done, total):
        if task == "Sampling" and done > 20 and not acknowledged:
            CHANGES[change](shell)
            acknowledged.extend([shell.sketch, session.studio.sampler.live.melody])

    session.progress = meanwhile
    with pytest.raises(DescantError, match=r"changed elsewhere.*kept as bwv359-2"):
        session.studio.sampler.run()
    sketch, reached = acknowledged
    assert session.studio.sketch.number == sketch.number
    assert session.melodies.find("bwv359-2").same_notes(reached)
    if change == "undo":
        assert shell.redo() == "change the settings"


def test_taking_a_compared_melody_does_not_undo_a_lock_from_a_shell(session, shell):
    comparison = session.studio.compare(["A", "B"])
    comparison.step(5)
    shell.lock_only([4])
    with pytest.raises(DescantError, match="changed elsewhere"):
        comparison.adopt(0)
    assert session.studio.sketch.settings.locks == (4,)


@pytest.mark.parametrize("name", ["session.db", "backup.mid", "link.csv", "backup.wav"])
def test_no_export_replaces_a_session(descant, session, tune, tmp_path, name):
    session.melodies.save(tune("C4 D4 E4", "a"))
    session.melodies.save(tune("E4 D4 C4", "b"))
    descant("study", "create", "pair", "a", "b")
    target = tmp_path / name
    if name.startswith("link"):
        target.symlink_to(session.path)
    elif not target.exists():
        shutil.copy(session.path, target)
    before = target.read_bytes()
    for command in (["study", "share", "pair"], ["export", "a"]):
        for force in ([], ["--force"]):
            assert "is a Descant session" in descant.refusal(*command, target, *force)
    assert target.read_bytes() == before


@pytest.mark.parametrize("content", [b"x", b"\n", b"\0", b"ab", b"\0" * 99, b"SQLite format 3\0"])
def test_a_short_file_is_not_taken_for_a_new_session(tmp_path, content):
    (path := tmp_path / "note").write_bytes(content)
    with pytest.raises(DescantError, match=r"not a Descant session|is damaged"):
        Session(path)
    assert path.read_bytes() == content


def test_another_programs_database_is_refused_even_with_no_tables(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "theirs.db")) as connection:
        connection.execute("pragma user_version = 1")
    with pytest.raises(DescantError, match="not a Descant session"):
        Session(path)


def test_a_moved_session_takes_no_writes_until_it_is_back(session, tune, tmp_path):
    moved = session.path.rename(tmp_path / "moved.db")
    with pytest.raises(DescantError, match="has been moved"):
        session.melodies.save(tune("C4", "lost"))
    assert not session.path.exists()
    shutil.copy(moved, session.path)
    with pytest.raises(DescantError, match="replaced"):
        session.melodies.save(tune("C4", "lost"))
    moved.replace(session.path)
    session.melodies.save(tune("C4", "kept"))
    assert session.melodies.names() == ["kept"]
