"""What is given about a piece before its notes are, in the arrays that compiled code reads.

Everything is looked up by time, in ticks, so one frame serves any rhythm that is tried in it.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from descant_engine.arrays import Ints
from descant_engine.compiled import inlined
from descant_engine.model.general.form import UNKNOWN, Form
from descant_engine.model.general.inputs import ABSENT, Known, Records
from descant_engine.music import (
    NO_CHORD,
    TICKS,
    Chord,
    Key,
    Meter,
    Notes,
    Timeline,
    in_force,
    ticks,
)
from descant_engine.music.key import MODES

STEP = TICKS // 24
"""The finest time that the networks tell apart."""
# fmt: off
VALUES = STEP * np.array([3, 4, 6, 8, 9, 12, 16, 18, 21, 24, 30, 36, 42, 48, 54, 60, 72, 84, 96,
                          108, 120, 144, 168, 192])
"""The lengths that a note or a rest is written in. Any other is heard as the nearest."""
METERS = ("4/4", "2/2", "2/4", "3/4", "3/8", "3/2", "6/8", "6/4", "9/8", "12/8", "4/2")
ROLES = ("root", "third", "fifth", "seventh", "other tone", "altered tone", "displaced",
         "semitone above", "in scale", "semitone below", "chromatic")
"""What a pitch can be to a chord. G major's C is displaced by the C sharp of A7."""
# fmt: on
NEAREST = np.abs(np.log((np.arange(201) + 0.1)[:, None] * STEP / VALUES)).argmin(axis=1)
QUALITIES = {(0, 0): 0, (-1, 0): 1, (-1, -1): 2}
"""By what is done to the third and the fifth. Anything else is 3, and a seventh adds 4."""
LAGS = 7
"""The earlier places that a note is compared with: see `lag`."""

BAR = np.dtype([(name, "i8") for name in
    ("length", "pulse", "beat", "meter", "number",
     "source", "relation", "same_rhythm")])  # fmt: skip
HARMONY = np.dtype([("tonic", "i2"), ("mode", "i2"), ("root", "i2"), ("quality", "i2"),
    ("degrees", "i2", 12), ("bent_degrees", "i2", 12), ("roles", "i2", 12)])  # fmt: skip


class Line(NamedTuple):
    onsets: Ints
    durations: Ints
    pitches: Ints

    @classmethod
    def of(cls, melody: Notes) -> "Line":
        onsets = ticks(melody.onsets)
        room = np.diff(onsets, append=2**62)
        return cls(onsets, np.minimum(ticks(melody.durations), room).clip(1), melody.pitches.copy())


class Frame(NamedTuple):
    barlines: Ints
    bars: Records
    changes: Ints
    """Where the key or the chord changes."""
    harmonies: Records
    phrase_starts: Ints
    closed: Ints
    end: int
    climax: int
    centre: int
    pace: int
    style: int
    known: int


def frame_of(timeline: Timeline, form: Form, style: int, known: Known) -> Frame:
    lines = timeline.bars.lines(form.end / TICKS)
    kinds = [(*ticks([m.bar, m.pulse, m.beat]), _meter_class(m)) for _, m in timeline.bars.changes]
    numbers = np.arange(len(lines)) + (not timeline.bars.start)
    columns = *np.array(kinds)[timeline.bars.sections(lines)].T, numbers
    table = np.column_stack([*columns, form.sources, form.relations, form.same_rhythms])
    changes, harmonies = harmonies_of(timeline)
    if style == UNKNOWN:
        known &= ~Known.STYLE
    if all(chord.root is None for _, chord in timeline.chords):
        known &= ~Known.CHORDS
    return Frame(
        ticks(lines), table.view(BAR)[:, 0], changes, harmonies, form.phrase_starts,
        form.closed, form.end, form.climax, form.centre, form.pace, style, int(known),
    )  # fmt: skip


def harmonies_of(timeline: Timeline) -> tuple[Ints, Records]:
    changes = sorted({onset for onset, _ in (*timeline.keys, *timeline.chords)})
    chords = [*(chord for _, chord in timeline.chords), NO_CHORD]
    pairs = zip(in_force(timeline.keys, changes), in_force(timeline.chords, changes), strict=True)
    return ticks(changes), np.array(
        [_harmony(timeline.keys[k][1], chords[c]) for k, c in pairs], HARMONY
    )


def _meter_class(meter: Meter) -> int:
    return METERS.index(str(meter)) if str(meter) in METERS else len(METERS)


@lru_cache(maxsize=4096)
def _harmony(key: Key, chord: Chord) -> tuple[object, ...]:
    """A degree is 3 × the step of the scale, plus 0, 1 or 2 for being below, on or above it."""
    scale = dict(enumerate((key.tonic + degree) % 12 for degree in key.degrees))
    own = {4 * (place - key.fifths) % 7: pitch for pitch, place in reversed(chord.tones.items())}
    # A chromatic chord bends the scale, so that its own notes are plain degrees.
    bent = scale | {step: pitch for step, pitch in own.items() if pitch not in scale.values()}

    def degree(pitch: int, steps: dict[int, int]) -> int:
        spelled = key.spell(pitch)
        step = ("CDEFGAB".index(spelled.letter) - 4 * key.fifths) % 7
        step = next((at for at, each in steps.items() if each == pitch), step)
        return 3 * step + 1 + int(np.sign((pitch - steps[step] + 6) % 12 - 6))

    def role(pitch: int) -> str:
        if pitch in chord.tones:
            name = str(chord.role(pitch))
            if pitch not in key.scale:
                return "altered tone"
            return name if name in ROLES else "other tone"
        if pitch in bent.values():
            return "semitone above" if (pitch - 1) % 12 in chord.tones else "in scale"
        if pitch in scale.values():
            return "displaced"
        return "semitone below" if (pitch + 1) % 12 in chord.tones else "chromatic"

    degrees = [[degree(pitch, steps) for pitch in range(12)] for steps in (scale, bent)]
    mode = list(MODES).index(key.mode)
    if chord.root is None:
        return key.tonic, mode, ABSENT, ABSENT, *degrees, [ABSENT] * 12
    alters = dict(chord.degrees)
    quality = QUALITIES.get((alters.get(3, 9), alters.get(5, 0)), 3) + 4 * (7 in alters)
    roles = [ROLES.index(role(pitch)) for pitch in range(12)]
    return key.tonic, mode, degrees[0][7 * chord.root % 12], quality, *degrees, roles


@inlined
def latest(times: Ints, time: int) -> int:
    """The index of the last of some rising times that is not after `time`, or -1."""
    low, high = 0, len(times)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if times[middle] <= time else (low, middle)
    return low - 1


@inlined
def value_class(length: int) -> int:
    return int(NEAREST[min((max(length, 0) + STEP // 2) // STEP, len(NEAREST) - 1)])


@inlined
def accent(bar: Any, offset: int) -> int:
    """0 on a downbeat, 1 in mid-bar, 2 on a pulse, 3 and 4 on its divisions, 5 finer, 6 tuplets."""
    offset %= bar.length
    division = bar.beat if bar.pulse > bar.beat else bar.beat // 2
    if offset % bar.pulse == 0:
        return 0 if offset == 0 else 1 if 2 * offset == bar.length else 2
    if offset % (division // 2) == 0:
        return 3 if offset % division == 0 else 4
    return 5 if offset % (3 * STEP) == 0 else 6


@inlined
def phrase_end(frame: Frame, phrase: int) -> int:
    """Where the next phrase starts, or the piece ends."""
    last = phrase + 1 == len(frame.phrase_starts)
    return frame.end if last else int(frame.phrase_starts[phrase + 1])


@inlined
def lag(frame: Frame, bar: int, phrase: int, which: int) -> int:
    """Ticks back to the bar's source; 1, 2, 4 or 8 bars; or 1 or 2 phrases. 0 if there is none."""
    if which == 0:
        source = frame.bars[bar].source
        return 0 if source == UNKNOWN else int(frame.barlines[bar] - frame.barlines[source])
    if which <= 4:
        earlier = bar - (1 << which - 1)
        return 0 if earlier < 0 else int(frame.barlines[bar] - frame.barlines[earlier])
    earlier = phrase + 4 - which
    return 0 if earlier < 0 else int(frame.phrase_starts[phrase] - frame.phrase_starts[earlier])
