"""A melody keeps the whole of the piece that it was read from."""

from dataclasses import replace

import numpy as np
import pytest

from descant_engine.inference import Choices, interpret, reinterpret
from descant_engine.music import (
    Bars,
    Chord,
    Ending,
    Header,
    Key,
    Meter,
    Part,
    Repeat,
    Score,
    Timeline,
    editing,
)
from descant_engine.voices.separation import separate

DORIAN = [69, 72, 76, 78, 79, 78, 76, 74, 71, 67, 71, 74, 76, 78, 76, 72, 71, 67, 69, 69]
MINOR = [69, 71, 72, 74, 76, 77, 76, 74, 72, 71, 69, 68, 69, 72, 76, 74, 72, 71, 68, 69]
MAJOR = [67, 69, 71, 72, 74, 72, 71, 69, 67, 71, 74, 72, 71, 69, 66, 67]


def part(pitches, start=0.0, name="", **columns):
    count = len(pitches)
    return Part(name, start + np.arange(count), np.ones(count), np.array(pitches), **columns)


@pytest.fixture
def duet():
    timeline = Timeline(
        Bars(((0.0, Meter(4, 4)),), renumbered=((8.0, 17),)),
        ((0.0, Key(1)), (8.0, Key(2)), (12.0, Key(1))),
        ((0.0, 80.0), (8.0, 60.0)),
        ((0.0, Chord.parse("G")), (4.0, Chord.parse("D7/F#"))),
        (Repeat(0, 8),),
        (Ending(4, 8, (1,)), Ending(8, 12, (2,))),
    )
    words = np.array([["la"]] * 17, dtype=object)
    parts = part(MAJOR, 1.0, "Soprano"), part([47] * 17, 0.0, "Bass", syllables=words)
    return Score("duet", parts, timeline, Header("Duet"), keyed=True)


def test_everything_is_carried(duet):
    reading = interpret(duet)
    melody = reading.melody
    assert (melody.timeline, melody.header, reading.remarks) == (duet.timeline, duet.header, ())
    assert (melody.bar_numbers[0], reading.decisions["pickup"].value) == (1, "none")
    assert melody.syllables.tolist() == [["la"]] * 16
    assert [each.name for each in melody.accompaniment.parts] == ["Bass"]
    assert interpret(replace(duet, parts=duet.parts[:1])).melody.accompaniment is None


@pytest.mark.parametrize("later", [False, True])
def test_a_new_pickup_moves_everything_together(duet, later):
    choices = Choices(pickup=1)
    reading = reinterpret(interpret(duet).melody, choices) if later else interpret(duet, choices)
    melody, timeline = reading.melody, reading.melody.timeline
    assert (melody.onsets[0], melody.accompaniment.parts[0].onsets[0]) == (3, 2)
    assert [onset for onset, _ in timeline.chords + timeline.keys] == [2, 6, 0, 10, 14]
    assert (timeline.repeats[0].end, timeline.endings[1][:2]) == (10, (10, 14))


def test_a_shared_staff_keeps_its_voices_when_another_part_is_chosen(duet):
    soprano, alto = (
        part(pitches, upper=np.full(16, voice == 1), voices=np.full(16, voice))
        for voice, pitches in enumerate((MAJOR, [62] * 16), 1)
    )
    hymn = replace(duet, parts=(soprano.joined(alto).in_order(), duet.parts[1]))
    bass = reinterpret(interpret(hymn, Choices(part=1)).melody, Choices(part=2)).melody
    (staff,) = bass.accompaniment.parts
    assert staff.pitches[separate(staff, bass.timeline) == 0].tolist() == MAJOR


def test_a_chosen_key_relabels_the_opening_keys_passages(duet):
    dorian = Key.parse("A dorian")
    keys = interpret(duet, Choices(key=dorian)).melody.timeline.keys
    assert [key for _, key in keys] == [dorian, Key(2), dorian]


@pytest.mark.parametrize(
    ("pitches", "signature", "key"),
    [
        (DORIAN, 1, "A dorian"),
        (DORIAN, None, "A dorian"),
        (MINOR, 0, "A minor"),
        (MINOR, 1, "A minor"),
        (MAJOR, 1, "G major"),
        ([65 if pitch == 66 else pitch for pitch in MAJOR], 0, "G mixolydian"),
    ],
)
def test_a_plain_mode_is_inferred(pitches, signature, key):
    assert str(interpret(Score("", (part(pitches),), signature=signature)).melody.key) == key


def test_a_stated_mode_stands_and_a_later_signature_gets_its_own():
    timeline = Timeline(keys=((0.0, Key(1)), (20.0, Key(0))))
    score = Score("", (part(DORIAN + MINOR),), timeline, keyed=True, hinted=(20.0,))
    assert [str(key) for _, key in interpret(score).melody.timeline.keys] == ["G major", "A minor"]


def test_notes_beneath_the_tune_are_kept_and_stay_beneath_a_lower_variant():
    score = Score("", (part(MAJOR).joined(part([64] * 16)).in_order(),))
    melody = interpret(score).melody.with_pitches([60] * 16)
    assert melody.accompaniment.parts[0].pitches.tolist() == [64] * 16
    assert interpret(melody.accompaniment.around(melody)).melody.same_notes(melody)


def test_an_edited_length_goes_back_into_the_score(duet):
    melody = editing.with_duration(interpret(duet).melody, [15], 3)
    assert melody.accompaniment.around(melody).parts[0].durations[-1] == 3


def test_a_change_of_key_and_mode_takes_chords_and_parts_with_it(duet):
    melody = editing.in_key(interpret(duet).melody, Key.parse("A minor"))
    assert [str(chord) for _, chord in melody.timeline.chords] == ["Am", "E7/G#"]
    assert [str(key) for _, key in melody.timeline.keys] == ["A minor", "E major", "A minor"]
    bass = melody.accompaniment.parts[0].pitches
    assert (melody.pitches[:3].tolist(), bass[0], bass[8]) == ([69, 71, 72], 48, 49)
    assert reinterpret(melody, Choices(part=2)).melody.timeline == melody.timeline
