"""A melody's other parts give it chords, which are shown but not written."""

from dataclasses import replace

import pytest
from sound_fixtures import part

from descant_engine import formats
from descant_engine.inference import Choices, interpret, reinterpret
from descant_engine.music import Chord

TRIADS = [(48, 52, 55), (53, 57, 60), (43, 47, 50), (48, 52, 55)]
BLOCKS = part(*((4 * bar, 4, pitch) for bar, triad in enumerate(TRIADS) for pitch in triad[::-1]))
ALBERTI = part(*((at / 2, 0.5, TRIADS[at // 8][(0, 2, 1, 2)[at % 4]]) for at in range(32)))
BASS = part(*((4 * bar, 4, triad[0]) for bar, triad in enumerate(TRIADS)))


@pytest.fixture
def read(tune):
    def over(*parts, text=()):
        score = tune("E5:2 G5:2 A5:2 F5:2 D5:2 B4:2 C5:4").with_timeline(chords=text).score()
        return interpret(replace(score, parts=(*score.parts, *parts)), Choices(part=1))

    return over


def symbols(melody):
    return [str(chord) for _, chord in melody.timeline.chords]


@pytest.mark.parametrize("left_hand", [BLOCKS, ALBERTI])
def test_chords_are_found_and_reported(read, left_hand):
    reading = read(left_hand)
    assert symbols(reading.melody) == ["C", "F", "G", "C"]
    assert reading.decisions["chords"].source == "inferred"
    again = reinterpret(reading.melody, Choices(phrase_ends=(4,))).melody
    assert again.timeline == reading.melody.timeline


def test_a_second_line_is_not_enough(read):
    assert not read(BASS).melody.timeline.chords
    assert not read(BASS, replace(BASS, pitches=BASS.pitches - 12)).melody.timeline.chords


def test_written_chords_stay_and_other_text_does_not_count(read):
    assert symbols(read(BLOCKS, text=((0.0, Chord.parse("Am")),)).melody) == ["Am"]
    melody = read(BLOCKS, text=((12.0, Chord.parse("Fine")),)).melody
    assert (symbols(melody), symbols(melody.score())) == (["C", "F", "G", "C"], ["Fine"])


@pytest.mark.parametrize("suffix", [".csv", ".abc", ".musicxml", ".krn", ".mid"])
def test_they_are_written_only_once_the_user_has_chosen_them(read, tmp_path, suffix):
    def written(melody):
        content, file = formats.render([melody], suffix), tmp_path / f"tune{suffix}"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return symbols(formats.read(file)[0])

    melody = read(BLOCKS).melody
    assert written(melody) == []
    assert written(melody.with_chords(melody.timeline.chords)) == ["C", "F", "G", "C"]
