"""Changes made by hand to a melody's chords. A chord is known by its onset."""

from collections.abc import Iterable, Sequence

import numpy as np

from descant_engine.harmony.beats import Beats
from descant_engine.harmony.chord_line import format_chords, parse_chords
from descant_engine.music import TICKS, Chord, Melody, in_force, ticks


def line_of(melody: Melody) -> str:
    """Text that only stands where a chord would, such as `Fine`, is left out."""
    chords = tuple(change for change in melody.timeline.chords if change[1].understood)
    return format_chords(chords, melody.bars, melody.end)


def with_line(melody: Melody, line: str) -> Melody:
    """A line that is blank, or `none`, takes every chord away."""
    text = "" if line.strip().lower() == "none" else line
    chords = parse_chords(text, melody.bars, melody.end)
    # A line cannot say everything, so one that is typed back changes nothing.
    same = chords and chords == parse_chords(line_of(melody), melody.bars, melody.end)
    return melody.with_chords(melody.timeline.chords if same else chords)


def beat_of(melody: Melody, note: int) -> float:
    """Where a chord for this note starts: on its beat, or with a chord that has come in since."""
    beats, onset = Beats.of(melody.bars, melody.end), melody.onsets[note]
    beat = max(float(beats.onsets[beats.containing(onset)]), melody.bars.start)
    index = int(in_force(melody.timeline.chords, onset))
    return max(beat, melody.timeline.chords[index][0]) if index >= 0 else beat


def with_chord(melody: Melody, onset: float, chord: Chord) -> Melody:
    """It lasts until the next."""
    if chord == melody.timeline.chord_at(onset):
        return melody
    others = (change for change in melody.timeline.chords if ticks(change[0]) != ticks(onset))
    return melody.with_chords(tuple(sorted([*others, (onset, chord)], key=lambda each: each[0])))


def without_chord(melody: Melody, onset: float) -> Melody:
    """The chord that sounds at `onset` goes, and the one before it lasts longer."""
    chords, index = melody.timeline.chords, int(in_force(melody.timeline.chords, onset))
    return melody.with_chords(chords[:index] + chords[index + 1 :]) if index >= 0 else melody


def chords_under(melody: Melody, notes: Sequence[int]) -> set[float]:
    """The chords that sound with any of these notes."""
    chords, chosen = melody.timeline.chords, list(notes)
    starts = melody.onsets[chosen]
    firsts = in_force(chords, starts).clip(0).tolist()
    lasts = in_force(chords, starts + melody.durations[chosen] - 2 / TICKS).tolist()
    spans = zip(firsts, lasts, strict=True)
    return {onset for first, last in spans for onset, _ in chords[first : last + 1]}


def chords_at(melody: Melody, onsets: Iterable[float]) -> tuple[float, ...]:
    """Those of the melody's chords that start at one of these times."""
    own = np.array([onset for onset, _ in melody.timeline.chords])
    return tuple(own[np.isin(ticks(own), ticks(list(onsets)))].tolist())
