"""The combiner's inputs for each pitch that a note might have."""

import math

from descant_engine.arrays import Float32s, Floats, Ints
from descant_engine.compiled import kernel
from descant_engine.model.learned.context_features import HORIZON, compass_of
from descant_engine.model.learned.inputs import InputList, Known
from descant_engine.model.learned.position_priors import DEGREES, LEAPS, degree_class, leap_class
from descant_engine.model.learned.rhythm_features import POSITIONS, RhythmFeatures
from descant_engine.model.note_table import MODAL_COLOUR
from descant_engine.model.ppm.combination import NO_PREDICTION
from descant_engine.model.ppm.encoding import place

LONGEST_MATCH = 12

CANDIDATE = InputList()
DEGREE = CANDIDATE.add("degree", DEGREES)
LEAP = CANDIDATE.add("leap", LEAPS)
MODAL_DEGREE = CANDIDATE.add("is the mode's own degree")
DISPLACED_DEGREE = CANDIDATE.add("is the degree that the mode displaces")
HEIGHT = CANDIDATE.add("height in the corpus's register")
LEAP_SIZE = CANDIDATE.add("leap size")
OVER_HIGHEST = CANDIDATE.add("over highest")
UNDER_LOWEST = CANDIDATE.add("under lowest")
NEW_COMPASS = CANDIDATE.add("compass with it")
OVER_MEAN = CANDIDATE.add("over mean")
IS_OPENING = CANDIDATE.add("is the first pitch")
IS_RETURN = CANDIDATE.add("is the last pitch but one")
IS_PHRASE_OPENING = CANDIDATE.add("is the phrase's first pitch")
IS_LAST_CADENCE = CANDIDATE.add("is the last cadence's pitch")
USES = CANDIDATE.add("uses so far")
NEW_PITCH_CLASS = CANDIDATE.add("new pitch class")
CADENCES = CANDIDATE.add("cadences on it")
NEW_SEMITONE = CANDIDATE.add("new, and a semitone from a pitch used")
# How like this note's setting is that of the likest earlier note on the candidate's pitch.
SAME_RUN = CANDIDATE.add("after the same pitches")
SAME_RHYTHM = CANDIDATE.add("after the same pitches and rhythm")
SAME_PLACE = CANDIDATE.add("as far into a phrase")
SAME_APPROACH = CANDIDATE.add("as far from a cadence", known=Known.WHOLE_PIECE)
SAME_PHRASE = CANDIDATE.add("in a phrase that is the same so far", known=Known.WHOLE_PIECE)
SAME_AHEAD = CANDIDATE.add("before the same rhythm", known=Known.WHOLE_PIECE)
FIRST_PHRASE = CANDIDATE.add("as far into the first phrase")
SAME_PHRASE_RHYTHM = CANDIDATE.add("in a phrase of the same rhythm", known=Known.WHOLE_PIECE)
# The same, for earlier notes that were reached by the candidate's interval.
SEQUENCE = CANDIDATE.add("after the same intervals and rhythm")
PHRASE_SEQUENCE = CANDIDATE.add("in a transposed phrase", known=Known.WHOLE_PIECE)
PRIORS, *_ = [CANDIDATE.add(f"priors by {name}", 2, known) for name, known in POSITIONS.items()]
PREDICTIONS = CANDIDATE.width


@kernel
def describe_candidates(
    rhythm: RhythmFeatures,
    position_priors: Float32s,
    centre: float,
    alphabet: Ints,
    pitches: Ints,
    note: int,
    candidates: Float32s,
) -> None:
    """Fill `candidates` with a row for each pitch of the alphabet."""
    first = max(rhythm.opening[note], note - HORIZON)
    compass, moving = compass_of(pitches[first:note]), note > first
    for row, pitch in enumerate(alphabet):
        inputs = candidates[row]
        for at in range(len(inputs)):
            inputs[at] = 0
        degree, leap = degree_class(rhythm, note, pitch), leap_class(pitch - pitches[note - 1])
        inputs[DEGREE + degree], inputs[LEAP + leap] = 1, moving
        colour = MODAL_COLOUR[rhythm.mode[note], (pitch - rhythm.tonic[note]) % 12]
        inputs[MODAL_DEGREE], inputs[DISPLACED_DEGREE] = colour > 0, colour < 0
        inputs[HEIGHT] = (pitch - centre) / 6
        for at in range(len(position_priors)):
            priors = position_priors[at, rhythm.positions[note, at]]
            inputs[PRIORS + 2 * at] = priors[degree]
            inputs[PRIORS + 2 * at + 1] = priors[DEGREES + leap] * moving
        _against_history(rhythm, pitches, first, note, pitch, compass, inputs)
    _similarities(rhythm, alphabet, pitches, first, note, candidates)


@kernel
def add_predictions(distributions: Floats, entropies: Floats, candidates: Float32s) -> None:
    """Each viewpoint's log probability, alone and scaled by its certainty."""
    for memory in range(2):
        for link, entropy in enumerate(entropies[memory]):
            if entropy != NO_PREDICTION:
                at, log_p = PREDICTIONS + 2 * (2 * link + memory), distributions[memory, link]
                for row in range(len(candidates)):
                    candidates[row, at] = scaled = (log_p[row] + 3) / 2
                    candidates[row, at + 1] = scaled * (1.2 - 2 * entropy)


@kernel
def _against_history(
    rhythm: RhythmFeatures,
    pitches: Ints,
    first: int,
    note: int,
    pitch: int,
    compass: tuple[int, int, float],
    inputs: Float32s,
) -> None:
    """How a candidate sits against the compass, the landmarks and the pitches used so far."""
    (low, high, mean), opening, phrase = compass, rhythm.opening[note], rhythm.phrase_opening[note]
    if note > first:
        inputs[LEAP_SIZE] = abs(pitch - pitches[note - 1]) / 6
        inputs[OVER_HIGHEST] = max(pitch - high, 0) / 3
        inputs[UNDER_LOWEST] = max(low - pitch, 0) / 3
        inputs[NEW_COMPASS] = (max(pitch, high) - min(pitch, low)) / 6 - 2
        inputs[OVER_MEAN] = (pitch - mean) / 5
        inputs[IS_OPENING] = pitch == pitches[opening]
        inputs[IS_RETURN] = note > first + 1 and pitch == pitches[note - 2]
        inputs[IS_PHRASE_OPENING] = phrase < note and pitch == pitches[phrase]
        inputs[IS_LAST_CADENCE] = phrase > opening and pitch == pitches[phrase - 1]
    uses = octaves = cadences = neighbours = 0
    for earlier in range(first, note):
        gap = abs(pitches[earlier] - pitch)
        uses += gap == 0
        octaves += gap % 12 == 0
        cadences += (gap == 0) & (rhythm.phrase_opening[earlier + 1] == earlier + 1)
        neighbours += gap == 1
    inputs[USES], inputs[NEW_PITCH_CLASS] = math.sqrt(uses) / 2, octaves == 0
    inputs[CADENCES], inputs[NEW_SEMITONE] = min(cadences, 2), (uses == 0) & (neighbours > 0)


@kernel
def _similarities(
    rhythm: RhythmFeatures, alphabet: Ints, pitches: Ints, first: int, note: int, rows: Float32s
) -> None:
    """Each earlier note backs its own pitch, and its own interval, as far as it is like this one.

    This is how a phrase comes back: the network learns from the corpus how far to trust a match.
    """
    duration, into_phrase = rhythm.duration, note - rhythm.phrase_opening[note]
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
            rhythm.known
            and ahead < LONGEST_MATCH
            and note + ahead <= rhythm.closing[note]
            and duration[earlier + ahead] == duration[note + ahead]
            and rhythm.until_cadence[earlier + ahead] == rhythm.until_cadence[note + ahead]
        ):
            ahead += 1

        accented = rhythm.accent[earlier] == rhythm.accent[note]
        parallel = rhythm.since_phrase[earlier] == rhythm.since_phrase[note]
        rhyming = rhythm.known and rhythm.until_cadence[earlier] == rhythm.until_cadence[note]
        run, opens = math.sqrt(exact) / 2, rhythm.phrase_opening[earlier] == first
        row = rows[place(alphabet, pitches[earlier])]
        _at_least(row, SAME_RUN, run)
        _at_least(row, SAME_RHYTHM, accented * math.sqrt(min(exact, timed)) / 2)
        _at_least(row, SAME_PLACE, parallel * (0.3 + run))
        _at_least(row, SAME_APPROACH, rhyming * (0.3 + run))
        _at_least(row, SAME_PHRASE, (parallel and exact >= into_phrase) * (0.5 + ahead / 6))
        _at_least(row, SAME_AHEAD, ahead / 6 * (0.3 + run))
        _at_least(row, FIRST_PHRASE, (parallel and opens) * (0.3 + run))
        matched = ahead + min(timed, into_phrase)
        _at_least(row, SAME_PHRASE_RHYTHM, parallel * accented * matched / 8)
        at = place(alphabet, pitches[earlier] + shift)
        if reach and alphabet[at] == pitches[earlier] + shift:
            row = rows[at]
            _at_least(row, SEQUENCE, accented * math.sqrt(max(min(moved - 1, timed), 0)) / 2)
            _at_least(row, PHRASE_SEQUENCE, (parallel + rhyming) * math.sqrt(moved + ahead) / 5)


@kernel
def _at_least(inputs: Float32s, column: int, value: float) -> None:
    inputs[column] = max(inputs[column], value)
