"""What Descant writes, it reads back the same, and so do other programs. Damage gets one line."""

import io
import re
import shutil
import subprocess
from contextlib import suppress
from fractions import Fraction
from importlib import import_module

import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from descant_engine import formats
from descant_engine.errors import DescantError
from descant_engine.formats import typed
from descant_engine.inference import interpret
from descant_engine.music import Bars, Key, Melody, Meter, Timeline, snap

SUFFIXES = [".mid", ".musicxml", ".abc", ".krn", ".csv"]
PLAIN = ["1", "1/2", "2", "1/4", "3/2", "3/4", "1/16", "5", "11"]
LENGTHS = [Fraction(text) for text in [*PLAIN, "1/3", "2/3", "1/6", "1/5", "2/7"]]
METERS = st.sampled_from(["4/4", "3/4", "6/8", "2/2", "5/8", "3/2", "4/2", "12/16"]).map(
    Meter.parse
)
NOTES = st.tuples(
    st.sampled_from([0] * 20 + LENGTHS),
    st.sampled_from(LENGTHS),
    st.integers(24, 100),
    st.booleans(),
)


@st.composite
def melodies(draw):
    rests, lengths, pitches, ends = zip(
        *draw(st.lists(NOTES, min_size=1, max_size=20)), strict=True
    )
    onsets = snap((np.cumsum(np.add(rests, lengths)) - lengths).astype(float))
    first, second = draw(METERS), draw(METERS)
    changes = [(0.0, first)]
    if first != second and (change := onsets[-1] // first.bar * first.bar) > onsets[0]:
        changes.append((float(change), second))
    return Melody(
        "=A 100% <tune>",
        onsets,
        np.array(lengths, dtype=float),
        np.array(pitches),
        np.array([*ends[:-1], True]),
        Timeline.of(
            Bars(tuple(changes)).opening_at(onsets[0]),
            Key(draw(st.integers(-7, 7)), draw(st.sampled_from(["major", "minor"]))),
            draw(st.integers(30, 240)),
        ),
    )


def content(melody, suffix):
    written = formats.render([melody], suffix)
    return written.encode() if isinstance(written, str) else written


def read(data, suffix):
    module = import_module(f"descant_engine.formats.{formats.READERS[suffix]}")
    return [interpret(score).melody for score in module.read(data, "file") if any(score.parts)]


@pytest.fixture(scope="module")
def sample(tune):
    text = "D4 G4:1.5 G#4:0.5 G#4:0.25 G4:0.75 F#4:3 Bb4:2. C#5:.5 C5:.5 C6:.25 C#5:.75 G3:1"
    melody = tune(text, "Sample", "G minor", "3/4", start=2)
    onsets, durations = (
        np.append(melody.onsets, 14 + np.arange(3) / 3),
        np.append(melody.durations, [1 / 3] * 3),
    )
    pitches, ends = (
        np.append(melody.pitches, [69, 66, 67]),
        np.append(melody.phrase_ends, [0, 0, 1]) > 0,
    )
    return Melody("Sample", onsets, durations, pitches, ends, melody.timeline)


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(melodies())
def test_reading_back_gives_the_same_melody(suffix, melody):
    (back,) = read(content(melody, suffix), suffix)
    assert back.same_notes(melody)
    assert (back.key, back.tempo) == (melody.key, melody.tempo)
    assert back.bars.changes == melody.bars.changes
    assert back.bars == melody.bars or melody.end <= melody.meter.bar
    assert back.phrase_ends.tolist() == melody.phrase_ends.tolist()
    assert suffix == ".mid" or melody.name in (back.name, back.header.title)


def test_a_midi_file_edited_since_is_tidied_like_any_other(sample):
    file = mido.MidiFile(file=io.BytesIO(content(sample, ".mid")))
    file.tracks[1][1].time += 9
    file.save(file=(edited := io.BytesIO()))
    assert read(edited.getvalue(), ".mid")[0].same_notes(sample)


@pytest.mark.parametrize("suffix", [".musicxml", ".abc", ".krn", ".mid"])
def test_music21_reads_what_is_written(sample, suffix, tmp_path):
    from music21 import converter

    (path := tmp_path / f"sample{suffix}").write_bytes(content(sample, suffix))
    notes = converter.parse(path, forceSource=True, storePickle=False).stripTies().flatten().notes
    assert [note.pitch.midi for note in notes] == sample.pitches.tolist()
    assert [float(note.quarterLength) for note in notes] == pytest.approx(sample.durations)


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="abcmidi is not installed")
def test_abc2midi_plays_what_is_written(sample, tmp_path):
    (tmp_path / "a.abc").write_bytes(content(sample, ".abc"))
    said = subprocess.check_output(
        ["abc2midi", "a.abc", "-NFER", "-o", "a.mid"], cwd=tmp_path, text=True
    )
    assert "Error" not in said
    (part,) = formats.read(tmp_path / "a.mid")[0].parts
    assert part.pitches.tolist() == sample.pitches.tolist()
    assert part.durations == pytest.approx(sample.durations, abs=0.01)


def test_an_engraving_has_every_note_spelled_for_the_key(sample):
    picture = formats.render([sample], ".svg")
    assert picture.count('class="note"') - picture.count('class="tie"') == len(sample)
    assert 'class="fermata"' not in picture
    assert re.search(r"4\.g.*f#.*b-", formats.render([sample], ".krn"), re.DOTALL)


SCRAPS = [b"", b"0", b"-1", b"99999999", b"nan", b"\xff", b"\0", b"\n", b"\t", b"/", b"/0", b"."]
SCRAPS += [bytes([letter]) for letter in b"[]{}()<>|&:;,*^_=-%\"'zZr"] + [
    b"*^",
    b"*v",
    b"V:",
    b"K:",
]


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=120)
@given(st.randoms(use_true_random=False))
def test_a_damaged_file_is_read_or_refused_in_one_line(sample, suffix, random):
    data = content(sample, suffix)
    spots = [found.end() for found in re.finditer(b">" if b"<?xml" in data else b"(?s).", data)]
    for _ in range(random.randint(1, 4)):
        at = random.choice(spots)
        data = data[:at] + random.choice(SCRAPS) + data[at + random.choice([0, 1, 1, 3]) :]
    try:
        found = read(data, suffix)
    except DescantError as error:
        assert "\n" not in str(error)
        return
    for melody in found:
        assert (np.diff(melody.onsets) > 0).all() and melody.onsets[0] >= 0
        assert (melody.durations > 0).all() and 0 <= min(melody.pitches) <= max(
            melody.pitches
        ) < 128


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*'CGcz0234/|[]()<>-^,&{}"! ', "K:", "M:", "L:", "V:", "[K:", "Q:"]))
)
def test_any_typed_text_is_read_or_refused(scraps):
    with suppress(DescantError):
        if score := typed.read("".join(scraps)):
            assert (interpret(score).melody.durations > 0).all()
