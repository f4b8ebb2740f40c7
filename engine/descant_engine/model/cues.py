"""The inputs of System E's network: the scene at a note, and cues for each candidate pitch.

The divisors only bring each input to about unit size. Stored weights depend on this layout.
"""

import math

from descant_engine.arrays import Float32s, Floats, Ints
from descant_engine.compiled import kernel, wide
from descant_engine.model.blending import SILENT
from descant_engine.model.facts import CLASSES, KINDS, Facts
from descant_engine.model.habits import DEGREES, LEAPS, WIDEST
from descant_engine.model.network import Network
from descant_engine.model.reading import place

HORIZON = 128
"""How many notes back the melody's own history is searched."""
LONGEST_MATCH = 12

# Where each group starts. A scene opens with the note's facts, and cues with degree and leap.
RECENT = KINDS * CLASSES
CADENCE = RECENT + 2 * (DEGREES + LEAPS)
COMPASS = CADENCE + 12
CERTAINTIES = COMPASS + 5

SHAPE = DEGREES + LEAPS
ECHOES = SHAPE + 14
HABITS = ECHOES + 10
OPINIONS = HABITS + 2 * KINDS


def cue_sizes(links: int) -> tuple[int, int]:
    """The number of values in a scene, and of cues for a candidate."""
    return CERTAINTIES + 2 * links, OPINIONS + 4 * links


@kernel
def describe(
    facts: Facts,
    network: Network,
    alphabet: Ints,
    pitches: Ints,
    note: int,
    views: Floats,
    doubts: Floats,
    scene: Float32s,
    cues: Float32s,
) -> None:
    """Fill `scene`, and `cues` with a row for each pitch of the alphabet."""
    for at in range(len(scene)):
        scene[at] = 0
    first = max(facts.opening[note], note - HORIZON)
    compass = _compass(pitches[first:note])
    _set_scene(facts, pitches, note, compass, scene)

    for row, pitch in enumerate(alphabet):
        for at in range(cues.shape[1]):
            cues[row, at] = 0
        degree, moving = _degree(facts, note, pitch), note > first
        leap = DEGREES + _leap(pitch - pitches[note - 1])
        cues[row, degree], cues[row, leap] = 1, moving
        for kind in range(KINDS):
            habit, at = network.habits[kind, facts.classes[note, kind]], OPINIONS - 2 * kind - 2
            cues[row, at], cues[row, at + 1] = habit[degree], habit[leap] * moving
        cues[row, SHAPE] = (pitch - network.centre) / 6
        _shape(facts, pitches, first, note, pitch, compass, cues[row, SHAPE + 1 :])
    _echoes(facts, alphabet, pitches, first, note, cues)

    links = doubts.shape[1]
    for view in range(2 * links):
        doubt, log_p = doubts[view // links, view % links], views[view // links, view % links]
        if doubt != SILENT:
            scene[CERTAINTIES + view] = 2 * (1 - doubt)
            for row in range(len(alphabet)):
                opinion = (log_p[row] + 3) / 2
                cues[row, OPINIONS + 2 * view] = opinion
                cues[row, OPINIONS + 2 * view + 1] = opinion * (1.2 - 2 * doubt)


@kernel
def _leap(semitones: int) -> int:
    """Intervals up to a fifth keep their size; larger ones keep their direction."""
    return min(max(semitones, -WIDEST), WIDEST) + WIDEST


@kernel
def _degree(facts: Facts, note: int, pitch: int) -> int:
    return wide((pitch - facts.tonic[note]) % 12 + 12 * facts.minor[note])


@kernel
def _compass(heard: Ints) -> tuple[int, int, float]:
    low, high, mean = 127, 0, 0.0
    for pitch in heard:
        low, high, mean = min(low, pitch), max(high, pitch), mean + pitch / len(heard)
    return low, high, mean


@kernel
def _set_scene(
    facts: Facts, pitches: Ints, note: int, compass: tuple[int, int, float], scene: Float32s
) -> None:
    """The rhythm, the last two degrees and leaps, the last cadence, and the compass so far."""
    for kind in range(KINDS):
        scene[kind * CLASSES + facts.classes[note, kind]] = 1
    heard, phrase = note - facts.opening[note], facts.phrase_opening[note]
    for back in range(min(heard, 2)):
        at, earlier = RECENT + back * (DEGREES + LEAPS), note - back - 1
        scene[at + _degree(facts, note, pitches[earlier])] = 1
        if heard > back + 1:
            scene[at + DEGREES + _leap(pitches[earlier] - pitches[earlier - 1])] = 1
    if phrase > facts.opening[note]:
        scene[CADENCE + _degree(facts, note, pitches[phrase - 1]) % 12] = 1
    scene[COMPASS] = facts.minor[note]
    if heard:
        (low, high, mean), last = compass, pitches[note - 1]
        scene[COMPASS + 1], scene[COMPASS + 2] = (high - low) / 8, (last - mean) / 4
        scene[COMPASS + 3], scene[COMPASS + 4] = (high - last) / 6, (last - low) / 6


@kernel
def _shape(
    facts: Facts,
    pitches: Ints,
    first: int,
    note: int,
    pitch: int,
    compass: tuple[int, int, float],
    cues: Float32s,
) -> None:
    """How a candidate sits against the compass, the landmarks and the pitches used so far."""
    (low, high, mean), opening, phrase = compass, facts.opening[note], facts.phrase_opening[note]
    if note > first:
        cues[0], cues[4] = abs(pitch - pitches[note - 1]) / 6, (pitch - mean) / 5
        cues[1], cues[2] = max(pitch - high, 0) / 3, max(low - pitch, 0) / 3
        cues[3] = (max(pitch, high) - min(pitch, low)) / 6 - 2
        cues[5] = pitch == pitches[opening]
        cues[6] = note > first + 1 and pitch == pitches[note - 2]
        cues[7] = phrase < note and pitch == pitches[phrase]
        cues[8] = phrase > opening and pitch == pitches[phrase - 1]
    times = octaves = cadences = neighbours = 0
    for earlier in range(first, note):
        gap = abs(pitches[earlier] - pitch)
        times += gap == 0
        octaves += gap % 12 == 0
        cadences += (gap == 0) & (facts.phrase_opening[earlier + 1] == earlier + 1)
        neighbours += gap == 1
    cues[9], cues[10] = math.sqrt(times) / 2, octaves == 0
    cues[11], cues[12] = min(cadences, 2), (times == 0) & (neighbours > 0)


@kernel
def _echoes(
    facts: Facts, alphabet: Ints, pitches: Ints, first: int, note: int, cues: Float32s
) -> None:
    """Each earlier note backs its own pitch, and its own interval, as far as it is like this one.

    This is how a phrase comes back: the network learns from the corpus how far to trust an echo.
    """
    duration, known, into_phrase = (
        facts.duration,
        facts.rhythm_known,
        note - facts.phrase_opening[note],
    )
    for earlier in range(first, note):
        # How many notes agree: before, in pitch, in interval and in rhythm; and ahead, in rhythm.
        reach = min(earlier - first, LONGEST_MATCH)
        exact = moved = timed = ahead = 0
        while exact < reach and pitches[earlier - exact - 1] == pitches[note - exact - 1]:
            exact += 1
        shift = pitches[note - 1] - pitches[earlier - 1] if reach else 0
        while moved < reach and pitches[earlier - moved - 1] + shift == pitches[note - moved - 1]:
            moved += 1
        while timed < reach and duration[earlier - timed - 1] == duration[note - timed - 1]:
            timed += 1
        while (
            known
            and ahead < LONGEST_MATCH
            and note + ahead <= facts.closing[note]
            and duration[earlier + ahead] == duration[note + ahead]
            and facts.until_cadence[earlier + ahead] == facts.until_cadence[note + ahead]
        ):
            ahead += 1

        accented = facts.accent[earlier] == facts.accent[note]
        parallel = facts.since_phrase[earlier] == facts.since_phrase[note]
        rhyming = known and facts.until_cadence[earlier] == facts.until_cadence[note]
        run = math.sqrt(exact) / 2
        for_pitch = (
            run,
            accented * math.sqrt(min(exact, timed)) / 2,
            parallel * (0.3 + run),
            rhyming * (0.3 + run),
            (parallel and exact >= into_phrase) * (0.5 + ahead / 6),
            ahead / 6 * (0.3 + run),
            (parallel and facts.phrase_opening[earlier] == first) * (0.3 + run),
            parallel * accented * (ahead + min(timed, into_phrase)) / 8,
        )
        for_interval = (
            accented * math.sqrt(max(min(moved - 1, timed), 0)) / 2,
            (parallel + rhyming) * math.sqrt(moved + ahead) / 5,
        )
        row = place(alphabet, pitches[earlier])
        for at, backing in enumerate(for_pitch, ECHOES):
            cues[row, at] = max(cues[row, at], backing)
        row = place(alphabet, pitches[earlier] + shift)
        if reach and alphabet[row] == pitches[earlier] + shift:
            for at, backing in enumerate(for_interval, ECHOES + len(for_pitch)):
                cues[row, at] = max(cues[row, at], backing)
