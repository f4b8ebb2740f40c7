from dataclasses import replace

import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.formats import midi_writer
from descant_engine.formats.arranging import arranged
from descant_engine.inference import interpret
from descant_engine.music import Bars, Chord, Key, Meter, Part, Repeat, Score, Timeline
from descant_engine.music.rebarring import with_barlines_moved, with_values_scaled
from descant_engine.sound import perform

CHANGES = [
    *((with_barlines_moved, quarters) for quarters in (1, -1, 0.5, -3.5)),
    *((with_values_scaled, factor) for factor in (2, 0.5)),
]


@pytest.fixture
def score():
    """A pickup of one beat, over a bass that starts a beat sooner."""
    words = np.array([[f"la{at}"] for at in range(13)], dtype=object)
    tune = Part("Melody", 3.0 + np.arange(13), np.ones(13), 60 + np.arange(13), syllables=words)
    bass = Part("Bass", 2.0 + 2 * np.arange(7), np.full(7, 2.0), np.full(7, 48))
    timeline = Timeline(
        Bars.of(Meter(), 2),
        ((0.0, Key()), (8.0, Key(1))),
        ((0.0, 80.0), (12.0, 60.0)),
        ((4.0, Chord.parse("C")), (8.0, Chord.parse("G7"))),
        (Repeat(4, 12),),
    )
    return Score("song", (tune, bass), timeline, keyed=True)


def under_each_note(melody):
    timeline = melody.timeline
    return [(timeline.chord_at(at), timeline.key_at(at)) for at in melody.onsets]


@pytest.mark.parametrize(("change", "amount"), CHANGES)
def test_it_sounds_the_same_and_keeps_its_chords_keys_and_words(score, change, amount):
    melody = interpret(score).melody
    changed = change(melody, amount)
    before, after = (perform(each, accompanied=True) for each in (melody, changed))
    assert after.starts == pytest.approx(before.starts)
    assert after.pitches.tolist() == before.pitches.tolist()
    assert under_each_note(changed) == under_each_note(melody)
    assert changed.syllables.tolist() == melody.syllables.tolist()
    assert not changed.same_notes(melody)


@pytest.mark.parametrize(("change", "amount"), CHANGES)
def test_a_daws_file_still_goes_back_at_its_own_times(score, change, amount):
    daw = replace(score, performed=True, timeline=replace(score.timeline, repeats=(), chords=()))
    melody = interpret(daw).melody
    files = (midi_writer.write(arranged(m, ".mid")) for m in (melody, change(melody, amount)))
    assert len(set(files)) == 1


def test_barlines_go_round_the_bar_and_come_back(score):
    melody = moved = interpret(score).melody
    places = []
    for _ in range(4):
        moved = with_barlines_moved(moved, 1)
        places.append(moved.place(0))
    assert [beat for _, beat in places] == [3, 2, 1, 4]
    assert moved.same_notes(melody) and moved.timeline == melody.timeline


def test_the_first_downbeat_stays_one(score):
    melody = interpret(score).melody
    assert with_values_scaled(melody, 0.5).onsets[:3].tolist() == [3.5, 4, 4.5]
    assert with_values_scaled(melody, 2).onsets[:3].tolist() == [2, 4, 6]
    back = with_values_scaled(with_values_scaled(melody, 0.5), 2)
    assert back.same_notes(melody) and back.timeline == melody.timeline


def test_a_later_metre_has_its_barlines_moved_too(tune):
    bars = Bars(((0.0, Meter(4, 4)), (8.0, Meter(3, 4))))
    melody = tune("C4 " * 14).with_timeline(bars=bars)
    moved = with_barlines_moved(melody, 1)
    assert np.flatnonzero(moved.bars.levels(moved.onsets) == 1).tolist() == [1, 5, 9, 12]


@pytest.mark.parametrize(("factor", "word"), [(2, "longer"), (0.5, "shorter")])
def test_values_have_limits(tune, factor, word):
    melody = tune("C4 D4")
    with pytest.raises(DescantError, match=word):
        for _ in range(8):
            melody = with_values_scaled(melody, factor)
