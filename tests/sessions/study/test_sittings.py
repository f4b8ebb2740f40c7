import csv
import json
from itertools import pairwise

import pytest

from descant_engine.errors import DescantError
from descant_engine.study.protocol import Protocol, scales
from descant_engine.study.summary import summary
from descant_sessions import Session


def exported(session, name, folder):
    session.studies.export_ratings(name, folder / "out.csv", force=True)
    return list(csv.DictReader((folder / "out.csv").read_text("utf-8-sig").splitlines()))


def test_an_answer_needs_a_whole_hearing(session, corpus, tune):
    session.studies.create("s", [tune("C4:8"), tune("D4:8")], "tunes")
    sitting = session.studies.sit("s", "j1")
    for act in (lambda: None, sitting.play, sitting.stop):
        act()
        with pytest.raises(DescantError, match="whole melody"):
            sitting.answer(4)


def test_answers_keep_their_position_time_and_replays(session, make, answer, tmp_path):
    make()
    sitting = session.studies.sit("s", "j1")
    assert (sitting.practising, sitting.place) == (True, (1, 2))
    answer(sitting, 2)
    sitting.play().wait()
    with pytest.raises(DescantError, match="from 1 to 7"):
        sitting.answer(8)
    sitting.answer(2)
    sitting.take_back()
    answer(sitting, 1, rating=6, comment="=cmd()")
    (row,) = exported(session, "s", tmp_path)
    assert [row[key] for key in ("position", "rating", "replays")] == ["1", "6", "1"]
    assert float(row["seconds"]) > 0
    assert row["comment"] == "'=cmd()"


def test_a_judge_resumes_at_the_very_question(session, make, answer):
    make(protocol=Protocol(scales(["appeal"])))
    sitting = session.studies.sit("s", "Judge One")
    answer(sitting, 5)
    heard = sitting.play()
    heard.wait()
    sitting.answer(3)
    with Session(session.path) as later:
        resumed = later.studies.sit("s", " judge  one")
        assert (resumed.place, resumed.question) == ((4, 6), sitting.questions[1])
        assert (resumed.play().performance.pitches == heard.performance.pitches).all()
        answer(resumed)
        assert not resumed.finished
        with pytest.raises(DescantError, match="whole years"):
            resumed.answer_questionnaire({"age": "young"})
        resumed.answer_questionnaire({"age": "30", "familiarity": "High"})
    assert session.studies.sit("s", "Judge One").finished


def test_counterbalanced_judges_split_evenly(session, make, answer, tmp_path):
    make(protocol=Protocol(order="counterbalanced"))
    for judge in "ab":
        answer(session.studies.sit("s", judge))
    heard = [row["stimulus"] for row in exported(session, "s", tmp_path)]
    assert heard[:6] == heard[:5:-1]
    assert session.studies.analyse("s").order.r == pytest.approx(1)


def test_each_judge_gets_fresh_orders_that_keep_systems_apart(session, make):
    study = make(protocol=Protocol(scales(["appeal", "fun=How much fun is it?"])), each=8)
    asked = {tuple(session.studies.sit("s", f"j{i}").questions) for i in range(12)}
    orders = [json.loads(row["trials"])[2:] for row in session.store.rows("select * from sittings")]
    assert len(asked) > 1
    assert len(set(map(tuple, orders))) == 12
    for order in orders:
        assert all(study.stimuli[a].system != study.stimuli[b].system for a, b in pairwise(order))


def test_an_exported_sheet_gives_the_same_analysis(session, make, answer, tmp_path):
    make(protocol=Protocol(scales(["appeal"])), each=5)
    answer(session.studies.sit("s", "a"), comment='-1, "odd"')
    answer(session.studies.sit("s", "b"), 9)
    exported(session, "s", tmp_path)
    ours, theirs = map(session.studies.analyse, ["s", tmp_path / "out.csv"])
    assert summary(theirs) == summary(ours) | {"title": "out.csv"}
    assert theirs.ratings.comments == ours.ratings.comments


def test_synthetic_ratings_stay_apart_and_stay_labelled(session, make, tmp_path):
    make(each=8)
    name = session.studies.simulate("s", seed=0).name
    exported(session, name, tmp_path)
    assert session.studies.analyse(tmp_path / "out.csv").ratings.synthetic
    assert session.studies.judges("s") == []
    assert session.studies.predictor("tunes") is None
    with pytest.raises(DescantError, match="kept apart"):
        session.studies.sit(name, "j1")


def test_deleting_a_judge_leaves_the_others(session, make, answer):
    make()
    sittings = [session.studies.sit("s", judge) for judge in "ab"]
    for sitting in sittings:
        answer(sitting, 3)
    session.studies.delete("s", "a")
    assert session.studies.judges("s") == [("b", "", 1)]
    with pytest.raises(DescantError, match="deleted"):
        answer(sittings[0], 1)
