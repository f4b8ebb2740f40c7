"""Major tunes recast in other modes, of which there are too few harmonised examples."""

from dataclasses import replace

import numpy as np

from descant_engine.harmony.spelling import spelled
from descant_engine.music import NO_CHORD, Key, Melody, in_force
from descant_engine.music.key import MAJOR_SCALE

TRIADS = {(4, 7): "", (3, 7): "m", (3, 6): "dim"}
DOMINANTS = (4, 6)
"""Steps of the scale, from 0."""


def recast(melody: Melody, mode: str) -> Melody:
    """Each note and chord keeps its step of the scale. Chromatic chords are left out."""
    old, key, timeline = melody.key, Key.of(melody.key.tonic, mode), melody.timeline
    degrees = (melody.pitches - old.tonic) % 12
    note_steps = np.searchsorted(MAJOR_SCALE, degrees, "right") - 1
    pitches = melody.pitches - degrees + np.array(key.degrees)[note_steps]
    under = in_force(timeline.chords, melody.onsets)
    chords = []
    for index, (onset, chord) in enumerate(timeline.chords):
        if not chord.tones or not chord.tones.keys() <= old.scale:
            chords.append((onset, NO_CHORD))
            continue
        step, scale = MAJOR_SCALE.index((7 * chord.root - old.tonic) % 12), list(key.degrees)
        suffix = ""
        if mode == "minor" and step in DOMINANTS:
            scale[6] = 11
            pitches[(under == index) & (note_steps >= 5)] += 1
            suffix = "7" if chord.suffix == "7" else ""
        elif mode != "minor" and step == 4 and 4 not in note_steps[under == index]:
            step = 6  # The modes' own dominant is on the seventh.
        if mode != "minor" and _triad(scale, step) == "dim":
            step = (step + (2 if (step + 4) % 7 in note_steps[under == index] else -2)) % 7
        root = (key.tonic + scale[step]) % 12
        chords.append((onset, spelled(key, root, suffix or _triad(scale, step))))
    timeline = replace(timeline, keys=((0.0, key),), chords=tuple(chords))
    return replace(melody, pitches=pitches, timeline=timeline)


def _triad(scale: list[int], step: int) -> str:
    return TRIADS[tuple((scale[(step + above) % 7] - scale[step]) % 12 for above in (2, 4))]


def in_other_modes(melodies: list[Melody]) -> list[Melody]:
    modes = ["minor", "dorian", "mixolydian", "minor", "dorian", "mixolydian", "phrygian", "lydian"]
    major = [m for m in melodies if m.key.mode == "major" and len(m.timeline.keys) == 1]
    return [recast(melody, modes[at % len(modes)]) for at, melody in enumerate(major)]
