"""The combiner's inputs that are the same for every candidate pitch of a note.

Here and for the candidates, the divisors only bring each input to about unit size.
"""

from descant_engine.arrays import Float32s, Floats, Ints
from descant_engine.compiled import kernel
from descant_engine.model.learned.inputs import InputList
from descant_engine.model.learned.position_priors import DEGREES, LEAPS, degree_class, leap_class
from descant_engine.model.learned.rhythm_features import CLASSES, POSITIONS, RhythmFeatures
from descant_engine.model.ppm.combination import NO_PREDICTION

HORIZON = 128
"""How many notes back the melody's own history is searched."""

CONTEXT = InputList()
POSITION, *_ = [CONTEXT.add(name, CLASSES, known) for name, known in POSITIONS.items()]
LAST_DEGREES = CONTEXT.add("last two degrees", 2 * DEGREES)
LAST_LEAPS = CONTEXT.add("last two leaps", 2 * LEAPS)
LAST_CADENCE = CONTEXT.add("degree of last cadence", 12)
MINOR_THIRD = CONTEXT.add("minor third")
COMPASS = CONTEXT.add("compass so far")
OVER_MEAN = CONTEXT.add("last note over mean")
UNDER_HIGHEST = CONTEXT.add("last note under highest")
OVER_LOWEST = CONTEXT.add("last note over lowest")
CERTAINTIES = CONTEXT.width


@kernel
def compass_of(pitches: Ints) -> tuple[int, int, float]:
    """The lowest, the highest and the mean."""
    low, high, mean = 127, 0, 0.0
    for pitch in pitches:
        low, high, mean = min(low, pitch), max(high, pitch), mean + pitch / len(pitches)
    return low, high, mean


@kernel
def describe_context(
    rhythm: RhythmFeatures, pitches: Ints, note: int, entropies: Floats, context: Float32s
) -> None:
    for at in range(len(context)):
        context[at] = 0
    for at, position in enumerate(rhythm.positions[note]):
        context[POSITION + at * CLASSES + position] = 1
    heard, phrase = note - rhythm.opening[note], rhythm.phrase_opening[note]
    for back in range(min(heard, 2)):
        earlier = note - back - 1
        context[LAST_DEGREES + back * DEGREES + degree_class(rhythm, note, pitches[earlier])] = 1
        if heard > back + 1:
            leap = leap_class(pitches[earlier] - pitches[earlier - 1])
            context[LAST_LEAPS + back * LEAPS + leap] = 1
    if phrase > rhythm.opening[note]:
        context[LAST_CADENCE + degree_class(rhythm, note, pitches[phrase - 1]) % 12] = 1
    context[MINOR_THIRD] = rhythm.minor[note]
    if heard:
        low, high, mean = compass_of(pitches[note - min(heard, HORIZON) : note])
        last = pitches[note - 1]
        context[COMPASS], context[OVER_MEAN] = (high - low) / 8, (last - mean) / 4
        context[UNDER_HIGHEST], context[OVER_LOWEST] = (high - last) / 6, (last - low) / 6
    for memory in range(2):
        for link, entropy in enumerate(entropies[memory]):
            if entropy != NO_PREDICTION:
                context[CERTAINTIES + 2 * link + memory] = 2 * (1 - entropy)
