import io
import json
import math
import re

import pytest


@pytest.fixture
def script(descant, monkeypatch):
    def run(*lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
        return [json.loads(line) for line in descant("repl", "--json").splitlines()]

    return run


def pitches(answer):
    return [note["pitch"] for note in answer["melodies"][0]["notes"]]


def test_a_script_works_on_the_current_melody(script, tmp_path):
    opened, *_, stepped, ran, shown, starred, _, exported, undone, redone = script(
        "open chorales/bwv260",
        "set model B",
        "set iterations 300",
        "set in-key",
        "lock bars 1-2, last",
        "step 10",
        "run",
        "show",
        "star",
        f"export '{tmp_path / 'best.musicxml'}'",
        f"show '{tmp_path / 'best.musicxml'}'",
        "undo",
        "redo",
    )
    assert (stepped["iteration"], ran["iteration"], undone["iteration"]) == (10, 300, 10)
    assert pitches(opened) != pitches(ran) == pitches(shown) == pitches(exported) == pitches(redone)
    assert all(pitches(ran)[note - 1] == pitches(opened)[note - 1] for note in ran["locks"])
    assert pitches(undone) == pitches(stepped)
    assert starred == {"name": "bwv260-2", "starred": True}


def test_the_printed_arithmetic_is_true(descant):
    descant("set", "model", "B")
    descant("set", "seed", "1")
    told = [descant("step") for _ in range(12)]
    tested = [text for text in told if "UNCHANGED" not in text]
    assert len(tested) > 3
    for text in tested:
        p, q, product = (
            float(n.replace(",", ""))
            for n in re.search(r"Chance +(\S+) × (\S+) = (\S*\d)", text).groups()
        )
        assert math.isclose(p * q, product, rel_tol=0.06)
        assert (float(re.search(r"Drew (\S+),", text)[1]) < product) == ("ACCEPTED" in text)
    assert descant("back") == told[-2]


def test_edits_by_hand(descant):
    descant("open", "K:C CDEF|G4|")
    descant("edit", "2", "--pitch", "Eb4", "--duration", "1/4", "--phrase-end")
    notes = descant.json("key", "D", "major")["melodies"][0]["notes"]
    assert notes[1] == {"onset": 0.5, "duration": 0.25, "pitch": 65, "phrase_end": True}
    assert notes[2]["onset"] == 0.75


def test_variants_are_listed_ranked_and_compared(descant):
    descant("set", "iterations", "100")
    descant("set", "model", "A")
    listed = descant.json("variants", 3, "--rank", "paper")["variants"]
    assert len(listed) == 4 and listed == sorted(listed, key=lambda variant: variant["score"])
    sides = descant.json("side-by-side", "A", "B", "--steps", 30)["melodies"]
    assert [(side["model"], side["iteration"]) for side in sides] == [("A", 30), ("B", 30)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("undo", "nothing to undo"),
        ("lock 999", "no note 999"),
        ("edit 1 --duration 1/0", "not a length"),
        ("edit all --remove", "at least one note"),
        ("set range", "Give a value"),
        ("star nonesuch", "Unknown saved melody"),
    ],
)
def test_mistakes_get_one_line(descant, line, message):
    assert message in descant.refusal(*line.split())
