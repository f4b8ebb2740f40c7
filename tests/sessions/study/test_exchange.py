import json
from contextlib import suppress
from random import Random

import pytest

from descant_engine.errors import DescantError
from descant_sessions import Session


@pytest.fixture
def laptop(session, make, tmp_path):
    make()
    session.studies.share("s", tmp_path / "s.json")
    with Session(tmp_path / "laptop.db") as opened:
        opened.studies.open(tmp_path / "s.json")
        yield opened


def test_a_study_file_gives_nothing_away(laptop, tmp_path):
    text = (tmp_path / "s.json").read_text()
    assert not any(word in text for word in ("Mine", "Yours", '"t0"', "tunes", "seed"))
    with pytest.raises(DescantError, match="blind copy"):
        laptop.studies.analyse("s")
    laptop.studies.open(tmp_path / "s.json")
    assert laptop.studies.names() == ["s"]


def test_ratings_merge_once_in_any_order(session, laptop, answer, tmp_path):
    part, whole = tmp_path / "part.json", tmp_path / "whole.json"
    sitting = laptop.studies.sit("s", "away")
    answer(sitting, 4)
    laptop.studies.hand_in("s", part)
    answer(sitting)
    laptop.studies.hand_in("s", whole)
    answer(session.studies.sit("s", "home"))

    assert session.studies.merge([part]).answers == 12
    merged = session.studies.merge([whole, part, whole])
    assert (merged.answers, merged.duplicates) == (12, 48)
    assert str(merged).splitlines()[1] == "away: 6 melodies finished, 4 of them new."
    away, home = session.studies.analyse("s").ratings.values
    assert away.tolist() == home.tolist()


def test_two_judges_of_one_name_are_both_kept(session, laptop, answer, tmp_path):
    for place in (session, laptop):
        answer(place.studies.sit("s", "j1"), 3)
    laptop.studies.hand_in("s", tmp_path / "r.json")
    assert "two places" in session.studies.merge([tmp_path / "r.json"] * 2).notes[0]
    assert [entry.judge for entry in session.studies.judges("s")] == ["j1", "j1-2"]


def test_a_refused_file_merges_nothing(session, laptop, answer, tmp_path):
    good, bad = tmp_path / "good.json", tmp_path / "bad.json"
    answer(laptop.studies.sit("s", "j1"), 3, rating=5)
    laptop.studies.hand_in("s", good)
    for text, complaint in [
        (good.read_text().replace('"value": 5', '"value": 9'), "from 1 to 7"),
        (good.read_text()[:-9], "damaged"),
        (good.read_text().replace(laptop.studies.get("s").uid, "other"), "another session"),
        (good.read_text().replace('"version": 1', '"version": 2'), "newer"),
        ((tmp_path / "s.json").read_text(), "this is a study file"),
    ]:
        bad.write_text(text)
        with pytest.raises(DescantError, match=f"bad.json: .*{complaint}"):
            session.studies.merge([good, bad])
    assert session.studies.judges("s") == []


def damaged(data, random):
    """The same JSON with one value, at any depth, replaced."""
    if not (data and isinstance(data, dict | list)) or random.random() < 0.1:
        return random.choice([None, -1, 10**30, 2.5, "", "../x", "\ud800", [], {}, [[]], True])
    key = random.choice([*data] if isinstance(data, dict) else range(len(data)))
    copy = data.copy()
    copy[key] = damaged(data[key], random)
    return copy


def test_damaged_files_are_refused_or_harmless(session, laptop, answer, tmp_path):
    answer(laptop.studies.sit("s", "j1"), 3)
    laptop.studies.hand_in("s", tmp_path / "r.json")
    study, ratings = (json.loads((tmp_path / name).read_text()) for name in ("s.json", "r.json"))
    random, path, refused = Random(0), tmp_path / "damaged.json", 0
    for attempt in range(150):
        path.write_text(json.dumps(damaged(study | {"uid": str(attempt)}, random)))
        try:
            laptop.studies.sit(laptop.studies.open(path).name, "j2")
        except DescantError:
            refused += 1
        sittings = [ratings["sittings"][0] | {"uid": str(attempt)}]
        path.write_text(json.dumps(ratings | {"sittings": damaged(sittings, random)}))
        with suppress(DescantError):
            session.studies.merge([path])
    assert refused > 100
    assert session.studies.analyse("s").ratings.values.max() <= 7
