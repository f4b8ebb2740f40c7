"""The steps of reading a melody, in order. In each the user comes first, then the file."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from descant_engine.arrays import Bools
from descant_engine.errors import DescantError
from descant_engine.inference.barlines import COMMON_METERS, find_barlines
from descant_engine.inference.choices import Choices
from descant_engine.inference.keys import checked_key, find_key
from descant_engine.inference.line import top_line
from descant_engine.inference.parts import tune_part
from descant_engine.inference.phrases import find_phrase_ends
from descant_engine.inference.timing import quantise
from descant_engine.music import Bars, Melody, Part, Score, Timeline, snap

Source = Literal["you", "file", "inferred"]

LONGEST_PHRASES = 32
"""If marked phrases average more notes than this, the marks are pauses and not a phrasing."""


class Decision(NamedTuple):
    value: str
    source: Source


@dataclass(frozen=True)
class Reading:
    melody: Melody
    decisions: dict[str, Decision] = field(default_factory=dict)
    """By subject: part, grid, meter, pickup, key and phrases."""
    parts: tuple[tuple[str, int], ...] = ()
    """The name and number of notes of each part that could have been chosen."""
    remarks: tuple[str, ...] = ()


def interpret(score: Score, choices: Choices | None = None) -> Reading:
    """The melody of a score. For live playing, pass one part with `performed` set."""
    return _Interpreter(score, choices or Choices()).read()


class _Interpreter:
    def __init__(self, score: Score, choices: Choices) -> None:
        self.score, self.choices = score, choices
        self.decisions: dict[str, Decision] = {}
        self.remarks = list(score.remarks)

    def read(self) -> Reading:
        line, speed = self._timing(self._line())
        line, bars = self._bars(line, adrift=speed is not None)
        first = float(line.onsets[0])
        tempo = next(tempo for onset, tempo in self.score.timeline.tempos[::-1] if onset <= first)
        if len({tempo for _, tempo in self.score.timeline.tempos}) > 1:
            self.remarks.append("The tempo changes; the melody keeps the first.")
        tempo = round(tempo * speed) if speed else tempo
        notes = line.onsets, line.durations, line.pitches, np.zeros(len(line), dtype=bool)
        melody = self._with_key(
            Melody(self.score.name, *notes, Timeline.of(bars, tempo=max(tempo, 1)))
        )
        melody = replace(melody, phrase_ends=self._phrase_ends(melody, line.phrase_ends))
        parts = tuple((part.name, len(part)) for part in self.score.parts)
        return Reading(melody, self.decisions, parts, tuple(self.remarks))

    def _decide(self, subject: str, value: object, chosen: bool, stated: bool) -> None:
        source: Source = "you" if chosen else "file" if stated else "inferred"
        self.decisions[subject] = Decision(str(value), source)

    def _line(self) -> Part:
        parts, chosen = self.score.parts, self.choices.part
        if chosen is not None and not 1 <= chosen <= len(parts):
            there = f"The parts are 1 to {len(parts)}" if len(parts) > 1 else "There is only part 1"
            raise DescantError(f"There is no part {chosen}. {there}.")
        number = chosen or tune_part(self.score) + 1
        if not (part := parts[number - 1]):
            raise DescantError(f"Part {number} has no pitched notes.")
        named = f" ({part.name})" if part.name and len(parts) > 1 else ""
        self._decide("part", f"{number} of {len(parts)}{named}", bool(chosen), len(parts) == 1)
        line = top_line(part, self.score.performed, self.score.verbatim)
        if lower := len(part) - len(line):
            self.remarks.append(f"Notes beneath the top line were left out: {lower}.")
        return line

    def _timing(self, line: Part) -> tuple[Part, float | None]:
        if self.score.performed or self.choices.grid:
            timing = quantise(line, self.choices.grid)
            self._decide("grid", timing.description, bool(self.choices.grid), False)
            if lost := len(line) - len(timing.line):
                self.remarks.append(f"Notes too quick for the grid were left out: {lost}.")
            return timing.line, timing.speed
        if not self.score.verbatim:
            room = np.diff(line.onsets, append=np.inf)
            line = replace(line, durations=snap(np.minimum(line.durations, room)))
        return line, None

    def _bars(self, line: Part, adrift: bool) -> tuple[Part, Bars]:
        score, meter, pickup = self.score, self.choices.meter, self.choices.pickup
        bars, first, shift, guessed = score.bars, float(line.onsets[0]), 0.0, False
        if score.performed and (short := _pickup_bar(bars)):
            shift, bars = short
        if meter or adrift:
            bars = Bars.of(meter or bars.meter)
        # A file that starts on its very first tick may have dropped the silence before a pickup.
        unpadded = score.performed and first == 0 and bars == Bars.of(bars.meter) and not shift
        movable = pickup is None and (adrift or unpadded)
        if movable or not (meter or score.metered):
            meters = [bars.meter] if meter or score.metered else COMMON_METERS
            found, shift = find_barlines(line, meters, movable, trusted=not adrift)
            bars, guessed = Bars.of(found), movable
            if shift:
                shift = first // found.bar * found.bar + (first + shift) % found.bar - first
        if pickup is not None:
            if not 0 <= pickup < bars.meter.bar:
                raise DescantError(
                    f"A pickup in {bars.meter} is under {bars.meter.bar:g} quarter notes."
                )
            shift = -pickup % bars.meter.bar - first
            later = ((onset + shift, new) for onset, new in bars.changes[1:] if onset > first)
            bars = Bars(((0.0, bars.meter_at(first)), *later))
        line = replace(line, onsets=snap(line.onsets + shift))
        meters_used = ", ".join(dict.fromkeys(str(meter) for _, meter in bars.changes))
        self._decide("meter", meters_used, bool(meter), score.metered)
        upbeat = -float(line.onsets[0]) % bars.meter.bar
        length = f"{upbeat:.3g} quarter note{'s' * (upbeat != 1)}" if upbeat else "none"
        self._decide("pickup", length, pickup is not None, not guessed)
        return line, bars.opening_at(line.onsets[0])

    def _with_key(self, melody: Melody) -> Melody:
        chosen, stated = self.choices.key, self.score.key
        key = chosen or stated or find_key(melody, self.score)
        if stated and self.score.performed and not chosen:
            key = checked_key(stated, melody, self.score)
            if key != stated:
                self.remarks.append(f"The file says {stated}, but its notes are in {key}.")
        self._decide("key", key, bool(chosen), key == stated)
        return melody.with_timeline(keys=((0.0, key),))

    def _phrase_ends(self, melody: Melody, marked: Bools | None) -> Bools:
        chosen, count = self.choices.phrase_ends, len(melody)
        ends = np.zeros(count, dtype=bool) if marked is None else marked.copy()
        stated = marked is not None and self.score.verbatim
        if chosen:
            if not 1 <= min(chosen) <= max(chosen) <= count:
                raise DescantError(f"Phrase ends must be notes from 1 to {count}.")
            ends = np.isin(np.arange(count) + 1, [*chosen, count])
        elif not stated:
            ends[-1] = True
            stated = ends.sum() > 1 and count <= LONGEST_PHRASES * ends.sum()
            if not stated:
                ends |= find_phrase_ends(melody)
        self._decide("phrases", ends[:-1].sum() + 1, bool(chosen), stated)
        return ends


def _pickup_bar(bars: Bars) -> tuple[float, Bars] | None:
    """Notation programs export a pickup as one short bar. This is the shift that undoes that."""
    if len(bars.changes) < 2:
        return None
    start, meter = bars.changes[1]
    if not start <= bars.meter.bar or start >= meter.bar:
        return None
    shift = meter.bar - start
    return shift, Bars(((0.0, meter), *((onset + shift, new) for onset, new in bars.changes[2:])))
