from dataclasses import replace

import numpy as np
import pytest

from descant_engine.errors import DescantError
from descant_engine.inference import Choices, interpret
from descant_engine.music import Repeat
from descant_engine.voices.arrangement import Arrangement
from descant_engine.voices.export import excerpt
from descant_engine.voices.top_notes import TopNotes

TUNE = "C5 E5 D5:0.5 F5:0.5 A5 G5:1.5 F5:0.5 E5 D5 B4 C5:0.5 E5:0.5 G5 D5 C5:4"
BASS = "C3:2 F3:2 G3:2 A3:2 G3:2 G2:2 C3:4"


@pytest.fixture
def melody(ensemble):
    return interpret(ensemble(BASS, TUNE), Choices(part=2)).melody


def test_a_variant_is_set_against_the_tune_that_its_voices_came_with(melody):
    dull = melody.with_pitches([40] * len(melody))
    own, named = (Arrangement.of(dull, base, "CD", 2) for base in (dull, melody))
    assert own.standings == named.standings
    assert all(one.variant < one.base and one.rival == "Voice 1" for one in own.standings)
    assert [len(part) for part in own.score.parts] == [len(melody), 7]


def test_a_variant_may_have_another_rhythm(melody):
    shorter = melody.take(np.arange(0, len(melody), 2))
    own, named = (Arrangement.of(shorter, base, "CD", 2) for base in (shorter, melody))
    assert own.standings == named.standings


def test_a_melody_without_voices_can_borrow_them(melody):
    bare = replace(melody, accompaniment=None)
    with pytest.raises(DescantError, match="--base"):
        Arrangement.of(bare, bare, "CD", 2)
    assert all(one.variant == one.base for one in Arrangement.of(bare, melody, "CD", 2).standings)


def test_an_excerpt_has_the_other_notes_of_its_own_bars(ensemble):
    notes = TopNotes.of(ensemble(TUNE, BASS))
    chosen = np.where(notes.onsets < 8, notes.parts == 0, notes.parts == 1)
    line, upper, lower = excerpt(notes, notes.select(chosen, "bars 2-3", "x"), "x").parts
    assert line.onsets.tolist() == [0, 1.5, 2, 3, 4, 6]
    assert (upper.onsets.tolist(), lower.pitches.tolist()) == ([4, 5, 5.5, 6, 7], [55, 57])


def test_a_whole_foreground_keeps_its_repeats(ensemble):
    score = ensemble(TUNE, BASS)
    notes = TopNotes.of(replace(score, timeline=replace(score.timeline, repeats=(Repeat(0, 8),))))
    assert excerpt(notes, notes.parts == 0, "x").timeline.repeats == (Repeat(0, 8),)
