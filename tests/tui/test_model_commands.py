import csv
import io

import pytest

from descant_engine.compose.settings import Settings
from descant_sessions import Session

BASE = "chorales/bwv359"


def pitches(melody):
    return [note["pitch"] for note in melody["notes"]]


def rhythm(melody):
    return [(note["onset"], note["duration"], note["phrase_end"]) for note in melody["notes"]]


@pytest.fixture
def few(session, chorales):
    session.corpora.create("few", chorales[:12])
    return "few"


def test_evaluate_gives_the_mean_of_the_melodies_means(descant):
    found = descant.json("evaluate", "--corpus", "chorales", "--system", "d")
    means = [sum(bits) / len(bits) for bits in found["melodies"].values()]
    assert len(means) == 185
    assert found["bits_per_note"] == pytest.approx(sum(means) / 185)
    assert found["bits_per_note"] == pytest.approx(1.911, abs=0.05)
    assert descant.json("evaluate", "--system", "D", "--seed", 1)["melodies"] != found["melodies"]


@pytest.mark.parametrize("model", "DE")
def test_compose_keeps_the_rhythm_and_every_constraint(descant, model):
    (base,) = descant.json("show", BASE)["melodies"]
    wishes = "--lock", "1-4,last", "--range", "F#4-E5", "--in-key", "--chords", "none"
    command = "compose", "--model", model, "--base", BASE, "--seed", 3, *wishes
    made = descant.json(*command, "--count", 2)["melodies"]
    for melody in made:
        assert rhythm(melody) == rhythm(base)
        assert pitches(melody)[:4] + pitches(melody)[-1:] == pitches(base)[:4] + pitches(base)[-1:]
        assert set(pitches(melody)) <= {66, 68, 69, 71, 73, 74, 76}
        assert 0 < melody["acceptance"] < 1
    assert len({tuple(pitches(melody)) for melody in [base, *made]}) == 3
    assert pitches(descant.json(*command)["melodies"][0]) == pitches(made[0])


@pytest.mark.parametrize("system", "BE")
def test_a_reopened_session_can_make_a_melody_again(descant, session, few, system):
    descant("train", "mine", "--corpus", few, "--system", system)
    (made,) = descant.json(
        "compose", "--model", "mine", "--base", "few/bwv255", "--iterations", 99
    )["melodies"]
    session.corpora.delete(few)
    descant("models", "rename", "mine", "ours")
    with Session(session.path) as reopened:
        saved = reopened.melodies.saved(made["name"])
        origin = saved.origin
        assert (origin["base"], origin["left_out"]) == ("few/bwv255", ["bwv255"])
        base, settings = (
            saved.melody.with_pitches(origin["base_pitches"]),
            Settings.from_json(origin["settings"]),
        )
        (again,) = reopened.composer.compose(base, origin["model"], settings, origin["seed"])
    assert again.melody.pitches.tolist() == pitches(made)


def test_a_variant_still_leaves_its_base_out(session):
    (first,) = session.composer.compose(BASE, "A", Settings(iterations=300), seed=1)
    assert [
        each.name for each in session.composer.chain(first.melody.name, "A").model.left_out
    ] == ["bwv359", "bwv360"]


def test_surprise_as_json_csv_and_a_table(descant):
    notes = descant.json("surprise", BASE, "--model", "D")["notes"]
    rows = list(csv.DictReader(io.StringIO(descant("surprise", BASE, "--model", "D", "--csv"))))
    assert [float(row["entropy"]) for row in rows] == [note["entropy"] for note in notes]
    assert all(
        note["probability"] == pytest.approx(2 ** -note["information_content"]) for note in notes
    )
    assert f"{notes[3]['probability']:.3f}" in descant("surprise", BASE, "--model", "D")


def test_suggest_finds_a_wrong_note(descant):
    odd = descant.json("suggest", "K:C L:1/4 CDEF|G^cGF|EDC2")["notes"][0]
    assert (odd["note"], odd["bar"], odd["beat"]) == (6, 2, 2)
    assert odd["alternatives"][0]["probability"] > 10 * odd["probability"]


def test_from_nothing_and_from_a_fragment(descant):
    wishes = "--key", "D minor", "--meter", "3/4", "--form", "A A B A", "--pickup", 0, "--seed", 1
    (made,) = descant.json("compose", "--bars", 16, *wishes)["melodies"]
    assert (made["key"], made["meter"]) == ("D minor", "3/4")
    bars = [[n["pitch"] for n in made["notes"] if n["onset"] // 12 == part] for part in range(4)]
    assert bars[0] == bars[1] == bars[3] != bars[2]
    (longer,) = descant.json("continue", made["name"], "--bars", 4, "--iterations", 30)["melodies"]
    assert pitches(longer)[: len(made["notes"])] == pitches(made)
    assert longer["notes"][-1]["onset"] + longer["notes"][-1]["duration"] == 60


def test_selection_trains_as_a_model(descant, few):
    found = descant.json("select", "--corpus", few, "--pool", "Pitch Contour", "--train", "best")
    (model,) = [each for each in descant.json("models", "list")["models"] if each["name"] == "best"]
    assert model["system"]["viewpoints"].split() == found["viewpoints"]


def test_reproduce_comes_close_to_the_paper(descant, session):
    done = descant.json("reproduce")
    for figure in done["table_1"] + done["table_5"]:
        assert figure["measured"] == pytest.approx(figure["published"], abs=0.07)
    for test, df in zip(done["d_against_c"], (184, 9), strict=True):
        assert test["df"] == df and test["mean"] > 0 and test["p"] < 0.01
    assert done["selection"]["bits_per_note"] <= done["table_5"][-1]["measured"]
    assert len(done["melodies"]) == 35
    assert (
        len(session.melodies.origin(done["melodies"][0]["name"])["left_out"]) == 9
    )  # 7 bases and 2 near copies


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("train new --viewpoints Intervl*Duration", "Interval"),
        ("train new --corpus chorale --system A", "chorales"),
        ("train mine --system A", "--force"),
        ("evaluate --system F", "Nearest"),
        ("evaluate --system A --folds 1", "two folds"),
        (f"compose --base {BASE} --model min", "mine"),
        ("compose --base chorales/bwv3599", "chorales/bwv359"),
        (f"compose --base {BASE} --lock 99", "notes 1 to 46"),
        (f"compose --base {BASE} --lock 1 --range C4-G4", "outside the range"),
        (f"compose --base {BASE} --temperature nan", "temperature"),
        ("compose --bars 0", "from 1 to"),
        ("compose", "--base"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(descant, session, few, command, named):
    session.models.train("mine", few, "A")
    before = session.path.read_bytes()
    assert named in descant.refusal(*command.split())
    assert session.path.read_bytes() == before
