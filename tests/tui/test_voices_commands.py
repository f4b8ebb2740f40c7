import csv
import gzip
import hashlib
import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from descant_engine import formats
from descant_engine.errors import DescantError
from descant_engine.formats import midi_writer
from descant_engine.music import TICKS

CHORALE = "chorales/bwv359"
TUNE = "E5 E5 F5 G5 G5 F5 E5 D5 C5 C5 D5 E5 E5:1.5 D5:0.5 D5:2"
LABELLED = "part,onset_q,duration_q,pitch,is_melody\n" + "".join(
    f"1,{beat},1,48,0\n2,{beat},1,{pitch},1\n" for beat, pitch in enumerate([72, 74, 76, 79])
)


@pytest.fixture
def duet(tmp_path, ensemble):
    score = ensemble("C3:4 G2:4 C3:4 G2:4", TUNE, tempo=120)
    parts = replace(score.parts[0], name="=[b]Bass $x^$"), score.parts[1]
    (path := tmp_path / "duet.mid").write_bytes(midi_writer.write(replace(score, parts=parts)))
    return path


def test_each_file_gets_a_line_of_json(descant, duet):
    first, second = map(json.loads, descant("voices", duet, CHORALE, "--json").splitlines())
    assert (first["file"], first["method"]) == (str(duet), "learned")
    assert first["foreground"][2] == {"part": 2, "onset": 2, "duration": 1, "pitch": 77}
    assert [part["share"] for part in first["parts"]] == [0, 1]
    assert len(second["parts"]) == 4
    assert {note["part"] for note in second["foreground"]} == {1}
    assert "=[b]Bass" in descant("voices", duet)


def test_a_silent_part_is_called_silent(descant, tmp_path):
    (path := tmp_path / "tacet.abc").write_text("X:1\nL:1/4\nK:C\nV:1\nz4|\nV:2\nCDEF|\n")
    assert descant("voices", path).count("silent") == 1


def test_a_measure_or_a_window_means_the_papers_method(descant, duet):
    found = descant.json("voices", duet, "--measure", "H_I,D")
    assert (found["method"], found["measure"], found["window"]) == ("entropy", "ID", 2)
    assert descant.json("voices", duet, "--method", "learned", "--window", 1)["method"] == "learned"


def test_mistakes_get_one_line(descant, duet, tmp_path):
    for method in "learned", "entropy":
        assert "above zero" in descant.refusal("voices", duet, "--window", 0, "--method", method)
    assert "CD" in descant.refusal("voices", duet, "--measure", "CDD")
    assert "No such file" in descant.refusal("voices", tmp_path / "absent.mid")
    assert "no melody notes marked" in descant.refusal("foreground", "table", duet)
    assert "parts 1 to 2" in descant.refusal("foreground", "mark", duet, "--part", 3)
    assert ".png" in descant.refusal("foreground", "export", duet, tmp_path / "curves.doc")
    (table := tmp_path / "bad.csv").write_text(LABELLED.replace("74", "H"))
    assert "row 5" in descant.refusal("voices", table)
    (packed := tmp_path / "cut.csv.gz").write_bytes(gzip.compress(LABELLED.encode())[:30])
    assert "gzip" in descant.refusal("voices", packed)


def test_table_2_for_a_labelled_piece(descant, tmp_path):
    (path := tmp_path / "piece.csv.gz").write_bytes(gzip.compress(LABELLED.encode()))
    cells = descant.json("foreground", "table", path)["table"]
    assert len({(cell["window"], cell["measure"]) for cell in cells}) == 24
    assert {cell["f"] for cell in cells} == {1}
    assert descant("foreground", "table", path, "--all").split()[:8] == (
        ["C", "I", "D", "CID", "CD", "ID", "LZ", "surprise"]
    )


def test_marks_follow_the_music_and_are_judged_only_where_they_are(descant, duet, tmp_path):
    descant("foreground", "mark", duet, "--part", 2, "--notes", "bar 1")
    descant("foreground", "mark", duet, "--part", 1, "--notes", "2")
    moved = duet.rename(tmp_path / "moved.mid")
    assert descant.json("voices", moved)["strict"] == pytest.approx(
        {"precision": 0.8, "recall": 0.8, "f": 0.8}
    )
    assert "5 marks in bars 1-2" in descant("voices", moved)
    descant("foreground", "export", moved, tmp_path / "marks.csv", "--marks")
    assert descant.json("voices", tmp_path / "marks.csv")["strict"]["recall"] == 0.8
    assert descant.json("foreground", "mark", moved, "--clear")["marked"] == 0


def test_marks_overrule_a_files_labels(descant, tmp_path):
    (path := tmp_path / "piece.csv").write_text(LABELLED.replace(",", ";").upper())
    descant("foreground", "mark", path, "--part", 2, "--notes", "1,last", "--clear")
    assert descant.json("voices", path, "--method", "highest")["strict"]["precision"] == 0.5


def test_exports(descant, duet, tmp_path):
    for name in "curves.csv", "plot.svg", "line.mid":
        descant("foreground", "export", duet, tmp_path / name)
    header, first, *_, last = csv.reader((tmp_path / "curves.csv").read_text().splitlines())
    assert header == ["start_s", "end_s", "most_complex", "1 =[b]Bass $x^$", "2 Voice 2"]
    assert (first[0], last[1], first[2:]) == ("0.0", "8.0", ["2", "0.0", "1.5"])
    assert "Voice 2" in (tmp_path / "plot.svg").read_text()
    (line,) = formats.read(tmp_path / "line.mid")[0].parts
    assert line.pitches.tolist() == formats.read(duet)[0].parts[1].pitches.tolist()
    assert "exists" in descant.refusal("foreground", "export", duet, tmp_path / "line.mid")


def test_a_kept_excerpt_starts_in_its_own_first_bar_with_the_other_voices(descant, session, duet):
    name = descant.json("foreground", "keep", duet, "--notes", "bars 3-4")["name"]
    melody = session.melodies.find(name)
    assert (melody.pitches[0], melody.onsets[0], len(melody), melody.tempo) == (72, 0, 7, 120)
    trial = session.voices.among_voices(melody.with_pitches(melody.pitches + 2), name)
    variant, bass = trial.score.parts
    assert (variant.onsets[0], variant.pitches[0], bass.onsets.tolist()) == (0, 74, [0, 4])


def test_a_dull_variant_of_a_variant_loses_the_lead(descant, session):
    base = session.voices.keep(piece := session.voices.open(CHORALE), session.voices.analyse(piece))
    origin = {"base": CHORALE, "base_pitches": base.pitches.tolist()}
    session.melodies.save(replace(base.with_pitches(base.pitches[::-1]), name="first"), origin)
    session.melodies.save(replace(base.with_pitches([57] * len(base)), name="dull"), {}, "first")
    learned, entropy = descant.json("foreground", "check", "dull")["standings"]
    assert (learned["leads"], learned["base"], learned["rival"]) == (False, 1, "Alto")
    assert not entropy["leads"]
    assert entropy["variant"] < entropy["base"]
    assert "learned method it leads" in descant("foreground", "check", "first")


def test_a_variant_of_an_imported_melody_finds_its_file_again(descant, session, duet):
    file = duet.rename(duet.with_name("duet für 100%.mid"))
    session.corpora.add("mine", [file])
    (base,) = session.corpora.melodies("mine")
    (made,) = session.composer.compose(f"mine/{base.name}", "A", seed=1)
    variant, bass = session.voices.among_voices(made.melody.name).score.parts
    assert variant.pitches.tolist() == made.melody.pitches.tolist()
    assert bass.pitches.tolist() == [48, 43, 48, 43]


def test_a_variant_from_an_imported_book_has_its_own_tune_s_voices(session, tmp_path):
    tunes = [
        f"X:{number}\nT:{title}\nL:1/4\nK:C\nV:1\ncdef|gfed|\nV:2\n{bass}4|{bass}4|\n"
        for number, title, bass in ((1, "One", "C,"), (2, "Two", "G,"))
    ]
    (book := tmp_path / "book.abc").write_text("\n".join(tunes))
    session.corpora.add("mine", [book])
    for base, low in zip(session.corpora.melodies("mine"), (48, 55), strict=True):
        trial = session.voices.among_voices(base, f"mine/{base.name}")
        assert trial.score.parts[1].pitches.tolist() == [low, low]


def test_a_melody_with_no_other_voices_cannot_be_checked(descant, session, tune):
    session.melodies.save(tune("C4 D4 E4"))
    assert "no other voices" in descant.refusal("foreground", "check", "tune")


def test_voices_within_a_part_leave_the_parts_numbered_as_in_the_file(descant, piano_and_bass):
    reply = json.loads(descant("voices", piano_and_bass, "--json"))
    assert [(part["name"], part["share"]) for part in reply["parts"]] == [
        ("Piano", 1),
        ("Voice 1", 0),
    ]
    assert [(one["part"], one["voice"]) for one in reply["voices"]] == [(1, 1), (1, 2), (2, 1)]
    assert [(note["part"], note["voice"]) for note in reply["foreground"]] == [(1, 1)] * 8
    assert re.search(r"1\.2 +Piano, voice 2", descant("voices", piano_and_bass))


def test_an_inner_voice_is_marked_exported_and_cleared(descant, piano_and_bass, tmp_path):
    def marked(*options):
        return json.loads(descant("foreground", "mark", piano_and_bass, *options, "--json"))[
            "marked"
        ]

    assert marked("--part", "1", "--voice", "2") == 4
    descant("foreground", "export", piano_and_bass, table := tmp_path / "marks.csv", "--marks")
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [(r["part"], r["voice"]) for r in rows if r["is_melody"] == "1"] == [("1", "2")] * 4
    again = json.loads(descant("voices", table, "--json"))
    assert (len(again["voices"]), again["strict"]["f"]) == (3, 0)
    assert marked("--part", "1") == 12
    assert marked("--part", "1", "--notes", "bars 1", "--clear") == 6
    assert marked("--clear") == 0


def test_each_voice_has_a_curve(descant, piano_and_bass, tmp_path):
    descant("foreground", "export", piano_and_bass, path := tmp_path / "curves.csv")
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    assert [*rows[0]][3:6] == ["1.1 Piano, voice 1", "1.2 Piano, voice 2", "2 Voice 1"]
    leaders = [(row["most_complex"], row["most_complex_voice"]) for row in rows]
    assert max(leaders, key=leaders.count) == ("1", "1")


def test_marks_stored_for_whole_parts_are_found_in_their_voices(session, piano_and_bass):
    """The rows are as format 1 has them: a hash of each part's top notes, a part and an onset."""
    tops = [(0, beat, pitch) for beat, pitch in enumerate([76, 76, 77, 79, 79, 77, 76, 74])]
    music = np.array([*tops, (1, 0, 48), (1, 4, 43)], "<i8") * [1, TICKS, 1]
    score = hashlib.sha256(music.T.tobytes()).hexdigest()[:24]
    with closing(sqlite3.connect(session.path)) as db, db:
        rows = [(score, 0, 2 * TICKS), (score, 1, 4 * TICKS)]
        db.executemany("insert into voice_marks values (?, ?, ?, 1)", rows)
    labels = session.voices.marks(piano_and_bass)
    assert labels.notes.pitches[labels.melody].tolist() == [77, 43]


def test_a_voice_that_is_not_there_is_refused(session, piano_and_bass):
    with pytest.raises(DescantError, match="'Piano' has voices 1 to 2, not 3"):
        session.voices.choose(piano_and_bass, 1, voice=3)


def test_a_kept_foreground_has_the_files_own_parts_beneath_it(session, piano_and_bass):
    piece = session.voices.open(piano_and_bass)
    melody = session.voices.keep(piece, session.voices.analyse(piece))
    assert [(p.name, len(p)) for p in melody.accompaniment.parts] == [("Piano", 4), ("Voice 1", 2)]
