"""What the shell prints can be pasted back."""

import subprocess

import pytest

SONG = """M:6/8
L:1/8
K:Edor
|:B|"Em"e2f (3gab c'|"D/F#"d'3- d'z^A|[1"B7"B3 B2:|[2"Em"!fermata!E6|]
w:O'er the $HOME `hill` * and it's a-way! now, so far"""


def pasted(text):
    """The ABC in `text`, as a program gets it once it is pasted between a shell's quotes."""
    block = next(block for block in text.split("\n\n") if "\nK:" in block)
    return subprocess.check_output(["sh", "-c", f"printf %s '{block}'"], encoding="utf-8")


@pytest.mark.parametrize("columns", ["30", "80"])
@pytest.mark.parametrize("melody", [SONG, "chorales/bwv359"])
def test_a_melody_comes_back_through_a_shell(descant, monkeypatch, melody, columns):
    monkeypatch.setenv("COLUMNS", columns)
    text = pasted(descant("show", melody))
    assert max(map(len, text.splitlines())) <= int(columns)
    (before,), (after,) = (descant.json("show", each)["melodies"] for each in (melody, text))
    for fact in ("notes", "chords", "key", "meter", "repeats", "endings"):
        assert after[fact] == before[fact]
    assert after["words"][0] == [word.replace("'", "’") for word in before["words"][0]]


def test_notes_and_phrases_are_numbered_as_options_take_them(descant):
    text = descant("show", "M:2/4 L:1/4 K:C CD|E2-|EF|G2-|GA|B2|c2|", "--phrase-ends", "5,8")
    assert "% bars 1-4, notes 1-5\nC2 D2 | E4- | E2 F2 | G4- |\n% bars 5-7, notes 6-8\n" in text
    assert "Phrases: notes 1-5, 6-8" in text


def test_variants_are_printed_in_bars_without_r_hat(descant):
    asked = "compose", "--base", "chorales/bwv359", "--model", "B", "--count", 2, "--seed", 1
    text, facts = descant(*asked), descant.json(*asked)
    assert "R-hat" not in text and "convergence" in facts
    assert (
        descant.json("show", pasted(text))["melodies"][0]["notes"] == facts["melodies"][0]["notes"]
    )
