import json
from dataclasses import fields, is_dataclass, replace
from random import Random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from descant_engine import formats
from descant_engine.compose.settings import Settings
from descant_engine.errors import DescantError
from descant_engine.inference import Choices
from descant_engine.music import (
    Accompaniment,
    Chord,
    Ending,
    Header,
    Instrument,
    Key,
    Part,
    Repeat,
    Score,
)
from descant_engine.music.key import MODES
from descant_sessions import Session

QUICK = Settings(iterations=20)


def lead_sheet(tune):
    melody = tune("E4 G4 B4 A4 F#4 D4", "waltz", "E dorian", "3/4").with_timeline(
        chords=((0.0, Chord.parse("Em")), (3.0, Chord.parse("D/F#"))),
        repeats=(Repeat(0.0, 6.0),),
        endings=(Ending(3.0, 6.0, (1,)),),
    )
    words = np.array([[word] for word in ["Made", "up", "for", "a", "test", "_"]], object)
    top = Part("Voice", melody.onsets, melody.durations, melody.pitches)
    player = Instrument(32, 1, ((0.0, b"\xb1\x07\x40"),))
    bass = Part("Bass", np.array([0.0, 3]), np.full(2, 3.0), np.array([40, 42]), instrument=player)
    score = Score("waltz", (top.take(np.zeros(6, bool)), bass), melody.timeline, keyed=True)
    return replace(
        melody,
        syllables=words,
        fermatas=np.arange(6) == 5,
        velocities=np.arange(60, 66),
        header=Header("Waltz", (("composer", "Nobody"),), ("A verse",)),
        accompaniment=Accompaniment(score, 0, top, melody.onsets, np.array([[0.0, 6], [0, 6]])),
    )


@pytest.fixture
def waltz(tune):
    return lead_sheet(tune)


@pytest.fixture
def trained(session, waltz, tune):
    others = [tune(f"E4 F#4 G4 {62 + n} A4 B4 D4 E4:2.", f"t{n}", "E minor") for n in range(8)]
    session.corpora.create("sheets", [waltz, *others])
    session.models.train("plain", "sheets", "A")


def plain(value):
    """As nested lists, for comparing."""
    if is_dataclass(value):
        return [plain(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, np.ndarray):
        return value.dtype.kind, value.tolist()
    return [*map(plain, value)] if isinstance(value, tuple) else value


def count(session, table):
    return session.store.row(f"select count(*) as n from {table}")["n"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=20)
@given(
    text=st.text(),
    key=st.builds(Key, st.integers(-7, 7), st.sampled_from([*MODES])),
    pitches=st.lists(st.integers(0, 127), min_size=6, max_size=6),
    absent=st.sets(st.sampled_from(["fermatas", "velocities", "accompaniment"])),
)
def test_a_melody_comes_back_whole(session, waltz, text, key, pitches, absent):
    words = np.array([[text, "x"]] * 6, object)
    melody = replace(waltz, header=Header(text), syllables=words, **dict.fromkeys(absent))
    melody = melody.with_pitches(pitches).with_timeline(
        keys=((0.0, key), (3.0, Key())), chords=((1 / 3, Chord.parse(text)),)
    )
    saved = session.melodies.save(melody)
    with Session(session.path) as again:
        assert plain(again.melodies.find(saved.name)) == plain(saved)


def test_variants_and_history_share_one_accompaniment(session, trained, waltz):
    studio = session.studio
    studio.open("sheets/waltz")
    studio.set({"model": "plain", "iterations": "20"})
    made = studio.variants.make(3)
    studio.lock_only([0])
    assert count(session, "accompaniments") == 1
    session.corpora.delete("sheets")
    with Session(session.path) as again:
        for melody in (again.studio.melody, again.melodies.find(made[-1].melody.name)):
            assert melody.header == waltz.header
            assert plain(melody.accompaniment) == plain(waltz.accompaniment)
        copy = again.models.get("plain").melodies[0]
        assert (copy.timeline, copy.accompaniment) == (waltz.timeline, None)


def test_an_accompaniment_goes_with_the_last_melody_that_has_it(session, waltz):
    session.corpora.create("sheets", [waltz])
    session.melodies.save(waltz)
    session.corpora.delete("sheets")
    assert count(session, "accompaniments") == 1
    session.melodies.delete("waltz")
    assert count(session, "accompaniments") == 0


def test_a_column_or_a_field_from_a_later_version_is_passed_over(session, waltz):
    session.melodies.save(waltz)
    notes = np.array([(7, 0, 1, 60, True)], "u1, <f8, <f8, u1, ?").tobytes()
    layout = b"breath:u1 onsets:<f8 durations:<f8 pitches:u1 phrase_ends:?\n\n"
    with session.store.write() as db:
        header = json.dumps({"title": "T", "opus": 3})
        db.execute("update melodies set notes = ?, header = ?", [layout + notes, header])
    melody = session.melodies.find("waltz")
    assert (melody.pitches.tolist(), melody.header, melody.fermatas) == ([60], Header("T"), None)


@pytest.mark.parametrize(
    ("table", "column"),
    [*(("melodies", c) for c in ("timeline", "header", "notes")), ("accompaniments", "content")],
)
def test_damage_gives_a_plain_error_or_a_usable_melody(session, waltz, table, column):
    session.melodies.save(waltz)
    whole, random, refused = session.store.row(f"select * from {table}")[column], Random(0), 0
    scraps = ["", "-", "null", "1e999", "NaN", "[]", '"x"', "9" * 30, "O", "\x7f\x7f"]
    for _ in range(60):
        at, scrap = random.randrange(len(whole)), random.choice(scraps)
        scrap = scrap.encode() if isinstance(whole, bytes) else scrap
        with session.store.write() as db:
            damaged = whole[:at] + scrap + whole[at + random.choice([1, 3, len(scrap)]) :]
            db.execute(f"update {table} set {column} = ?", [damaged])
        with Session(session.path) as again:
            try:
                melody = again.melodies.find("waltz")
            except DescantError:
                refused += 1
            else:
                assert len(melody.spellings) == len(melody.score(accompanied=True).parts[0])
    assert refused > 20


def test_what_could_not_be_read_back_is_not_stored(session, waltz):
    with pytest.raises(DescantError, match="cannot be stored"):
        session.corpora.create("c", [waltz, replace(waltz, onsets=waltz.onsets[::-1])])
    assert "c" not in session.corpora.names()


def test_export_with_the_other_parts(session, waltz, tmp_path):
    session.melodies.save(waltz.with_timeline(repeats=(), endings=()))
    session.melodies.export("waltz", tmp_path / "both.mid", accompany="original")
    session.melodies.export("waltz", tmp_path / "alone.mid")
    both, alone = (formats.read(tmp_path / f"{name}.mid")[0] for name in ("both", "alone"))
    assert [part.pitches.tolist() for part in both.parts] == [waltz.pitches.tolist(), [40, 42]]
    assert len(alone.parts) == 1
    with pytest.raises(DescantError, match="only the tune"):
        session.melodies.export("waltz", tmp_path / "both.csv", accompany="original")
    with pytest.raises(DescantError, match="Unknown accompaniment"):
        session.melodies.export("waltz", tmp_path / "band.mid", accompany="band")


def test_a_judge_gets_only_the_notes(session, trained, tmp_path):
    study = session.studies.create("s", ["sheets/waltz", "sheets/t0"], "sheets")
    for melody in (stimulus.melody for stimulus in study.stimuli.values()):
        assert [*melody.columns] == ["onsets", "durations", "pitches", "phrase_ends"]
        assert (melody.header, melody.accompaniment) == (Header(), None)
        assert not (melody.timeline.chords or melody.timeline.repeats)
    session.studies.share("s", path := tmp_path / "s.json")
    assert "dorian" not in path.read_text()


def test_names_follow_a_renaming(session, trained):
    (first,) = session.composer.compose("sheets/waltz", "plain", QUICK)
    (second,) = session.composer.compose(first.melody.name, "plain", QUICK)
    session.studio.open("sheets/t0")
    session.studio.set({"model": "plain"})
    session.corpora.rename("sheets", "leads")
    session.models.rename("plain", "ours")
    session.melodies.rename(first.melody.name, "best")
    session.models.train("ours", "leads", "B", force=True)
    origins = [session.melodies.origin(name) for name in ("best", second.melody.name)]
    assert [(o["base"], o["model"]) for o in origins] == [("leads/waltz", "ours"), ("best", "ours")]
    assert session.studio.open("leads/t0").melody.name == "t0"
    assert session.studio.advice.model(session.studio.sketch).system.name == "B"


def test_deleting_a_corpus_or_a_model_breaks_nothing(session, trained):
    studio = session.studio
    studio.open("sheets/t0")
    studio.set({"model": "plain", "steer": "paper", "iterations": "20"})
    before = studio.advice.appraise(studio.sketch).descriptors
    session.corpora.delete("sheets")
    with Session(session.path) as again:
        assert again.studio.advice.appraise(again.studio.sketch).descriptors == before
        assert again.studies.appraise(again.studio.melody, "sheets").descriptors == before
    made = studio.variants.make(2)
    assert len(studio.variants.ranked(studio.sketch)) == 3
    session.models.delete("plain")
    assert studio.sketch.model is None
    assert session.melodies.origin(made[0].melody.name)["model"] == "plain"
    studio.edit("raise", lambda melody: melody.with_pitches(melody.pitches + 12))
    assert studio.variants.keep() in session.melodies.names()


def test_adding_a_file_again_replaces_what_came_from_it(session, tune, waltz, tmp_path):
    def add(file, *melodies):
        session.melodies.export(melodies, tmp_path / file, force=True)
        return session.corpora.add("c", [tmp_path / file]).replaced

    def held():
        return {each.name: each.pitches.tolist() for each in session.corpora.melodies("c")}

    add("one.csv", tune("C4 D4", "a"))
    add("two.csv", tune("E4 F4", "a"), tune("G4 A4", "b"))
    assert add("two.csv", tune("E4 G4", "a")) == 2
    assert held() == {"a": [60, 62], "a-2": [64, 67]}

    waltz = waltz.with_timeline(repeats=(), endings=())
    session.melodies.export(waltz, duet := tmp_path / "duet.mid", accompany="original")
    for part in (1, 2):
        session.corpora.add("c", [duet], Choices(part=part))
    assert [*held().values()][2:] == [[40, 42]]
    assert count(session, "accompaniments") == 1


@pytest.mark.parametrize(
    "change",
    [
        ("corpus", "rename", "sheets", "other"),
        ("corpus", "delete", "sheets"),
        ("models", "rename", "plain", "other"),
        ("models", "delete", "plain"),
    ],
)
def test_the_commands_work_on_after_a_corpus_or_a_model_goes(descant, trained, change):
    descant("open", "sheets/t0")
    for setting in (("model", "plain"), ("steer", "paper"), ("iterations", "10")):
        descant("set", *setting)
    descant("step", "3")
    variant = descant.json("compose", "--base", "sheets/waltz", "--model", "plain")["melodies"][0]
    descant(*change)
    descant("foreground", "check", variant["name"])
    for command in ("keep", "appraise", "variants 1 --rank paper", "open t0", "status"):
        descant(*command.split())
