"""Beat, bars and tune, in music that was played or sequenced without regard to the file's own."""

from dataclasses import replace

import numpy as np
import pytest

from descant_engine.inference import Choices, interpret
from descant_engine.music import Bars, Instrument, Key, Meter, Part, Score, Timeline

CHORDS = [(48, 64, 67), (45, 60, 64), (41, 60, 65), (43, 59, 62)]
PEDAL_DOWN = Instrument(events=((0.0, bytes([0xB0, 64, 127])),))


def part(notes, name=""):
    """From (onset, duration, pitch) or (onset, duration, pitch, velocity)."""
    onsets, durations, pitches, *loudness = np.array(notes, dtype=float).T
    velocities = loudness[0].astype(int) if loudness else None
    return Part(name, onsets, durations, pitches.astype(int), velocities=velocities).in_order()


def line(pitches, lengths, start=0.0):
    return part(list(zip(start + np.cumsum(lengths) - lengths, lengths, pitches, strict=True)))


def played(*parts, meter="4/4", tempo=120.0):
    timeline = Timeline.of(Bars.of(Meter.parse(meter or "4/4")), tempo=tempo)
    return Score("take", parts, timeline, performed=True, metered=bool(meter))


def song(beats=4, bars=range(16)):
    """A tune in even eighths, which alone shows no bars, over a bass and chords."""
    tune, backing, random = [], [], np.random.default_rng(0)
    for bar in bars:
        start, (bass, *chord) = bar * beats, CHORDS[int(bar) % 4]
        backing += [(start, beats, bass)]
        backing += [(start + beat, 0.9, pitch) for beat in range(beats) for pitch in chord]
        scale = random.choice([72, 74, 76, 77, 79], 2 * beats)
        tune += [(start + at / 2, 0.5, pitch) for at, pitch in enumerate(scale)]
    return part(tune[3:], "Melody"), part(backing, "Piano")


def later(parts, quarters):
    return [replace(each, onsets=each.onsets + quarters) for each in parts]


def with_rubato(notes, pace, seed):
    """Slowing and hurrying by a tenth, with uneven beats and hands that are not quite together."""
    random, eighths = np.random.default_rng(seed), np.arange(2 * notes.end + 2) / 2
    waits = pace / 2 * np.exp(0.1 * np.sin(eighths / 3) + random.normal(0, 0.04, len(eighths)))
    onsets = np.interp(notes.onsets, eighths, waits.cumsum()) + random.normal(0, 0.015, len(notes))
    return replace(notes, onsets=onsets, durations=notes.durations * pace * 0.9).in_order()


@pytest.mark.parametrize("offset", [0.07, 0.25, 0.41, 1.5, 2.83, 3.0])
@pytest.mark.parametrize("beats", [3, 4])
def test_bass_and_chords_show_the_beat_and_bar_under_a_placeholder(offset, beats):
    reading = interpret(played(*later(song(beats), offset), meter="1/4"))
    melody, (piano,) = reading.melody, reading.melody.accompaniment.parts
    assert melody.meter == Meter(beats, 4)
    assert melody.onsets[0] % beats == 1.5
    assert (np.diff(melody.onsets) == 0.5).all()
    assert piano.onsets[piano.pitches < 50] % beats == pytest.approx(0, abs=1e-6)
    assert {reading.decisions[subject].source for subject in ("meter", "pickup")} == {"inferred"}
    assert ("exact" in reading.decisions["grid"].value) == (offset == 3)


def test_a_default_signature_is_not_believed_of_music_that_ignores_its_beat():
    reading = interpret(played(*later(song(3, range(32)), 0.41)))
    assert reading.decisions["meter"] == ("3/4", "inferred")
    assert reading.decisions["grid"].value == "1/8, on a beat 0.41 after the file's"


def test_a_key_change_stays_on_its_barline_when_the_notes_are_late():
    score = played(*later(song(), 4.08))
    timeline = replace(score.timeline, keys=((0.0, Key()), (36.0, Key(1))))
    melody = interpret(replace(score, timeline=timeline, keyed=True)).melody
    assert (melody.onsets[0], melody.timeline.keys[1][0]) == (5.5, 36)


@pytest.mark.parametrize("start", [1, 2.5, 4])
def test_a_sequenced_file_with_a_real_signature_keeps_its_bars(start):
    reading = interpret(played(*later(song(), start)))
    assert reading.melody.onsets[0] == start + 1.5
    assert reading.decisions["grid"].value == "1/8, exact"
    assert reading.decisions["meter"].source == reading.decisions["pickup"].source == "file"
    assert not reading.remarks


@pytest.mark.parametrize("jitter", [0, 0.02])
def test_a_line_of_off_beats_stays_off_the_beat(jitter):
    tune = line([60, 62, 64, 65] * 8, np.ones(32), start=0.5)
    loose = replace(tune, onsets=tune.onsets + np.random.default_rng(0).normal(0, jitter, 32))
    assert interpret(played(loose)).melody.onsets.tolist() == tune.onsets.tolist()


def test_a_bar_of_odd_length_is_told():
    bars = [*range(40), *(np.arange(40, 64) + 0.25)]
    reading = interpret(played(*later(song(bars=bars), 0.3), meter="1/4"))
    assert reading.melody.onsets[0] % 4 == 1.5
    assert "doubtful near bar 41" in reading.remarks[0]


def test_barlines_that_nothing_shows_are_called_doubtful():
    reading = interpret(played(line([60] * 25, np.ones(25), start=0.4), meter="1/4"))
    assert "The barlines are doubtful" in reading.remarks[0]


def test_a_short_tune_has_its_pickup_found_and_a_scale_is_given_none():
    tune = line([62, 67, 67, 71, 69, 67, 66, 69, 67], np.array([0.5, 1, 1, 1, 1, 1.5, 0.5, 2, 4]))
    assert interpret(played(tune)).melody.onsets[0] == 3.5
    scale = line([60, 62, 64, 65, 67, 69, 71, 72], np.ones(8))
    assert interpret(played(scale)).melody.onsets[0] == 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("meter", "rhythm", "pace"),
    [("3/4", [1.5, 0.5, 1], 0.8), ("3/4", [2, 1], 1.4), ("6/8", [0.75, 0.25, 0.5, 1, 0.5], 1.8)],
)
def test_rubato_gets_its_values_and_bars_from_both_hands(meter, rhythm, pace, seed):
    lengths = np.tile(rhythm, 16)
    tune = line(np.resize([76, 77, 79, 77, 76, 74, 72], len(lengths)), lengths)
    pulse = Meter.parse(meter).pulse
    left = [(3 * bar, 3, CHORDS[bar % 4][0]) for bar in range(16)]
    left += [
        (at, pulse, pitch)
        for at in np.arange(0, 48, pulse)
        for pitch in CHORDS[int(at // 3) % 4][1:]
    ]
    take = with_rubato(tune.joined(part(left)), pace, seed)
    reading = interpret(played(take, meter=None), Choices(meter=Meter.parse(meter)))
    assert reading.melody.pitches.tolist() == tune.pitches.tolist()
    assert reading.melody.onsets.tolist() == tune.onsets.tolist()
    assert reading.melody.tempo == pytest.approx(120 / pace, rel=0.05)
    assert reading.decisions["grid"].value.endswith("played freely")


@pytest.mark.parametrize("tempo", [50, 100])
def test_a_take_that_strays_from_its_click_keeps_the_values_that_were_meant(tempo):
    lengths = np.tile([1, 0.5, 0.5, 1, 1, 1.5, 0.5, 2], 4)
    take = with_rubato(line(np.resize([60, 62, 64, 67, 65], 32), lengths), 1.1, 0)
    melody = interpret(played(take, tempo=float(tempo))).melody
    assert np.diff(melody.onsets).tolist() == lengths[:-1].tolist()


def test_even_notes_played_freely_have_doubtful_values():
    take = with_rubato(line(np.resize([60, 62, 64, 67, 65], 40), np.full(40, 0.5)), 1.45, 0)
    assert any("halved or doubled" in remark for remark in interpret(played(take)).remarks)


def test_the_beat_is_followed_through_a_long_take():
    random = np.random.default_rng(0)
    lengths = np.concatenate(random.choice([[0.5, 0.5, 1], [1, 0.5, 0.5], [0.5, 1, 0.5]], 800))
    take = with_rubato(line(random.integers(60, 72, 2400), lengths), 1.1, 0)
    melody = interpret(played(take)).melody
    assert np.mean(np.diff(melody.onsets) == lengths[:-1]) > 0.99


@pytest.mark.parametrize(("instrument", "softer"), [(PEDAL_DOWN, 0), (Instrument(), 25)])
def test_figuration_stays_out_of_a_tune_that_is_let_go_early(instrument, softer):
    pitches = [74, 76, 78, 74, 73, 76, 74, 74]
    tune = [(2 * at, 1.05, pitch, 80) for at, pitch in enumerate(pitches)]
    figure = [(at / 2, 0.4, [62, 66, 69, 66][at % 4], 80 - softer) for at in range(32)]
    melody = interpret(played(replace(part(tune + figure), instrument=instrument))).melody
    assert (melody.pitches.tolist(), set(melody.durations)) == (pitches, {2})


def test_a_tune_with_double_stops_keeps_its_low_notes():
    pitches = [79, 79, 79, 78, 76, 74, 71, 67, 62, 59, 55, 79, 79, 79, 78, 76, 78, 79]
    tune = line(pitches, np.full(18, 0.5))
    stops = replace(tune, pitches=tune.pitches - 8).take(tune.pitches == 79)
    assert interpret(played(tune.joined(stops).in_order())).melody.pitches.tolist() == pitches


@pytest.mark.parametrize(
    ("name", "chosen"), [("MELODY", 2), ("Counter melody", 1), ("Melodica", 1)]
)
def test_a_track_named_as_the_melody_is_the_melody(name, chosen):
    low = replace(line([52, 52, 57, 52] * 2, np.full(8, 2.0)), name=name)
    high = line([72, 74, 76, 77, 79, 77, 76, 74] * 2, np.ones(16))
    assert interpret(played(high, low)).decisions["part"].value.startswith(f"{chosen} of 2")


@pytest.mark.parametrize("seed", range(40))
def test_any_playing_gives_a_melody_in_order(seed):
    random = np.random.default_rng(seed)

    def noise(count):
        waits = random.exponential(random.choice([0.02, 0.3, 5]), count) * random.choice(2, count)
        lengths = random.exponential(1, count) + 0.01
        return part(list(zip(waits.cumsum(), lengths, random.integers(0, 128, count), strict=True)))

    parts = map(noise, random.choice([1, 2, 9, 14, 60], random.integers(1, 4)))
    meter = random.choice(["", "1/4", "4/4", "5/8", "3/2", "12/8", "7/16", "64/1", "1/64"])
    melody = interpret(played(*parts, meter=meter)).melody
    assert melody.onsets[0] >= 0 and (np.diff(melody.onsets) > 0).all()
    assert (melody.durations > 0).all()


def test_the_odd_note_put_in_by_hand_is_no_rare_tuplet_but_a_real_one_stays():
    lengths = np.array([1, 0.5, 0.5] * 20 + [0.2] * 5 + [1, 2])
    tune = line(np.resize([60, 62, 64, 67], len(lengths)), lengths, start=4)
    slips = np.zeros(len(tune))
    slips[[8, 20, 32, 44]] = 0.06, -0.07, 0.08, -0.04
    melody = interpret(played(replace(tune, onsets=tune.onsets + slips))).melody
    assert melody.onsets == pytest.approx(tune.onsets)
