"""ABC as people and programs really write it."""

import pytest
from written_fixtures import spelled

from descant_engine.errors import DescantError
from descant_engine.formats import abc
from descant_engine.inference import Choices, interpret
from descant_sessions.importing import read_tune


def read(text):
    return abc.read(text.encode(), "book")


def tune(music, fields="", key="C"):
    (score,) = read(f"X:1\nT:Air\n{fields}M:4/4\nL:1/4\nK:{key}\n{music}\n")
    return score


def notes(score):
    return [spelled(part) for part in score.parts]


@pytest.mark.parametrize(
    ("fields", "music"),
    [
        ("H:Learned at a\ncafe, a decade\n  ago | or more, who knows\n", "CD|"),
        ("N:A cabbage \\\nfaded\n", "CD|"),
        ("\nO:Cabra\n\n", "CD|"),
        ("", "%%begintext\nA bad | egg\n\nX:a face\n%%endtext\nCD|"),
        ("", "C\nN:goes on\nover the page\nD|"),
        ("", "CD|]\nPage 2"),
        ("", "CD|\nCollected from a fiddler."),
        ("", "CD:| then back to the top"),
        ("", "CD|\n\nPlay it twice | then go on to the reel.\nA: bad idea"),
        ("", "C!da capo!!D.S. al Coda!D|"),
        ("", "+D.C. al fine+C +accent++5+ +fff+D|"),
        ("", "+trill+ C +trill+ D|"),
        ("", "C ! D !|"),
        ("", r'"^a \"bad\" egg"C "^ab\\" D "_c"|'),
        ("", '"^100% faded"C [r:a bag] [Q:"fade [ad lib]" 1/4=90] D| % a dab'),
    ],
)
def test_only_notes_are_notes(fields, music):
    assert notes(tune(music, fields)) == ["C4 D4"]


@pytest.mark.parametrize(
    ("music", "expected"),
    [
        (
            "C 2 D 3/2 E /2 | ^ F ' 2 ( 3 G A B |",
            "C4:2 D4:1.5 E4:0.5 F#5:2 G4:0.667 A4:0.667 B4:0.667",
        ),
        ("[ C E ] 2 D > E |", "E4:2 C4:2@0 D4:1.5 E4:0.5"),
        ("+C2 E2+ + DF +2|", "E4:2 C4:2@0 F4:2 D4:2@2"),
    ],
)
def test_spaced_tokens(music, expected):
    assert notes(tune(music)) == [expected]


def test_spaced_repeat_signs():
    assert notes(tune("C 4 | 1 D 4 : | 2 E 4 |").played_out()) == ["C4:4 D4:4 C4:4 E4:4"]


@pytest.mark.parametrize("music", ["C4 H||D4|", "C4!fermata!y:|D4|", "C4!breath!|D4|", "WC4|D4|"])
def test_a_pause_at_a_barline_ends_the_phrase_before_it(music):
    assert tune(music, "U:W=!fermata!\n").parts[0].phrase_ends.tolist() == [True, False]


@pytest.mark.parametrize(
    ("key", "altered", "stated"),
    [
        ("Gm_a", "Eb4 Ab4 Bb4", "G minor"),
        ("Amixolydian=f", "C#4", "A mixolydian"),
        ("D Phrygian ^f clef=G", "Eb4 F#4 Bb4", "D phrygian"),
        ("D exp _b_e", "Eb4 Bb4", "None"),
        ("G m=d", "F#4", "None"),
        ("F major, mostly", "Bb4", "F major"),
        ("Bass", "", "None"),
    ],
)
def test_keys_with_further_words(key, altered, stated):
    score = tune("CDEFGAB|", key=key)
    found = [name for name in spelled(score.parts[0]).split() if len(name) > 2]
    assert (" ".join(found).replace("G#", "Ab"), str(score.key)) == (altered, stated)


@pytest.mark.parametrize(
    ("field", "tempo"), [("C2=50", 100), ("C=80", 80), ("3/8=ca. 60", 90), ("1/2=40-48", 80)]
)
def test_tempos(field, tempo):
    assert tune("C|", f"Q:{field}\n").timeline.tempo_at(0) == tempo


@pytest.mark.parametrize(
    ("fields", "music", "expected"),
    [
        ("V:1\n%%MIDI transpose 2\nV:2\n", "[V:1]C|[V:2]C|", ["D4", "C4"]),
        ("V:1\nV:2\n%%MIDI channel 10\n", "[V:1]C|[V:2]C|", ["C4", ""]),
        ("%%MIDI transpose 2\nV:1\nV:2\n", "[V:1]C|[V:2]C|", ["D4", "D4"]),
        ("V:bass clef=treble-8\nV:perc name=tenor\n", "[V:bass]C|[V:perc]C|", ["C3", "C4"]),
        ("V:1 name=alto\nV:1 octave=1\n", "C|", ["C5"]),
        ("", "[K:perc]C[K:treble]D|", ["D4@1"]),
        ("", "C\nV:2\nE2|\nV:1\nD|", ["C4 D4", "E4:2"]),
    ],
)
def test_a_voices_settings_touch_only_that_voice(fields, music, expected):
    assert notes(tune(music, fields)) == expected


@pytest.mark.parametrize(
    ("fields", "key", "music"),
    [
        ("%%MIDI transpose 3\n", "Em", ""),
        ("", "Em", "%%MIDI transpose 3\n"),
        ("", "Em transpose=3", ""),
        ("", "Em", "V:1 transpose=3\n"),
        ("V:1 t=3\n", "Bm", "V:1\nK:Em\n"),
    ],
)
def test_any_transposition_moves_key_and_chords_with_the_notes(fields, key, music):
    score = tune(music + '"Em"E|', fields, key)
    found = notes(score), str(score.key), str(score.timeline.chord_at(0))
    assert found == (["G4"], "G minor", "Gm")


def test_a_written_tonic_stands_unless_the_notes_plainly_deny_it():
    def key(music):
        return str(interpret(tune(music, key="G")).melody.key)

    assert key("EFGA|B2BB|cBAG|F2B,2|EFGA|BAGF|GF^DF|E4|") == "E minor"
    assert key("GABG|dBGB|cBAG|FGAF|GABG|dBGB|AGFA|G2E2|") == key("EBE|") == "G major"
    assert key("GBdB|ADFA|dAFA|D4|\nK:C\ncege|dfBd|c4|") == "G major"


def test_fingerings_and_directions_are_not_chords():
    score = tune('"4"C"tr"D"SEGUE"E"cresc."F|"(3)"C"End"D"H7"E"IV"F|"p"C"Galt?"D"G?"E|')
    assert [str(chord) for _, chord in score.timeline.chords] == ["H7", "IV", "G?"]


@pytest.mark.parametrize(
    "text",
    [
        "T:A\nK:C\nC|\n\nM:3/4\nT:B\nK:D\nD|",
        "T:A\nK:C\nC|\nT:B\nK:D\nD|",
        "M:4/4\nK:C\nC|\n\nM:6/8\nK:D\nD|",
        "X:1\nK:C\nC|\n\nT:B\nK:D\nD|",
        "T:A\nK:C\nC|\n\nX:1\nK:D\nD|",
    ],
)
def test_tunes_with_no_number_are_told_apart(text):
    assert [score.parts[0].pitches.tolist() for score in read(text)] == [[60], [62]]


@pytest.mark.parametrize("between", ["T:Trio\nK:D", "\nK:D", "\nM:3/4\nK:D"])
def test_a_new_section_is_not_a_new_tune(between):
    assert tune(f"C|\n{between}\nD|").parts[0].pitches.tolist() == [60, 62]


def test_names_are_titles_as_they_print():
    book = (
        "%%abc-charset iso-8859-2\n\nX:1\nT:Łódź\nK:C\nC|\n\nX:2\nT:\\'Et\\'e \\& &aring;\nK:C\nC|"
    )
    assert [s.name for s in abc.read(book.encode("iso-8859-2"), "book")] == ["Łódź", "Été & å"]


def test_a_tune_is_picked_by_its_own_number(tmp_path):
    def picked(numbers, wanted):
        text = "".join(f"X:{n}\nT:Tune {at}\nK:C\nC|\n\n" for at, n in enumerate(numbers, 1))
        (tmp_path / "book.abc").write_text(text)
        return read_tune(tmp_path / "book.abc", wanted, Choices()).melody.name

    assert picked(["3", "005", "1"], "5") == picked("314", "Tune 2") == "Tune 2"
    assert picked("111", "2") == picked(["101", "102"], "2") == "Tune 2"
    with pytest.raises(DescantError, match="'2'"):
        picked("134", "2")
