"""Files from elsewhere, against answers from elsewhere."""

import json
from difflib import SequenceMatcher

import numpy as np
import pytest

from descant_engine import built_in, formats
from descant_engine.errors import DescantError
from descant_engine.inference import Choices, interpret
from descant_engine.music import Part, Score, Timeline
from descant_sessions.importing import read_file, read_tune


def test_every_sample_file_gives_the_expected_notes(shared):
    for name, expected in json.loads((shared / "files" / "expected.json").read_text()).items():
        if not expected["notes"]:
            with pytest.raises(DescantError, match="no pitched notes"):
                formats.read(shared / "files" / name)
            continue
        scores = formats.read(shared / "files" / name)
        for score, tune in zip(scores, expected.get("tunes", [expected]), strict=True):
            melody = interpret(score, Choices(part=expected["part"] + 1)).melody
            if not expected["exact"]:
                assert (
                    SequenceMatcher(None, melody.pitches.tolist(), tune["pitches"]).ratio() > 0.98
                )
                continue
            assert melody.pitches.tolist() == tune["pitches"], name
            tolerance = expected["duration_tolerance"]
            assert melody.durations == pytest.approx(tune["durations"], abs=tolerance), name
        for other in expected.get("other_parts", []):
            melody = interpret(scores[0], Choices(part=other["part"] + 1)).melody
            assert (len(melody), melody.pitches[:8].tolist()) == (
                other["notes"],
                other["first_pitches"],
            )


def test_notation_that_is_easily_misread(shared):
    for name, expected in json.loads((shared / "misread" / "expected.json").read_text()).items():
        file, _, number = name.partition("#")
        if file.endswith(".mid"):
            continue
        path = shared / "misread" / file
        choices = Choices(part=int(expected["args"][1]) if "args" in expected else None)
        melody = (
            read_tune(path, number, choices) if number else read_file(path, choices)[0]
        ).melody
        found = {
            "pitches": melody.pitches.tolist(),
            "onsets": (melody.onsets - melody.onsets[0]).round(6).tolist(),
            "durations": melody.durations.round(6).tolist(),
            "phrase_ends": (np.flatnonzero(melody.phrase_ends) + 1).tolist(),
            "tempo": melody.tempo,
        } | {field: str(getattr(melody, field)) for field in ("key", "meter", "name")}
        fields = expected.keys() - {"kind", "args"}
        assert {f: found[f] for f in fields} == {f: expected[f] for f in fields}, name


@pytest.mark.parametrize(
    "name", ["bach/bwv66.6.mxl", "bach/bwv281.krn", "schoenberg/opus19/movement2.mxl"]
)
def test_music21_finds_the_same_notes(name):
    from music21 import converter

    path = built_in.corpus_folder() / name
    theirs = converter.parse(path, forceSource=True, storePickle=False).stripTies().flatten().notes
    expected = {(float(n.offset), p.midi) for n in theirs if n.quarterLength for p in n.pitches}
    parts = formats.read(path)[0].parts
    shift = min(part.onsets[0] for part in parts) - min(expected)[0]
    found = {
        (at - shift, pitch) for p in parts for at, pitch in zip(p.onsets, p.pitches, strict=True)
    }
    assert found == expected


def test_the_first_violins_have_a_symphonys_tune(shared):
    (score,) = formats.read(shared / "voices" / "scores" / "beethoven-op-67-1.mxl")
    assert "Violin 1" in interpret(score).decisions["part"].value


def test_keys_and_phrases_are_found_with_the_marks_removed(shared):
    keys, found, marked = [], [], []
    for score in formats.read(shared / "reference" / "chorales185.csv"):
        (part,) = score.parts
        bare = Score(
            "", (Part("", part.onsets, part.durations, part.pitches),), Timeline(score.bars)
        )
        melody = interpret(bare).melody
        keys.append(melody.key == score.key)
        found += melody.phrase_ends[:-1].tolist()
        marked += part.phrase_ends[:-1].tolist()
    assert np.mean(keys) >= 0.9
    assert 2 * np.logical_and(found, marked).sum() / (sum(found) + sum(marked)) >= 0.75
