"""Pasting, inserting, deleting and repeating bars. Each gives a `Splice`, for its `result`."""

from dataclasses import replace

import numpy as np

from descant_engine.errors import DescantError
from descant_engine.music.bars import Bars, snap, ticks
from descant_engine.music.diatonic import steps_away
from descant_engine.music.editing import in_key
from descant_engine.music.excerpt import Excerpt, barlines
from descant_engine.music.melody import Melody
from descant_engine.music.notes import Syllables
from descant_engine.music.splice import Splice
from descant_engine.music.timeline import Timeline

MOST_INSERTED = 256


def deleted(excerpt: Excerpt) -> Splice:
    return Splice(excerpt.melody, excerpt.start, excerpt.end)


def inserted(melody: Melody, bar: int, count: int = 1) -> Splice:
    """New bars before that one. Each holds one note, so that there is something to work on."""
    if not 1 <= count <= MOST_INSERTED:
        raise DescantError(f"Insert from 1 to {MOST_INSERTED} bars.")
    line, timeline = _barline(melody, bar), melody.timeline
    meter, note = (
        melody.bars.meter_at(line),
        min(int(melody.onsets.searchsorted(line)), len(melody) - 1),
    )
    chords = ((0.0, timeline.chord_at(melody.onsets[note])),) * timeline.has_chords
    held = Melody(
        melody.name,
        snap(np.arange(count) * meter.bar),
        np.full(count, meter.bar),
        np.full(count, melody.pitches[note]),
        np.zeros(count, bool),
        replace(Timeline.of(Bars.of(meter), timeline.key_at(line)), chords=chords),
    )
    return Splice(melody, line, line, Excerpt(held, 0, held.end))


def pasted(melody: Melody, bar: int, excerpt: Excerpt, insert: bool = False) -> Splice:
    """Over as many bars, which keep their words, or else before them. It takes the melody's key."""
    if excerpt.melody.key != melody.key:
        excerpt = replace(excerpt, melody=in_key(excerpt.melody, melody.key))
    line, count = _barline(melody, bar), len(excerpt.lines)
    if line < excerpt.upbeat:  # There is no room for it before the first bar.
        excerpt = replace(
            excerpt, start=excerpt.start + excerpt.upbeat, end=excerpt.end + excerpt.upbeat
        )
    start, lines = float(snap(line - excerpt.upbeat)), barlines(melody, count)
    if insert:
        return Splice(melody, start, start, excerpt)
    end = lines[ticks(lines).searchsorted(ticks(line)) + count] - excerpt.upbeat
    return _over(Excerpt(melody, start, float(snap(end))), excerpt)


def taken(excerpt: Excerpt, other: Melody) -> Splice:
    """The same bars of another melody, in the excerpt's place."""
    if other.is_descant != excerpt.melody.is_descant:
        raise DescantError("One is a descant and the other a tune. To mix them, copy and paste.")
    theirs, upbeat = Excerpt.of_bars(other, *excerpt.numbers), excerpt.upbeat
    theirs = Excerpt(other, max(0, theirs.start - upbeat), theirs.end - upbeat)
    return pasted(excerpt.melody, excerpt.numbers[0], theirs)


def in_sequence(excerpt: Excerpt, steps: int) -> Splice:
    """The excerpt again, in new bars straight after it, so many steps of the scale higher."""
    again = replace(excerpt, melody=steps_away(excerpt.melody, excerpt.notes, steps))
    return Splice(excerpt.melody, excerpt.end, excerpt.end, again, appends=True)


def _barline(melody: Melody, bar: int) -> float:
    """The bar after the last is a place too."""
    lines = barlines(melody)
    if bar == melody.bars.numbers(lines[-2]) + 1:
        return float(lines[-1])
    return Excerpt.of_bars(melody, bar, bar).start


def _over(place: Excerpt, excerpt: Excerpt) -> Splice:
    words, source = place.melody.syllables, excerpt.melody
    if words is not None:
        own, words = words[place.notes], np.full((len(source), words.shape[1]), "", object)
        words[excerpt.notes] = _underlaid(own, len(excerpt.notes))
    excerpt = replace(excerpt, melody=replace(source, syllables=words))
    return Splice(place.melody, place.start, place.end, excerpt)


def _underlaid(words: Syllables, notes: int) -> Syllables:
    """On another number of notes. Spare notes hold the last syllable; spare syllables share one."""
    if len(words) == notes:
        return words
    laid = np.full((notes, words.shape[1]), "", object)
    for verse, column in enumerate(words.T.tolist()):
        if notes and (sung := [each for each in column if each not in ("", "_")]):
            last = [" ".join(sung[notes - 1 :]).replace("- ", "")] * (len(sung) >= notes)
            laid[:, verse] = sung[: notes - 1] + last + ["_"] * (notes - len(sung))
    return laid
