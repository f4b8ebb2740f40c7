"""The notes of one staff as they are written: in voices, and in pieces joined by ties."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from descant_engine.arrays import Floats, Ints
from descant_engine.music import TICKS, ticks

REST = -1000
HIDDEN = "hidden"
"""The voice of unprinted notes, which spell out ornaments for playback. It ranks lowest."""
MOST_VOICES = 16
HELD = "_"
"""In place of a syllable: the one before goes on."""


@dataclass(slots=True)
class Note:
    onset: float
    duration: float
    pitch: int
    """`REST` for a rest that shows: it keeps its voice's place on a shared staff."""
    voice: str = ""
    tied_on: bool = False
    tied_from: bool = False
    upper: bool = False
    fermata: bool = False
    words: dict[int, str] | None = None
    """Its syllable in each verse."""

    def sing(self, verse: int, syllable: str) -> None:
        """A second syllable, as under a tie, is joined to the first."""
        if not syllable:
            return
        self.words = self.words or {}
        if (first := self.words.get(verse, HELD)) == HELD:
            self.words[verse] = syllable
        elif syllable != HELD:
            self.words[verse] = (first[:-1] if first.endswith("-") else f"{first} ") + syllable


@dataclass
class Extenders:
    """The lines that hold a syllable over the next notes of one voice."""

    lines: dict[int, bool] = field(default_factory=dict)
    """By verse: whether it surely reaches the next note, even if another verse sings there."""
    ended_by_mark: set[int] = field(default_factory=set)

    def pass_over(self, note: Note, new: dict[int, bool]) -> None:
        """`new` has the lines that start at this note, and whether the file marks their ends."""
        if not (self.lines or new):
            return
        own = set(note.words or ())
        held = [v for v, sure in self.lines.items() if v not in own and (sure or not own)]
        for verse in held:
            note.sing(verse, HELD)
        self.ended_by_mark = (self.ended_by_mark - own) | {verse for verse in new if new[verse]}
        self.lines = {v: v in self.ended_by_mark for v in held} | dict.fromkeys(new, True)


def columns(notes: list[Note]) -> tuple[Floats, Floats, Ints]:
    return (
        np.array([note.onset for note in notes], dtype=np.float64),
        np.array([note.duration for note in notes], dtype=np.float64),
        np.array([note.pitch for note in notes], dtype=np.int64),
    )


def merge_ties(notes: list[Note]) -> list[Note]:
    """The notes must be in order. One that is tied into the upper voice belongs to it."""
    merged: list[Note] = []
    held: dict[tuple[int, int], list[Note]] = defaultdict(list)
    unanswered: set[int] = set()
    for note in notes:
        first = note
        if waiting := held.get((note.pitch, round(note.onset * TICKS))):
            same_voice = [
                other
                for other in waiting
                if other.voice == note.voice and (note.tied_from or id(other) not in unanswered)
            ]
            first = (same_voice or (waiting if note.tied_from else [note]))[0]
        if first is note:
            merged.append(note)
        elif waiting:
            waiting.remove(first)
            first.duration += note.duration
            first.voice, first.upper = note.voice, first.upper or note.upper
            first.fermata |= note.fermata
            for verse, syllable in (note.words or {}).items():
                first.sing(verse, "" if syllable == HELD else syllable)
        # With no tie into it, a note that marks both ends has a tie of its own: let it ring.
        if first is note and note.tied_from:
            unanswered.add(id(note))
        else:
            unanswered.discard(id(first))
        if note.tied_on and note.pitch != REST:
            held[note.pitch, round((note.onset + note.duration) * TICKS)].append(first)
    return merged


def mark_upper_voice(notes: list[Note], barlines: Floats) -> None:
    """The voice that lies highest, and the next one down wherever that has no note or rest.

    Voices may trade numbers, so one that lies wholly above it for a bar has that bar.
    """
    onsets, durations, pitches = columns(notes)
    labels, voices = np.unique([note.voice for note in notes], return_inverse=True)
    bars = np.searchsorted(barlines, onsets)
    sounds = (pitches != REST) & (labels != HIDDEN)[voices]
    level = np.bincount(bars, pitches * sounds) / np.maximum(np.bincount(bars, sounds), 1)
    height = np.bincount(voices, (pitches - level[bars]) * sounds)
    height[np.bincount(voices, sounds) == 0] = -np.inf
    top, *others = (voices == voice for voice in np.argsort(-height, kind="stable")[:MOST_VOICES])

    ceilings = np.full(bars[-1] + 1, REST)
    np.maximum.at(ceilings, bars[top & sounds], pitches[top & sounds])
    clear = (pitches > ceilings[bars]) & (ceilings[bars] != REST)
    above = [
        own & np.isin(bars, np.setdiff1d(bars[own & sounds], bars[own & sounds & ~clear]))
        for own in others
    ]

    starts, ends = ticks(onsets), ticks(onsets + durations)
    latest = np.searchsorted(starts, starts, side="right") - 1
    upper = np.zeros(len(notes), dtype=bool)
    for claim in (*above, top, *others):
        taken_until = np.maximum.accumulate(np.where(upper, ends, 0))[latest]
        upper |= claim & (taken_until <= starts)
    for index in np.flatnonzero(upper).tolist():
        notes[index].upper = True
