"""Harmonising, editing chords, and what is then heard and written."""

from dataclasses import replace

import pytest
from sound_fixtures import over, part

from descant_engine import formats
from descant_engine.errors import DescantError
from descant_engine.harmony.chord_editing import line_of, with_line
from descant_engine.music import Chord
from descant_engine.sound.performance import TUNE
from descant_sessions import Session

NOTES = "G4 B4 D5 B4 E5 G5 E5 B4 C5 E5 D5 F#4 G4:4"
LINE = "G | Em | C D7 | G"
ORIGINAL = part((0, 16, 31))
"""Lower than any chord is played."""


@pytest.fixture
def air(tune):
    return tune(NOTES, "air", "G major")


@pytest.fixture
def descant_line(air, tune):
    above = over(tune("B5:4 G5:4 E5:2 F#5:2 D5:4", "above", "G major"), air.score().parts[0])
    return with_line(replace(above, accompaniment=replace(above.accompaniment, cantus=True)), LINE)


def test_each_sequence_is_a_variant_and_the_seed_repeats_them(session, air):
    session.studio.open(air)
    made = session.studio.chords.harmonise(3, "song", seed=4)
    lines = [line_of(melody) for melody in made.melodies]
    assert len(set(lines)) == 3 and all(melody.same_notes(air) for melody in made.melodies)
    tree = session.studio.variants.tree(session.studio.sketch)
    assert [(v.depth, v.model) for v in tree] == [(0, None), *[(1, "song chords")] * 3]
    assert line_of(session.studio.melody) == lines[0]

    session.studies.rate(tree[2].name, 6)
    rated = session.studio.variants.tree(session.studio.sketch)
    assert [each.rating for each in rated] == [None, None, 6, None]

    again = session.studio.chords.harmonise(3, "song", seed=4)
    assert [melody.name for melody in again.melodies] == [each.name for each in tree[1:]]
    assert line_of(session.studio.melody) == lines[1]


def test_locked_chords_stay_and_undo_brings_back_locks_and_chords(session, air):
    studio = session.studio
    studio.open(air)
    studio.chords.write("G | Bbmaj7 | C D7 | G")
    studio.chords.lock_only([4.0])
    for melody in studio.chords.harmonise(4).melodies:
        assert {str(melody.timeline.chord_at(at)) for at in (4, 7.5)} == {"Bbmaj7"}
    studio.chords.write("G | . | C | G")
    assert studio.sketch.settings.locked_chords == ()
    studio.undo()
    studio.undo()
    with Session(session.path) as later:
        assert line_of(later.studio.melody) == "G | Bbmaj7 | C D7 | G"
        assert later.studio.sketch.settings.locked_chords == (4.0,)
    studio.chords.lock_only(onset for onset, _ in studio.melody.timeline.chords)
    with pytest.raises(DescantError, match="nothing to change"):
        studio.chords.harmonise(3)
    studio.open(replace(air, name="other").with_pitches(air.pitches + 2))
    assert studio.sketch.settings.locked_chords == ()


def test_a_trained_model_harmonises_in_its_corpus_manner(session, air, tmp_path, monkeypatch):
    monkeypatch.setenv("DESCANT_CACHE", str(tmp_path / "cache"))
    odd = "Em | Cmaj7 | Am Bm | Em"
    sheets = [with_line(replace(air, name=f"sheet{n}"), odd) for n in range(12)]
    session.melodies.export(sheets, tmp_path / "sheets.csv")
    session.corpora.add("sheets", [tmp_path / "sheets.csv"])
    session.models.train("mine", "sheets", "A")

    def harmonised(model):
        tasks = set()
        with Session(session.path, lambda task, *_: tasks.add(task)) as opened:
            made = opened.harmony.harmonise(air, model, 1)
        return made.model, line_of(made.melodies[0]), "Learning chords" in tasks

    name, line, waited = harmonised("mine")
    assert (name, waited) == ("mine", True) and line.startswith("Em")
    assert harmonised("mine") == (name, line, False)
    assert harmonised("b")[0] == "chorale" and harmonised("Reel")[1].startswith("G")


def test_chords_reach_a_synthesiser_on_a_channel_of_their_own(session, air, synthesiser):
    melody = with_line(air, LINE)
    session.sound.use_pattern("held")
    session.sound.play(melody, 0, 4, tempo=1000).wait()
    synthesiser.hear(8)
    struck = [message for message in synthesiser.messages if message.type == "note_on"]
    assert [m.note for m in struck if m.channel == TUNE] == air.pitches[:4].tolist()
    chord = [m for m in struck if m.channel != TUNE]
    assert len(chord) == 4 and {m.note % 12 for m in chord} == set(Chord.parse("G").tones)
    assert max(m.velocity for m in chord) < min(m.velocity for m in struck if m.channel == TUNE)
    assert len(session.sound.performance(melody, accompanied=False).pitches) == len(air)


def test_the_original_parts_give_way_to_new_chords(session, air, tmp_path):
    def heard(melody):
        return set(session.sound.performance(melody).pitches) - set(air.pitches)

    read = over(air.with_timeline(chords=with_line(air, LINE).timeline.chords), ORIGINAL)
    changed = with_line(read, "Em | C | Am B7 | Em")
    assert heard(read) == heard(with_line(read, LINE)) == heard(with_line(changed, "none")) == {31}
    assert heard(changed) and 31 not in heard(changed)

    remarks, file = [], tmp_path / "band.musicxml"
    session.melodies.export(changed, file, accompany="original", remark=remarks.append)
    assert line_of(session.melodies.find(file)) == LINE and "own harmony" in remarks[0]


@pytest.mark.parametrize("suffix", [".mid", ".musicxml", ".abc", ".krn"])
@pytest.mark.parametrize("line", [LINE, "none"])
def test_accompaniments_are_written_in_every_format(session, air, tmp_path, suffix, line):
    def written(accompany):
        file = tmp_path / f"{accompany}{suffix}"
        session.melodies.export(with_line(air, line), file, accompany=accompany)
        (score,) = formats.read(file)
        assert score.parts[0].pitches.tolist() == air.pitches.tolist()
        assert str(score.timeline.chords[-1][1]) == "G"
        return score.parts

    assert {pitch % 12 for each in written("chords")[1:] for pitch in each.pitches} >= {7, 11, 2}
    assert len(written("choir")) == 4


def test_a_descant_is_heard_and_written_with_its_tune(session, air, descant_line, tmp_path):
    kept = session.melodies.find(session.melodies.save(descant_line).name)
    played = session.sound.performance(kept)
    descant, tune, chords = (played.velocities[played.channels == at].mean() for at in range(3))
    assert descant == tune > chords

    lines = [air.pitches.tolist(), kept.pitches.tolist()]
    for accompany, count in {None: 2, "original": 2, "chords": 3, "choir": 5}.items():
        (file,) = session.melodies.export(kept, tmp_path / "both.mid", True, accompany=accompany)
        parts = formats.read(file)[0].parts
        assert ([each.pitches.tolist() for each in parts[:2]], len(parts)) == (lines, count)
    for name, accompany in ("alone.mid", "none"), ("table.csv", None):
        (file,) = session.melodies.export(kept, tmp_path / name, accompany=accompany)
        assert [each.pitches.tolist() for each in formats.read(file)[0].parts] == lines[1:]
