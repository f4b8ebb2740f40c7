import json

import pytest

from descant_sessions import Session


def test_analyse_prints_the_promised_keys(descant, shared):
    folder = shared / "ratings"
    expected = json.loads((folder / "expected.json").read_text())
    found = descant.json(
        "analyse", folder / "ratings.csv", "--descriptors", folder / "descriptors.csv"
    )
    assert found["mean_judge_r"] == pytest.approx(expected["interjudge"]["mean_r"])
    assert found["friedman"]["chi2"] == pytest.approx(expected["by_system"]["friedman"]["chi2"])
    assert {"order_r", "alpha", "icc_2_1", "icc_2_k"} < found.keys()
    assert {"a", "b", "p_holm"} < found["pairs"][0].keys()
    assert [*found["regression"]["coefficients"]] == expected["regression"]["final"]["predictors"]


def test_from_building_a_study_to_its_report(descant, tmp_path):
    made = descant.json("study", "build", "s", "--bases", "paper", "--iterations", 200, "--seed", 1)
    assert (made["melodies"], made["practice"], made["order"]) == (28, 2, "fresh")
    assert [each["judges"] for each in made["detectable"]] == [6, 12, 24]
    assert "2.0 points with 6 judges" in made["notes"][0] and not made["accompanied"]
    assert "chorale melody" in made["scales"]["success"]
    assert "Original-bwv359" in descant("study", "show", "s")
    assert "no ratings yet" in descant.refusal("analyse", "s")
    assert "already" in descant.refusal("study", "build", "s")

    descant("study", "simulate", "s", "--seed", 1)
    text = descant("analyse", "s-synthetic", "--html", tmp_path / "report.html")
    assert text.startswith("16 synthetic judges gave 448 synthetic ratings to 28 melodies.")
    assert text.index("█") < text.index("Table 2") < text.index("Table 3") < text.index("Table 4")
    assert "(synthetic ratings)" in (tmp_path / "report.html").read_text("utf-8")
    assert "--force" in descant.refusal(
        "analyse", "s-synthetic", "--html", tmp_path / "report.html"
    )
    descant("study", "delete", "s-synthetic")
    assert [entry["name"] for entry in descant.json("study", "list")["studies"]] == ["s"]


def test_a_study_of_any_melodies_goes_out_and_comes_back(descant, tmp_path):
    table = tmp_path / "mine.csv"
    table.write_text("melody,onset,duration,pitch\nx,0,0.125,60\ny,0,0.125,62\n")
    made = descant.json("study", "create", "s", "--group", "Me", table, "--tempo", 1000)
    assert {(each["name"], each["system"]) for each in made["stimuli"]} == {
        ("x", "Me"),
        ("y", "Me"),
    }
    descant("study", "share", "s", tmp_path / "s.json")
    with Session(tmp_path / "laptop.db") as laptop:
        sitting = laptop.studies.sit(laptop.studies.open(tmp_path / "s.json").name, "[b]j1")
        sitting.play().wait()
        sitting.answer(5)
    descant("study", "hand-in", "s", tmp_path / "r.json", "--session", tmp_path / "laptop.db")
    assert "added: 1." in descant("study", "merge", tmp_path / "r.json")
    assert "[b]j1" in descant("analyse", "s", "--all")
    assert "--yes" in descant.refusal("study", "delete", "s")
    assert "needs a terminal" in descant.refusal("rate", "s")


def test_rating_and_appraising_one_melody(descant, session):
    descant("rate", "chorales/bwv359", 6, "--comment", "singable")
    assert session.studies.rating("chorales/bwv359") == (6, "singable")
    assert "from 1 to 7" in descant.refusal("rate", "chorales/bwv359", 9)
    assert descant.json("appraise")["melodies"][0]["name"] == session.studio.melody.name
    assert "Heard in A major" in descant("appraise", "chorales/bwv359")
    ranked = descant.json("appraise", "chorales/bwv359", "chorales/bwv260", "chorales/bwv310")
    lost = [each["points_lost"] for each in ranked["melodies"]]
    assert lost == sorted(set(lost))


def test_a_class_on_paper_from_sheet_to_claims(descant, tmp_path):
    descant("study", "build", "s", "--systems", "A", "--bases", 4, "--iterations", 5, "--seed", 1)
    assert ".html" in descant.refusal("study", "sheet", "s", tmp_path / "sheet.pdf")
    descant("study", "sheet", "s", tmp_path / "sheet.html")
    systems = [each["system"] for each in descant.json("study", "show", "s")["stimuli"][2:]]
    for judge, marks in enumerate(["61", "72", "62", "71", "61", "62"]):
        typed = [marks[system == "A"] for system in systems]
        assert "8 of 8" in descant("study", "enter", "s", "--judge", judge, *typed)
    assert "--force" in descant.refusal("study", "enter", "s", "--melody", 1, "444444")
    claims = {"pairs": [["Original", "A"]], "descriptors": []}
    assert descant.json("analyse", "s")["claims"] == claims
    descant("study", "export", "s", tmp_path / "s.csv")
    assert descant.json("analyse", tmp_path / "s.csv")["claims"] == claims
