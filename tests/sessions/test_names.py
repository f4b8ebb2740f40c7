"""Names and other text are made plain once, as they come in."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize
from xml.etree import ElementTree

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine.plain_text import plain
from descant_sessions import Session

RENAME, CLEAR = "\x1b]0;owned\x07", "\x1b[2J"
COMPOSED, DECOMPOSED = (normalize(form, "Träume") for form in ("NFC", "NFD"))
ABC = f"""X:1
T:Air{RENAME} in G
C:Anon{CLEAR}
K:G
V:1 name="Flute{CLEAR}"
"G"GA"Em\x1b"Bc|d4|
w: one{CLEAR} two three four five
W: Last{RENAME} verse
"""


@given(st.text(st.characters(codec=None) | st.sampled_from("\x1b[]0;m\x07\x9b")))
def test_plain_text_can_go_into_xml_and_stays_as_it_is(text):
    (element := ElementTree.Element("title")).text = made = plain(text)
    assert (ElementTree.fromstring(ElementTree.tostring(element)).text or "") == made
    assert plain(made) == made and not {"\x1b", "\x9b", "\x07"} & {*made}


def test_ordinary_names_are_untouched():
    for name in ("Sí Bheag, Sí Mhór", "茉莉花", "می\u200cخواهم", "No.\xa05 [b]", "F♯ & <B♭>"):
        assert plain(name) == name


def test_no_text_in_a_score_reaches_the_terminal_or_spoils_xml(descant, session, tmp_path):
    (file := tmp_path / f"air{CLEAR}.abc").write_text(ABC)
    melody = session.melodies.find(file)
    assert (melody.name, melody.header.title) == ("air", "Air in G")
    assert (melody.syllables[0, 0], melody.header.verses) == ("one", ("Last verse",))
    assert [str(chord) for _, chord in melody.timeline.chords] == ["G", "Em"]
    (tmp_path / f"junk{CLEAR}.mid").write_text("junk")
    for command in (["show", file], ["corpus", "add", "c", tmp_path], ["show", f"no{CLEAR}.mid"]):
        assert "\x1b" not in "".join(descant.run(*command)[1:])
    for suffix in ("svg", "musicxml"):
        descant("export", file, written := tmp_path / f"out.{suffix}")
        assert "Air in G" in "".join(ElementTree.parse(written).getroot().itertext())


def test_a_midi_tracks_name_is_cleaned(descant, tmp_path):
    def track(name, pitch):
        notes = [mido.Message(kind, note=pitch, time=480) for kind in ("note_on", "note_off")]
        return mido.MidiTrack([mido.MetaMessage("track_name", name=name), *notes * 4])

    mido.MidiFile(tracks=[track(f"Oboe{RENAME}", 72), track("Bass", 48)]).save(tmp_path / "a.mid")
    shown = descant("show", tmp_path / "a.mid", "--json")
    assert "Oboe" in shown and "owned" not in shown


@pytest.mark.parametrize("typed", [COMPOSED, DECOMPOSED])
@pytest.mark.parametrize("stored", [COMPOSED, DECOMPOSED])
def test_either_form_of_an_accent_finds_the_other(descant, session, tune, tmp_path, stored, typed):
    session.melodies.export(tune("C4 D4 E4"), tmp_path / stored / f"{stored}.mid")
    descant("corpus", "add", stored, tmp_path / typed)
    descant("train", stored, "--corpus", typed, "--system", "A")
    descant("surprise", f"{typed}/{typed}", "--model", typed)
    descant("corpus", "remove", typed, typed)
    descant("corpus", "delete", typed)
    descant("open", tmp_path / typed / f"{typed}.mid")
    descant("star", typed)
    assert [one.name for one in session.melodies.list(starred=True)] == [COMPOSED]


def test_a_program_cannot_store_a_dirty_name(session, tune):
    melody = replace(tune("C4 D4"), name=f"{DECOMPOSED}{RENAME}")
    session.corpora.create("c", [melody])
    assert session.melodies.save(melody).name == session.corpora.melodies("c")[0].name == COMPOSED


def test_the_names_in_an_old_session_are_cleaned_and_stay_apart(tmp_path):
    old = shutil.copy(Path(__file__).with_name("formats") / "1.db", tmp_path)
    with closing(sqlite3.connect(old)) as db, db:
        ids = [row[0] for row in db.execute("select id from melodies order by id limit 3")]
        names = [COMPOSED, DECOMPOSED, "be\x07ll"]
        db.executemany("update melodies set name = ? where id = ?", zip(names, ids, strict=True))
    with Session(old) as session:
        assert session.melodies.names()[:3] == [COMPOSED, f"{COMPOSED}-{ids[1]}", "bell"]


def test_a_tilde_that_names_no_user_is_a_folder(descant, session, tune, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    missing = "~Music/none.csv"
    for command in (["show"], ["corpus", "add", "c"], ["analyse"], ["rate"], ["study", "merge"]):
        assert "none.csv" in descant.refusal(*command, missing)
    session.melodies.export(tune("C4 D4 E4"), "~Music/a.mid")
    descant("corpus", "add", "c", "~Music")
    descant("--session", "~Music/s.db", "export", "~Music/a.mid#1", "~Music/a.abc")
    assert {file.name for file in (tmp_path / "~Music").iterdir()} == {"a.mid", "a.abc", "s.db"}
