"""A session from each format version, which every later version must open whole.

The files in formats/ are never rewritten. Their tunes are made up, and their ratings synthetic.
"""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from descant_engine import formats
from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_sessions import Session, migrations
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
        heard = session.models.surprise("tunes/down", "plain")
        assert heard.bits_per_note == pytest.approx(4.126937, abs=1e-4)
        afresh = session.models.train("afresh", "tunes", session.models.entry("learned").system)
        assert session.models.get("learned").weights == afresh.weights
        first, second = session.store.rows("select weights from models where weights not null")
        assert first == second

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


@pytest.fixture
def old(tmp_path):
    """Made by version 0.1.0, as were the figures below and the two files that it sent and got."""
    return Path(shutil.copy(FORMATS / "1-shared.db", tmp_path))


def change(path, sql, *values):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(sql, values)


def test_version_1_keeps_its_tree_history_and_chain(old):
    with Session(old) as session:
        studio, sketch = session.studio, session.studio.sketch
        tree = [(v.name, v.depth, v.rating, v.model) for v in studio.variants.tree(sketch)]
        assert tree == [("t1-2", 0, 6, None)] + [
            (n, 1, None, "mine") for n in ("t1", "t1-3", "t1-4")
        ]
        assert (sketch.model, sketch.seed, sketch.settings.iterations) == ("mine", 2**62 - 1, 30)
        melody = sketch.melody
        assert (str(melody.key), melody.tempo, melody.bars.start) == ("B minor", 108, 2)
        assert [(at, str(meter)) for at, meter in melody.bars.changes] == [(0, "3/4"), (6, "2/4")]
        assert session.studies.rating("tunes/t1") == (6, "synthetic")
        assert session.corpora.list()[-1].notes == 72
        assert (studio.redo(), studio.undo()) == ("change the locks",) * 2
        onward = studio.sampler.step(15).melody.pitches.tolist()
        assert onward == [71, 66, 69, 66, 66, 67, 62, 62, 67, 66, 62, 62]
        heard = session.models.surprise("tunes/t2", "orphan")
        assert heard.bits_per_note == pytest.approx(2.7007456)

        session.corpora.rename("tunes", "airs")
        session.models.rename("mine", "ours")
        origin = session.melodies.origin("t1")
        assert (origin["base"], origin["model"], studio.sketch.model) == ("airs/t1", "ours", "ours")
        assert session.models.entry("ours").corpus == "airs"


def test_version_1_study_and_ratings_files_still_travel(old, session, tmp_path):
    copy = session.studies.open(FORMATS / "1-study.json")
    with Session(old) as home:
        for code, stimulus in home.studies.get("sent").stimuli.items():
            assert copy.stimuli[code].melody.same_notes(stimulus.melody)
        assert home.studies.merge([FORMATS / "1-ratings.json"]).answers == 9
        judges = [(each.judge, each.rated) for each in home.studies.judges("sent")]
        assert judges == [("synthetic-home", 2), ("synthetic-away", 3)]
        home.studies.share("sent", again := tmp_path / "again.json")
    assert again.read_text().replace("1000.0", "1000") == (FORMATS / "1-study.json").read_text()


def test_a_migration_that_fails_leaves_the_file_as_it_was(old, monkeypatch):
    before = old.read_bytes()
    monkeypatch.setattr(migrations, "_named", lambda notes: 1 / 0)
    with pytest.raises(sqlite3.OperationalError):
        Session(old)
    assert old.read_bytes() == before


def test_one_damaged_melody_does_not_keep_version_1_shut(old):
    change(old, "update melodies set heading = '[', origin = '{' where name = 't1-4'")
    with Session(old) as session:
        assert len(session.melodies.find("t1-3")) == 12
        with pytest.raises(DescantError, match="'t1-4' is damaged"):
            session.melodies.find("t1-4")


def test_version_1_variants_take_in_their_sources_other_parts(old, tmp_path):
    with Session(shutil.copy(old, tmp_path / "other.db")) as other:
        score = other.melodies.find("tunes/t1").score()
    bass = replace(score.parts[0], name="bass", pitches=score.parts[0].pitches - 24)
    file = tmp_path / "a duet.musicxml"
    file.write_text(formats.render([replace(score, parts=(*score.parts, bass))], ".musicxml"))
    change(old, "update corpus_melodies set source = ? where name = 't1'", file.as_uri())
    with Session(old) as session:
        for melody in (session.melodies.find("t1-4"), session.studio.melody):
            assert melody.accompaniment.parts[-1].pitches.tolist() == bass.pitches.tolist()


def test_version_2_opens_whole(tmp_path):
    with Session(shutil.copy(FORMATS / "2.db", tmp_path)) as session:
        for melody in (session.melodies.find("sheets/waltz"), session.studio.melody):
            assert (melody.header.title, str(melody.key)) == ("Waltz", "E dorian")
            assert [str(chord) for _, chord in melody.timeline.chords] == ["Em", "D/F#"]
            assert melody.timeline.repeats == ((0, 6, 2),)
            assert melody.syllables[:2, 0].tolist() == ["Made", "up"]
            assert melody.accompaniment.parts[0].pitches.tolist() == [40, 42]
        assert session.melodies.origin(session.studio.melody.name)["model"] == "plain"
        assert session.studies.rating(session.studio.melody).rating == 5
