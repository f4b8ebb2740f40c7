import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine.errors import DescantError
from descant_engine.formats.output import write_output
from descant_engine.formats.spreadsheet import format_sheet, parse_sheet


@pytest.mark.parametrize(
    "text",
    [
        "judge,mean rating\nAda,1.5\n",
        "\ufeffJudge;MEAN RATING\r\nAda;1,5\r\n",
        "My study\n\n,\njudge\tmean_rating\n\nAda\t3/2\n\t\n",
        'sep=,\njudge, mean-rating,\n Ada , "1,5",\njudge,mean rating,\n',
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(text):
    (row,) = parse_sheet(text.encode(), ["judge", "mean_rating"]).rows
    assert (row.text("judge"), row.number("mean_rating")) == ("Ada", 1.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\na,b\n\n1,x", "row 4: b 'x' is not a number"),
        ("a,b\n1,nan", "not a number"),
        ("a,b\n1,0,5", "row 2: more cells than the header"),
        ('a,b\n1,"1,024"', "ambiguous"),
        ("a;b\n0,5;1.024", "ambiguous"),
        ("a,c\n1,2", "no column is named b"),
        ("a,b,B\n1,2,3", "two columns"),
    ],
)
def test_a_fault_is_named_with_its_row(text, message):
    with pytest.raises(DescantError, match=message):
        parse_sheet(text.encode(), ["a", "b"]).rows[0].number("b")


@given(st.text("=+-@'\",;a1 ", min_size=1).map(str.strip))
def test_text_is_never_a_formula_and_reads_back_unchanged(name):
    text = format_sheet(["name", "value"], [[name, -1.5]])
    assert not [*csv.reader(text.splitlines())][1][0].startswith(tuple("=+-@"))
    (row,) = parse_sheet(text.encode(), ["name", "value"]).rows
    assert (row.text("name"), row.number("value")) == (name, -1.5)


def test_a_file_is_overwritten_only_when_asked(tmp_path):
    path = tmp_path / "new" / "notes.csv"
    write_output(path, "first")
    with pytest.raises(DescantError, match="--force"):
        write_output(path, "second")
    assert path.read_text() == "first"
    write_output(path, b"second", force=True)
    assert [file.read_text() for file in path.parent.iterdir()] == ["second"]
