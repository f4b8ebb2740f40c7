import wave
from itertools import pairwise

import mido
import numpy as np
import pytest

from descant_engine.compose.chain import Chain
from descant_engine.compose.settings import Settings
from descant_engine.errors import Cancelled, DescantError
from descant_engine.music import Chord
from descant_engine.study.descriptors import DESCRIPTORS
from descant_engine.study.protocol import PAPER_BASES
from descant_sessions import Session


def test_the_papers_design_from_the_middle_of_the_corpus(session):
    study = session.studies.build("s", iterations=50, seed=3)
    assert (len(set(study.labels)), len(study.practice), study.caveat) == (28, 2, None)
    assert all(a[0] != b[0] and a[1] != b[1] for a, b in pairwise(study.labels))
    bits = session.models.evaluate("chorales", "A").means
    low, high = np.percentile([*bits.values()], [33, 67])
    drawn = {each.base or each.name for each in study.stimuli.values()}
    assert len(drawn) == 9
    assert all(low <= bits[name] <= high for name in drawn)

    again = session.studies.build("again", iterations=50, seed=3)
    for first, second in zip(study.stimuli.values(), again.stimuli.values(), strict=True):
        assert first.melody.same_notes(second.melody)


def test_simulated_judges_give_their_planted_weights_back(session):
    session.studies.build("s", systems="AB", bases=20, iterations=300, seed=0)
    planted = dict.fromkeys(DESCRIPTORS, 0) | {"chromaticism": -0.1, "harmonic_closure": -0.8}
    planted["rhythmic_density"] = -1.5
    copy = session.studies.simulate("s", 60, np.array([*planted.values()]), seed=0)
    terms = session.studies.analyse(copy.name).regression.final.terms
    found = {name: terms[name].beta if name in terms else 0 for name in DESCRIPTORS}
    assert found == pytest.approx(planted, rel=0.25, abs=0.15)
    assert found["chromaticism"] == pytest.approx(-0.1, abs=0.02)


def test_steering_lowers_the_points_lost_on_the_seven_bases(session):
    def lost(steer):
        settings = Settings(iterations=1500, steer=steer)
        made = [session.composer.compose(b, "A", settings, 1, save=False) for b in PAPER_BASES]
        ranked = session.studies.rank([each.melody for (each,) in made], "chorales")
        return np.mean([appraisal.points_lost for appraisal in ranked])

    assert lost("paper") < lost(None) / 2


def test_any_corpus_will_do_and_a_cancelled_build_leaves_nothing(session, corpus):
    study = session.studies.build("s", "tunes", ["a"], 2, iterations=10)
    assert "No order was found" in study.caveat

    def cancel(task, done, total):
        if task.startswith("Composing"):
            raise Cancelled

    session.progress = cancel
    with pytest.raises(Cancelled):
        session.studies.build("t", "tunes", iterations=10)
    with pytest.raises(DescantError, match="too few different melodies"):
        session.studies.build("t", "tunes", bases=41)
    assert session.studies.names() == ["s"]


def test_variants_are_frozen_with_their_origin(session):
    base = PAPER_BASES[0]
    made = session.composer.compose(base, "A", Settings(iterations=50), count=2)
    study = session.studies.blind_round([base, *(each.melody.name for each in made)])
    session.melodies.delete(made[0].melody.name)
    assert sorted(study.labels) == [("A", "bwv260"), ("A", "bwv260"), ("Original", "bwv260")]
    kept = session.studies.get(study.name).stimuli.values()
    assert any(each.melody.same_notes(made[0].melody) for each in kept)


def test_stimuli_are_exported_as_heard_under_blind_names(session, corpus, tune, tmp_path):
    secret = tune("C4 D4. E4 F4", name="secret")
    study = session.studies.create("s", [secret, secret], "tunes", tempo=120)
    assert sorted(each.name for each in study.stimuli.values()) == ["secret", "secret-2"]
    paths = session.studies.export_stimuli("s", tmp_path / "out")
    assert [path.name for path in paths] == ["melody-1.mid", "melody-2.mid"]
    assert b"secret" not in paths[0].read_bytes()
    messages = list(mido.MidiFile(paths[0]))
    times = zip(np.cumsum([message.time for message in messages]), messages, strict=True)
    starts, loudness = zip(*((t, m.velocity) for t, m in times if m.type == "note_on"), strict=True)
    assert starts == pytest.approx([0, 0.5, 1.5, 2])
    assert loudness[0] > loudness[2] > loudness[1]
    with pytest.raises(DescantError, match="already exists"):
        session.studies.export_stimuli("s", tmp_path / "out")
    with wave.open(str(session.studies.export_stimuli("s", tmp_path, "wav")[0])) as sound:
        assert sound.getnframes() / sound.getframerate() >= 2.5


@pytest.fixture
def sheets(tune):
    """Two lead sheets, whose second chord is held across the end of a phrase."""
    chords = tuple(zip((0, 1, 3), map(Chord.parse, ["C", "G7", "arr. secret"]), strict=True))
    lines = "E5 D5. F5 E5", "G5 F5. D5 C5"
    return [tune(line, f"secret{i}").with_timeline(chords=chords) for i, line in enumerate(lines)]


@pytest.mark.parametrize("accompany", [False, True])
def test_systems_meet_a_bases_chords_only_in_an_accompanied_study(
    session, sheets, accompany, monkeypatch
):
    met = []

    def chain(model, base, *rest):
        met.append(bool(base.timeline.chords))
        return Chain(model, base, *rest)

    monkeypatch.setattr("descant_sessions.studies.building.Chain", chain)
    study = session.studies.build(
        "s", "chorales", "A", sheets, 0, iterations=5, accompany=accompany
    )
    assert met == [accompany] * 2
    assert {each.performance.channels.any() for each in study.stimuli.values()} == {accompany}


def test_chords_reach_a_judges_laptop_and_the_exported_stimuli(session, sheets, tmp_path):
    with pytest.raises(DescantError, match="'secret1' has no chords"):
        bare = sheets[1].with_timeline(chords=())
        session.studies.create("s", [sheets[0], bare], accompany=True)
    study = session.studies.create("s", sheets, tempo=60, accompany=True)
    heard = study.stimuli["melody-1"].performance
    under = heard.channels > 0
    assert set(heard.pitches[under & (heard.starts == 0)] % 12) == {0, 4, 7}
    assert set(heard.starts[under]) == {0, 1, 3}
    assert not ((heard.starts < 2.9) & (heard.stops > 2.1)).any()

    session.studies.share("s", tmp_path / "s.json")
    assert "secret" not in (tmp_path / "s.json").read_text()
    with Session(tmp_path / "laptop.db") as laptop:
        away = laptop.studies.open(tmp_path / "s.json").stimuli["melody-1"].performance
    assert (away.pitches == heard.pitches).all() and (away.starts == heard.starts).all()

    path = session.studies.export_stimuli("s", tmp_path)[0]
    assert b"secret" not in path.read_bytes()
    messages = list(mido.MidiFile(path))
    times = zip(np.cumsum([message.time for message in messages]), messages, strict=True)
    struck = {(round(t, 3), m.note, m.velocity) for t, m in times if m.type == "note_on"}
    assert struck == set(zip(heard.starts, heard.pitches, heard.velocities, strict=True))
