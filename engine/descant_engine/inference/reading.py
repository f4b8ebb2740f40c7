"""The steps of reading a melody, in order. In each the user comes first, then the file."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from descant_engine.arrays import Bools
from descant_engine.errors import DescantError
from descant_engine.inference.articulation import nearest
from descant_engine.inference.barring import barring
from descant_engine.inference.choices import Choices
from descant_engine.inference.chords import with_inferred_chords
from descant_engine.inference.line import top_notes
from descant_engine.inference.modes import find_keys
from descant_engine.inference.parts import tune_part
from descant_engine.inference.phrases import find_phrase_ends
from descant_engine.inference.timing import Timing, quantise
from descant_engine.inference.words import sung_words
from descant_engine.music import Accompaniment, Bars, Melody, Part, Score, Timeline, snap
from descant_engine.music.timeline import without_restatements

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
    """By subject: part, grid, meter, pickup, key, phrases and, if they were inferred, chords."""
    parts: tuple[tuple[str, int], ...] = ()
    """The name and number of notes of each part that could have been chosen."""
    remarks: tuple[str, ...] = ()
    number: int | None = None
    """Its own number in its file, as in ABC's X:."""


def interpret(score: Score, choices: Choices | None = None) -> Reading:
    """The melody of a score. For live playing, pass one part with `performed` set."""
    return _Interpreter(score, choices or Choices()).read()


def reinterpret(melody: Melody, choices: Choices | None = None) -> Reading:
    """A melody read again with other choices. Parts have the numbers that they had in its file."""
    choices, others = choices or Choices(), melody.accompaniment
    if not others:
        return interpret(melody.score(), choices)
    source = _source(melody, others)
    if choices.part not in (None, others.part + 1):
        meter = None if melody.meter == source.bars.meter else melody.meter
        return interpret(source, replace(choices, meter=choices.meter or meter))
    # The other parts are there so that a new pickup leaves room for their introduction.
    interpreter = _Interpreter(melody.score(accompanied=True), replace(choices, part=1))
    reading = interpreter.read()
    written = nearest(others.written, choices.grid) if choices.grid else others.written
    others = replace(
        others,
        written=snap(written + interpreter.shift),
        anchors=snap(others.anchors + np.array([[interpreter.shift], [0]])),
    )
    part = Decision(_part_name(source, others.part), "you" if choices.part else "file")
    return Reading(
        replace(reading.melody, accompaniment=others),
        reading.decisions | {"part": part},
        _part_list(source),
        reading.remarks,
    )


def _source(melody: Melody, others: Accompaniment) -> Score:
    """The score that a melody came from, with the melody as it is now in its place."""
    score, ours = others.around(melody), melody.score().timeline.moved(others.in_score)
    tune, *parts = score.parts
    parts.insert(others.part, tune)
    timeline = replace(
        score.timeline, keys=ours.keys, chords=ours.chords, reharmonised=ours.reharmonised
    )
    named = replace(score, name=melody.name, header=melody.header)
    return replace(named, parts=tuple(parts), timeline=timeline, keyed=True, hinted=())


def _part_name(score: Score, index: int) -> str:
    name, count = score.parts[index].name, len(score.parts)
    return f"{index + 1} of {count}" + (f" ({name})" if name and count > 1 else "")


def _part_list(score: Score) -> tuple[tuple[str, int], ...]:
    return tuple((part.name, len(part)) for part in score.parts)


class _Interpreter:
    def __init__(self, score: Score, choices: Choices) -> None:
        self.score, self.choices = score, choices
        self.decisions: dict[str, Decision] = {}
        self.remarks = list(score.remarks)
        self.shift = 0.0

    def read(self) -> Reading:
        score, index = self.score, self._part()
        part = score.parts[index]
        notes = top_notes(
            part, score.performed, score.verbatim, score.timeline.tempo_at(part.onsets[0])
        )
        tune = part.take(notes)
        # The tune keeps its `voices`, which part it from the rest when its staff is put together.
        timing = self._timing(replace(tune, syllables=sung_words(tune, score), upper=None))
        bars = self._bars(timing)
        written = snap(timing.written + self.shift)
        anchors = timing.anchors + np.array([[self.shift], [0]])
        columns: dict[str, Any] = timing.line.columns | {
            "onsets": snap(timing.line.onsets + self.shift),
            "phrase_ends": np.zeros(len(timing.line), dtype=bool),
        }
        timeline = self._timeline(bars, timing)
        melody = self._with_keys(Melody(score.name, **columns, timeline=timeline))
        beneath = part.take(np.setdiff1d(np.arange(len(part)), notes))
        rest = replace(score, parts=(*score.parts[:index], beneath, *score.parts[index + 1 :]))
        others = Accompaniment(rest, index, tune, written, anchors)
        melody = replace(
            melody,
            phrase_ends=self._phrase_ends(melody, timing.line.phrase_ends),
            header=score.header,
            accompaniment=others if _worth_keeping(rest, tune) else None,
        )
        melody = with_inferred_chords(melody.with_timeline(inferred=self._inferred()))
        if melody.timeline.chords_inferred:
            self._decide("chords", len(melody.timeline.chords), chosen=False, stated=False)
        return Reading(melody, self.decisions, _part_list(score), tuple(self.remarks), score.number)

    def _inferred(self) -> tuple[str, ...]:
        """A melody that is read again states what was once inferred, until the user does."""
        sources = {what: self.decisions[what].source for what in ("key", "meter", "pickup")}
        return tuple(
            what
            for what, source in sources.items()
            if source == "inferred" or (source == "file" and what in self.score.timeline.inferred)
        )

    def _decide(self, subject: str, value: object, chosen: bool, stated: bool) -> None:
        source: Source = "you" if chosen else "file" if stated else "inferred"
        self.decisions[subject] = Decision(str(value), source)

    def _part(self) -> int:
        parts, chosen = self.score.parts, self.choices.part
        if chosen is not None and not 1 <= chosen <= len(parts):
            there = f"The parts are 1 to {len(parts)}" if len(parts) > 1 else "There is only part 1"
            raise DescantError(f"There is no part {chosen}. {there}.")
        index = chosen - 1 if chosen else tune_part(self.score)
        if not parts[index]:
            raise DescantError(f"Part {index + 1} has no pitched notes.")
        self._decide("part", _part_name(self.score, index), bool(chosen), len(parts) == 1)
        return index

    def _timing(self, line: Part) -> Timing:
        if self.score.performed or self.choices.grid:
            timing = quantise(line, self.score, self.choices)
            self._decide("grid", timing.description, bool(self.choices.grid), False)
            if lost := len(line) - len(timing.line):
                self.remarks.append(f"Notes too quick for the grid were left out: {lost}.")
            if timing.beat and timing.beat.doubtful:
                self.remarks.append("The note values are doubtful: they may be halved or doubled.")
            return timing
        if not self.score.verbatim:
            room = np.diff(line.onsets, append=np.inf)
            line = replace(line, durations=snap(np.minimum(line.durations, room)))
        return Timing(line, line.onsets, "as written")

    def _bars(self, timing: Timing) -> Bars:
        line, found = timing.line, barring(timing, self.score, self.choices)
        bars, self.shift = found.bars, found.shift
        self.remarks += found.doubts
        meters_used = ", ".join(dict.fromkeys(str(meter) for _, meter in bars.changes))
        self._decide("meter", meters_used, bool(self.choices.meter), found.meter_stated)
        first = float(snap(line.onsets[0] + self.shift))
        rests = first < bars.meter.bar and not bars.start and self.choices.pickup is None
        upbeat = 0 if rests else -first % bars.meter.bar
        length = f"{upbeat:.3g} quarter note{'s' * (upbeat != 1)}" if upbeat else "none"
        self._decide("pickup", length, self.choices.pickup is not None, found.place_stated)
        return bars

    def _timeline(self, bars: Bars, timing: Timing) -> Timeline:
        timeline = self.score.timeline
        if timing.beat:  # The player set the tempo, and not the file.
            tempo = max(round(timeline.tempo_at(timing.anchors[1, 0]) * timing.speed), 1)
            timeline = replace(timeline, tempos=((0.0, float(tempo)),))
        elif self.score.performed:  # MIDI counts microseconds, so 90 may arrive as 90.0001.
            tempos = tuple((onset, max(round(tempo, 3), 1)) for onset, tempo in timeline.tempos)
            timeline = replace(timeline, tempos=without_restatements(tempos))
        if timing.beat or timing.offset.quarters:
            timeline = timeline.moved(lambda times: nearest(timing.in_writing(times), (1 / 4,)))
        if self.shift:
            timeline = timeline.moved(lambda times: snap(times + self.shift))
        return replace(timeline, bars=bars)

    def _with_keys(self, melody: Melody) -> Melody:
        chosen, stated = self.choices.key, melody.key
        said = self.score.keyed or stated != self.score.timeline.keys[0][1]
        if not chosen or self.score.hinted:
            melody = melody.with_timeline(keys=find_keys(melody, self.score))
        if chosen:
            melody = replace(melody, timeline=melody.timeline.relabelled(melody.key, chosen))
        elif self.score.keyed and melody.key != stated:
            self.remarks.append(f"The file says {stated}, but its notes are in {melody.key}.")
        self._decide("key", melody.key, bool(chosen), said and melody.key == stated)
        return melody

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


def _worth_keeping(rest: Score, tune: Part) -> bool:
    """Played MIDI always has a channel, and is kept for its times."""
    program, channel, events = tune.instrument
    played = rest.performed and channel is not None
    return bool(any(rest.parts) or rest.unpitched or events or played or program is not None)
