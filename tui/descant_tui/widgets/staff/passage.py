"""Some bars of a melody as they are written. A long one is written out only where it is seen."""

from dataclasses import dataclass, replace

import numpy as np

from descant_engine.formats.layout import Symbol, WrittenBar, lay_out
from descant_engine.music import TICKS, Melody, Part, Score, snap, ticks

PASSAGE_BARS = 40
"""A 32-bar tune and its second endings are one passage. A new one starts a new system."""
LONGEST_WAIT = 200
"""In bars, from one note to the next."""


@dataclass
class Moment:
    """A time at which a note, a rest or a chord starts."""

    onset: float
    length: float
    symbols: list[Symbol | None]
    """One for each staff."""
    note: int | None
    """The index of the melody's note that is written here, if one is."""
    chord: str


@dataclass
class StaffBar:
    signs: WrittenBar
    """For its metre, key, repeats and endings. Its times are not the melody's."""
    number: int
    moments: list[Moment]
    last: bool = False
    broken: bool = False
    """It is too wide for one system, and goes on in the next."""


@dataclass
class Passage:
    clefs: list[str]
    """The melody's and, for a descant, its tune's."""
    bars: list[StaffBar]


def can_be_written(melody: Melody) -> bool:
    """Every empty bar would have to be, and a file can put hours between two notes."""
    timeline = melody.timeline
    signs = [sign[1] for sign in (*timeline.repeats, *timeline.endings)]
    end = max([melody.end, *signs, *(onset for onset, _ in timeline.chords[-1:])])
    bars, _ = melody.bars.locate(np.append(melody.onsets, end))
    return bool(np.diff(bars, prepend=0).max() <= LONGEST_WAIT)


def passage_starts(melody: Melody) -> list[float]:
    """Each is the barline before a note, and the first is 0."""
    lines, bars = melody.bars.lines(melody.end + 1), melody.bars.locate(melody.onsets)[0]
    counted = (bars - bool(melody.bars.start)).clip(0) // PASSAGE_BARS
    return [0.0, *lines[bars[np.flatnonzero(np.diff(counted)) + 1]].tolist()]


def write_out(melody: Melody, start: float, stop: float) -> Passage:
    """From one barline to another, or to the end if `stop` is infinite."""
    # A bar more on each side, so that ties and signs at the edges come out as in the whole.
    lines = melody.bars.lines(melody.end + 1)
    before = float(lines[lines < start].max(initial=0))
    after = float(lines[lines > stop].min(initial=np.inf))
    layout = lay_out(_excerpt(melody, before, after))
    onsets, shift = ticks(melody.onsets), int(ticks(before))
    numbers = melody.bars.numbers([(bar.start + shift) / TICKS for bar in layout.bars]).tolist()
    bars = []
    for index, (signs, number) in enumerate(zip(layout.bars, numbers, strict=True)):
        if not start <= (signs.start + shift + 0.5) / TICKS < stop:
            continue
        staves = [{each.start: each for each in staff.bars[index][0]} for staff in layout.staves]
        for staff in staves:
            _drop_silent_verses([symbol for symbol in staff.values() if symbol.syllables])
        times = sorted({*signs.chords, *(time for staff in staves for time in staff)})
        notes = (np.searchsorted(onsets, np.add(times, shift), side="right") - 1).tolist()
        moments = [
            Moment(
                (time + shift) / TICKS,
                (until - time) / TICKS,
                [staff.get(time) for staff in staves],
                note if time in staves[0] and staves[0][time].heads else None,
                str(signs.chords.get(time, "")),
            )
            for time, until, note in zip(times, [*times[1:], signs.stop], notes, strict=True)
        ]
        bars.append(StaffBar(signs, number, moments))
    bars[-1].last = stop == np.inf
    return Passage([staff.clef for staff in layout.staves], bars)


def _drop_silent_verses(sung: list[Symbol]) -> None:
    """After a repeat, the words often go on in a later verse's line."""
    while sung and sung[0].syllables[1:] and not any(symbol.syllables[0] for symbol in sung):
        for symbol in sung:
            symbol.syllables = symbol.syllables[1:]


def _excerpt(melody: Melody, start: float, stop: float) -> Score:
    timeline = melody.timeline
    if start or stop < np.inf:
        bars = timeline.spliced([(start, min(stop, melody.end + 1))]).bars
        timeline = replace(timeline.moved(lambda t: snap(t.clip(max=stop) - start)), bars=bars)
    lines = [melody, melody.tune] if melody.is_descant else [melody]
    parts = tuple(_part(line, start, stop) for line in lines)
    return Score(melody.name, parts, timeline, verbatim=True)


def _part(line: Melody, start: float, stop: float) -> Part:
    ends = np.minimum(line.onsets + line.durations, np.append(line.onsets[1:], np.inf))
    onsets, ends = line.onsets.clip(start, stop), ends.clip(start, stop)
    part = Part("", **line.columns)
    return replace(part, onsets=snap(onsets - start), durations=snap(ends - onsets)).take(
        ticks(ends) > ticks(onsets)
    )
