"""Chords as a line of text, such as `G | Em | C D7 | G`.

A bar's chords share its beats. `.`, `/` or `%` holds the chord before, as does an empty bar, and a
bar that is only `%` repeats the bar before. A pickup may be given a bar of its own, or left out.
"""

import re
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from descant_engine.arrays import Floats
from descant_engine.errors import DescantError
from descant_engine.harmony.beats import Beats, group_length
from descant_engine.music import TICKS, Bars, Changes, Chord, Meter, snap, ticks
from descant_engine.music.chord import QUALITIES
from descant_engine.wording import counted

HOLDS = (".", "/", "%", "-")
BARLINE = re.compile(r"\[?:?\|+[\]:]?")
WORD = re.compile(r"(?i:n\. c\.|no chord)|(?:\([^()]*\)|[^\s,])+")
SUFFIXES = (*QUALITIES, "sus4", "sus2", "7sus4", "add9", "m7b5", "7b9", "7#9", "7b5")
MOST_IN_A_BAR = 64


def bar_count(text: str) -> int:
    """How many bars are written, a pickup among them."""
    return len(_bars(text))


def parse_chords(text: str, bars: Bars, end: float) -> Changes[Chord]:
    """The chords for music that lasts until `end`. A blank line has none."""
    if not (written := _bars(text)):
        return ()
    spans = _spans(bars, end)
    pickup = bool(bars.start) and len(spans) > 1
    if pickup and len(written) == len(spans) - 1:
        spans = spans[1:]
    fits = len(written) == len(spans)
    # In a line of the wrong length, there is no telling which of the melody's bars is meant.
    numbers = bars.numbers([start for start, _ in spans]) if fits else range(1, len(written) + 1)
    typed = [_chords(bar, int(number)) for bar, number in zip(written, numbers, strict=True)]
    if not fits:
        raise DescantError(
            f"The chords fill {counted(len(typed), 'bar')}, but the melody has"
            f" {len(spans) - pickup:,}{' and a pickup' * pickup}."
            " Put | between bars, and % for a bar like the last."
        )
    chords: list[tuple[float, Chord]] = []
    for index, (start, stop) in enumerate(spans):
        if written[index] == ["%"] and index and len(typed[index - 1]) > 1:
            typed[index] = typed[index - 1]
        onsets = _onsets(len(typed[index]), start, stop, bars.meter_at(start))
        if onsets[-1] >= end > start:
            # The music stops short of the barline, so the chords share what there is.
            last = max(at for at, chord in enumerate(typed[index]) if chord or not at)
            if onsets[last] >= end:
                onsets = _onsets(len(typed[index]), start, end, bars.meter_at(start))
        chords += [(t, c) for t, c in zip(onsets.tolist(), typed[index], strict=True) if c]
    return tuple(chords)


def format_chords(chords: Changes[Chord], bars: Bars, end: float) -> str:
    """The line that parses to these chords. One far off the beat moves to the nearest slot."""
    if not chords:
        return ""
    spans = _spans(bars, end)
    times = ticks([max(onset, bars.start) for onset, _ in chords])
    line = []
    for start, stop in spans:
        first, last = np.searchsorted(times, ticks([start, min(stop, end)]))
        symbols = [str(chord) if chord.understood else "N.C." for _, chord in chords[first:last]]
        line.append(
            _bar_text(symbols, times[first:last] / TICKS, start, stop, bars.meter_at(start))
        )
    return " | ".join(line[bool(bars.start) and len(line) > 1 and line[0] == "." :])


def _bars(text: str) -> list[list[str]]:
    """A line break is a barline too, and one at either end of a line closes no bar."""
    bars = []
    for line in text.splitlines():
        cells = [WORD.findall(cell) for cell in BARLINE.split(line)]
        bars += cells[not cells[0] : len(cells) - (not cells[-1])]
    return [bar or ["."] for bar in bars]


def _chords(words: list[str], bar: int) -> list[Chord | None]:
    place = f"bar {bar}" if bar else "the pickup"
    if len(words) > MOST_IN_A_BAR:
        raise DescantError(f"There are over {MOST_IN_A_BAR} chords in {place}. Put | between bars.")
    return [_chord(word, place) for word in words]


def _chord(word: str, place: str) -> Chord | None:
    if word in HOLDS:
        return None
    if (chord := Chord.parse(word)).understood:
        return chord
    shown = word if len(word) < 24 else word[:20] + "..."
    raise DescantError(f"Unknown chord '{shown}' in {place}. Nearest: {_nearest(shown)}.")


def _nearest(word: str) -> str:
    found = re.fullmatch(r"([A-Ha-h]?)([#♯b♭]?)([^/]*)(.*)", word)
    letter, sign, suffix, bass = found.groups() if found else ("", "", word, "")
    # H is B in German.
    root = {"H": "B", "": "C"}.get(letter.upper(), letter.upper()) + sign
    bass = bass if Chord.parse(root + bass).understood else ""
    near = sorted(SUFFIXES, key=lambda known: -SequenceMatcher(None, suffix.lower(), known).ratio())
    chords = [Chord.parse(root + each + bass) for each in (suffix, *near[:3])]
    return ", ".join(list(dict.fromkeys(str(each) for each in chords if each.understood))[:3])


def _spans(bars: Bars, end: float) -> list[tuple[float, float]]:
    beats = Beats.of(bars, end)
    lines = [*bars.lines(float(beats.edges[-1])).tolist(), float(beats.edges[-1])]
    return list(pairwise([bars.start, *lines[1:]]))


def _onsets(count: int, start: float, stop: float, meter: Meter) -> Floats:
    """Two chords in 3/4 fall on beats 1 and 3; three in 4/4 on 1, 3 and 4."""
    length = stop - start
    for unit in (meter.pulse, meter.beat, meter.beat / 2, meter.beat / 4):
        slots, rest = divmod(int(ticks(length)), int(ticks(unit)))
        if rest or slots < count:
            continue
        group = round(group_length(meter) / unit)
        places = _spread(count, slots, group if length == meter.bar else slots)
        return snap(start + unit * np.array(places))
    return snap(start + length * np.arange(count) / count)


def _spread(count: int, slots: int, group: int) -> list[int]:
    """Where the chords cannot be equal, the earlier ones last longer."""
    if count > 1 and slots == 2 * group:
        halves = _spread(count // 2, group, group), _spread(count - count // 2, group, group)
        return [*halves[0], *(group + place for place in halves[1])]
    return [at * (slots // count) + min(at, slots % count) for at in range(count)]


def _bar_text(symbols: list[str], times: Floats, start: float, stop: float, meter: Meter) -> str:
    """With no holds if they are not needed, and otherwise a word for each beat or part of one."""
    if not symbols:
        return "."
    units = group_length(meter), meter.pulse, *(meter.beat / parts for parts in (1, 2, 3, 4))
    even = [round((stop - start) / unit) for unit in units]
    for count in (len(symbols), *(min(max(slots, 1), MOST_IN_A_BAR) for slots in even)):
        misses = abs(_onsets(count, start, stop, meter) - times[:, None])
        if misses.min(axis=1).max() < 1 / TICKS:
            break
    placed = dict(zip(misses.argmin(axis=1).tolist(), symbols, strict=True))
    return " ".join(placed.get(slot, ".") for slot in range(count))
