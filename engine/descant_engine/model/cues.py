"""The inputs of System E's network: the scene at a note, and cues for each candidate pitch."""

import math

from descant_engine.arrays import Float32s, Floats, Ints
from descant_engine.compiled import kernel, wide
from descant_engine.model.blending import SILENT
from descant_engine.model.facts import CLASSES, KINDS, Facts
from descant_engine.model.habits import DEGREES, LEAPS, WIDEST
from descant_engine.model.network import Network

HORIZON = 128
"""How many notes back the melody's own history is searched."""
LONGEST_MATCH = 12
ECHOES = 10
SHAPES = 14


def cue_sizes(links: int) -> tuple[int, int]:
    """The number of values in a scene, and of cues for a candidate."""
    scene = KINDS * CLASSES + 2 * DEGREES + 2 * LEAPS + 12 + 5 + 2 * links
    return scene, DEGREES + LEAPS + SHAPES + ECHOES + 2 * KINDS + 4 * links


@kernel
def _leap(semitones: int) -> int:
    """Intervals up to a fifth keep their size; larger ones keep their direction."""
    return min(max(semitones, -WIDEST), WIDEST) + WIDEST


@kernel
def _degree(facts: Facts, note: int, pitch: int) -> int:
    return wide((pitch - facts.tonic[note]) % 12 + 12 * facts.minor[note])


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
    for row in range(len(cues)):
        for at in range(cues.shape[1]):
            cues[row, at] = 0
    opening, phrase = facts.opening[note], facts.phrase_opening[note]
    first = max(opening, note - HORIZON)
    heard = note - first
    low, high, mean = 127, 0, 0.0
    for earlier in range(first, note):
        low, high = min(low, pitches[earlier]), max(high, pitches[earlier])
        mean += pitches[earlier] / heard

    for kind in range(KINDS):
        scene[kind * CLASSES + facts.classes[note, kind]] = 1
    at = KINDS * CLASSES
    for back in range(1, 3):
        if heard >= back:
            scene[at + _degree(facts, note, pitches[note - back])] = 1
        if heard > back:
            scene[at + DEGREES + _leap(pitches[note - back] - pitches[note - back - 1])] = 1
        at += DEGREES + LEAPS
    if phrase > opening:
        scene[at + _degree(facts, note, pitches[phrase - 1]) % 12] = 1
    at += 12
    scene[at] = facts.minor[note]
    if heard:
        last = pitches[note - 1]
        scene[at + 1], scene[at + 2] = (high - low) / 8, (last - mean) / 4
        scene[at + 3], scene[at + 4] = (high - last) / 6, (last - low) / 6
    at += 5

    links, opinions = doubts.shape[1], DEGREES + LEAPS + SHAPES + ECHOES + 2 * KINDS
    for memory in range(2):
        for link in range(links):
            doubt, view = doubts[memory, link], memory * links + link
            if doubt != SILENT:
                scene[at + view] = 2 * (1 - doubt)
                for row in range(len(alphabet)):
                    opinion = (views[memory, link, row] + 3) / 2
                    cues[row, opinions + 2 * view] = opinion
                    cues[row, opinions + 2 * view + 1] = opinion * (1.2 - 2 * doubt)

    for row, pitch in enumerate(alphabet):
        cues[row, _degree(facts, note, pitch)] = 1
        for kind in range(KINDS):
            habit, at = network.habits[kind, facts.classes[note, kind]], opinions - 2 * kind - 2
            cues[row, at] = habit[_degree(facts, note, pitch)]
            cues[row, at + 1] = habit[DEGREES + _leap(pitch - pitches[note - 1])] if heard else 0
        shape = cues[row, DEGREES + LEAPS :]
        shape[0] = (pitch - network.centre) / 6
        if heard:
            cues[row, DEGREES + _leap(pitch - pitches[note - 1])] = 1
            shape[1] = abs(pitch - pitches[note - 1]) / 6
            shape[2], shape[3] = max(pitch - high, 0) / 3, max(low - pitch, 0) / 3
            shape[4] = (max(pitch, high) - min(pitch, low)) / 6 - 2
            shape[5] = (pitch - mean) / 5
            shape[6] = pitch == pitches[opening]
            shape[7] = heard > 1 and pitch == pitches[note - 2]
            shape[8] = phrase < note and pitch == pitches[phrase]
            shape[9] = phrase > opening and pitch == pitches[phrase - 1]
        times = classes = cadences = neighbours = 0
        for earlier in range(first, note):
            gap = abs(pitches[earlier] - pitch)
            times += gap == 0
            classes += gap % 12 == 0
            cadences += (gap == 0) & (facts.phrase_opening[earlier + 1] == earlier + 1)
            neighbours += gap == 1
        shape[10], shape[11] = math.sqrt(times) / 2, classes == 0
        shape[12], shape[13] = min(cadences, 2), (times == 0) & (neighbours > 0)
    _echoes(facts, alphabet, pitches, first, note, cues)


@kernel
def _echoes(
    facts: Facts, alphabet: Ints, pitches: Ints, first: int, note: int, cues: Float32s
) -> None:
    """Each earlier note backs its own pitch, and its own interval, as far as it is like this one.

    This is how a phrase comes back: the network learns from the corpus how far to trust an echo.
    """
    duration, known = facts.duration, facts.rhythm_known
    for earlier in range(first, note):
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
        whole = parallel and exact >= note - facts.phrase_opening[note]
        run = math.sqrt(exact) / 2
        for row, pitch in enumerate(alphabet):
            echo = cues[row, DEGREES + LEAPS + SHAPES :]
            if pitch == pitches[earlier]:
                echo[0] = max(echo[0], run)
                echo[1] = max(echo[1], accented * math.sqrt(min(exact, timed)) / 2)
                echo[2] = max(echo[2], parallel * (0.3 + run))
                echo[3] = max(echo[3], rhyming * (0.3 + run))
                echo[4] = max(echo[4], whole * (0.5 + ahead / 6))
                echo[5] = max(echo[5], ahead / 6 * (0.3 + run))
                echo[6] = max(
                    echo[6], (parallel and facts.phrase_opening[earlier] == first) * (0.3 + run)
                )
                echo[7] = max(
                    echo[7],
                    parallel
                    * accented
                    * (ahead + min(timed, note - facts.phrase_opening[note]))
                    / 8,
                )
            if reach and pitch == pitches[earlier] + shift:
                echo[8] = max(echo[8], accented * math.sqrt(min(moved - 1, timed)) / 2)
                echo[9] = max(echo[9], (parallel + rhyming) * math.sqrt(moved + ahead) / 5)
