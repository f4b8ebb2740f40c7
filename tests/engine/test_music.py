import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine.errors import DescantError
from descant_engine.music import Bars, Key, Meter, parse_pitch
from descant_engine.music.key import MODES

keys = st.builds(Key, st.integers(-7, 7), st.sampled_from(list(MODES)))


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("a MAJOR", Key(3)),
        ("Bbm", Key(-5, "minor")),
        ("bm", Key(2, "minor")),
        ("GM", Key(1)),
        ("E flat major", Key(-3)),
        ("G# major", Key(-4)),
    ],
)
def test_keys_are_read_as_people_type_them(text, key):
    assert Key.parse(text) == key


@given(keys, st.integers(12, 115))
def test_names_read_back(key, pitch):
    assert Key.parse(str(key)) == key
    assert parse_pitch(str(key.spell(pitch))) == pitch
    assert Key.of(key.tonic, key.mode).tonic == key.tonic


def test_pitches_are_spelled_for_the_key():
    assert [str(Key.parse("D minor").spell(pitch)) for pitch in (61, 70)] == ["C#4", "Bb4"]
    assert str(Key.parse("C# minor").spell(60)) == "B#3"


@pytest.mark.parametrize(
    ("parse", "text"), [(Key.parse, "H"), (Meter.parse, "3/5"), (parse_pitch, "128")]
)
def test_nonsense_is_refused_by_name(parse, text):
    with pytest.raises(DescantError, match=text):
        parse(text)


def test_a_metre_change_moves_the_barlines():
    bars = Bars(((0.0, Meter(4, 4)), (8.0, Meter(6, 8))))
    assert bars.lines(15).tolist() == [0, 4, 8, 11, 14]
    assert bars.levels(np.array([0, 2, 3, 3.5, 11, 12.5, 13])).tolist() == [1, 2, 3, 4, 1, 2, 3]


def test_a_pickup_is_in_bar_zero(tune):
    melody = tune("G4 C5 D5:0.5 E5:0.5. F5", start=3)
    assert [melody.place(note) for note in (0, 1, 3)] == [(0, 4), (1, 1), (1, 2.5)]
    assert melody.phrases == [range(4), range(4, 5)]
