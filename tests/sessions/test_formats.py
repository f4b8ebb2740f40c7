"""A session from each format version, which every later version must open whole.

The files in formats/ are never rewritten. Their tunes are made up, and their ratings synthetic.
"""

import shutil
from pathlib import Path

import pytest

from descant_engine.compose.settings import Settings
from descant_sessions import Session
from descant_sessions.migrations import VERSION

FORMATS = Path(__file__).with_name("formats")


def layout(session):
    return session.store.rows("select name, sql from sqlite_master order by name")


def test_the_current_version_has_a_fixture_with_the_current_tables(session, tmp_path):
    with Session(shutil.copy(FORMATS / f"{VERSION}.db", tmp_path)) as kept:
        assert layout(kept) == layout(session)


def test_version_1_opens_whole(descant):
    shutil.copy(FORMATS / "1.db", descant.path)
    with Session(descant.path) as session:
        assert [each.name for each in session.corpora.melodies("tunes")] == ["up", "down", "round"]
        for model, bits in (("plain", 4.126937), ("learned", 2.975133)):
            heard = session.models.surprise("tunes/down", model)
            assert heard.bits_per_note == pytest.approx(bits, abs=1e-4)

        saved = session.melodies.saved("up-2")
        assert saved.starred
        assert saved.melody.pitches[:5].tolist() == [60, 64, 67, 64, 74]
        assert (saved.origin["model"], saved.origin["seed"]) == ("learned", 2)
        assert Settings.from_json(saved.origin["settings"]).locks == (0,)
        assert session.studies.rating("up-2").comment == "A [made-up] comment"

        assert session.studio.melody.pitches[2] == 69
        assert session.studio.sketch.settings.locks == (0, 1)
        session.studio.undo()
        assert session.studio.melody.pitches[2] == 67
        assert session.voices.marks("tunes/round").melody.sum() == 4
    assert "9 synthetic ratings to 3 melodies" in descant("analyse", "pair-synthetic")
