"""A melody with the parts that it came with, ready to be written."""

from dataclasses import replace

from descant_engine.formats import WRITERS
from descant_engine.music import Melody, Score


def arranged(melody: Melody, suffix: str) -> Score:
    """The tune is part 1. MIDI that came from MIDI keeps the file's own times, bars and tempos."""
    others = melody.accompaniment
    if not (others and others.score.performed and WRITERS.get(suffix.lower()) == "midi_writer"):
        return melody.score(accompanied=True)
    score = others.around(melody)
    timeline = replace(score.timeline, chords=melody.score().timeline.moved(others.in_score).chords)
    return replace(score, name=melody.name, header=melody.header, timeline=timeline)
