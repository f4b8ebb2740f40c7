"""Parts set on staves: clefs, and each bar's voices of notes and rests."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.formats.layout.measures import WrittenBar, written_bars
from descant_engine.formats.layout.note_values import VALUES, Figure, Head, Symbol, beam, figures
from descant_engine.formats.layout.rounding import is_played, rounded
from descant_engine.formats.layout.voicing import Stack, voices
from descant_engine.formats.limits import check_bars
from descant_engine.music import Part, Score, Spelling, ticks
from descant_engine.music.key import signature_alters

MIDDLE_C = 60


@dataclass
class WrittenStaff:
    name: str
    clef: str
    """`treble`, `bass`, or `tenor` for the treble clef that sounds an octave lower."""
    program: int | None
    verses: int
    bars: list[list[list[Symbol]]]
    """[bar, voice, symbol]. A later voice is empty in the bars where it has no notes."""

    @property
    def instrument(self) -> str:
        """The name, less the number that reading gives to each staff of a piano."""
        return re.sub(r" staff \d$", "", self.name)


@dataclass
class Layout:
    bars: list[WrittenBar]
    instruments: list[list[WrittenStaff]]
    """Each has one staff, or two under a brace."""

    @property
    def staves(self) -> list[WrittenStaff]:
        return [staff for instrument in self.instruments for staff in instrument]


def one_line(text: str) -> str:
    """Fit for one line of any format."""
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


def title(score: Score) -> str:
    return one_line(score.header.title or score.name)


def lay_out(score: Score, tie_at_signs: bool = False) -> Layout:
    """`tie_at_signs` is for formats in which a chord symbol or tempo needs a note to stand on."""
    parts = [part for part in score.parts if part] or score.parts[:1]
    _check_length(score, parts)
    # Descant's own tune is written exactly, however odd its rhythm.
    tune = score.verbatim and not score.performed and (np.diff(parts[0].onsets) > 0).all()
    parts = [
        rounded(part, score.bars.meter)
        if part and (index or not tune) and (score.performed or is_played(part))
        else part
        for index, part in enumerate(parts)
    ]
    first = min(part.onsets.min(initial=score.bars.start) for part in parts)
    last = max(int(ticks(part.onsets + part.durations).max(initial=0)) for part in parts)
    last = max(last, *(int(ticks(part.onsets).max(initial=0)) + 1 for part in parts))
    bars = written_bars(score.timeline, int(ticks(first)), last)
    signs = {time for bar in bars for time in (*bar.chords, *bar.tempo_marks) if tie_at_signs}
    instruments: list[list[WrittenStaff]] = []
    for index, part in enumerate(parts):
        staves: list[WrittenStaff] = []
        for hand in _hands(part):
            top = not index and not staves
            dealt = voices(hand, single=bool(tune) and len(parts) == 1)
            staves.append(_staff(hand, dealt, score, bars, signs if top else set()))
        above = instruments[-1] if instruments else []
        if len(above) == len(staves) == 1 and _are_hands(above[0], staves[0]):
            above += staves
        else:
            instruments.append(staves)
    return Layout(bars, instruments)


def _check_length(score: Score, parts: Sequence[Part]) -> None:
    """Every bar must be written, however few of them have notes."""
    timeline = score.timeline
    signs = [sign.end for sign in timeline.repeats] + [sign.end for sign in timeline.endings]
    end = max([score.end, *signs, *(onset for onset, _ in timeline.chords[-1:])])
    meters = [change for change in timeline.bars.changes if change[0] < end]
    stops = [onset for onset, _ in meters[1:]] + [end]
    bars = sum((stop - at) / meter.bar for (at, meter), stop in zip(meters, stops, strict=False))
    try:
        check_bars(round(bars) * len(parts), sum(map(len, parts)))
    except DescantError as error:
        raise DescantError(
            f"'{score.name}' is too empty for notation: {error} Write .mid or .csv."
        ) from error


def _are_hands(upper: WrittenStaff, lower: WrittenStaff) -> bool:
    apart = upper.name != lower.name or (upper.clef, lower.clef) == ("treble", "bass")
    return apart and upper.instrument == lower.instrument != ""


def _hands(part: Part) -> list[Part]:
    """A keyboard part that fills both clefs is split at middle C."""
    if not part or part.upper is not None or (np.diff(ticks(part.onsets)) > 0).all():
        return [part]
    low, high = np.percentile(part.pitches, [10, 90])
    right = part.pitches >= MIDDLE_C
    return [part.take(right), part.take(~right)] if low < 53 and high > 65 else [part]


def _clef(part: Part) -> str:
    """Whichever keeps the notes nearer to the staff."""
    if part and part.name.lower().startswith("tenor") and 52 < part.pitches.mean() < 66:
        return "tenor"
    below, above = ((side * (part.pitches - MIDDLE_C)).clip(0) ** 2 for side in (-1, 1))
    return "bass" if below.sum() > above.sum() else "treble"


def _staff(
    part: Part, dealt: list[list[Stack]], score: Score, bars: list[WrittenBar], signs: set[int]
) -> WrittenStaff:
    spellings = score.timeline.spell(part.onsets, part.pitches)
    lines = [
        _voice(stacks, part, spellings, bars, set() if index else signs)
        for index, stacks in enumerate(dealt)
    ]
    written = []
    for bar, (first, *others) in zip(bars, zip(*lines, strict=True), strict=True):
        here: list[list[Symbol]] = [
            first,
            *(voice if any(s.heads for s in voice) else [] for voice in others),
        ]
        for voice in here:
            beam(voice, bar.barline, bar.meter)
        _mark_accidentals(here, bar.key.sharps)
        written.append(here)
    verses = 0 if part.syllables is None else part.syllables.shape[1]
    return WrittenStaff(one_line(part.name), _clef(part), part.instrument.program, verses, written)


def _voice(
    stacks: list[Stack],
    part: Part,
    spellings: list[Spelling],
    bars: list[WrittenBar],
    signs: set[int],
) -> list[list[Symbol]]:
    starts = [bar.start for bar in bars]
    cuts, written = sorted({*starts, *signs}), [list[Symbol]() for _ in bars]

    def place(start: int, stop: int, rest: bool) -> list[Symbol]:
        placed: list[Symbol] = []
        inner = cuts[bisect_right(cuts, start) : bisect_left(cuts, stop)]
        for left, right in pairwise([start, *inner, stop] if start < stop else []):
            bar = bars[index := bisect_right(starts, left) - 1]
            if rest and bar.full and (left, right) == (bar.start, bar.stop):
                written[index].append(Symbol(left, Figure(right - left, VALUES[1]), whole_bar=True))
                continue
            for figure in figures(left - bar.barline, right - bar.barline, bar.meter, rest):
                placed.append(Symbol(left, figure))
                written[index].append(placed[-1])
                left = placed[-1].stop
        return placed

    now = starts[0]
    for start, stop, notes, _ in stacks:
        place(now, start, rest=True)
        pieces, now = place(start, stop, rest=False), stop
        pitches = sorted({spellings[note] for note in notes}, key=lambda pitch: pitch.pitch)
        verses = () if part.syllables is None else part.syllables[notes].T
        words = tuple(one_line(next(filter(None, verse), "")) for verse in verses)
        for piece in pieces:
            piece.heads = tuple(map(Head, pitches))
            piece.tied_from, piece.tied_on = piece is not pieces[0], piece is not pieces[-1]
            piece.syllables = tuple(word and "_" for word in words) if piece.tied_from else words
        pieces[-1].fermata, pieces[-1].ends_phrase = (
            column is not None and any(column[note] for note in notes)
            for column in (part.fermatas, part.phrase_ends)
        )
    place(now, bars[-1].stop, rest=True)
    return written


def _mark_accidentals(bar: list[list[Symbol]], sharps: int) -> None:
    signature, in_force = signature_alters(sharps), dict[tuple[str, int], int | None]()
    for symbol in sorted((symbol for voice in bar for symbol in voice), key=lambda s: s.start):
        for head in symbol.heads:
            letter, alter, octave = head.pitch
            if alter != in_force.get((letter, octave), signature[letter]):
                # After an accidental that is only tied over, the next note needs one either way.
                head.accidental = not symbol.tied_from
                in_force[letter, octave] = None if symbol.tied_from else alter
