"""Moving notes by steps of the scale, for sequences and inversions.

A note is a place on the line of fifths, where a step of the scale is two places, modulo seven.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.music.editing import repitched, with_tones_moved
from descant_engine.music.key import Key
from descant_engine.music.melody import Melody
from descant_engine.music.pitch import fifths_from_c
from descant_engine.music.timeline import Timeline

MOST_STEPS = 7


def steps_away(melody: Melody, notes: Sequence[int], steps: int) -> Melody:
    """These notes so many steps higher, as are all the chords and the other parts."""
    if abs(steps) > MOST_STEPS:
        raise DescantError(f"A sequence moves by at most {MOST_STEPS} steps, which is an octave.")
    if not steps:
        return melody
    keys, chosen, others = melody.timeline, list(notes), melody.accompaniment

    def moved(onsets: Floats, pitches: Ints) -> Ints:
        found = zip(map(keys.key_at, onsets), pitches.tolist(), strict=True)
        places = [_stepped(key, steps, _place(key, pitch)) for key, pitch in found]
        return _nearest(places, pitches + round(steps * 12 / 7))

    def with_chords_moved(timeline: Timeline) -> Timeline:
        chords = tuple(
            (onset, with_tones_moved(chord, partial(_stepped, keys.key_at(onset), steps)))
            for onset, chord in timeline.chords
        )
        return replace(timeline, chords=chords)

    pitches = melody.pitches.copy()
    pitches[chosen] = moved(melody.onsets[chosen], pitches[chosen])
    if others:
        others = others.transposed(0, others.score.timeline.keys[0][1], moved)
        score = replace(others.score, timeline=with_chords_moved(others.score.timeline))
        others = replace(others, score=score)
    timeline = with_chords_moved(melody.timeline)
    return replace(repitched(melody, pitches), timeline=timeline, accompaniment=others)


def inverted(melody: Melody, notes: Sequence[int]) -> Melody:
    """Upside down within the scale, about the first of the notes."""
    chosen, pitches = list(notes), melody.pitches.copy()
    if len(chosen) < 2:
        raise DescantError("It takes two notes or more to make an inversion.")
    axis, places = int(pitches[chosen[0]]), []
    for note in chosen:
        key = melody.timeline.key_at(melody.onsets[note])
        (centre, _), (letter, alter) = (
            _degree(key, _place(key, pitch)) for pitch in (axis, pitches[note])
        )
        places.append(key.sharps - 1 + (2 * centre - letter) % 7 - 7 * alter)
    mirrored = _nearest(places, 2 * axis - pitches[chosen])
    pitches[chosen] = np.where(pitches[chosen] == axis, axis, mirrored)
    return repitched(melody, pitches)


def _place(key: Key, pitch: int) -> int:
    spelling = key.spell(pitch)
    return fifths_from_c(spelling.letter, spelling.alter)


def _degree(key: Key, place: int) -> tuple[int, int]:
    """Which of the signature's notes it is, from the flattest, and how it is altered.

    In minor, the raised sixth and seventh count as unaltered.
    """
    alter, letter = divmod(place - (key.sharps - 1), 7)
    return letter, 0 if 7 * place % 12 in key.scale else alter


def _stepped(key: Key, steps: int, place: int) -> int:
    letter, alter = _degree(key, place)
    return key.sharps - 1 + (letter + 2 * steps) % 7 + 7 * alter if steps % 7 else place


def _nearest(places: Sequence[int], pitches: Ints) -> Ints:
    """Each place in the octave that is nearest to its pitch."""
    return np.asarray(pitches + (7 * np.array(places, np.int64) - pitches + 6) % 12 - 6)
