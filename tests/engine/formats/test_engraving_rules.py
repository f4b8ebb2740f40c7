"""Rhythms are split and beamed as an engraver would, and parts get staves that suit them."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from notation_fixtures import contents

from descant_engine import formats
from descant_engine.formats import abc, kern, musicxml
from descant_engine.music import Bars, Meter, Part, Score, Timeline


def part(name, notes):
    onsets, durations, pitches = np.array(notes, float).T
    return Part(name, onsets, durations, pitches.astype(np.int64)).in_order()


def score_of(*parts, meter="4/4"):
    return Score("Piece", parts, Timeline(Bars.of(Meter.parse(meter))))


def tree(score):
    return ElementTree.fromstring(formats.render([score], ".xml"))


@pytest.mark.parametrize(
    ("meter", "lengths", "written"),
    [
        ("4/4", [0.5] * 8, "CCCC CCCC"),
        ("2/2", [0.5] * 8, "CCCC CCCC"),
        ("4/4", [0.5, 0.25, 0.25, 0.5, 0.5, 2], "CC/2C/2 CC C4"),
        ("6/8", [0.5] * 6, "CCC CCC"),
        ("7/8", [0.5] * 7, "CC CC CCC"),
        ("4/4", [1, 2, 1], "C2 C4 C2"),
        ("4/4", [1.5, 1, 1.5], "C3 C- C C3"),
        ("4/4", [0.5, 1, 0.5, 2], "C C2 C C4"),
        ("4/4", [2 / 3] * 3 + [2], "(3C2 C2 C2 C4"),
        ("6/8", [1, 1, 1], "C2 C- C C2"),
        ("6/8", [2, 1], "C3- C C2"),
        ("6/8", [-1.5, 1.5], "z3 C3"),
        ("6/8", [0.5, -2.5], "C z z z3"),
        ("3/4", [1, -2], "C2 z2 z2"),
        ("4/4", [1, -3], "C2 z2 z4"),
        ("4/4", [-3.5, 0.5], "z4 z2 z C"),
    ],
)
def test_the_beat_stays_visible(meter, lengths, written):
    """A negative length is a rest."""
    onsets = np.cumsum(np.abs(lengths)) - np.abs(lengths)
    notes = [(at, length, 60) for at, length in zip(onsets, lengths, strict=True) if length > 0]
    text = formats.render([score_of(part("", notes), meter=meter)], ".abc")
    assert text.splitlines()[-1] == f"{written} |]"


def test_a_first_bar_of_rest_is_bar_one_with_a_whole_bar_rest():
    bars = tree(score_of(part("", [(3.5, 1, 60)]), meter="3/4")).findall(".//measure")
    assert [bar.get("number") for bar in bars] == ["1", "2"]
    assert bars[0].find("note/rest").get("measure") == "yes"


def test_a_choir_and_a_piano_get_their_clefs_a_bracket_and_a_brace():
    heights = {"Soprano": 72, "Alto": 64, "Tenor": 58, "Bass": 48}
    choir = tree(score_of(*(part(name, [(0, 4, pitch)]) for name, pitch in heights.items())))
    clefs = ["".join(clef.itertext()).split() for clef in choir.iter("clef")]
    assert clefs == [["G", "2"], ["G", "2"], ["G", "2", "-1"], ["F", "4"]]
    assert choir.findtext(".//group-symbol") == "bracket"
    piano = tree(score_of(part("Piano", [(0, 4, pitch) for pitch in (36, 48, 67, 72)])))
    assert piano.findtext(".//staves") == "2"
    assert [note.findtext("staff") for note in piano.iter("note")] == ["1", "1", "2", "2"]


LINES = st.lists(
    st.tuples(st.sampled_from([0.5, 1, 1.5, 3, 5]), st.integers(0, 3)), min_size=1, max_size=6
)


@pytest.mark.parametrize(("suffix", "reader"), [(".xml", musicxml), (".abc", abc), (".krn", kern)])
@given(st.lists(st.lists(LINES, min_size=1, max_size=2), min_size=1, max_size=3))
def test_chords_and_overlapping_notes_come_back(suffix, reader, staves):
    def notes(lines):
        for floor, line in zip((72, 60), lines, strict=False):
            onset = 0
            for length, size in line:
                yield from ((onset, length, floor + 3 * step) for step in range(size or not onset))
                onset += length

    score = score_of(*(part(f"Part {n}", list(notes(lines))) for n, lines in enumerate(staves)))
    (back,) = reader.read(formats.render([score], suffix).encode(), "file")
    assert contents(back)["notes"] == contents(score)["notes"]
    assert len(staves) == 1 or [p.name for p in back.parts] == [p.name for p in score.parts]


def test_played_chords_are_rounded_and_a_played_tempo_is_heard_but_not_printed():
    random = np.random.default_rng(0)
    meant = [(beat, 1, pitch) for beat in range(32) for pitch in (60, 64, 67)]
    played = [(at + random.uniform(0, 0.06), random.uniform(0.8, 1.05), p) for at, _, p in meant]
    score = score_of(part("Keys", played))
    tempos = tuple((beat / 2, 100.37 + random.normal(0, 3)) for beat in range(64))
    score = replace(score, timeline=replace(score.timeline, tempos=tempos), performed=True)
    text = formats.render([score], ".xml")
    (back,) = musicxml.read(text.encode(), "file")
    assert contents(back)["notes"] == contents(score_of(part("Keys", meant)))["notes"]
    assert re.findall(r"<per-minute>(.*)<", text) == [str(round(tempos[0][1]))]
    heard = [float(tempo) for tempo in re.findall(r'<sound tempo="(.*?)"', text)]
    assert heard == pytest.approx([tempo for _, tempo in tempos])
