import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine.errors import DescantError
from descant_engine.music import Key, editing


def test_a_step_lands_in_the_scale(tune):
    assert editing.stepped(tune("E4 F#4 B4"), [0, 1, 2], 1).same_notes(tune("F4 G4 C5"))
    assert editing.stepped(tune("E4 F#4 B4"), [1], -1).same_notes(tune("E4 F4 B4"))
    with pytest.raises(DescantError, match="MIDI's range"):
        editing.stepped(tune("G9"), [0], 1)


def test_later_notes_follow_a_change_of_length_but_a_rest_is_filled_first(tune):
    melody = tune("C4 D4 E4", start=3)
    assert editing.stretched(melody, [0], 1, push=True).same_notes(tune("C4:1.5 D4 E4", start=3))
    assert editing.stretched(melody, [1], -1, push=True).same_notes(tune("C4 D4:0.75 E4", start=3))
    joined = editing.with_duration(editing.removed(melody, [1]), [0], 2)
    assert joined.same_notes(tune("C4:2 E4", start=3))


def test_a_length_takes_time_from_its_neighbour(tune):
    melody = tune("C4 D4 E4 F4 G4:4")
    dotted = editing.stretched(melody, [0], 1)
    assert dotted.same_notes(tune("C4:1.5 D4:0.5 E4 F4 G4:4"))
    assert editing.stretched(dotted, [0], -1).same_notes(melody)
    assert editing.stretched(dotted, [0], 1).same_notes(tune("C4:2 E4 F4 G4:4"))
    run = editing.with_duration(melody, [0, 1], 0.5, push=False)
    assert run.same_notes(tune("C4:0.5 D4:0.5 E4:2 F4 G4:4"))
    before_barline = editing.stretched(melody, [3], -1)
    assert before_barline.onsets[4] == 4 and before_barline.durations[3] == 0.75


def test_phrases_and_locks_survive_splitting_and_removing(tune):
    melody = tune("C4 D4:2. E4 F4")
    halves = editing.split(melody, [1])
    assert halves.same_notes(tune("C4 D4 D4 E4 F4"))
    assert halves.phrases == [range(3), range(3, 5)]
    assert editing.removed(melody, [1, 3]).phrases == [range(1), range(1, 2)]
    assert editing.counterparts([0, 3], melody, halves) == (0, 4)
    assert editing.differences(halves, tune("C4 D4:2 G4 F4")) == {3: 67}


def test_a_new_key_takes_the_nearest_tonic_and_its_mode(tune):
    melody, key = tune("C4 E4 A4 B4"), Key.parse("A minor")
    assert editing.in_key(melody, key).same_notes(tune("A3 C4 F4 G#4"))
    relabelled = editing.in_key(melody, key, transpose=False)
    assert relabelled.same_notes(melody) and relabelled.key == key


EDITS = (
    editing.split,
    editing.removed,
    lambda melody, notes: editing.stretched(melody, notes, 1),
    lambda melody, notes: editing.stretched(melody, notes, -1),
    lambda melody, notes: editing.with_duration(melody, notes, 1 / 3),
    lambda melody, notes: editing.with_duration(melody, notes, 1.25, push=False),
)


@given(st.lists(st.tuples(st.sampled_from(EDITS), st.integers(0, 50)), max_size=3))
def test_edits_leave_one_line_that_ends_a_phrase(tune, edits):
    melody = tune("C4 D4:0.5 E4:2. F4 G4:1.5 C5")
    for edit, note in edits:
        melody = edit(melody, [note % len(melody)])
    assert (melody.durations[:-1] <= np.diff(melody.onsets) + 1e-9).all()
    assert melody.phrase_ends[-1]
