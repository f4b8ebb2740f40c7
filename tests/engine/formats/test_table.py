import pytest

from descant_engine import formats
from descant_engine.errors import DescantError
from descant_engine.formats import table
from descant_engine.inference import interpret
from descant_engine.music import Meter


def read(text):
    return [interpret(score).melody for score in table.read(text.encode(), "sheet")]


@pytest.mark.parametrize(
    "text",
    [
        "onset,duration,pitch\n3,0.666667,61\n3.666667,0.333333,70\n",
        "\ufeffMy tune;;\r\n\r\nPitch;ONSET;Duration\r\nC#4;3;0,67\r\n;;\r\nbb4;3,67;0,33\r\n",
        "onset\tduration\tpitch\n11/3\t1/3\t70.0\n4\t1\trest\n3\t2/3\t61.0\n",
        "onset,duration,pitch\n-1,2/3,61\n-1/3,1/3,70\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    (melody,) = read(text)
    assert (melody.onsets.tolist(), melody.durations.tolist()) == ([3, 11 / 3], [2 / 3, 1 / 3])
    assert melody.pitches.tolist() == [61, 70]


def test_a_table_is_taken_as_given():
    second, first = read(
        "melody,onset,duration,pitch,key,meter,phrase_end\n"
        "z,0,1.7,72,Eb minor,2/4,TRUE\n,1.1,0.4,60,,,0\nZ,2.5,1,60,,3/4,0\na,0,1,60,,,\n"
    )
    assert (second.name, first.name, str(second.key)) == ("z", "a", "Eb minor")
    assert (second.onsets.tolist(), second.durations.tolist()) == ([0, 1.1, 2.5], [1.7, 0.4, 1])
    assert second.bars.changes == ((0, Meter(2, 4)), (2, Meter(3, 4)))
    assert second.phrase_ends.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,1,H4,", "row 2: 'H4' is not a pitch"),
        ("0,1,60,\n1,0,60,", "row 3: duration '0' is out of range"),
        ("0,1,,", "row 2: no pitch"),
        ("0,1,60,04-Mar", "row 2: the metre has become a date"),
        ("0,1,60,\n1,1,62,\n0,1,64,", "row 4: the onsets start again"),
    ],
)
def test_a_fault_is_named_with_its_row(rows, message):
    with pytest.raises(DescantError, match=message):
        read(f"onset,duration,pitch,meter\n{rows}\n")


def test_the_reference_table_is_written_back_unchanged(shared):
    text = (shared / "reference" / "chorales185.csv").read_text("utf-8")
    assert table.write(read(text)) == text


def test_units_in_the_header_and_music21s_flats(tmp_path):
    (path := tmp_path / "tune.csv").write_text(
        "Onset (beats),Duration (quarter notes),Pitch (MIDI)\n0,1,E-4\n1,1,C-1\n"
    )
    assert formats.read(path)[0].parts[0].pitches.tolist() == [63, 0]


def test_chords_filled_down_or_on_rows_of_their_own_and_verses():
    (melody,) = read(
        "Onset,Duration,Pitch,Chord,Lyric,Syllable 2\n"
        "0,1,rest,G,,\n1,1,67,G,A-,Sing\n2,2,71,G,men,\n4,1,69,D7,,on\n3,,,Em,,\n"
    )
    assert [(onset, str(chord)) for onset, chord in melody.timeline.chords] == [
        (0, "G"),
        (3, "Em"),
        (4, "D7"),
    ]
    assert melody.syllables.tolist() == [["A-", "Sing"], ["men", ""], ["", "on"]]
    assert melody.bar_numbers[0] == 1


def chords_of(column):
    rows = (f'{at},1,60,"{chord}"' for at, chord in enumerate(column.split()))
    (melody,) = read("\n".join(["onset,duration,pitch,chord", *rows]))
    return " ".join(str(chord) for _, chord in melody.timeline.chords)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("G Em. Em D7, N.C. Fine.", "G Em D7 N.C. Fine."),
        ("g em bb d/f# c7b9 fine", "G Em Bb D/F# C7b9 fine"),
        ("BB EBMAJ7 C7B9 G/B F/BB DSUS4 AMIN CADD9", "Bb Ebmaj7 C7b9 G/B F/Bb Dsus4 Am Cadd9"),
        ("CM Am FM7", "C Am Fmaj7"),
        ("C Am FM7", "C Am Fmaj7"),
    ],
)
def test_chords_in_another_case_or_with_a_stop(typed, meant):
    assert chords_of(typed) == meant


@pytest.mark.parametrize("typed", ["G EM", "D7 AM7", "G F#M/A", "G EM Am"])
def test_a_capital_m_that_may_have_been_small_is_refused(typed):
    with pytest.raises(DescantError, match=r"3: the chord .* may be major, or minor"):
        chords_of(typed)


def test_a_cell_that_is_no_chord_is_named():
    (score,) = table.read(b"onset,duration,pitch,chord\n0,1,60,C\n1,1,62,Hm", "sheet")
    assert score.remarks == ("Not understood as chords, and kept as text: 'Hm'.",)
