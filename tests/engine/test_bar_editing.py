import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine import built_in, formats
from descant_engine.errors import DescantError
from descant_engine.harmony.chord_editing import line_of
from descant_engine.inference import interpret
from descant_engine.music import Ending, Key, Repeat, bar_editing, diatonic, editing
from descant_engine.music.excerpt import Excerpt
from descant_engine.music.selection import parse_notes
from descant_sessions import packing

SONG = """X:1
M:3/4
L:1/4
K:G
D |: "G"G A B | "C"c2 e |1 "D"d2 D :|2 "G"G3 ||
w: oh one two three four five six and end
[K:D] [M:2/4] "A"A c | "D"d2 |]
w: se-ven eight
"""


@pytest.fixture(scope="module")
def song(tmp_path_factory):
    (file := tmp_path_factory.mktemp("abc") / "song.abc").write_text(SONG)
    return interpret(formats.read(file)[0]).melody


@pytest.fixture(scope="module")
def chorale():
    return built_in.chorale("bwv269")


def names(notes):
    return " ".join(str(Key(1).spell(pitch)) for pitch in notes.pitches.tolist())


def words(melody):
    return " ".join(word or "·" for word in melody.syllables[:, 0])


def sounding(melody, bars):
    """Every part's notes in some bars, timed from their start."""
    place = Excerpt.parse(bars, melody)
    parts = (p.spliced([(place.start, place.end)]) for p in melody.score(accompanied=True).parts)
    return [(p.onsets.tolist(), p.pitches.tolist()) for p in parts]


def test_deleting_a_bar_closes_up_everything_after_it(song):
    cut = bar_editing.deleted(Excerpt.parse("2", song)).result()
    assert names(cut) == "D4 G4 A4 B4 D5 D4 G4 A4 C#5 D5"
    assert words(cut) == "oh one two three six and end se- ven eight"
    assert line_of(cut).endswith("G | D | G | A | D")
    assert cut.timeline.repeats == (Repeat(3, 9),)
    assert cut.timeline.endings == (Ending(6, 9, (1,)), Ending(9, 12, (2,)))
    assert [onset for onset, _ in cut.timeline.keys] == [0, 12]
    assert [(onset, str(meter)) for onset, meter in cut.bars.changes] == [(0, "3/4"), (12, "2/4")]
    assert cut.bar_numbers[[0, -1]].tolist() == [0, 5]


def test_a_key_and_a_metre_outlast_the_bar_that_stated_them(song):
    cut = bar_editing.deleted(Excerpt.parse("5", song)).result()
    assert str(cut.timeline.key_at(15)) == "D major" and str(cut.bars.meter_at(15)) == "2/4"
    with pytest.raises(DescantError, match="at least one note"):
        bar_editing.deleted(Excerpt.parse("0-last", song)).result()


def test_an_inserted_bar_is_inside_its_section_and_deleting_it_restores_the_piece(song):
    longer = bar_editing.inserted(song, 1).result()
    assert longer.timeline.repeats == (Repeat(3, 15),) and words(longer).startswith("oh · one")
    back = bar_editing.deleted(Excerpt.parse("1", longer)).result()
    assert back.same_notes(song) and back.timeline == song.timeline


def test_pasted_bars_bring_chords_and_keep_the_words_that_were_there(song):
    fewer = bar_editing.pasted(song, 1, Excerpt.parse("2", song)).result()
    assert words(fewer).startswith("oh one two three four") and len(fewer) == len(song) - 1
    assert "C | C | D" in line_of(fewer) and fewer.timeline.repeats == song.timeline.repeats
    more = bar_editing.pasted(song, 2, Excerpt.parse("1", song)).result()
    assert words(more).startswith("oh one two three four five _ six")


def test_bars_from_another_piece_take_this_one_s_key(song, tune):
    other = tune("C4 E4 G4", meter="3/4")
    pasted = bar_editing.pasted(song, 2, Excerpt.parse("1", other)).result()
    assert pasted.pitches[4:7].tolist() == [55, 59, 62] and line_of(pasted) == line_of(song)


def test_the_other_parts_go_with_their_bars(chorale):
    first = Excerpt.parse("1-2", chorale)
    over = bar_editing.pasted(chorale, 5, first).result()
    assert sounding(over, "5-6") == sounding(chorale, "1-2") and over.end == chorale.end
    assert sounding(over, "7-last") == sounding(chorale, "7-last")
    cut = bar_editing.deleted(first).result()
    assert sounding(cut, "1-last") == sounding(chorale, "3-last")
    assert len(cut.accompaniment.around(cut).parts) == 4


def test_a_sequence_moves_notes_and_chords_within_the_key(song, tune):
    higher = bar_editing.in_sequence(Excerpt.parse("1-2", song), 1).result()
    assert names(higher).startswith("D4 G4 A4 B4 C5 E5 A4 B4 C5 D5 F#5 D5")
    assert "G | C | Am | D | D" in line_of(higher)
    minor = tune("A4 G#4 A4 C5", key="A minor")
    lower = bar_editing.in_sequence(Excerpt.parse("1", minor), -1).result()
    assert lower.same_notes(tune("A4 G#4 A4 C5 G4 F4 G4 B4"))


def test_a_phrase_is_repeated_with_its_upbeat(tune):
    melody = tune("G4 C5 D5 E5:2 D5:3. G4 C5:4", start=3)
    again = bar_editing.in_sequence(Excerpt.around(melody, range(5)), 1).result()
    assert again.same_notes(tune("G4 C5 D5 E5:2 D5:3 A4 D5 E5 F5:2 E5:3 G4 C5:4", start=3))
    assert again.bars == melody.bars


def test_an_inversion_stays_in_the_scale_and_is_its_own_undoing(tune):
    melody = tune("G4 A4 B4 D5 F#4 G4", key="G major")
    upside_down = diatonic.inverted(melody, range(6))
    assert upside_down.same_notes(tune("G4 F#4 E4 C4 A4 G4"))
    assert diatonic.inverted(upside_down, range(6)).same_notes(melody)


def test_taking_bars_changes_those_alone(chorale):
    variant = editing.split(
        editing.transposed(chorale, range(len(chorale)), 2), range(len(chorale))
    )
    mixed = bar_editing.taken(Excerpt.parse("5-8", chorale), variant).result()
    for bars, source in ("0-4", chorale), ("5-8", variant), ("9-last", chorale):
        assert sounding(mixed, bars) == sounding(source, bars)
    assert mixed.timeline == chorale.timeline and mixed.accompaniment is chorale.accompaniment


def test_a_tie_over_the_join_lasts_until_the_next_note(tune):
    tied, plain = tune("C4:3 D4:2 E4:4 F4:3"), tune("G4:4 A4:4 B4:4")
    assert bar_editing.taken(Excerpt.parse("2", tied), tied).result().same_notes(tied)
    mixed = bar_editing.taken(Excerpt.parse("2", plain), tied).result()
    assert mixed.onsets.tolist() == [0, 5, 8] and mixed.durations.tolist() == [4, 3, 4]


def test_bars_from_the_first_include_the_pickup(song):
    assert parse_notes("bars 1-2", song) == (0, 1, 2, 3, 4, 5)
    assert parse_notes("bar 2", song) == (4, 5)
    with pytest.raises(DescantError, match="has bars 0 to 6"):
        Excerpt.parse("5-7", song)


EDITS = (
    lambda melody, excerpt, bar: bar_editing.deleted(excerpt),
    lambda melody, excerpt, bar: bar_editing.inserted(melody, bar),
    lambda melody, excerpt, bar: bar_editing.pasted(melody, bar, excerpt),
    lambda melody, excerpt, bar: bar_editing.pasted(melody, bar, excerpt, insert=True),
    lambda melody, excerpt, bar: bar_editing.in_sequence(excerpt, -1),
)
NOTE = st.integers(0, 99)


@given(st.booleans(), st.lists(st.tuples(st.sampled_from(EDITS), NOTE, NOTE, NOTE), max_size=4))
def test_bar_edits_leave_a_piece_that_can_be_stored_and_played(song, chorale, sung, edits):
    melody = song if sung else chorale
    for edit, first, length, target in edits:
        notes = range(len(melody))[first % len(melody) :][: 1 + length % 6]
        bar = int(melody.bar_numbers[target % len(melody)])
        splice = edit(melody, Excerpt.around(melody, notes), bar)
        before, melody = melody, splice.result()
        outside = (before.onsets < splice.start) | (before.onsets >= splice.end)
        kept = np.isin(melody.onsets, splice.moved(before.onsets))
        assert melody.pitches[kept].tolist() == before.pitches[outside].tolist()
        assert (melody.durations[:-1] <= np.diff(melody.onsets) + 1e-9).all()
    (stored,) = packing.unpack([packing.pack(melody)])
    assert stored.timeline == melody.timeline
    assert melody.score(accompanied=True).played_out().parts[0]
