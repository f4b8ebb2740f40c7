"""`show`, `corpus`, `saved` and `export`, and the session's actions behind them."""

import subprocess
import sys
from dataclasses import replace

import pytest

from descant_engine import built_in, formats, parallel
from descant_engine.errors import Cancelled, DescantError

TUNE = "M:3/4 L:1/4 K:Gmaj D|G2B|HA2D|F2A|G2|"


def pitches(shown):
    return [[note["pitch"] for note in melody["notes"]] for melody in shown["melodies"]]


def sizes(descant):
    return {
        c["name"]: (c["melodies"], c["notes"]) for c in descant.json("corpus", "list")["corpora"]
    }


@pytest.fixture
def folder(tmp_path, session):
    for name in ("a.mid", "a.musicxml", "deeper/b.KRN", "c.abc"):
        session.melodies.export(TUNE, tmp_path / "tunes" / name)
    return tmp_path / "tunes"


def test_show_tells_what_was_decided_and_takes_corrections(descant):
    shown = descant.json("show", "G2AB c2B2 A2F2 G4")
    assert shown["report"][0]["key"]["source"] == "inferred"
    assert "inferred; change with --key" in descant("show", "G2AB c2B2 A2F2 G4")
    options = "--key", "e minor", "--meter", "2/4", "--pickup", "0.5", "--phrase-ends", "2"
    shown = descant.json("show", TUNE, *options, "--save", "mine")
    (melody,) = shown["melodies"]
    assert (melody["key"], melody["meter"]) == ("E minor", "2/4")
    assert melody["notes"][1] == {"onset": 2.5, "duration": 2, "pitch": 67, "phrase_end": True}
    assert shown["report"][0]["phrases"] == {"value": "2", "source": "you"}
    assert descant.json("show", "mine")["melodies"] == [melody]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chorales/bwv3599"], "chorales/bwv359,"),
        (["bwv359"], "chorales/bwv359"),
        (["essen:kindr"], "essen:kinder"),
        (["nowhere/tune.mid"], "No such file"),
        ([TUNE, "--part", "0"], "no part 0"),
        ([TUNE, "--grid", "0"], "not a grid"),
        ([TUNE, "--pickup", "3"], "under 3 quarter notes"),
        ([TUNE, "--phrase-ends", "9"], "from 1 to 8"),
    ],
)
def test_show_refuses_in_one_line(descant, arguments, message):
    assert message in descant.refusal("show", *arguments)


@pytest.mark.parametrize("name", ["a.mid", "a.musicxml", "deeper/b.KRN"])
def test_an_empty_or_truncated_file_gets_one_line(descant, folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    assert "cut short" in descant.refusal("show", folder / name)
    (folder / name).write_bytes(b"")
    assert "empty" in descant.refusal("show", folder / name)


def test_a_file_past_the_limit_is_refused(descant, tmp_path):
    with (tmp_path / "huge.mid").open("wb") as file:
        file.truncate(50_000_000)
    assert "the limit is 6 MB" in descant.refusal("show", tmp_path / "huge.mid")


def test_show_loads_no_heavy_library(folder):
    script = (
        "import sys; from descant_tui.commands import Shell, run\n"
        f"assert run(['show', {str(folder / 'a.mid')!r}], Shell()) == 0\n"
        "assert not {'numba', 'scipy', 'music21', 'textual', 'joblib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_the_chorales_are_built_in_and_read_once(descant, session, monkeypatch):
    assert sizes(descant)["chorales"][0] == 185
    monkeypatch.delattr(formats, "read")
    melody = session.melodies.find("chorales/bwv269")
    assert (str(melody.key), str(melody.meter), melody.onsets[0]) == ("G major", "3/4", 2)
    assert len(melody.phrases) == 6
    assert str(session.melodies.find("chorales/bwv254").key) == "D minor"  # A Dorian signature.


def test_a_chorale_has_its_other_parts(descant):
    assert max(pitches(descant.json("show", "chorales/bwv269", "--part", "4"))[0]) < 65


def test_essen_by_collection(descant, session):
    assert sizes(descant)["essen"][0] == 8514
    assert "non-commercial" in descant("corpus", "list")
    assert len(session.corpora.melodies("essen:irl,variant")) == 62 + 29
    song = session.melodies.find("essen/altdeu10-1")
    assert (str(song.key), song.pitches[:3].tolist(), len(song.phrases)) == (
        "G minor",
        [67, 70, 70],
        9,
    )


def test_a_damaged_cache_is_read_again(session, monkeypatch, tmp_path):
    monkeypatch.setenv("DESCANT_CACHE", str(tmp_path / "cache"))
    count = len(session.corpora.melodies("essen:variant"))
    (cached,) = tmp_path.glob("cache/*/*")
    cached.write_text("[{")
    assert (
        len(session.corpora.melodies("essen:variant"))
        == count
        == len(built_in.essen_tunes("variant0"))
    )


def test_a_folder_of_mixed_files(descant, folder):
    (folder / "broken.mid").write_bytes(b"MThd")
    (folder / "notes.txt").write_text("Practise!")
    (folder / "._a.mid").write_text("A resource fork")
    status, out, err = descant.run("corpus", "add", "mine", folder, folder / "*.abc")
    assert (status, sizes(descant)["mine"]) == (0, (4, 32))
    assert "broken.mid: the MIDI data is cut short" in err and "notes.txt" in out
    shown = descant.json("show", "mine")
    assert [melody["name"] for melody in shown["melodies"]] == ["a", "a-2", "typed", "b"]
    assert all(melody["notes"] == shown["melodies"][0]["notes"] for melody in shown["melodies"])

    assert descant.json("corpus", "add", "mine", folder / "a.mid", "--key", "D")["replaced"] == 1
    assert descant.json("show", "mine/a")["melodies"][0]["key"] == "D major"
    descant("corpus", "remove", "mine", "a-2")
    descant("corpus", "rename", "mine", "ours")
    assert sizes(descant)["ours"] == (3, 24)
    descant("corpus", "delete", "ours")
    assert "built in" in descant.refusal("corpus", "add", "chorales", folder)
    assert "cut short" in descant.refusal("corpus", "add", "none", folder / "broken.mid")
    assert list(sizes(descant)) == ["chorales", "essen"]


def test_reading_on_all_cores_keeps_the_order_and_can_be_cancelled(session, folder, monkeypatch):
    monkeypatch.setattr(parallel, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(parallel, "WORTHWHILE_SECONDS", 0)
    added = session.corpora.add("mine", [folder])
    assert [one.path.name for one in added.read] == ["a.mid", "a.musicxml", "c.abc", "b.KRN"]

    def cancel(task, done, total):
        if done == 3:
            raise Cancelled

    session.progress = cancel
    with pytest.raises(Cancelled):
        session.corpora.add("more", [folder])
    assert "more" not in session.corpora.names()


def test_export(descant, folder, tmp_path):
    before = (folder / "a.mid").read_bytes()
    assert "--force" in descant.refusal("export", "CDEF", folder / "a.mid")
    assert (folder / "a.mid").read_bytes() == before
    descant("export", "CDEF", folder / "a.mid", "--force")
    assert pitches(descant.json("show", folder / "a.mid")) == [[60, 62, 64, 65]]

    descant("export", "CDEF", "GAB", tmp_path / "both.csv")
    assert pitches(descant.json("show", f"{tmp_path}/both.csv#2")) == [[67, 69, 71]]
    assert "holds one melody" in descant.refusal("export", "CDEF", "GAB", tmp_path / "both.mid")
    assert "Choose from" in descant.refusal("export", "CDEF", tmp_path / "tune.pdf")


def test_a_name_cannot_lead_an_export_out_of_its_folder(session, tune, tmp_path):
    melodies = [tune("C4", "../up"), tune("D4", "../UP")]
    written = session.melodies.export(melodies, tmp_path / "out", suffix=".krn")
    assert sorted(written) == sorted((tmp_path / "out").iterdir()) and len(written) == 2


def test_saved_melodies(descant, session, tune):
    first = session.melodies.save(tune("C4 D4"), {"seed": 7})
    second = session.melodies.save(first, parent=first.name)
    assert (first.name, second.name, session.melodies.save(second).name) == (
        "tune",
        "tune-2",
        "tune-3",
    )
    assert session.melodies.save(replace(first, name="chorales")).name == "chorales-2"
    descant("saved", "rename", "tune", "theme")
    descant("saved", "star", "tune-2")
    (starred,) = descant.json("saved", "list", "--starred")["melodies"]
    assert (starred["name"], starred["parent"]) == ("tune-2", "theme")
    assert descant.json("saved", "origin", "theme") == {"origin": {"seed": 7}}
    assert "already" in descant.refusal("saved", "rename", "tune-2", "theme")
    descant("saved", "delete", "theme")
    assert session.melodies.saved("tune-2").parent is None
    with pytest.raises(DescantError, match="Nearest"):
        session.melodies.find("theme")
