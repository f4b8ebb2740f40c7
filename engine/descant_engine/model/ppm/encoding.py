"""Notes as seen through viewpoints, in the flat arrays that the compiled code reads.

The pitch parts of a link make a symbol's stem, and its other parts the tail. Tails depend on the
rhythm alone, so they are worked out here, once. Stems are left to `stem_of`, as pitches may change.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from descant_engine.arrays import Bools, Floats, Int32s, Ints
from descant_engine.compiled import kernel, unsigned, wide
from descant_engine.errors import DescantError
from descant_engine.model.note_table import NoteTable
from descant_engine.model.viewpoints import Link, OfPitch, OfRhythm, Register, link_name

UNISON = 127
SEMITONES = np.arange(-UNISON, UNISON + 1)
MAX_STEMS = 2**24
MAX_TAILS = 4096
PITCH_BITS = 7
UNDEFINED = -1

Rhythms = tuple[OfRhythm, ...]


class Encoding(NamedTuple):
    alphabet: Ints
    """The pitches that can be predicted."""
    parts: Ints
    """[link, part]: a row of `back` and `origins`, or -1 after the link's last pitch part."""
    stems: Int32s
    """[link, part, UNISON + semitones from the reference]: what the part adds to the stem."""
    back: Int32s
    """[row, note]: how many notes back the reference is, or 0 for a fixed pitch."""
    origins: Int32s
    tails: Int32s
    """[link, note]: the note's own tail, or UNDEFINED."""
    tail_sets: Int32s
    """[link, note]: the row of `tail_masks` that marks the tails the note might have had."""
    tail_masks: Bools
    tail_set_sizes: Ints
    """How many tails each set stands for, counting those that have never occurred."""


@dataclass
class Vocabulary:
    """The alphabets of a corpus. Encoding more notes extends them."""

    links: Sequence[Link]
    rhythm_known: bool
    register: Register
    pitches: Ints
    values: dict[OfRhythm, Ints] = field(default_factory=dict)
    codes: dict[Rhythms, dict[tuple[float, ...], int]] = field(default_factory=dict)

    def copy(self) -> "Vocabulary":
        codes = {parts: dict(book) for parts, book in self.codes.items()}
        return Vocabulary(
            self.links, self.rhythm_known, self.register, self.pitches, dict(self.values), codes
        )

    def encode(self, notes: NoteTable, causal: bool = False) -> Encoding:
        """If `causal`, a note can only be expected to have a rhythmic value met before it."""
        self.pitches = np.union1d(self.pitches, np.flatnonzero(np.bincount(notes.pitch)))
        pitched = [[part for part in link if isinstance(part, OfPitch)] for link in self.links]
        timed = [tuple(part for part in link if isinstance(part, OfRhythm)) for link in self.links]
        rows = list(dict.fromkeys(part for link in pitched for part in link))
        back, origins = np.zeros((2, len(rows), len(notes)), np.int32)
        for row, part in enumerate(rows):
            origins[row] = part.origin(notes)
            if part.anchor:
                anchors = part.anchor(notes)
                back[row] = np.where(anchors < 0, UNDEFINED, notes.index - anchors)

        coded = {parts: self._code(parts, notes, causal) for parts in dict.fromkeys(timed)}
        tail_masks = np.zeros(
            (sum(len(each.sizes) for each in coded.values()), max(map(len, self.codes.values()))),
            np.bool_,
        )
        first = 0
        for each in coded.values():
            tail_masks[first : first + len(each.sizes), : each.tail_masks.shape[1]] = (
                each.tail_masks
            )
            each.tail_sets[:] += first
            first += len(each.sizes)

        stems = self.stems_for(self.register)
        parts = np.full(stems.shape[:2], -1)
        tails = np.stack([coded[each].tails for each in timed])
        for at, link in enumerate(pitched):
            parts[at, : len(link)] = [rows.index(part) for part in link]
            tails[at, (back[parts[at, : len(link)]] == UNDEFINED).any(axis=0)] = UNDEFINED
        tail_sets = np.stack([coded[each].tail_sets for each in timed])
        sizes = np.concatenate([each.sizes for each in coded.values()])
        return Encoding(
            self.pitches, parts, stems, back, origins, tails, tail_sets, tail_masks, sizes
        )

    def stems_for(self, register: Register) -> Int32s:
        """An encoding's `stems`, which are all that the register has a part in."""
        pitched = [[part for part in link if isinstance(part, OfPitch)] for link in self.links]
        stems = np.zeros((len(pitched), max(map(len, pitched)), len(SEMITONES)), np.int32)
        for at, link in enumerate(pitched):
            stems[at, : len(link)] = self._stems(tuple(link), register)
        return stems

    @staticmethod
    @lru_cache(maxsize=256)
    def _stems(parts: tuple[OfPitch, ...], register: Register) -> list[Ints]:
        """Each part's classes as one digit of a number. No stem is 0, which is the end mark."""
        digits, place = [], 1
        for part in parts:
            classes = np.asarray(part.classify(SEMITONES, register), np.int64)
            digits.append((classes - classes.min()) * place)
            place *= int(np.ptp(classes)) + 1
        if place > MAX_STEMS or PITCH_BITS * len(parts) > 63:
            raise DescantError(f"{link_name(parts)} links too many pitch viewpoints.")
        digits[0] += 1
        return digits

    def _code(self, parts: Rhythms, notes: NoteTable, causal: bool) -> "_Tails":
        position = notes.index - notes.opening
        defined = position >= max((part.skips for part in parts), default=0)
        columns, divisors, counts = [], [], []
        for part in parts:
            raw = part.read(notes)
            counts.append(self._meet(part, raw, np.flatnonzero(position >= part.skips), causal))
            divisors.append(np.maximum(np.roll(raw, 1), 1) if part.ratio else np.ones(len(raw)))
            columns.append((raw / divisors[-1])[defined])

        book = self.codes.setdefault(parts, {(): 0} if not parts else {})
        distinct, which = _distinct(columns, int(defined.sum()))
        tails = np.full(len(notes), UNDEFINED, np.int32)
        tails[defined] = np.array([book.setdefault(row, len(book)) for row in distinct])[which]
        if not book:
            book[(np.nan,) * len(parts)] = 0
        if len(book) > MAX_TAILS:
            raise DescantError(
                f"{link_name(parts)} takes over {MAX_TAILS:,} values. Put the rhythms on a grid."
            )
        if self.rhythm_known:
            return _Tails(
                tails, tails.copy(), np.eye(len(book), dtype=np.bool_), np.ones(len(book), np.int64)
            )

        # Which ratios a note could have depends on the note before, so each gets its own set.
        ratios = [by for part, by in zip(parts, divisors, strict=True) if part.ratio]
        befores, tail_sets = _distinct(ratios + counts * causal, len(notes))
        known = np.array(list(book)).T
        tail_masks = np.ones((len(befores), len(book)), np.bool_)
        sizes = np.empty(len(befores), np.int64)
        for tail_set, before in enumerate(befores):
            met = before[len(ratios) :] or [len(self.values[part]) for part in parts]
            for at, by in zip((at for at, p in enumerate(parts) if p.ratio), before, strict=False):
                possible = self.values[parts[at]][: int(met[at])] / by
                tail_masks[tail_set] &= (known[at, :, None] == possible).any(axis=1)
            sizes[tail_set] = max(math.prod(met), 1)
        return _Tails(tails, tail_sets.astype(np.int32), tail_masks, sizes)

    def _meet(self, part: OfRhythm, raw: Ints | Bools, defined: Ints, causal: bool) -> Floats:
        """Add new values in the order that they come. If `causal`, count those before each note."""
        always = np.arange(2 if raw.dtype == np.bool_ else 0)
        old = self.values.get(part, always)
        fresh = defined[~np.isin(raw[defined], old, kind="sort")]
        arrivals = np.sort(fresh[np.unique(raw[fresh], return_index=True)[1]])
        self.values[part] = np.concatenate([old, raw[arrivals]])
        return len(old) + arrivals.searchsorted(np.arange(len(raw) * causal)).astype(np.float64)


class _Tails(NamedTuple):
    tails: Int32s
    tail_sets: Int32s
    tail_masks: Bools
    sizes: Ints


def _distinct(columns: list[Floats], length: int) -> tuple[list[tuple[float, ...]], Ints]:
    """The different rows of some columns, and which of them each row is."""
    rows: list[tuple[float, ...]] = [()]
    which = np.zeros(length, np.int64)
    for column in columns:
        values = np.unique(column)
        pairs = which * len(values) + np.searchsorted(values, column)
        met = np.unique(pairs)
        rows = [(*rows[pair // len(values)], values[pair % len(values)]) for pair in met.tolist()]
        which = np.searchsorted(met, pairs)
    return rows, which


@kernel
def place(alphabet: Ints, pitch: int) -> int:
    """Where a pitch is in the alphabet, if it is. There are few gaps, so guess and step back."""
    at = min(max(pitch - alphabet[0], 0), len(alphabet) - 1)
    while at and alphabet[at] > pitch:
        at -= 1
    return wide(at)


@kernel
def _reference(encoding: Encoding, row: int, pitches: Ints, note: int) -> int:
    """The pitch that a viewpoint measures this note from. Any pitch, where it is undefined."""
    at = unsigned(row), unsigned(note)
    back = encoding.back[at]
    return wide(pitches[unsigned(note - back)] if back > 0 else encoding.origins[at])


@kernel
def references_of(encoding: Encoding, link: int, pitches: Ints, note: int) -> int:
    """The pitches that a link measures this note from, as the digits of one number."""
    references = 0
    for part in range(encoding.parts.shape[1]):
        row = encoding.parts[link, part]
        if row >= 0:
            references += _reference(encoding, row, pitches, note) << PITCH_BITS * part
    return references


@kernel
def stem_of(encoding: Encoding, link: int, pitches: Ints, note: int) -> int:
    stem = 0
    for part in range(encoding.parts.shape[1]):
        row = encoding.parts[link, part]
        if row >= 0:
            semitones = pitches[unsigned(note)] - _reference(encoding, row, pitches, note)
            stem += encoding.stems[link, part, unsigned(UNISON + semitones)]
    return stem
