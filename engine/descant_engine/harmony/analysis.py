"""The chords that a melody's other parts imply.

A hidden Markov model over beats. A chord explains the notes that sound, and above all the bass;
notes that pass or are suspended count for little; and a change costs more on a weaker beat.
"""

from functools import cache
from itertools import pairwise

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.harmony.beats import DOWNBEAT, Beats
from descant_engine.harmony.heard_beats import NO_BASS, HeardBeats
from descant_engine.harmony.spelling import spelled
from descant_engine.music import NO_CHORD, Changes, Chord, Key, Melody, Notes, in_force, ticks
from descant_engine.music.timeline import without_restatements

# fmt: off
QUALITY_COSTS = {
    "": 0.0, "m": 0.1, "7": 0.1, "dim": 0.3, "m7": 1.0, "m7b5": 0.8, "dim7": 0.6, "maj7": 1.8,
    "aug": 2.0, "sus4": 2.4,
}
# fmt: on
"""Like every cost here, in nats for a beat of four parts."""
CHANGE_COSTS = np.array([0.5, 1.0, 1.5])
"""By the beat's accent."""
UNSTRUCK_COST = 2.0
"""More, for a change at a beat with no bass."""
FOREIGN_NOTE_COST = 3.0
"""For a note that sounds throughout a beat and is not in the chord."""
CHROMATIC_COST = 0.5
BASS_COSTS = {1: 0.0, 3: 0.6, 4: 1.5, 5: 1.1, 7: 1.1}
FOREIGN_BASS_COST = 2.5
MISSING_COSTS = {1: 1.0, 3: 0.5, 4: 1.0, 5: 0.15, 7: 1.0}
STATES = [(root, suffix) for suffix in QUALITY_COSTS for root in range(12)]


def infer_chords(melody: Melody) -> Changes[Chord]:
    """Empty if there are no other parts, or if they only double the tune, shadow it or drone."""
    parts = melody.accompaniment.parts if melody.accompaniment else ()
    return chords_of_parts(melody, parts)


def chords_of_parts(melody: Melody, parts: tuple[Notes, ...]) -> Changes[Chord]:
    """The same, for any parts at the melody's times."""
    if not _imply_harmony(melody, parts):
        return ()
    beats = Beats.of(melody.bars, melody.end)
    heard = HeardBeats.of(beats, melody, parts)
    keys = [melody.timeline.keys[at][1] for at in in_force(melody.timeline.keys, beats.onsets)]
    path = _likeliest_states(beats, heard, keys)
    span = beats.during(melody.onsets[0], melody.end)
    # The bass of a chord that lasts is looked at again in each bar.
    changes = np.flatnonzero((np.diff(path, prepend=-2) != 0) | (beats.accents == DOWNBEAT))
    starts = [span.start, *changes[(changes > span.start) & (changes < span.stop)].tolist()]
    chords: list[tuple[float, Chord]] = []
    for start, stop in pairwise([*starts, span.stop]):
        chord = NO_CHORD
        if path[start] >= 0:
            root, suffix = STATES[path[start]]
            lowest = _lowest(root, suffix, heard.bass[start:stop])
            if chords and path[start] == path[start - 1] and (lowest - root) % 12 == 7:
                continue  # An alternating bass.
            if suffix == "dim7" and stop < span.stop:
                root = _leading_note(root, STATES[path[stop]][0], lowest)
            chord = spelled(keys[start], root, suffix, lowest)
        if chords or chord != NO_CHORD:
            chords.append((max(float(beats.onsets[start]), melody.bars.start), chord))
    return without_restatements(tuple(chords))


def _likeliest_states(beats: Beats, heard: HeardBeats, keys: list[Key]) -> Ints:
    """For each beat, an index into `STATES`, or -1 in a bar where the tune is alone."""
    foreign, missing, under = _templates()
    costs = heard.weights @ foreign + heard.absences @ missing
    costs += heard.bass_weights[:, None] * under[heard.bass % 12]
    fullness = (heard.weights.sum(axis=1, keepdims=True) / 3).clip(max=1)
    costs += fullness * np.array([_priors(key) for key in keys])
    change_costs = CHANGE_COSTS[beats.accents] + UNSTRUCK_COST * (heard.bass_weights == 0)
    accompanied = np.bincount(beats.bars, heard.bass != NO_BASS) > 0
    return np.where(accompanied[beats.bars], _cheapest_path(costs, change_costs), -1)


def _imply_harmony(melody: Melody, parts: tuple[Notes, ...]) -> bool:
    if not parts:
        return False
    onsets = np.concatenate([part.onsets for part in parts])
    pitches = np.concatenate([part.pitches for part in parts])
    tune = melody.pitches[(np.searchsorted(ticks(melody.onsets), ticks(onsets), "right") - 1)]
    within = (onsets >= melody.onsets[0]) & (onsets < melody.end)
    own = within & ((pitches - tune) % 12 != 0)
    if own.sum() < 0.3 * within.sum() or len(np.unique(pitches[own] % 12)) < 3:
        return False
    # One line is enough only if it is a bass, or breaks chords, well below the tune.
    notes_at_once = len(np.unique(ticks(onsets) * 128 + pitches)) / len(np.unique(ticks(onsets)))
    return bool(notes_at_once > 1.3 or np.mean((tune - pitches)[own]) > 10)


@cache
def _templates() -> tuple[Floats, Floats, Floats]:
    """[pitch class, state]: the costs of its sounding, of its absence, and of it as the bass."""
    foreign, missing, under = (
        np.full((12, len(STATES)), cost) for cost in (FOREIGN_NOTE_COST, 0.0, FOREIGN_BASS_COST)
    )
    for state, (root, suffix) in enumerate(STATES):
        chord = Chord(7 * root, suffix)
        for tone, (degree, alter) in zip(chord.tones, chord.degrees, strict=True):
            foreign[tone, state], under[tone, state] = 0, BASS_COSTS[degree]
            missing[tone, state] = 1 if degree == 5 and alter else MISSING_COSTS[degree]
    return foreign, missing, under


@cache
def _priors(key: Key) -> Floats:
    scale = {(key.tonic + degree) % 12 for degree in key.degrees}
    outside = np.array([(pitch not in scale) + (pitch not in key.scale) for pitch in range(12)])
    primary = [(root - key.tonic) % 12 in (0, 7) for root, _ in STATES]
    qualities = np.array([QUALITY_COSTS[suffix] for _, suffix in STATES])
    chromatic = outside @ (_templates()[0] == 0) / 2
    return np.asarray(qualities + CHROMATIC_COST * chromatic - 0.15 * np.array(primary))


def _cheapest_path(costs: Floats, change_costs: Floats) -> Ints:
    """Viterbi's algorithm, where every change at one beat costs the same."""
    best = costs.copy()
    for beat in range(1, len(best)):
        best[beat] += np.minimum(best[beat - 1], best[beat - 1].min() + change_costs[beat])
    path = best.argmin(axis=1)
    for beat in range(len(best) - 1, 0, -1):
        if best[beat - 1, path[beat]] < best[beat - 1, path[beat - 1]] + change_costs[beat]:
            path[beat - 1] = path[beat]
    return np.asarray(path)


def _lowest(root: int, suffix: str, bass: Ints) -> int:
    """The chord's first bass note that belongs to it, unless a much lower one follows."""
    tones = spelled(Key(), root, suffix).tones
    own = [pitch for pitch in bass.tolist() if pitch != NO_BASS and pitch % 12 in tones]
    return next((pitch % 12 for pitch in own if pitch <= min(own) + 7), root)


def _leading_note(root: int, next_root: int, bass: int) -> int:
    """Any note of a diminished seventh could be its root: take the one that leads on."""
    return (next_root - 1) % 12 if (next_root - 1 - root) % 3 == 0 else bass
