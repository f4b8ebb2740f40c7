"""A lead sheet goes in, and the same lead sheet comes out, for Descant and for other programs."""

import re
import shutil
import subprocess
from importlib import import_module
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from notation_fixtures import contents, differences

from descant_engine import formats
from descant_engine.inference import interpret
from descant_engine.music import (
    Bars,
    Chord,
    Ending,
    Header,
    Key,
    Melody,
    Meter,
    Repeat,
    Timeline,
    snap,
)
from descant_engine.music.chord import QUALITIES
from descant_engine.music.key import MODES

NOTATIONS = [".musicxml", ".abc", ".krn"]
WALTZ = """X:1
T:The Dorian Waltz
C:Trad.
M:3/4
L:1/4
Q:1/4=132
K:Edor
B, |: "Em"E2 F | "A/C#"G>F E | "Bm7"B2 c |1 "D"d2 B, :|2 "Em"E3 ||
w:The riv-er runs _ to the sea, and down
w:A lan-tern burns _ on the quay, and out
K:Gmaj
"G"G A B | "Cmaj7"c2- "Am7"c | "D7sus4"d "D7"c A | "G"G2 |]
w:o-ver the hill _ far a-way home
"""
CHORDS = ["Em", "A/C#", "Bm7", "D", "Em", "G", "Cmaj7", "Am7", "D7sus4", "D7", "G"]
CHORD_ONSETS = [3, 6, 9, 12, 15, 18, 21, 23, 24, 25, 27]
FIRST_VERSE = "The riv er runs to the sea, and down o ver the hill far a way home"
PLAYED_BARS = [0, 1, 2, 3, 4, 1, 2, 3, 5, 6, 7, 8, 9]


def written_and_read(score, suffix):
    reader = import_module(f"descant_engine.formats.{formats.READERS[suffix]}")
    (back,) = reader.read(formats.render([score], suffix).encode(), "file")
    return back


def parsed(text, kind):
    from music21 import converter

    return converter.parseData(text, format=kind)


def verovio_mei(text):
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    assert toolkit.loadData(text)
    return ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", toolkit.getMEI()))


@pytest.fixture
def variant(descant, tmp_path):
    """The waltz with a new tune, in each format, by its suffix."""
    (source := tmp_path / "waltz.abc").write_text(WALTZ)
    made = descant.json(
        "compose", "--base", source, "--model", "A", "--seed", 1, "--iterations", 200
    )
    files = {suffix: tmp_path / f"variant{suffix}" for suffix in [*NOTATIONS, ".svg"]}
    for file in files.values():
        descant("export", made["melodies"][0]["name"], file)
    return files | {"source": source}


def test_a_variant_differs_from_its_lead_sheet_only_in_its_pitches(variant):
    (source,) = formats.read(variant["source"])
    assert [str(key) for _, key in source.timeline.keys] == ["E dorian", "G major"]
    for suffix in NOTATIONS:
        (back,) = formats.read(variant[suffix])
        assert differences(source, back).keys() == {"notes", "phrase ends"}
        assert back.parts[0].onsets.tolist() == source.parts[0].onsets.tolist()


def test_music21_and_verovio_find_the_lead_sheet_in_a_variant(variant):
    pitches = formats.read(variant[".abc"])[0].parts[0].pitches.tolist()
    score = parsed(variant[".musicxml"].read_text(), "musicxml")
    flat = score.flatten()
    assert (score.metadata.bestTitle, score.metadata.composer) == ("The Dorian Waltz", "Trad.")
    assert [(k.tonic.name, k.mode) for k in flat["Key"]] == [("E", "dorian"), ("G", "major")]
    assert [(c.offset + 2, {p.pitchClass for p in c.pitches}) for c in flat["ChordSymbol"]] == [
        (onset, set(Chord.parse(text).tones))
        for onset, text in zip(CHORD_ONSETS, CHORDS, strict=True)
    ]
    notes = list(flat["Note"])
    assert [note.pitch.midi for note in notes] == pitches
    words = [(word.number, word.text) for note in notes for word in note.lyrics if word.text]
    assert [text for verse, text in words if verse == 1] == FIRST_VERSE.split()
    assert [text for verse, text in words if verse == 2][:3] == ["A", "lan", "tern"]
    assert [bar.number for bar in score.parts[0].expandRepeats()["Measure"]] == PLAYED_BARS
    assert not any(note.expressions for note in notes)

    tune = parsed(variant[".abc"].read_text(), "abc")
    assert (tune.metadata.title, tune.metadata.composer) == ("The Dorian Waltz", "Trad.")
    assert [key.mode for key in tune.flatten()["Key"]] == ["dorian", "major"]
    assert [chord.figure for chord in tune.flatten()["ChordSymbol"]] == CHORDS
    assert [bracket.number for bracket in tune.flatten()["RepeatBracket"]] == ["1", "2"]

    for suffix in (".musicxml", ".abc"):
        mei = verovio_mei(variant[suffix].read_text())
        assert "The Dorian Waltz" in [title.text for title in mei.iter("title")]
        assert ["".join(c.itertext()).replace("♯", "#") for c in mei.iter("harm")][:8] == CHORDS[:8]
        sung = [syl.text for syl in mei.iter("syl") if syl.text]
        assert sung[:6] == ["The", "A", "riv", "lan", "er", "tern"]
        assert len(mei.findall(".//measure[@right='rptend']")) == 1
        # Verovio reads no endings from ABC.
        assert suffix == ".abc" or len(mei.findall(".//ending")) == 2

    picture = variant[".svg"].read_text()
    assert all(f">{text}<" in picture for text in ["The Dorian Waltz", "Trad.", "D7sus4", "lan"])


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="abcmidi is not installed")
def test_abc2midi_takes_the_repeat_and_both_endings(tmp_path):
    (tmp_path / "in.abc").write_text(WALTZ)
    (score,) = formats.read(tmp_path / "in.abc")
    (tmp_path / "out.abc").write_text(formats.render([score], ".abc"))
    subprocess.run(["abc2midi", "out.abc", "-NGUI", "-o", "a.mid"], cwd=tmp_path, check=True)
    (played,) = formats.read(tmp_path / "a.mid")
    assert played.parts[0].pitches.tolist() == score.played_out().parts[0].pitches.tolist()


TEXTS = st.sampled_from(["Étude", "100% <b> & co", 'a "b" c', "x_y*z|~", r"\ss &amp;", "*=!"])
WORDS = st.sampled_from(["la", "A-", "men", "of the", "well-fed", "", "_"]) | TEXTS
SUFFIXES = [*QUALITIES, "m7b5", "7b9", "7sus4", "9sus4", "sus2", "add9", "7#5b9#9", "7no3"]
SYMBOLS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["C", "F#", "Bb"]),
    st.sampled_from(SUFFIXES),
    st.sampled_from(["", "", "/E", "/Ab"]),
) | st.sampled_from(["N.C.", "what?", '^a "b"', "<i>%"])
KEYS = st.builds(Key, st.integers(-6, 6), st.sampled_from(list(MODES)))


def sensible(verse, shares):
    """Only a syllable can be held, and not over a rest."""
    for index, word in enumerate(verse):
        if word == "_" and not (index and verse[index - 1] and shares[index - 1] == 1):
            verse[index] = "oh"
    # A word that is never finished has no end for a hold to reach.
    return [*verse[:-1], "end"] if "A-" in verse else verse


@st.composite
def lead_sheets(draw):
    meter = Meter.parse(draw(st.sampled_from(["4/4", "3/4", "6/8", "2/2", "9/8"])))
    bar, pickup = meter.bar, draw(st.sampled_from([0, meter.bar - meter.beat]))
    # Sections start at barlines, or with the pickup.
    edges = [shift + n * bar for shift in [draw(st.sampled_from([0, pickup]))] for n in range(1, 7)]
    grid = np.arange(pickup, edges[-1], 0.5).tolist()
    onsets = np.array(sorted({pickup, *edges[:-1], *draw(st.lists(st.sampled_from(grid)))}))
    count = len(onsets)

    def column(values):
        return draw(st.lists(values, min_size=count, max_size=count))

    def changes(values):
        return sorted(draw(st.dictionaries(st.sampled_from(grid), values, max_size=6)).items())

    first, second = draw(st.lists(KEYS, min_size=2, max_size=2, unique=True))
    shares = column(st.sampled_from([1, 1, 0.5]))
    a, b, c, d = edges[:4]
    repeats, endings = draw(
        st.sampled_from(
            [
                ((), ()),
                ((Repeat(pickup, b, 3), Repeat(b, d)), ()),
                ((Repeat(pickup, a, 3),), ()),
                ((Repeat(a, b, 3), Repeat(c, d, 4)), ()),
                ((Repeat(pickup, a), Repeat(a, c, 3)), ()),
                ((Repeat(pickup, a, 4), Repeat(a, c)), (Ending(b, c, (1,)), Ending(c, d, (2,)))),
                ((Repeat(a, c),), (Ending(b, c, (1,)), Ending(c, d, (2,)))),
                ((Repeat(a, c, 3),), (Ending(b, c, (1, 2)), Ending(c, d, (3,)))),
            ]
        )
    )
    timeline = Timeline(
        Bars(((0.0, meter),), pickup, draw(st.sampled_from([(), ((3 * bar, 20),)]))),
        ((0.0, first), (draw(st.sampled_from(edges[:-1])), second)),
        ((0.0, 100), (draw(st.sampled_from(onsets[1:].tolist())), 72)),
        tuple(changes(SYMBOLS.map(Chord.parse))),
        repeats,
        endings,
    )
    roles = draw(st.sets(st.sampled_from(["composer", "lyricist", "arranger", "rights", "source"])))
    return Melody(
        "name",
        onsets,
        snap(np.diff(onsets, append=edges[-1]) * shares),
        np.array(column(st.integers(55, 84))),
        np.array([*column(st.booleans())[1:], True]),
        timeline,
        Header(
            draw(TEXTS),
            tuple((role, draw(TEXTS)) for role in sorted(roles)),
            tuple(draw(st.lists(TEXTS, max_size=2))),
        ),
        fermatas=np.array(column(st.booleans())),
        syllables=np.array([sensible(column(WORDS), shares) for _ in range(2)], object).T,
    )


@pytest.mark.parametrize("suffix", NOTATIONS)
@given(lead_sheets())
def test_any_lead_sheet_comes_back_whole(suffix, melody):
    assert differences(melody.score(), written_and_read(melody, suffix)) == {}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_music21_hears_each_kind_of_chord(tune, suffix):
    chord = Chord.parse(f"Eb{suffix}")
    melody = tune("G4:4", "One", "C major", "4/4").with_timeline(chords=((1.0, chord),))
    (read,) = parsed(formats.render([melody], ".xml"), "musicxml").flatten()["ChordSymbol"]
    # MusicXML's thirteenths have the eleventh, which players leave out.
    eleventh = {8} if "13" in suffix else set()
    assert {pitch.pitchClass for pitch in read.pitches} == set(chord.tones) | eleventh
    assert read.offset == 1


@pytest.mark.parametrize("folder", ["nottingham", "songs", "hymns"])
def test_real_tunes_come_back_whole(shared, folder):
    files = sorted(f for f in (shared / "tunes" / folder).rglob("*") if f.suffix in formats.READERS)
    scores = [score for file in files[:: len(files) // 3] for score in formats.read(file)[:2]]
    for score in scores:
        whole = interpret(score).melody.score(accompanied=True)
        assert contents(whole)["chords"] or contents(whole)["words"]
        for suffix in NOTATIONS:
            assert differences(whole, written_and_read(whole, suffix)) == {}, score.name
