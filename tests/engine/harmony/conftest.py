import numpy as np
import pytest

from descant_engine.formats import typed
from descant_engine.harmony.chord_line import parse_chords
from descant_engine.inference import interpret
from descant_engine.music import Bars, Chord, Key, Melody, Meter, Timeline
from descant_engine.music.key import MODES

METERS = [
    "4/4",
    "3/4",
    "2/4",
    "2/2",
    "3/2",
    "6/8",
    "9/8",
    "12/8",
    "3/8",
    "6/4",
    "5/4",
    "7/8",
    "1/4",
]
SYMBOLS = "C G7 Am F/A D7/F# Bbmaj7 E7b9 Gsus4 C5 F#dim7 Caug G13 D11 C/D Bm7b5 N.C. huh".split()  # noqa: SIM905


@pytest.fixture(scope="session")
def sheet():
    """Makes a melody from a line of ABC, with the chords of a chord line if there is one."""

    def make(abc, chords=None):
        melody = interpret(typed.read(abc)).melody
        if chords is None:
            return melody
        return melody.with_timeline(chords=parse_chords(chords, melody.bars, melody.end))

    return make


@pytest.fixture(params=range(26))
def odd_melody(request):
    """Random notes, rests and chords, in any mode and register, with a change of metre."""
    random = np.random.default_rng(request.param)
    count = int(random.choice([1, 2, 5, 40]))
    gaps = random.choice([0.25, 0.5, 0.5, 1, 1, 1.5, 2, 6], count)
    meter = Meter.parse(METERS[request.param % len(METERS)])
    onsets = np.cumsum(gaps) - gaps + random.choice([0, 0.5, meter.bar - 0.5, 2 * meter.bar])
    changes = ((0.0, meter), (2.5 * meter.bar, Meter.parse(random.choice(METERS))))
    times = np.unique(random.integers(0, 2 * onsets[-1] + 1, count // 3 + 1)) / 2
    bars = Bars(changes).opening_at(onsets[0])
    timeline = Timeline(
        bars,
        ((0.0, Key(int(random.integers(-6, 7)), str(random.choice([*MODES])))),),
        chords=tuple(
            (t, Chord.parse(random.choice(SYMBOLS))) for t in times.tolist() if t >= bars.start
        ),
    )
    pitches = random.integers(35, 90) + np.cumsum(random.integers(-4, 5, count)).clip(-12, 12)
    ends = np.append(random.random(count - 1) < 0.15, True)
    return Melody("odd", onsets, gaps * random.choice([1, 1, 0.5], count), pitches, ends, timeline)
