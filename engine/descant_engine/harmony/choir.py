"""A melody set for four voices, as in a hymn book."""

from dataclasses import replace

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.harmony.beats import WEAK, Beats
from descant_engine.harmony.harmoniser import Harmoniser
from descant_engine.harmony.voice_leading import RANGES, Sonority, lower_voices
from descant_engine.music import (
    NO_CHORD,
    TICKS,
    Chord,
    Instrument,
    Melody,
    Part,
    Score,
    in_force,
    snap,
    ticks,
)
from descant_engine.wording import counted

CHOIR_AAHS = 52
INVERSION_COSTS = {"cadence": 12.0, "given": 5.0, "free": 1.2}
"""At a phrase's last note; where the melody's own symbol asks for root position; and elsewhere."""


def choir(melody: Melody) -> Score:
    """Soprano, alto, tenor and bass, on the melody's chords or, where it has none, a hymn's.

    A tune that lies outside a soprano's range is moved by octaves if that helps, but never put
    in another key. The score's remarks say so, and how many notes are still out of reach.
    """
    melody, remarks = _for_soprano(melody)
    given = melody.timeline.chords
    if not given or ticks(given[0][0]) > ticks(melody.onsets[0]):
        locked = [onset for onset, _ in given]
        (chords,) = Harmoniser.built_in("hymn").harmonise(melody, locked=locked)
        melody = melody.with_timeline(chords=chords)
    starts, ends, sonorities = _sonorities(melody, given[0][0] if given else np.inf)
    lower = lower_voices(sonorities)
    parts = [Part("Soprano", **melody.columns)]
    for name, pitches in zip(list(RANGES)[1:], lower.T, strict=True):
        parts.append(_part(name, melody, starts, ends, pitches))
    voices = tuple(
        replace(part, instrument=Instrument(CHOIR_AAHS, channel))
        for channel, part in enumerate(parts)
    )
    return Score(
        melody.name,
        voices,
        melody.timeline,
        melody.header,
        keyed=True,
        verbatim=True,
        remarks=remarks,
    )


def _for_soprano(melody: Melody) -> tuple[Melody, tuple[str, ...]]:
    low, high = RANGES["Soprano"]

    def excess(octaves: int) -> Ints:
        pitches = melody.pitches + 12 * octaves
        return np.asarray(abs(pitches - pitches.clip(low, high)))

    octaves = min(range(-5, 6), key=lambda octaves: (excess(octaves).sum(), abs(octaves)))
    remarks = []
    if octaves:
        way = "up" if octaves > 0 else "down"
        remarks.append(f"The tune is moved {way} {counted(abs(octaves), 'octave')}, for sopranos.")
    if outside := np.count_nonzero(excess(octaves)):
        remarks.append(
            f"The tune has {counted(int(outside), 'note')} outside a soprano's range, C4 to A5."
            " Another key may suit it better."
        )
    return melody.with_pitches(melody.pitches + 12 * octaves), tuple(remarks)


def _sonorities(melody: Melody, given_from: float) -> tuple[Floats, Floats, list[Sonority]]:
    """The lower voices move with each chord, and with the tune's notes on beats unless they pass."""
    timeline, beats = melody.timeline, Beats.of(melody.bars, melody.end)
    onsets, releases = ticks(melody.onsets), ticks(melody.onsets + melody.durations)
    symbols = [*(chord for _, chord in timeline.chords), NO_CHORD]
    under = in_force(timeline.chords, melody.onsets)
    belongs = np.array(
        [p % 12 in symbols[at].tones for p, at in zip(melody.pitches, under, strict=True)]
    )
    strong = np.isin(onsets, ticks(beats.onsets[beats.accents != WEAK]))
    long = np.diff(onsets, append=releases[-1]) >= ticks(
        beats.lengths[beats.containing(melody.onsets)]
    )
    on_beat = np.isin(onsets, ticks(beats.onsets))
    entering = onsets - np.append(-TICKS, releases[:-1]) >= TICKS
    changes = ticks([onset for onset, _ in timeline.chords])
    chosen = strong | (on_beat & belongs & long) | entering | (melody.phrase_starts & on_beat)
    starts = np.union1d(onsets[chosen], changes[changes >= onsets[0]])
    stops = np.append(starts[1:], max(releases[-1], starts[-1]))
    firsts, lasts = np.searchsorted(releases, starts, "right"), np.searchsorted(onsets, stops)
    numbers = in_force(timeline.chords, starts / TICKS)
    sung = (firsts < lasts) & np.array([bool(symbols[at].tones) for at in numbers])
    starts, stops, firsts, lasts, numbers = (
        each[sung] for each in (starts, stops, firsts, lasts, numbers)
    )
    accented = np.isin(starts, ticks(beats.onsets[beats.accents != WEAK]))
    stated = np.isin(starts, changes) & (starts >= given_from * TICKS - 1)
    final = (np.diff(firsts, append=len(melody)) > 0) & (
        melody.phrase_ends[firsts] | (firsts == len(melody) - 1)
    )
    final[:1], final[-1:] = starts[:1] > -1, True
    keys = in_force(timeline.keys, starts / TICKS)
    sonorities = [
        Sonority(
            symbols[number],
            timeline.keys[keys[at]][1],
            tuple(melody.pitches[firsts[at] : lasts[at]].tolist()),
            INVERSION_COSTS["cadence" if final[at] else "given" if stated[at] else "free"],
            bool(accented[at] and at + 1 < len(numbers))
            and _cadential(
                symbols[number], symbols[numbers[at + 1]], timeline.keys[keys[at]][1].fifths
            ),
        )
        for at, number in enumerate(numbers)
    ]
    return starts / TICKS, np.minimum(stops, releases[lasts - 1]) / TICKS, sonorities


def _cadential(chord: Chord, following: Chord, tonic: int) -> bool:
    return chord.root == tonic and following.root == tonic + 1 and following.bass is None


def _part(name: str, melody: Melody, starts: Floats, ends: Floats, pitches: Ints) -> Part:
    """A note is repeated for each syllable, and held where neither it nor the tune moves."""
    if not len(starts):
        return Part(name, starts, ends, pitches)
    struck, begun = ticks(melody.onsets), ticks(starts)
    tied = (np.diff(pitches, prepend=-1) == 0) & (begun == np.append(-1, ticks(ends[:-1])))
    onsets = begun[~tied | np.isin(begun, struck)]
    if melody.syllables is not None:
        onsets = np.union1d(onsets, struck[~np.isin(melody.syllables, ("", "_")).all(axis=1)])
    sonority = np.searchsorted(begun, onsets, "right") - 1
    inside = (sonority >= 0) & (onsets < ticks(ends)[sonority])
    onsets, sonority = onsets[inside], sonority[inside]
    following = np.append(onsets[1:], ticks(ends[-1]))
    stops = np.minimum(following, ticks(ends)[np.searchsorted(begun, following) - 1])
    first = (np.searchsorted(struck, onsets, "right") - 1).clip(0)
    last = np.searchsorted(struck, stops) - 1
    closing = stops >= ticks(melody.onsets + melody.durations)[last]
    syllables = melody.syllables
    if syllables is not None:
        held = np.where(syllables[first] == "", "", "_").astype(object)
        syllables = np.where((struck[first] == onsets)[:, None], syllables[first], held)
    return Part(
        name,
        onsets / TICKS,
        snap((stops - onsets) / TICKS),
        pitches[sonority],
        melody.phrase_ends[last] & closing,
        fermatas=None if melody.fermatas is None else melody.fermatas[last] & closing,
        syllables=syllables,
    )
