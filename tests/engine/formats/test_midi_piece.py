"""A whole piece through MIDI, with mido as the second reader."""

import io
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

import mido
import numpy as np
import pytest
from mido import Message, MetaMessage

from descant_engine import formats
from descant_engine.formats import midi, midi_writer, table
from descant_engine.formats.arranging import arranged
from descant_engine.inference import Choices, interpret, reinterpret
from descant_engine.music import (
    Bars,
    Chord,
    Header,
    Instrument,
    Key,
    Melody,
    Meter,
    Part,
    Repeat,
    Score,
    Timeline,
    editing,
)

TUNE = [67, 69, 71, 72, 74, 72, 71, 69, 67, 71, 74, 72, 71, 69, 66, 67]


def saved(*tracks, resolution=384):
    """Tracks are lists of (tick, message)."""
    file = mido.MidiFile(ticks_per_beat=resolution)
    for track in tracks:
        ordered = sorted(track, key=lambda event: event[0])
        waits = np.diff([tick for tick, _ in ordered], prepend=0).tolist()
        file.tracks.append([m.copy(time=w) for (_, m), w in zip(ordered, waits, strict=True)])
    file.save(file=(data := io.BytesIO()))
    return data.getvalue()


def played(pitches, ticks, length, channel):
    return [
        (int(tick) + wait, Message(kind, channel=channel, note=pitch, velocity=velocity))
        for pitch, tick in zip(pitches, ticks, strict=True)
        for kind, wait, velocity in (("note_on", 0, pitch), ("note_off", length, 0))
    ]


def heard(data):
    """Every event but Descant's annotations, with its time in quarter notes."""
    file, events = mido.MidiFile(file=io.BytesIO(data)), Counter()
    for track in file.tracks:
        for tick, m in zip(accumulate(m.time for m in track), track, strict=True):
            if m.type == "note_off" or (m.type == "note_on" and not m.velocity):
                m = Message("note_off", channel=m.channel, note=m.note)
            if m.type != "end_of_track" and not getattr(m, "text", "").startswith("Descant"):
                events[Fraction(tick, file.ticks_per_beat), m.type, tuple(m.bytes())] += 1
    return events


@pytest.fixture
def song():
    beats = 384 * np.arange(16) + 1536 + np.random.default_rng(0).integers(-9, 9, 16)
    return saved(
        [
            (0, MetaMessage("track_name", name="Night Bus")),
            (0, MetaMessage("copyright", text="© 1999")),
            (0, Message("sysex", data=[0x7E, 0x7F, 9, 1])),
            (0, MetaMessage("time_signature", numerator=4, denominator=4)),
            (0, MetaMessage("key_signature", key="G")),
            (0, MetaMessage("set_tempo", tempo=612345)),
            (1537, MetaMessage("marker", text="Verse")),
            (3000, MetaMessage("set_tempo", tempo=500001)),
        ],
        [
            (0, MetaMessage("track_name", name="Bass")),
            (0, Message("control_change", channel=1, control=0, value=8)),
            (0, Message("program_change", channel=1, program=33)),
            (701, Message("pitchwheel", channel=1, pitch=-200)),
            *played([43, 50, 43, 50, 43], 1536 * np.arange(5), 1500, 1),
        ],
        [
            (0, MetaMessage("track_name", name="Lead")),
            (0, Message("program_change", channel=4, program=73)),
            (2001, Message("control_change", channel=4, control=11, value=90)),
            (int(beats[0]), MetaMessage("lyrics", text="Hel")),
            (int(beats[1]), MetaMessage("lyrics", text="lo ")),
            *played(TUNE, beats, 350, 4),
        ],
        [(0, MetaMessage("track_name", name="Kit")), *played([36] * 20, 384 * np.arange(20), 9, 9)],
        [(0, MetaMessage("track_name", name="Spare"))],
    )


def test_the_reader_fills_the_score(song):
    (score,) = midi.read(song, "song")
    assert [part.instrument[:2] for part in score.parts] == [(33, 1), (73, 4)]
    assert [(p.name, len(p)) for p in score.unpitched[1:]] == [("Kit", 20), ("Spare", 0)]
    assert (score.header.title, score.header.credits[0][0]) == ("Night Bus", "rights")
    assert [round(6e7 / tempo) for _, tempo in score.timeline.tempos] == [612345, 500001]
    assert interpret(score).melody.syllables[:3, 0].tolist() == ["Hel-", "lo", ""]


@pytest.mark.parametrize("choices", [{}, {"pickup": 1}, {"meter": Meter(3, 4)}, {"grid": (2,)}])
def test_a_daws_file_comes_back_whole(song, choices):
    (score,) = midi.read(song, "song")
    first = interpret(score, Choices(**choices)).melody
    for melody in first, reinterpret(interpret(score).melody, Choices(**choices)).melody:
        assert heard(midi_writer.write(arranged(melody, ".mid"))) == heard(song)


def test_only_the_tune_changes_and_it_is_part_1(song):
    melody = editing.with_pitch(interpret(midi.read(song, "song")[0]).melody, [3], 76)
    back = midi_writer.write(arranged(melody, ".MID"))
    assert [(kind, data[1]) for _, kind, data in heard(back) - heard(song)] == [
        ("note_on", 76),
        ("note_off", 76),
    ]
    assert midi.read(back, "")[0].parts[0].pitches.tolist() == melody.pitches.tolist()


def test_another_part_can_be_chosen_later_and_the_first_again(song):
    bass = reinterpret(interpret(midi.read(song, "song")[0]).melody, Choices(part=1))
    assert (bass.parts, bass.melody.pitches[0]) == ((("Bass", 5), ("Lead", 16)), 43)
    lead = reinterpret(bass.melody, Choices(part=2)).melody
    assert lead.pitches.tolist() == TUNE
    assert heard(midi_writer.write(arranged(lead, ".mid"))) == heard(song)


def test_real_songs_come_back_whole(shared):
    for path in sorted((shared / "played").glob("pop_*.mid"))[:5]:
        melody = interpret(formats.read(path)[0]).melody
        before, after = heard(path.read_bytes()), heard(midi_writer.write(arranged(melody, ".mid")))
        assert not after - before
        assert {kind for _, kind, _ in before - after} <= {"time_signature"}  # Mere restatements.


def test_karaoke_words_find_their_part():
    words = ["@TMy Song", "\\Twin", "kle", " lit", "tle", "/star"]
    text = [(384 * max(at - 1, 0), MetaMessage("text", text=word)) for at, word in enumerate(words)]
    tracks = text, played([48, 55], [0, 768], 700, 0), played(TUNE[:5], 384 * np.arange(5), 380, 1)
    (score,) = midi.read(saved(*tracks), "")
    assert (score.header.title, score.parts[0].syllables) == ("My Song", None)
    assert score.parts[1].syllables[:, 0].tolist() == ["Twin-", "kle", "lit-", "tle", "star"]


def lead_sheet(seed):
    random = np.random.default_rng(seed)
    durations = random.choice([0.5, 1, 1.5, 1 / 3], 24)
    onsets = np.rint(6 * (np.cumsum(durations) - durations + 1)) / 6
    symbols = random.choice(["Em", "Em", "D/F#", "N.C.", "A7sus4", "fine"], 12)
    places = np.sort(random.choice(30, 12, replace=False)) / 2
    timeline = Timeline(
        Bars(((0.0, Meter(3, 4)),), start=float(seed % 2)),
        ((0.0, Key.parse("E dorian")), (9.0, Key.parse("A mixolydian")), (12.0, Key(-1))),
        ((0.0, 100.0), (7.25, 66.5)),
        tuple(zip(places.tolist(), map(Chord.parse, symbols), strict=True)),
    )
    return Melody(
        "waltz",
        onsets,
        durations,
        random.integers(60, 80, 24),
        np.arange(24) % 8 == 7,
        timeline,
        Header("Café", (("composer", "Trad."), ("rights", "None")), ("And so on",)),
        fermatas=np.arange(24) == 15,
        syllables=random.choice(["", "A-", "men", "_", "=o, é"], (24, 2)).astype(object),
    )


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("kind", ["midi", "table"])
def test_a_lead_sheet_survives(kind, seed):
    melody = lead_sheet(seed)
    if kind == "midi":
        back = interpret(midi.read(midi_writer.write(melody), "waltz")[0]).melody
        assert (back.header, back.bars, back.accompaniment) == (melody.header, melody.bars, None)
    else:
        back = interpret(table.read(table.write([melody]).encode(), "")[0]).melody
    assert back.same_notes(melody)
    assert replace(back.timeline, bars=melody.bars) == melody.timeline
    for column in "phrase_ends", "fermatas", "syllables":
        assert getattr(back, column).tolist() == getattr(melody, column).tolist()


def test_repeats_are_played_out_with_their_controllers_and_next_verse():
    pedal = bytes([0xB0, 64, 127])
    part = Part(
        "",
        np.array([0.0, 2, 4]),
        np.full(3, 2.0),
        np.array([60, 62, 64]),
        syllables=np.array([["one", "two"], ["la", ""], ["end", ""]], dtype=object),
        instrument=Instrument(0, 0, ((2.0, pedal),)),
    )
    events = heard(midi_writer.write(Score("", (part,), Timeline(repeats=(Repeat(0, 4),)))))
    assert [at for at, kind, _ in events if kind == "control_change"] == [2, 6]
    assert [data[1] for _, kind, data in events if kind == "note_on"] == [60, 62, 60, 62, 64]
    sung = b"".join(bytes(data[3:]) for _, kind, data in events if kind == "lyrics")
    assert sung == b"one la two la end "
