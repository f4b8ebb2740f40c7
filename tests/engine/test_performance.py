import io
import wave

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine.errors import DescantError
from descant_engine.inference import interpret
from descant_engine.music import Meter, Part, Score, Timeline
from descant_engine.sound import Performance, perform, perform_score
from descant_engine.sound.midi import find_port
from descant_engine.sound.synth import RATE, Rendering, wav
from descant_engine.sound.take import Take


def part(*notes):
    onsets, durations, pitches = np.array(notes, dtype=float).T
    return Part("part", onsets, durations, pitches.astype(np.int64))


DUET = Score(
    "duet",
    (part((0, 2, 72), (2, 2, 74)), part((1, 1, 48), (3, 1, 50))),
    Timeline(tempos=((0, 60), (2, 120))),
)


def test_a_pickup_starts_at_once_and_keeps_its_place(tune):
    performance = perform(tune("G4 C5:2 D5", start=3), tempo=120)
    assert performance.starts == pytest.approx([0, 0.5, 1.5])
    assert [performance.place(time) for time in (0, 1, 2)] == [3, 5, 7]


def test_the_place_waits_through_the_rest_after_a_phrase(tune):
    performance = perform(tune("C4 D4. E4 F4"), tempo=60, phrase_rests=True)
    assert performance.starts == pytest.approx([0, 1, 3, 4])
    assert [performance.place(time) for time in (1.5, 2.5, 3.5)] == [1.5, 2, 2.5]
    assert performance.between(2).pitches.tolist() == [64, 65]
    assert performance.between(2).starts[0] == 0


def test_accents_follow_the_metre(tune):
    one, two, three, four, offbeat = perform(tune("C4 C4 C4 C4:0.5 C4"), accents=True).velocities
    assert one > three > two == four > offbeat


def test_a_score_follows_its_tempo_map_in_proportion():
    assert perform_score(DUET).starts == pytest.approx([0, 1, 2, 2.5])
    assert perform_score(DUET, tempo=120).starts == pytest.approx([0, 0.5, 1, 1.25])
    assert perform_score(DUET).place(2.25) == 2.5


def test_muting_keeps_the_length():
    solo = perform_score(DUET, [np.array([True, False]), False])
    assert (solo.pitches.tolist(), solo.seconds) == ([72], 3)
    assert not Rendering(perform_score(DUET, [False, False])).read(RATE).any()


def test_starting_midway_sounds_the_held_note():
    stretch = perform_score(DUET).between(1, 3)
    assert stretch.pitches.tolist() == [72, 48, 74]
    assert (stretch.starts.tolist(), stretch.seconds, stretch.place(0)) == ([0, 0, 1], 1.5, 1)


@pytest.mark.parametrize("tempo", [0, -60, float("nan"), 1e9])
def test_an_unplayable_tempo_is_refused(tune, tempo):
    with pytest.raises(DescantError, match="Tempo"):
        perform(tune("C4"), tempo)


@pytest.mark.parametrize("pitch", [48, 60, 69, 84, 96])
def test_the_piano_is_in_tune_and_dies_away(pitch):
    samples = Rendering(Performance.of_note(pitch, 2)).read(2 * RATE).sum(axis=1)
    hertz = np.abs(np.fft.rfft(samples, 8 * RATE)).argmax() / 8
    assert 69 + 12 * np.log2(hertz / 440) == pytest.approx(pitch, abs=0.03)
    assert samples[RATE:].std() < samples[:RATE].std() / 2


@given(st.integers(50, 30000))
def test_the_sound_does_not_depend_on_the_block_size(size):
    performance = perform_score(DUET, tempo=600)
    whole, pieces = Rendering(performance), Rendering(performance)
    blocks = np.concatenate([pieces.read(size) for _ in range(RATE // size)])
    assert np.array_equal(blocks, whole.read(len(blocks)))


def test_a_wav_is_stereo_unclipped_and_ends_in_silence(tune):
    with wave.open(io.BytesIO(wav(perform(tune("C-1 E4 G9"), 120)))) as file:
        assert (file.getnchannels(), file.getnframes() / file.getframerate()) == (2, 1.75)
        samples = np.frombuffer(file.readframes(-1), "<i2")
    assert 3000 < np.abs(samples).max() < 30000
    assert not samples[-100:].any()


def test_a_port_is_found_again_after_alsa_renumbers_it():
    names = ["Midi Through:Midi Through Port-0 14:0", "FLUID Synth (77):Synth input (77:0) 129:0"]
    assert find_port("FLUID Synth (5):Synth input (5:0) 128:0", names) == names[1]
    assert find_port("fluid", names) == names[1]
    with pytest.raises(DescantError, match="more than one"):
        find_port("th", names)


@pytest.mark.parametrize(
    ("entry", "onsets"),
    [(6, [0, 1, 1.5, 2, 3, 5]), (5, [2, 3, 3.5, 4, 5, 7])],
    ids=["on", "pickup"],
)
def test_a_take_is_quantised_and_keeps_its_place_in_the_bar(entry, onsets):
    take = Take(Meter(3, 4), 100)
    played = [(-0.05, 0.8), (1.04, 1.4), (1.47, 2.05), (2.03, 2.9), (2.96, 4.7), (5.02, 5.9)]
    for (down, up), pitch in zip(played, [67, 69, 71, 72, 71, 67], strict=True):
        take.key(entry + down, pitch, 80)
        assert not take.over(100)
        take.key(entry + up, pitch, 0)
    assert take.over(entry + 12) and not take.over(entry + 11)
    assert interpret(take.score("take", 20)).melody.onsets.tolist() == onsets
