"""The complexity of a voice within a window, in bits (Madsen and Widmer, 2006).

A note that overlaps a window is in it, at its full duration. Intervals are signed, lie inside the
window, and pair with the arriving note's duration. A duration joins the first class in the window
whose first member is within 10% of it.
"""

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.compiled import compiled
from descant_engine.voices.top_notes import TopNotes

NO_PITCH, PITCH_CLASS, INTERVAL = range(3)
KINDS = 256
"""More than there are intervals, or classes of duration."""
LOOK_BACK = 64
"""How many notes back the compressor searches for a match."""

TERMS = {
    "C": [(1.0, PITCH_CLASS, False)],
    "I": [(1.0, INTERVAL, False)],
    "D": [(1.0, NO_PITCH, True)],
    "CID": [(0.25, PITCH_CLASS, False), (0.25, INTERVAL, False), (0.5, NO_PITCH, True)],
    "CD": [(1.0, PITCH_CLASS, True)],
    "ID": [(1.0, INTERVAL, True)],
    "LZ": [(1.0, PITCH_CLASS, True)],
}
"""For each term of a measure: its weight, what it takes of pitch, and whether it takes duration."""


def complexity(notes: TopNotes, measure: str, lefts: Ints, length: int) -> Floats:
    """A row for each window, from a left edge and of a length in milliseconds; a column for each
    part. NaN where the part has no note in the window.
    """
    values = np.zeros((len(notes.voices), len(lefts)))
    for row, voice in zip(values, notes.voices, strict=True):
        # Counted from a window's left edge, a note is in it from `enters` until `leaves`.
        enters, leaves = notes.starts[voice] - length + 1, notes.stops[voice]
        pitches, durations = notes.pitches[voice], notes.seconds[voice]
        if measure == "surprise":
            row += _total_within(_surprise(pitches, notes.durations[voice]), enters, leaves, lefts)
            continue
        for weight, aspect, timed in TERMS[measure]:
            row += weight * _slide(
                pitches, durations, enters, leaves, lefts, aspect, timed, measure == "LZ"
            )
    return values.T


def _surprise(pitches: Ints, durations: Floats) -> Floats:
    """The bits of each note's pitch class and note value, given only the voice so far."""
    from descant_engine.model.sequence import short_term_bits

    values = np.clip(np.rint(2 * np.log2(durations)), -8, 7).astype(np.int64) + 8
    return short_term_bits(pitches % 12, 12) + short_term_bits(values, 16)


def _total_within(bits: Floats, enters: Ints, leaves: Ints, lefts: Ints) -> Floats:
    by_leaving = np.argsort(leaves)
    entered = np.searchsorted(enters, lefts, side="right")
    left = np.searchsorted(leaves[by_leaving], lefts, side="right")
    total = np.cumsum(np.r_[0, bits])[entered] - np.cumsum(np.r_[0, bits[by_leaving]])[left]
    return np.where(entered > left, total, np.nan)


@compiled
def _slide(
    pitches: Ints,
    durations: Floats,
    enters: Ints,
    leaves: Ints,
    lefts: Ints,
    aspect: int,
    timed: bool,
    compress: bool,
) -> Floats:
    """One voice's value in each window, worked out again only when its own notes change."""
    values = np.empty(len(lefts))
    inside, symbols = np.empty(len(pitches), np.int64), np.empty(len(pitches), np.int64)
    classes, counts = np.empty(KINDS), np.zeros(KINDS * KINDS, np.int64)
    size, waiting, value, next_exit = 0, 0, np.nan, np.inf
    for window in range(len(lefts)):
        changed = lefts[window] >= next_exit
        while waiting < len(pitches) and enters[waiting] <= lefts[window]:
            inside[size] = waiting
            size, waiting, changed = size + 1, waiting + 1, True
        if changed:
            kept, events, known, next_exit = 0, 0, 0, np.inf
            for place in range(size):
                note = inside[place]
                if leaves[note] <= lefts[window]:
                    continue
                next_exit = min(next_exit, leaves[note])
                kind = 0
                if timed:
                    classes[known] = durations[note]
                    while abs(durations[note] / classes[kind] - 1) > 0.1 + 1e-9:
                        kind += 1
                    known = max(known, kind + 1)
                if aspect != INTERVAL:
                    symbols[events] = KINDS * kind + (pitches[note] % 12 if aspect else 0)
                    events += 1
                elif kept:
                    symbols[events] = KINDS * kind + pitches[note] - pitches[inside[kept - 1]] + 127
                    events += 1
                inside[kept] = note
                kept += 1
            size = kept
            if not size:
                value = np.nan
            elif compress:
                value = np.log2(_phrases(symbols[:events]))
            else:
                value = _entropy(symbols[:events], counts)
        values[window] = value
    return values


@compiled
def _entropy(symbols: Ints, counts: Ints) -> float:
    """`counts` is scratch space, all zeros before and after."""
    for symbol in symbols:
        counts[symbol] += 1
    bits = 0.0
    for symbol in symbols:
        if counts[symbol]:
            share = counts[symbol] / len(symbols)
            bits -= share * np.log2(share)
            counts[symbol] = 0
    return bits


@compiled
def _phrases(symbols: Ints) -> int:
    """How many pieces LZ77 needs: each is a new symbol, or the longest copy of earlier ones."""
    count, at = 0, 0
    while at < len(symbols):
        longest = 1
        for source in range(max(0, at - LOOK_BACK), at):
            run = 0
            while at + run < len(symbols) and symbols[source + run] == symbols[at + run]:
                run += 1
            longest = max(longest, run)
        count, at = count + 1, at + longest
    return count
