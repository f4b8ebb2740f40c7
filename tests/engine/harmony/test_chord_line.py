import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.harmony.beats import Beats
from descant_engine.harmony.chord_line import bar_count, format_chords, parse_chords
from descant_engine.music import Bars, Chord, Meter, in_force


def parsed(text, meter="4/4", bars=1, start=0.0):
    meter = Meter.parse(meter)
    chords = parse_chords(text, Bars.of(meter, start), bars * meter.bar)
    return " ".join(f"{onset:g}:{chord}" for onset, chord in chords)


@pytest.mark.parametrize(
    ("meter", "text", "expected"),
    [
        ("4/4", "C D7", "0:C 2:D7"),
        ("4/4", "C F G", "0:C 2:F 3:G"),
        ("4/4", "C / / G", "0:C 3:G"),
        ("4/4", ". N.C.", "2:N.C."),
        ("2/2", "C F G", "0:C 2:F 3:G"),
        ("3/4", "C G", "0:C 2:G"),
        ("3/4", "C G .", "0:C 1:G"),
        ("6/8", "C G", "0:C 1.5:G"),
        ("6/8", "C F G", "0:C 1.5:F 2.5:G"),
        ("6/8", "C F C G", "0:C 1:F 1.5:C 2.5:G"),
        ("9/8", "C G", "0:C 3:G"),
        ("5/4", "C G", "0:C 3:G"),
        ("4/4", "C7(b9, #11), F♯m/A", "0:C7b9#11 2:F#m/A"),
    ],
)
def test_chords_fall_where_a_musician_expects(meter, text, expected):
    assert parsed(text, meter) == expected


@pytest.mark.parametrize(
    "text",
    ["G|C D|G", "| G | C D | G |", "|: G || C D :|: G |]", "G | C D |\r\n| G\n", "G\nC D\nG"],
)
def test_barlines_may_be_written_many_ways(text):
    assert bar_count(text) == 3
    assert parsed(text, bars=3) == "0:G 4:C 6:D 8:G"


def test_a_percent_sign_repeats_a_bar_and_a_blank_holds():
    assert parsed("G | % | C D | % | | G", bars=6) == "0:G 8:C 10:D 12:C 14:D 20:G"
    assert parsed(" ", bars=6) == ""


def test_a_pickup_may_have_a_chord_or_none():
    assert parsed("G | C", bars=3, start=3) == "4:G 8:C"
    assert parsed("D7 | G | C", bars=3, start=3) == "3:D7 4:G 8:C"


def test_a_last_chord_is_not_lost_past_the_last_note():
    assert [onset for onset, _ in parse_chords("G | D G", Bars(), 6)] == [0, 4, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G | Cmja7 | G", "'Cmja7' in bar 2. Nearest: .*Cmaj7"),
        ("G | G | em", "'em' in bar 3. Nearest: Em"),
        ("H7 | G | G", "Nearest: B7"),
        ("G | C", "fill 2 bars, but the melody has 3"),
        ("G " * 100, "over 64"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(DescantError, match=message):
        parsed(text, bars=3)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("H | G | C", "the pickup"),
        ("G | H | C", "bar 1"),
        ("H | C", "bar 1"),
        ("G " * 100 + "| G | C", "the pickup"),
    ],
)
def test_a_mistake_is_placed_in_the_melodys_own_bars(text, place):
    with pytest.raises(DescantError, match=f"in {place}"):
        parsed(text, bars=3, start=3)


def test_a_mistake_has_the_scores_bar_number():
    with pytest.raises(DescantError, match="in bar 18"):
        parse_chords("G | H", Bars(renumbered=((0.0, 17),)), 8)


def test_a_plain_line_is_written_back_as_it_was_typed():
    line, bars = "G | Em | C D7 | . | G . . D/F# | N.C.", Bars.of(Meter(), 3)
    assert format_chords(parse_chords(line, bars, 28), bars, 28) == line


def test_chords_on_beats_survive_the_round_trip(odd_melody):
    bars, end, random = odd_melody.bars, odd_melody.end, np.random.default_rng(0)
    meter_beats = np.arange(0, end, 0.5)
    lengths = np.array([meter.beat for _, meter in bars.changes])[
        in_force(bars.changes, meter_beats)
    ]
    beats = np.union1d(
        Beats.of(bars, end).onsets, meter_beats[bars.locate(meter_beats)[1] % lengths == 0]
    )
    beats = np.union1d(bars.start, beats[(beats >= bars.start) & (beats < end)])
    for share in (0.2, 0.5, 0.9):
        onsets = beats[random.random(len(beats)) < share].tolist()
        chords = tuple((t, Chord.parse(random.choice(["G", "D7/F#", "N.C."]))) for t in onsets)
        assert parse_chords(format_chords(chords, bars, end), bars, end) == chords
