"""A melody set for four voices, as in a hymn book."""

from dataclasses import replace

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.harmony.harmoniser import Harmoniser
from descant_engine.harmony.sonorities import find_sonorities
from descant_engine.harmony.voice_leading import RANGES, lower_voices
from descant_engine.music import TICKS, Changes, Chord, Instrument, Melody, Part, Score, snap, ticks
from descant_engine.wording import counted

CHOIR_AAHS = 52


def choir(melody: Melody, harmoniser: Harmoniser | None = None) -> Score:
    """Soprano, alto, tenor and bass, on the melody's chords or, where it has none, a hymn's.

    A tune that lies outside a soprano's range is moved by octaves if that helps, but never put
    in another key. The score's remarks say so, and how many notes are still out of reach.
    """
    melody, remarks = _for_soprano(melody)
    given = melody.timeline.chords
    stated_from = given[0][0] - 1 / TICKS if given else np.inf
    if stated_from > melody.onsets[0]:
        locked = [onset for onset, _ in given]
        (chords,) = (harmoniser or Harmoniser.built_in("hymn")).harmonise(melody, locked=locked)
        melody = melody.with_timeline(chords=chords)
    starts, ends, sonorities = find_sonorities(melody, stated_from)
    lower = lower_voices(sonorities)
    chords = _with_basses(melody.timeline.chords, starts, lower[:, -1], stated_from)
    melody = melody.with_timeline(chords=chords)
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

    def strain(octaves: int) -> int:
        """Of the hardest note. One too low is only weak, where one too high cannot be sung."""
        pitches = melody.pitches + 12 * octaves
        return max(low - int(pitches.min()), 2 * (int(pitches.max()) - high), 0)

    no_harder = [octaves for octaves in range(-5, 6) if strain(octaves) <= strain(0)]
    octaves = min(no_harder, key=lambda octaves: (excess(octaves).sum(), abs(octaves)))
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


def _with_basses(
    chords: Changes[Chord], starts: Floats, bass: Ints, until: float
) -> Changes[Chord]:
    """The symbols before `until` are made to show the inversions that are sung."""
    sung = dict(zip(ticks(starts).tolist(), (bass % 12).tolist(), strict=True))
    shown = []
    for onset, chord in chords:
        place = chord.tones.get(sung.get(int(ticks(onset)), -1))
        inverted = onset < until and place != chord.root
        shown.append((onset, replace(chord, bass=place) if inverted else chord))
    return tuple(shown)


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
