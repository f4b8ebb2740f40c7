"""Viewpoints: the ways of hearing a note. One definition serves training, prediction and sampling.

A pitch viewpoint measures a note from a reference, which is an earlier note or a fixed pitch, and
then classifies the distance. Every other viewpoint is a fact about the note's rhythm or setting.
A link is a tuple of viewpoints, and is undefined wherever one of them is.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from descant_engine.arrays import Bools, Ints
from descant_engine.errors import DescantError, unknown
from descant_engine.model.note_table import NoteTable
from descant_engine.music.key import MAJOR_SCALE


class Register(NamedTuple):
    """The mean and standard deviation of a corpus's pitches."""

    centre: float
    spread: float

    @classmethod
    def of(cls, pitches: Ints) -> "Register":
        return cls(float(pitches.mean()), float(pitches.std()))


@dataclass(frozen=True)
class OfPitch:
    name: str
    idyom: str
    gloss: str
    anchor: Callable[[NoteTable], Ints] | None = None
    """The index of the note to measure from, or -1 where the viewpoint is undefined."""
    origin: Callable[[NoteTable], ArrayLike] = lambda notes: 0
    """The pitch to measure from, where there is no anchor."""
    classify: Callable[[Ints, Register], ArrayLike] = lambda semitones, _: semitones


@dataclass(frozen=True)
class OfRhythm:
    name: str
    idyom: str
    gloss: str
    read: Callable[[NoteTable], Ints | Bools]
    """Booleans can always take both values; numbers, those in the corpus."""
    skips: int = 0
    """It is undefined for so many of a melody's first notes."""
    ratio: bool = False
    """Divide by the previous note's value."""


Viewpoint = OfPitch | OfRhythm
Link = tuple[Viewpoint, ...]


def _from_first(starts: Callable[[NoteTable], Bools]) -> Callable[[NoteTable], Ints]:
    return lambda notes: np.where(starts(notes.in_hand), -1, notes.previous(starts(notes)))


def _threaded(marked: Callable[[NoteTable], Bools]) -> Callable[[NoteTable], Ints]:
    return lambda notes: np.where(marked(notes.in_hand), notes.previous(marked(notes)), -1)


def _inter_onset(notes: NoteTable) -> Ints:
    return notes.onset - np.roll(notes.onset, 1)


def _tessitura(pitches: Ints, register: Register) -> ArrayLike:
    offsets = pitches - register.centre
    return np.where(abs(offsets) > register.spread, np.sign(offsets), 0)


# fmt: off
VIEWPOINTS: tuple[Viewpoint, ...] = (
    OfPitch("Pitch", "cpitch", "pitch"),
    OfPitch("PitchClass", "cpitch-class", "pitch class", classify=lambda s, _: s % 12),
    OfPitch("Tessitura", "tessitura", "register", classify=_tessitura),
    OfPitch("Interval", "cpint", "interval", NoteTable.previous),
    OfPitch("IntervalClass", "cpcint", "interval within the octave", NoteTable.previous,
            classify=lambda s, _: np.fmod(s, 12)),
    OfPitch("Contour", "contour", "direction", NoteTable.previous,
            classify=lambda s, _: np.sign(s)),
    OfPitch("ScaleDegree", "cpintfref", "scale degree",
            origin=lambda n: n.tonic, classify=lambda s, _: s % 12),
    OfPitch("InScale", "inscale", "being in the scale",
            origin=lambda n: (n.tonic + 3 * n.minor) % 12,
            classify=lambda s, _: np.isin(s % 12, MAJOR_SCALE)),
    OfPitch("Int1stInPiece", "cpintfip", "distance from the first note",
            _from_first(lambda n: n.starts_piece)),
    OfPitch("Int1stInPhrase", "cpintfiph", "distance from the phrase's first note",
            _from_first(lambda n: n.starts_phrase)),
    OfPitch("Int1stInBar", "cpintfib", "distance from the downbeat's note",
            _from_first(lambda n: n.in_bar == 0)),
    OfPitch("ThreadTactus", "thr-cpint-tactus", "interval from beat to beat",
            _threaded(lambda n: n.onset % n.beat == 0)),
    OfPitch("Thread1stInBar", "thr-cpint-fib", "interval between downbeats",
            _threaded(lambda n: n.in_bar == 0)),
    OfPitch("Thread1stInPhrase", "thr-cpint-fiph", "interval between phrase openings",
            _threaded(lambda n: n.starts_phrase)),
    OfPitch("ThreadLastInPhrase", "thr-cpint-liph", "interval between cadences",
            _threaded(lambda n: n.ends_phrase)),
    OfRhythm("Duration", "dur", "duration", lambda n: n.duration),
    OfRhythm("DurRatio", "dur-ratio", "change of duration", lambda n: n.duration,
             skips=1, ratio=True),
    OfRhythm("IOI", "ioi", "time since the last note", _inter_onset, skips=1),
    OfRhythm("IOIRatio", "ioi-ratio", "change of time between notes", _inter_onset,
             skips=2, ratio=True),
    OfRhythm("PosInBar", "posinbar", "place in the bar", lambda n: n.in_bar),
    OfRhythm("BarLength", "barlength", "bar length", lambda n: n.bar),
    OfRhythm("Mode", "mode", "mode", lambda n: n.minor),
    OfRhythm("1stInBar", "fib", "being on the downbeat", lambda n: n.in_bar == 0),
    OfRhythm("1stInPhrase", "fiph", "opening a phrase", lambda n: n.starts_phrase),
    OfRhythm("LastInPhrase", "liph", "ending a phrase", lambda n: n.ends_phrase),
    OfRhythm("Accent", "", "metrical accent", lambda n: n.accents(n.onset)),
)
# fmt: on

_NAMES = {name: each for each in VIEWPOINTS for name in (each.name, each.idyom) if name}
_FOLDED = {name.casefold(): each for name, each in _NAMES.items()}


def parse_links(text: str) -> tuple[Link, ...]:
    """Read `Pitch, Interval*Duration`, or IDyOM's `(cpitch (cpint dur))`."""
    text = re.sub(r"\s*[*⊗×]\s*", "*", text.strip().removeprefix("'").replace(":", ""))
    if re.fullmatch(r"\(.*\(.*\).*\)", text) and not re.match(r"\([^()]*\)", text):
        text = text[1:-1]
    text = re.sub(r"\(([^()]*)\)", lambda link: f" {'*'.join(link[1].split())} ", text)
    links = [_link(word) for word in re.findall(r"[^\s,;]+", text)]
    if not links:
        raise DescantError("Name at least one viewpoint, such as Interval*Duration.")
    return tuple({frozenset(link): link for link in links}.values())


def link_name(link: Link) -> str:
    return "*".join(part.name for part in link)


def _link(word: str) -> Link:
    for name in word.split("*"):
        if name.casefold() not in _FOLDED:
            raise unknown("viewpoint", name, _NAMES)
    link = tuple(dict.fromkeys(_FOLDED[name.casefold()] for name in word.split("*")))
    if not any(isinstance(part, OfPitch) for part in link):
        name = link_name(link)
        raise DescantError(f"{name} says nothing about pitch. Link it, as in Interval*{name}.")
    return link
