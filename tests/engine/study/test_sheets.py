import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.study.sheets import read_ratings

CLEAN = "judge,stimulus,system,rating\na,x,A,3\na,y,B,7\nb,x,A,\nb,y,B,5\n"


@pytest.fixture
def read(tmp_path):
    def read(ratings, descriptors=None, **options):
        (tmp_path / "r.csv").write_text(ratings, "utf-8")
        (tmp_path / "d.csv").write_text(descriptors or "", "utf-8")
        return read_ratings(tmp_path / "r.csv", descriptors and tmp_path / "d.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffMy study\n\nJudge;Stimulus;System;Rating\na;x;A;3,0\n;;;\nA;y;B;7\nb;x;A;NA\nb;Y;;5",
        CLEAN + CLEAN,
        CLEAN.replace("a,y", "a,Tré  haut").replace("b,y", "b,tre\u0301 haut").replace("x", "Bas"),
    ],
)
def test_ratings_as_people_save_them(read, text):
    ratings, _ = read(text)
    np.testing.assert_array_equal(ratings.values, [[3, 7], [np.nan, 5]])
    assert ratings.systems == ["A", "B"]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("c,x,A,8", "row 6: rating '8' is off the scale"),
        ("c,x,A,0", "row 6: rating '0' is off the scale"),
        ("c,x,A,4.5", "row 6: rating '4.5' is off the scale"),
        ("c,x,A,good", "row 6: rating 'good' is not a number"),
        (",x,A,4", "row 6: no judge"),
        ("a,x,A,4", "row 6: a gave x another rating in row 2"),
        ("c,x,B,4", "row 6: x has system 'B', but 'A' in row 2"),
    ],
)
def test_a_bad_row_is_named(read, row, complaint):
    with pytest.raises(DescantError, match=f"r.csv: {complaint}"):
        read(CLEAN + row)


def test_descriptors_are_matched_by_stimulus(read):
    _, found = read(CLEAN, "Stimulus;Pitch Center;Note\nz;9;\nY;1,5;odd\n")
    np.testing.assert_array_equal(found["pitch_centre"], [np.nan, 1.5])
    with pytest.raises(DescantError, match="describes no rated stimulus"):
        read(CLEAN, "stimulus,chromaticism\nz,1\n")
    with pytest.raises(DescantError, match="no column is named for a descriptor"):
        read(CLEAN, "stimulus,mood\nx,1\n")


def test_scales_are_never_mixed(read):
    text = "judge,stimulus,scale,rating\na,x,success,3\na,x,appeal,6\n"
    assert read(text)[0].values.tolist() == [[3]]
    assert read(text, scale="Appeal")[0].values.tolist() == [[6]]
    with pytest.raises(DescantError, match="Nearest: appeal"):
        read(text, scale="apeal")
