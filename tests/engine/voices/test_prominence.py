from collections import Counter
from dataclasses import replace
from itertools import pairwise
from math import log2
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant_engine.errors import DescantError
from descant_engine.model.sequence import short_term_bits
from descant_engine.music import Part, Score, Timeline
from descant_engine.voices.measures import complexity
from descant_engine.voices.parameters import MEASURES, PAPER_MEASURES
from descant_engine.voices.prominence import Prominence, highest_notes
from descant_engine.voices.top_notes import TopNotes


def bits(score, measure, start=0, length=1000):
    return complexity(TopNotes.of(score), measure, np.array([1000 * start]), 1000 * length)[0, 0]


def followed(score, measure="CD", window=2):
    notes = TopNotes.of(score)
    chosen = notes.in_order(Prominence.of(notes, measure, window).foreground)
    return list(zip(notes.parts[chosen].tolist(), notes.pitches[chosen].tolist(), strict=True))


# Classes C D C D C' are 3:2. Intervals +2 -2 +2 +10 are 2:1:1. Durations 1 1 1 2 2 are 3:2.
# With their durations, the classes are 2:1:1:1, and the intervals are all different.
THREE_TO_TWO = log2(5) - 0.6 * log2(3) - 0.4
BY_HAND = {
    "C": THREE_TO_TWO,
    "I": 1.5,
    "D": THREE_TO_TWO,
    "CID": (THREE_TO_TWO + 1.5) / 4 + THREE_TO_TWO / 2,
    "CD": log2(5) - 0.4,
    "ID": 2,
}


@pytest.mark.parametrize("measure", PAPER_MEASURES)
def test_each_entropy_equals_its_value_by_hand(ensemble, measure):
    assert bits(ensemble("C4 D4 C4 D4:2 C5:2"), measure) == pytest.approx(BY_HAND[measure])
    assert bits(ensemble("C4 C4 C4"), measure) == bits(ensemble("C4"), measure) == 0


def test_a_duration_joins_the_first_class_within_a_tenth(ensemble):
    assert bits(ensemble("C4 C4:1.1 C4:0.9"), "D") == 0
    assert bits(ensemble("C4 C4:1.08 C4:1.16 C4:1.2"), "D") == 1


def test_windows_are_half_open_and_hold_whole_notes(ensemble):
    score = ensemble("C4 D4:2 E4:2 F4")
    assert bits(score, "C", start=1, length=4) == 1
    assert bits(score, "D", start=2, length=3) == 0
    assert bits(score, "I", start=1, length=5) == 1


def test_compression_hears_the_pattern_that_entropy_misses(ensemble):
    notes = {"a": "C4 ", "b": "D4 ", "c": "E4 "}
    plain, mixed = (ensemble("".join(map(notes.get, text))) for text in ("abc" * 3, "abcbcacab"))
    assert bits(plain, "CD") == pytest.approx(bits(mixed, "CD"))
    assert bits(plain, "LZ") == log2(len(["a", "b", "c", "abcabc"]))
    assert bits(mixed, "LZ") == pytest.approx(log2(len(["a", "b", "c", "bc", "a", "ca", "b"])))


def test_surprise_fades_as_a_figure_repeats(ensemble):
    score = ensemble("C4 E4 G4 D4 " * 6)
    pitch = short_term_bits(np.array([0, 4, 7, 2] * 6), 12)
    rhythm = short_term_bits(np.zeros(24, np.int64), 16)
    assert bits(score, "surprise", 20, 4) == pytest.approx((pitch + rhythm)[20:].sum())
    assert bits(score, "surprise", 20, 4) < bits(score, "surprise", 0, 4) / 3


def naive_entropy(notes, measure):
    if measure == "CID":
        c, i, d = (naive_entropy(notes, one) for one in "CID")
        return (c + i) / 4 + d / 2
    firsts, kinds = [], []
    for start, stop, _ in notes:
        near = [first for first in firsts if 10 * abs(stop - start - first) <= first]
        firsts += [] if near else [stop - start]
        kinds.append(near[0] if near else stop - start)
    classes = [pitch % 12 for *_, pitch in notes]
    steps = [after[2] - before[2] for before, after in pairwise(notes)]
    events = {
        "C": classes,
        "I": steps,
        "D": kinds,
        "CD": list(zip(classes, kinds, strict=True)),
        "ID": list(zip(steps, kinds[1:], strict=True)),
    }[measure]
    return -sum(n / len(events) * log2(n / len(events)) for n in Counter(events).values())


def naive_foreground(voices, measure, length):
    """Slides the window a millisecond at a time. A note is (start, stop, pitch)."""

    def within(voice, left, right):
        return [note for note in voice if note[0] < right and note[1] > left]

    end = max(stop for voice in voices for _, stop, _ in voice)
    windows = []
    for left in range(end):
        held = [within(voice, left, left + length) for voice in voices]
        if not windows or held != windows[-1][1]:
            windows.append((left, held))
    found = set()
    for left, right in pairwise([*(start for start, _ in windows), end]):
        overlapping = [held for start, held in windows if start < right and start + length > left]
        ranks = []
        for part, voice in enumerate(voices):
            if sounding := within(voice, left, right):
                values = [naive_entropy(held[part], measure) for held in overlapping if held[part]]
                ranks.append((round(mean(values), 8), max(n[2] for n in sounding), -part, sounding))
        if ranks:
            *_, part, sounding = max(ranks)
            found |= {(-part, note[0]) for note in sounding}
    return found


@pytest.mark.parametrize("measure", PAPER_MEASURES)
@given(seed=st.integers(0, 10**6), length=st.sampled_from([1, 7, 20, 40, 1000]))
def test_the_fast_path_equals_a_naive_one(measure, seed, length):
    random, voices, parts = np.random.default_rng(seed), [], []
    for _ in range(random.integers(1, 4)):
        count = random.integers(1, 12)
        starts = np.cumsum(random.choice([0, 11, 12, 20, 20], count))
        lengths = random.choice([5, 10, 11, 12, 19, 20, 40], count)
        pitches = random.choice([48, 60, 62, 64, 72], count)
        parts.append(Part("", starts / 10, lengths / 10, pitches).in_order())
        chords = sorted(zip(starts.tolist(), pitches.tolist(), lengths.tolist(), strict=True))
        voices.append(list({on: (on, on + n, pitch) for on, pitch, n in chords}.values()))
    notes = TopNotes.of(Score("random", tuple(parts), Timeline(tempos=((0.0, 6000.0),))))
    chosen = Prominence.of(notes, measure, length / 1000).foreground
    found = set(zip(notes.parts[chosen].tolist(), notes.starts[chosen].tolist(), strict=True))
    assert found == naive_foreground(voices, measure, length)


def test_the_lead_passes_to_whichever_voice_moves(ensemble):
    moving, still = "C{0} D{0} E{0} F{0} G{0} A{0} B{0} C{0} ", "G{0} " * 8
    found = followed(ensemble((moving + still).format(5), (still + moving).format(3)))
    assert [part for part, _ in found[:6] + found[-6:]] == [0] * 6 + [1] * 6


def test_windows_are_in_seconds_not_beats(ensemble):
    score = ensemble("C5 D5 " * 8, "C3:2 E3:2 G3:2 B3:2 " * 2)
    fast = replace(score, timeline=Timeline(tempos=((0.0, 240.0),)))
    assert followed(fast, window=2) == followed(score, window=8) != followed(score, window=2)


def test_a_tie_goes_to_the_higher_voice(ensemble):
    assert followed(ensemble("C3 D3", "C5 D5")) == [(1, 72), (1, 74)]


@pytest.mark.parametrize("measure", MEASURES)
def test_silent_parts_chords_and_a_huge_window(ensemble, measure):
    score = ensemble("", "C4+E4+G4 r D4+A4", "")
    assert followed(score, measure, window=1e300) == [(1, 67), (1, 69)]


def test_a_chord_played_by_hand_is_one_note():
    played = Part("", np.array([0, 0.01, 0.02, 1]), np.ones(4), np.array([48, 72, 60, 74]))
    assert followed(Score("piano", (played,))) == [(0, 72), (0, 74)]


@pytest.mark.parametrize("window", [0, -1, float("nan"), float("inf")])
def test_a_window_must_be_above_zero(ensemble, window):
    with pytest.raises(DescantError, match="above zero"):
        followed(ensemble("C4"), window=window)


def test_the_highest_note_waits_for_a_held_one(ensemble):
    notes = TopNotes.of(ensemble("C4 D4 E4", "G4:2 C4"))
    assert notes.pitches[highest_notes(notes)].tolist() == [64, 67]
