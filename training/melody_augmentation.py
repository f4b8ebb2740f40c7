"""More kinds of tune, made from the books' own. They are mostly quick, diatonic and in major.

Each function gives None for a tune that it does not suit.
"""

from dataclasses import replace

import numpy as np
from melody_corpus import Styled

from descant_engine.music import Bars, Key, Melody, Meter, Timeline, editing

RANDOM = np.random.default_rng(0)
MODE_SHARES = {
    "dorian": 0.35,
    "mixolydian": 0.35,
    "phrygian": 0.13,
    "lydian": 0.13,
    "locrian": 0.04,
}
BROADER = {"2/4": "4/4", "4/4": "4/4", "2/2": "4/4", "3/4": "3/2"}
BROADER |= dict.fromkeys(("3/8", "6/8", "9/8"), "3/4")
PENTATONIC = np.array([0, 2, 4, 7, 9])
FINALS = 0, 0, 1, 2, 3, 3, 4, 4
"""Steps of that scale, as often as a tune is made to end on each."""
STEPS = np.array([0, 0, 1, 1, 2, 3, 3, 4, 4, 5, 5, 6])


def in_other_modes(tunes: list[Styled]) -> list[Styled]:
    """Some plain major tunes, each under its own style."""
    modal = []
    for style, melody in tunes:
        plain = set(melody.pitches % 12) <= melody.key.scale and len(melody.timeline.keys) == 1
        if plain and melody.key.mode == "major" and RANDOM.random() < 0.2:
            mode = str(RANDOM.choice(list(MODE_SHARES), p=list(MODE_SHARES.values())))
            modal.append((style, editing.in_key(melody, Key.on(melody.key.fifths, mode))))
    return modal


def in_other_styles(tunes: list[Styled]) -> list[Styled]:
    kinds = ("broad", _broad, 0.2), ("plain", _plain, 0.3), ("pentatonic", _pentatonic, 0.15)
    made = [
        (style, change(melody))
        for style, change, share in kinds
        for _, melody in tunes
        if RANDOM.random() < share and len(melody.bars.changes) == len(melody.timeline.keys) == 1
    ]
    return [(style, melody) for style, melody in made if melody and len(melody) >= 16]


def another_setting(melody: Melody) -> Melody:
    """With some ornaments left out and some notes changed."""
    plain = melody.take(
        (melody.onsets % melody.meter.pulse == 0) | (RANDOM.random(len(melody)) > 0.25)
    )
    slips = RANDOM.choice([-2, -1, 1, 2, 3], len(plain)) * (RANDOM.random(len(plain)) < 0.06)
    return plain.with_pitches(plain.pitches + slips)


def _broad(melody: Melody) -> Melody | None:
    """In notes twice as long."""
    if str(melody.meter) not in BROADER:
        return None
    meter = Meter.parse(BROADER[str(melody.meter)])
    onsets = 2 * melody.onsets - 2 * melody.onsets[0] // meter.bar * meter.bar
    timeline = Timeline.of(Bars.of(meter, float(onsets[0])), melody.key, melody.tempo)
    return replace(melody, onsets=onsets, durations=2 * melody.durations, timeline=timeline)


def _plain(melody: Melody) -> Melody:
    """On its pulses, with half of its passing notes, as a hymn moves."""
    by_step = abs(np.diff(melody.pitches)) <= 2
    passing = np.pad(by_step[:-1] & by_step[1:], 1)
    kept = (melody.onsets % melody.meter.pulse == 0) | melody.phrase_starts | melody.phrase_ends
    kept |= RANDOM.random(len(melody)) < np.where(passing, 0.5, 0.05)
    ends = np.maximum.reduceat(melody.onsets + melody.durations, np.flatnonzero(kept))
    return replace(melody.take(kept), durations=ends - melody.onsets[kept])


def _pentatonic(melody: Melody) -> Melody | None:
    """Its contour on a scale of five notes, ending on any of them."""
    if melody.key != melody.key.tonal:
        return None
    do = melody.key.tonic + 3 * (melody.key.mode == "minor")
    octaves, semitones = np.divmod(melody.pitches - do, 12)
    steps, final = 7 * octaves + STEPS[semitones], RANDOM.choice(FINALS)
    spread = RANDOM.choice([5 / 7, 6 / 7, 1])
    above, within = np.divmod(np.rint((steps - steps[-1]) * spread).astype(int) + final, 5)
    pitches = do + 12 * (octaves[-1] + above) + PENTATONIC[within]
    key = Key.of(int(pitches[-1] % 12), "major" if final in (0, 3) else "minor")
    return melody.with_pitches(pitches).with_timeline(keys=((0.0, key),))
