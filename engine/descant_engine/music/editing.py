"""Changes made by hand. Each gives a new melody, and notes are counted from 0."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.errors import DescantError
from descant_engine.music.bars import in_force, ticks
from descant_engine.music.chord import QUALITIES, Chord
from descant_engine.music.key import Key
from descant_engine.music.lengths import with_lengths
from descant_engine.music.melody import Melody
from descant_engine.music.selection import only

SHORTEST, LONGEST = 1 / 16, 64
LENGTHS = (0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8)
"""What `stretched` steps through, in quarter notes."""


def with_pitch(melody: Melody, notes: Sequence[int], pitch: int) -> Melody:
    pitches = melody.pitches.copy()
    pitches[list(notes)] = pitch
    return repitched(melody, pitches)


def transposed(melody: Melody, notes: Sequence[int], semitones: int) -> Melody:
    pitches = melody.pitches.copy()
    pitches[list(notes)] += semitones
    return repitched(melody, pitches)


def stepped(melody: Melody, notes: Sequence[int], direction: int) -> Melody:
    """Each note on the next pitch of the scale: up for 1, and down for -1."""
    pitches = melody.pitches.copy()
    for note in notes:
        scale = melody.timeline.key_at(melody.onsets[note]).scale
        pitches[note] += direction
        while pitches[note] % 12 not in scale:
            pitches[note] += direction
    return repitched(melody, pitches)


def with_duration(
    melody: Melody, notes: Sequence[int], duration: float, push: bool = True
) -> Melody:
    """A longer note first fills any rest after it. Beyond that, later notes move with its end.

    Without `push`, the time comes from the notes that follow, or goes to them, and no other moves.
    """
    if not SHORTEST <= duration <= LONGEST:
        raise DescantError(f"A note lasts from 1/16 to {LONGEST} quarter notes.")
    return with_lengths(melody, dict.fromkeys(notes, duration), push)


def stretched(melody: Melody, notes: Sequence[int], direction: int, push: bool = False) -> Melody:
    """Each note at the next usual length: longer for 1, and shorter for -1."""

    def beyond(now: float) -> float:
        return next((each for each in LENGTHS[::direction] if (each - now) * direction > 1e-6), now)

    return with_lengths(melody, {note: beyond(melody.durations[note]) for note in notes}, push)


def with_phrase_end(melody: Melody, notes: Sequence[int], ends: bool) -> Melody:
    if not ends and len(melody) - 1 in notes:
        raise DescantError("The last note always ends a phrase.")
    phrase_ends = melody.phrase_ends.copy()
    phrase_ends[list(notes)] = ends
    return replace(melody, phrase_ends=phrase_ends)


def split(melody: Melody, notes: Sequence[int]) -> Melody:
    """Each note as two of half its length."""
    if melody.durations[list(notes)].min() < 2 * SHORTEST:
        raise DescantError("That note is too short to split.")
    counts = 1 + np.isin(np.arange(len(melody)), notes)
    source = np.repeat(np.arange(len(melody)), counts)
    second = np.diff(source, prepend=-1) == 0
    halves, durations = melody.take(source), (melody.durations / counts)[source]
    last = second | (counts[source] == 1)
    return replace(
        halves,
        onsets=halves.onsets + durations * second,
        durations=durations,
        phrase_ends=halves.phrase_ends & last,
        fermatas=None if halves.fermatas is None else halves.fermatas & last,
        syllables=None
        if halves.syllables is None
        else np.where(second[:, None], "", halves.syllables),
    )


def removed(melody: Melody, notes: Sequence[int]) -> Melody:
    """Rests in place of the notes. A phrase that loses its end closes on the note before."""
    return only(melody, np.setdiff1d(np.arange(len(melody)), notes))


def in_key(melody: Melody, key: Key, transpose: bool = True) -> Melody:
    """The piece moved to the nearest tonic and into the mode, or else only relabelled."""
    old, timeline = melody.key, melody.timeline
    if not transpose:
        return replace(melody, timeline=timeline.relabelled(old, key))
    semitones = (key.tonic - old.tonic + 5) % 12 - 5
    moves = np.zeros(12, np.int64)
    moves[list(old.degrees)] = np.subtract(key.degrees, old.degrees)
    if key.mode == "minor":
        moves[11] = 0  # The leading note stays, as it does at a minor cadence.
    in_old = np.array([each == old for _, each in timeline.keys])

    def moved(onsets: Floats, pitches: Ints) -> Ints:
        modal = moves[(pitches - old.tonic) % 12] * in_old[in_force(timeline.keys, onsets)]
        return np.asarray(pitches + semitones + modal)

    fifths, others = key.fifths - old.fifths, melody.accompaniment
    chords = tuple(
        (
            onset,
            (_in_mode(chord, old, moves) if timeline.key_at(onset) == old else chord).transposed(
                fifths
            ),
        )
        for onset, chord in timeline.chords
    )
    return replace(
        repitched(melody, moved(melody.onsets, melody.pitches)),
        timeline=replace(timeline.transposed(semitones, key), chords=chords),
        accompaniment=others and others.transposed(semitones, key, moved),
    )


def _in_mode(chord: Chord, key: Key, moves: Ints) -> Chord:
    """The chord with each degree of the key raised or lowered, if it then has a plain name."""

    def moved(place: int) -> int:
        return place + 7 * int(moves[(7 * place - key.tonic) % 12])

    return with_tones_moved(chord, moved) if moves.any() else chord


def with_tones_moved(chord: Chord, moved: Callable[[int], int]) -> Chord:
    """`moved` takes a place on the line of fifths to another. The quality follows, if it can."""
    if chord.root is None:
        return chord
    root, bass = moved(chord.root), None if chord.bass is None else moved(chord.bass)
    wanted = {7 * moved(place) % 12 for place in chord.tones.values()}
    named = (Chord(root, suffix, bass) for suffix in (chord.suffix, *QUALITIES, "m7b5"))
    return next(
        (each for each in named if set(each.tones) == wanted), Chord(root, chord.suffix, bass)
    )


def counterparts(notes: Iterable[int], before: Melody, after: Melody) -> tuple[int, ...]:
    """Where notes are after a change: at the same times or, if they moved, in the same places."""
    chosen = tuple(notes)
    timed = np.flatnonzero(np.isin(ticks(after.onsets), ticks(before.onsets[list(chosen)])))
    pushed = len(timed) < len(chosen) or (
        before.end != after.end and np.array_equal(before.pitches, after.pitches)
    )
    return chosen if pushed and len(before) == len(after) else tuple(timed.tolist())


def differences(melody: Melody, other: Melody) -> dict[int, int]:
    """The pitch that `other` has in place of each note, where it has another."""
    if melody.is_descant != other.is_descant:
        return {}
    if len(melody) == len(other):
        ours = theirs = np.arange(len(melody))
    else:
        onsets = ticks(melody.onsets), ticks(other.onsets)
        _, ours, theirs = np.intersect1d(*onsets, return_indices=True)
    differ = melody.pitches[ours] != other.pitches[theirs]
    return dict(zip(ours[differ].tolist(), other.pitches[theirs[differ]].tolist(), strict=True))


def span(melody: Melody, notes: range) -> tuple[float, float]:
    """From the first note's onset to the last one's end, in quarter notes."""
    last = notes[-1]
    return float(melody.onsets[notes[0]]), float(melody.onsets[last] + melody.durations[last])


def same_stretch(notes: range, before: Melody, after: Melody) -> range:
    """The notes of `after` that start between the neighbours of these in `before`."""
    if not notes:
        return notes
    opening = span(before, range(notes.start))[1] if notes.start else 0
    close = before.onsets[notes.stop] if notes.stop < len(before) else before.end
    return range(*ticks(after.onsets).searchsorted(ticks([opening, close])))


def bar_away(melody: Melody, note: int, direction: int) -> int:
    """The note that opens the next bar or, going back, the last one to open a bar."""
    bars = melody.bars.locate(melody.onsets)[0]
    if direction > 0:
        return min(int(np.searchsorted(bars, bars[note], "right")), len(melody) - 1)
    return int(np.searchsorted(bars, bars[max(0, note - 1)]))


def repitched(melody: Melody, pitches: Ints) -> Melody:
    if pitches.min() < 0 or pitches.max() > 127:
        raise DescantError("That would leave MIDI's range, C-1 to G9.")
    return melody.with_pitches(pitches)
