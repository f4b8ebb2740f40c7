import io
import wave
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sound_fixtures import over, part

from descant_engine.errors import DescantError
from descant_engine.inference import interpret
from descant_engine.music import Ending, Meter, Repeat, Score, Timeline
from descant_engine.sound import Performance, perform, perform_score
from descant_engine.sound.ports import find_port
from descant_engine.sound.synth import RATE, Rendering, wav
from descant_engine.sound.take import KeyboardTake
from descant_engine.study.protocol import Stimulus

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


@pytest.fixture
def song(tune):
    """A pickup, then a bar and two endings."""
    endings = Ending(8, 12, (1,)), Ending(12, 16, (2,))
    melody = tune("G3 C4:2 D4:2 E4:4 F4:4", start=3)
    return melody.with_timeline(tempos=((0, 60),), repeats=(Repeat(4, 12),), endings=endings)


def test_repeats_are_played_out_and_the_place_jumps_back(song):
    performance = perform(song)
    assert performance.pitches.tolist() == [55, 60, 62, 64, 60, 62, 65]
    places = [performance.place(time) for time in (0, 8.5, 9, 12.5, 13, 17)]
    assert places == [3, 11.5, 4, 7.5, 12, 16]


@pytest.mark.parametrize(
    ("start", "end", "pitches"),
    [
        (6, 16, [62, 64, 65]),
        (4, 12, [60, 62, 64]),
        (None, 6, [55, 60]),
        (6, None, [62, 64, 60, 62, 65]),
        (12, None, [65]),
        (16, None, []),
    ],
)
def test_a_selection_is_as_written_and_the_rest_takes_its_repeats(song, start, end, pitches):
    stretch = perform(song).between(start, end)
    assert stretch.pitches.tolist() == pitches
    assert (stretch.place(0), stretch.place(99)) == (start or 3, end or 16)


@given(st.data())
def test_a_performance_is_its_score_played_out(data):
    lengths = np.array(
        data.draw(st.lists(st.sampled_from([1 / 3, 0.5, 1, 2]), min_size=6, max_size=40))
    )
    onsets = np.cumsum(lengths) - lengths
    marks = st.lists(st.sampled_from(onsets.tolist()), min_size=4, max_size=4, unique=True)
    a, b, c, d = sorted(data.draw(marks))
    timeline = Timeline(
        tempos=((0, 70), (data.draw(st.sampled_from([b, c, d])), 133)),
        repeats=(Repeat(a, c),),
        endings=data.draw(st.sampled_from([(), (Ending(b, c, (1,)), Ending(c, d, (2,)))])),
    )
    line = part(*zip(onsets, lengths, range(len(onsets)), strict=True))
    score = Score("random", (line,), timeline)
    ours, expected = perform_score(score), perform_score(score.played_out())
    assert ours.pitches.tolist() == expected.pitches.tolist()
    assert ours.starts == pytest.approx(expected.starts)
    places = [ours.place(time + 1e-9) for time in ours.starts]
    assert places == pytest.approx(onsets[ours.pitches], abs=1e-6)


def test_a_melody_follows_its_tempo_map(tune):
    melody = tune("C4 D4 E4 F4").with_timeline(tempos=((0, 60), (2, 120)))
    assert perform(melody, tempo=30).starts == pytest.approx([0, 2, 4, 5])


def test_other_parts_come_in_when_they_do_and_stay_under_the_tune(tune):
    loud = replace(part((0, 4, 48), (4, 2, 43)), velocities=np.array([120, 100]))
    melody = over(tune("C5 D5", start=4), loud)
    together = perform(melody, 60, accompanied=True)
    assert (together.starts.tolist(), together.channels.tolist()) == ([0, 4, 4, 5], [1, 0, 1, 0])
    first, tune_note, second, _ = together.velocities
    assert tune_note > first > second
    assert perform(melody, 60).starts.tolist() == [0, 1]


def test_an_orchestra_shares_channels_by_instrument(tune):
    parts = [part((0, 1, 30 + n), program=n % 10 * 8) for n in range(30)]
    played = perform(over(tune("C7"), *parts), accompanied=True)
    assert [played.programs[channel] for channel in played.channels[1:]] == [*range(0, 80, 8)] * 3
    assert not {0, 9} & set(played.channels[1:])


def test_the_piano_leaves_drums_out(tune):
    melody = over(tune("C4 D4"), drums=(part((0, 1, 36), (1, 1, 38)),))
    assert wav(perform(melody, accompanied=True)) == wav(perform(melody))


def test_a_stimulus_is_the_bare_tune_once_through(song):
    melody = over(song.with_timeline(tempos=((0, 60), (6, 200))), part((0, 16, 36)))
    assert Stimulus(melody, "song").performance.starts == pytest.approx([0, 1, 3, 5, 9])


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


def test_a_port_is_found_again_after_windows_renumbers_it():
    names = ["loopMIDI Port", "loopMIDI Port 1", "MIDIOUT2 (3- Keystation)", "3- Keystation"]
    assert find_port("loopMIDI Port 1 7", names) == names[1]
    assert find_port("MIDIOUT2 (Keystation)", names) == names[2]
    assert find_port("2- Keystation", names) == names[3]


@pytest.mark.parametrize(
    ("entry", "onsets"),
    [(6, [0, 1, 1.5, 2, 3, 5]), (5, [2, 3, 3.5, 4, 5, 7])],
    ids=["on", "pickup"],
)
def test_a_take_is_quantised_and_keeps_its_place_in_the_bar(entry, onsets):
    take = KeyboardTake(Meter(3, 4), 100)
    played = [(-0.05, 0.8), (1.04, 1.4), (1.47, 2.05), (2.03, 2.9), (2.96, 4.7), (5.02, 5.9)]
    for (down, up), pitch in zip(played, [67, 69, 71, 72, 71, 67], strict=True):
        take.key(entry + down, pitch, 80)
        assert not take.over(100)
        take.key(entry + up, pitch, 0)
    assert take.over(entry + 12) and not take.over(entry + 11)
    assert interpret(take.score("take", 20)).melody.onsets.tolist() == onsets
