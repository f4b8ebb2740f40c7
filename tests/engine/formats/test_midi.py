"""Each kind of MIDI file that is known to trip readers up."""

import struct
import tracemalloc
from itertools import accumulate

import mido
import numpy as np
import pytest

from descant_engine import built_in, formats
from descant_engine.errors import DescantError
from descant_engine.formats import midi_writer
from descant_engine.formats.arranging import arranged
from descant_engine.formats.midi_events import read_tracks
from descant_engine.inference import Choices, interpret
from descant_engine.music import Key, Melody, Meter

PITCHES = [67, 69, 71, 72, 74, 72, 71, 69, 67, 71, 74, 72, 71, 69, 66, 67]
LENGTHS = [1, 0.5, 0.5, 1, 1, 1.5, 0.5, 2, 1 / 3, 1 / 3, 1 / 3, 1, 1, 1, 2, 2]
ONSETS = (np.cumsum(LENGTHS) - LENGTHS).tolist()


def notes(pitches=PITCHES, onsets=ONSETS, lengths=LENGTHS, channel=0):
    """Events as (quarter notes, bytes). Each note-on comes before the previous note-off."""
    ons = [(at, [0x90 + channel, pitch, 80]) for at, pitch in zip(onsets, pitches, strict=True)]
    ends = zip(np.add(onsets, lengths), pitches, strict=True)
    return ons + [(at, [0x80 + channel, pitch, 0]) for at, pitch in ends]


def meta(at, kind, *data):
    return [(at, [0xFF, kind, len(data), *data])]


def meter(at, beats):
    return meta(at, 0x58, beats, 2, 24, 8)


@pytest.fixture
def midi(tmp_path):
    """Writes tracks byte by byte, as mido would refuse to, and reads the file."""

    def write(*tracks, division=480):
        data = b"MThd" + struct.pack(">LHHh", 6, int(len(tracks) > 1), len(tracks), division)
        for events in tracks:
            now, body = 0, b""
            for at, event in sorted(((round(at * 480), e) for at, e in events), key=lambda e: e[0]):
                body += bytes([0x80 | (at - now) >> 7, (at - now) & 0x7F, *event])
                now = at
            data += b"MTrk" + struct.pack(">L", len(body) + 4) + body + b"\0\xff\x2f\0"
        (tmp_path / "take.mid").write_bytes(data)
        return formats.read(tmp_path / "take.mid")[0]

    return write


def assert_tune(score, pitches=PITCHES, onsets=ONSETS, lengths=LENGTHS, **choices):
    melody = interpret(score, Choices(**choices)).melody
    assert melody.pitches.tolist() == pitches
    assert melody.onsets == pytest.approx(onsets)
    assert melody.durations == pytest.approx(lengths)


@pytest.mark.parametrize("seed", range(5))
def test_played_by_hand(midi, seed):
    random = np.random.default_rng(seed)
    onsets = np.abs(ONSETS + random.uniform(-0.05, 0.05, 16))
    assert_tune(midi(notes(onsets=onsets, lengths=LENGTHS * random.uniform(0.85, 1.05, 16))))


def test_played_with_no_click(midi):
    waits = np.tile(LENGTHS, 2) * np.linspace(1.13, 1.27, 32)
    melody = interpret(midi(notes(PITCHES * 2, np.cumsum(waits) - waits + 0.4, waits))).melody
    assert melody.durations[:-1] == pytest.approx((LENGTHS * 2)[:-1])
    assert melody.tempo == pytest.approx(100, abs=2)


def test_steady_playing_at_another_tempo_is_not_quintuplets(midi):
    waits = np.tile([1, 0.5, 0.5, 1, 1, 1.5, 0.5, 2], 2)
    melody = interpret(midi(notes(onsets=(waits.cumsum() - waits) * 1.2, lengths=waits))).melody
    assert (np.diff(melody.onsets).tolist(), melody.tempo) == (waits[:-1].tolist(), 100)


@pytest.mark.parametrize("gate", [0.3, 0.5, 0.75, 0.95, 1.1])
def test_staccato_and_legato(midi, gate):
    assert_tune(midi(notes(lengths=np.multiply(LENGTHS, gate))))


def test_a_staccato_passage_and_a_legato_one(midi):
    assert_tune(midi(notes(lengths=LENGTHS * np.repeat([0.4, 1.1], 8))))


def test_staccato_of_one_length(midi):
    melody = interpret(midi(notes(lengths=[0.1] * 16))).melody
    assert melody.durations[:-1] == pytest.approx(LENGTHS[:-1])


@pytest.mark.parametrize("change", [-1 / 480, 0.1, 0.2, 0.24])
def test_notes_a_tick_short_or_released_late(midi, change):
    assert_tune(midi(notes(lengths=np.add(LENGTHS, change))))


@pytest.mark.parametrize(("gate", "change"), [(1, 0), (0.9, 0), (1.2, 0), (1, -0.1), (1, 0.2)])
def test_rests_are_kept(midi, gate, change):
    lengths = [*LENGTHS[:3], 0.5, *LENGTHS[4:7], 1, *LENGTHS[8:]]
    assert_tune(midi(notes(lengths=np.multiply(lengths, gate) + change)), lengths=lengths)


@pytest.mark.parametrize("length", [1, 1.25])
def test_a_pitch_that_meets_or_overlaps_itself(midi, length):
    melody = interpret(midi(notes([60] * 4, range(4), [length] * 3 + [1]))).melody
    assert (melody.onsets.tolist(), melody.durations.tolist()) == ([0, 1, 2, 3], [1] * 4)


def test_a_note_released_on_the_tick_it_starts(midi):
    assert_tune(midi(notes(lengths=[*LENGTHS[:3], 0, *LENGTHS[4:]])))


def test_a_note_with_no_length_does_not_displace_a_real_one(midi):
    assert_tune(midi(notes() + notes([90, 91], [0, 4.5], [0, 0])))


def test_a_low_tune_is_found_beneath_block_chords(midi):
    low = [pitch - 17 for pitch in PITCHES]
    chords = notes([67, 71, 74, 69, 72, 76] * 4, np.repeat(np.arange(8) * 2, 3), [2] * 24)
    assert_tune(midi(chords, notes(low)), low)


def test_a_note_never_released(midi):
    events = notes()
    del events[16 + 3]
    assert_tune(score := midi(events))
    assert "never released (1)" in score.remarks[0]


def test_channels_are_parts_and_drums_are_not(midi):
    bass = notes([43, 50, 43, 50], [0, 4, 8, 12], [4] * 4, channel=0)
    score = midi(bass + notes(channel=2) + notes([81] * 32, np.arange(32) / 2, [0.1] * 32, 9))
    assert [len(part) for part in score.parts] == [4, 16]
    assert_tune(score)
    assert_tune(score, [43, 50, 43, 50], [0, 4, 8, 12], [4] * 4, part=1)
    with pytest.raises(DescantError, match="no pitched notes"):
        midi(notes(channel=9))


def test_a_higher_and_busier_chord_track_is_not_the_tune(midi):
    chords = notes([74, 79, 83, 74, 78, 81] * 8, np.repeat(np.arange(16), 3), [1] * 48)
    assert_tune(midi(chords, notes()))


@pytest.mark.parametrize("figure", [[55, 62, 59, 62], [79, 83, 86, 83], [74] * 4])
def test_figuration_is_not_the_tune(midi, figure):
    assert_tune(midi(notes(figure * 16, np.arange(64) / 4, [0.25] * 64), notes()))


def test_the_left_hand_stays_out_of_the_tune(midi):
    left = notes([43, 50] * 16, np.arange(32) / 2, [0.5] * 32)
    lengths = [*LENGTHS[:7], 1, *LENGTHS[8:]]
    assert_tune(midi(notes(lengths=lengths) + left), lengths=lengths)


@pytest.mark.parametrize(
    "oddity",
    [
        meta(0, 0x59, 19, 255),
        [(0.25, [0xB0, 7, 200])],
        [(0.25, [0x90, 200, 80])],
        [(0.25, [0xF0, 3, 0x7E, 200, 0xF7]), (0.5, [0xF2, 1, 2]), (0.75, [0xF8])],
        meta(0.25, 0x60, 1, 2),
        meta(0, 0x54, 255, 99, 99, 99, 255),
        meta(0, 0x58, 0, 9, 0, 0),
        meta(0, 0x51, 0, 0, 0),
    ],
    ids=["key", "data byte", "pitch", "system", "unknown event", "time code", "metre", "tempo"],
)
def test_impossible_events_are_passed_over(midi, oddity):
    assert_tune(midi(oddity + notes()))


def test_c_major_is_only_a_hint(midi):
    assert interpret(midi(meta(0, 0x59, 0, 0) + notes())).melody.key == Key.parse("G")
    assert interpret(midi(meta(0, 0x59, 1, 1) + notes())).melody.key == Key.parse("Em")


def test_a_key_that_the_notes_deny_is_overruled(midi):
    reading = interpret(midi(meta(0, 0x59, 253, 0) + notes()))
    assert reading.decisions["key"] == ("G major", "inferred")
    assert reading.remarks == ("The file says Eb major, but its notes are in G major.",)


def test_a_major_signature_may_stand_for_its_minor(midi):
    tune = [64, 66, 67, 69, 71, 72, 71, 71, 69, 67, 66, 67, 64, 66, 63, 64]
    assert interpret(midi(meta(0, 0x59, 1, 0) + notes(tune))).melody.key == Key.parse("Em")
    assert interpret(midi(meta(0, 0x59, 1, 0) + notes())).decisions["key"] == ("G major", "file")


def test_a_foreign_chunk_is_passed_over_and_a_cut_file_refused():
    data = (built_in.corpus_folder().parent / "midi/testPrimitive/test02.mid").read_bytes()
    assert read_tracks(data[:14] + b"XFIH\0\0\0\2ab" + data[14:]) == read_tracks(data)
    for size in range(4, len(data), 17):
        with pytest.raises(DescantError, match="cut short"):
            read_tracks(data[:size])


def test_mido_finds_the_same_notes_in_other_programs_files():
    paths = sorted((built_in.corpus_folder().parent / "midi/testPrimitive").glob("*.mid"))
    assert paths
    for path in paths:
        tracks = read_tracks(path.read_bytes())[1]
        for ours, theirs in zip(tracks, mido.MidiFile(path).tracks, strict=True):
            assert ours.notes == [
                (now, m.channel, m.note, m.velocity * (m.type == "note_on"))
                for now, m in zip(accumulate(m.time for m in theirs), theirs, strict=True)
                if m.type in ("note_on", "note_off")
            ]


def test_tempo_and_metre_changes(midi):
    tempos = meta(0, 0x51, 0x0F, 0x42, 0x40) + meta(4, 0x51, 0x07, 0xA1, 0x20)
    assert_tune(score := midi(tempos + meter(0, 4) + meter(8, 3), notes()))
    assert score.timeline.seconds(np.array([4.0, 8.0])).tolist() == [4, 6]
    assert score.bars.changes == ((0, Meter(4, 4)), (8, Meter(3, 4)))


def test_a_short_first_bar_is_a_pickup(midi):
    melody = interpret(midi(meter(0, 1) + meter(1, 3) + notes())).melody
    assert (melody.bars.changes, melody.onsets[0]) == (((0, Meter(3, 4)),), 2)


def test_a_pickup_with_no_silence_before_it(midi):
    lengths = [1] + [2, 1, 1.5, 0.5, 1, 2, 1, 2, 1] * 2 + [2, 1, 3]
    pitches = [62, *[67, 71, 74, 72, 71, 69, 71, 67, 62] * 2, 69, 66, 67]
    score = midi(meter(0, 3) + notes(pitches, np.cumsum(lengths) - lengths, lengths))
    assert interpret(score).melody.onsets[:2].tolist() == [2, 3]
    assert interpret(score, Choices(pickup=0)).melody.onsets[:2].tolist() == [0, 1]


def test_a_chosen_grid_is_kept_to_and_lost_notes_are_told(midi):
    reading = interpret(midi(notes()), Choices.parse(grid="1/8"))
    assert not (np.append(reading.melody.onsets, reading.melody.durations) % 0.5).any()
    assert reading.remarks == ("Notes too quick for the grid were left out: 1.",)


def sysex(*data):
    return [(0, [0xF0, len(data) + 1, *data, 0xF7])]


GS_RESET = sysex(0x41, 0x10, 0x42, 0x12, 0x40, 0, 0x7F, 0, 0x41)


@pytest.mark.parametrize(
    ("setup", "drums"),
    [
        ([(0, [0xB3, 0, 127])], True),
        ([(0, [0xB3, 0, 120])], True),
        (sysex(0x43, 0x10, 0x4C, 8, 3, 7, 2), True),
        (sysex(0x41, 0x10, 0x42, 0x12, 0x40, 0x14, 0x15, 2, 0x15), True),
        ([*GS_RESET, (0, [0xB3, 0, 127])], False),
        ([(0, [0xB3, 0, 127]), (0, [0xB3, 0, 0])], False),
    ],
    ids=["XG bank", "GM2 bank", "XG part", "GS part", "GS's pitched bank", "changed back"],
)
@pytest.mark.parametrize("apart", [False, True])
def test_drums_on_another_channel(midi, tmp_path, setup, drums, apart):
    kit = notes(np.add(PITCHES, 7), channel=3)
    score = midi(setup * apart, notes(), setup * (not apart) + kit)
    assert len(score.parts) == 2 - drums
    (tmp_path / "back.mid").write_bytes(
        midi_writer.write(arranged(interpret(score).melody, ".mid"))
    )
    assert len(formats.read(tmp_path / "back.mid")[0].parts) == 2 - drums


def test_film_time_follows_the_files_tempos(midi):
    """At 24 frames of 20 ticks, the fixture's times are seconds."""
    tempos = meta(0, 0x51, *(750_000).to_bytes(3)) + meta(6, 0x51, *(1_500_000).to_bytes(3))
    starts, ends = np.interp([ONSETS, np.add(ONSETS, LENGTHS)], [0, 8, 16], [0, 6, 18])
    score = midi(tempos + notes(onsets=starts, lengths=ends - starts), division=-24 * 256 + 20)
    assert_tune(score)
    assert score.timeline.tempos == ((0, 80), (8, 40))


def test_signatures_and_a_first_tempo_a_few_ticks_late(midi):
    events = meter(0.01, 3) + meta(0.01, 0x51, *(750_000).to_bytes(3)) + meter(6.01, 2)
    assert_tune(score := midi(events, notes()))
    assert score.bars.changes == ((0, Meter(3, 4)), (6, Meter(2, 4)))
    assert score.timeline.tempos == ((0, 80),)


def test_a_placeholder_signature_is_not_the_metre_but_goes_back_to_the_daw(midi):
    reading = interpret(midi(meter(0, 1) + notes()))
    assert reading.decisions["meter"] == ("4/4", "inferred")
    assert arranged(reading.melody, ".mid").bars.meter == Meter(1, 4)


def test_a_tune_that_is_late_by_a_constant(midi):
    assert_tune(score := midi(meter(0, 4) + notes(onsets=np.add(ONSETS, 1 / 12))))
    assert "exact" not in interpret(score).decisions["grid"].value


def test_long_silences_cost_nothing_to_write(tmp_path):
    onsets = np.array([0, 450_000.0, 900_000])
    melody = Melody("far", onsets, np.ones(3), np.array([60, 62, 64]), np.arange(3) == 2)
    tracemalloc.start()
    data = midi_writer.write(melody)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (tmp_path / "far.mid").write_bytes(data)
    assert peak < 1_000_000
    assert formats.read(tmp_path / "far.mid")[0].parts[0].onsets.tolist() == onsets.tolist()
