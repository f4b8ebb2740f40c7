"""A melody as the shell prints it: what its piece says around the notes, and then the notes."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING

from descant_tui.commands.melody_json import other_parts

if TYPE_CHECKING:
    from descant_engine.music import Changes, Melody

Rows = list[tuple[object, ...]]


def about(melody: "Melody") -> Rows:
    """A labelled row for each thing that the piece has beyond its notes, chords and words."""
    timeline, header, bars = melody.timeline, melody.header, melody.bars

    def span(start: float, end: float) -> str:
        # The closing sign stands on the next bar's line.
        first, last = bars.numbers([start, max(start, end - 0.001)]).tolist()
        return f"bar {first}" if first == last else f"bars {first}-{last}"

    def changes(values: "Changes[object]") -> list[str]:
        numbers = bars.numbers([onset for onset, _ in values]).tolist()
        names = [f"{v:g}" if isinstance(v, float) else str(v) for _, v in values]
        later = zip(names[1:], names, numbers[1:], strict=False)
        return [f"{name} in bar {bar}" for name, before, bar in later if name != before]

    lists = {
        "Key changes": changes(timeline.keys),
        "Metre changes": changes(bars.changes),
        "Tempo changes": changes(timeline.tempos),
        "Repeats": [span(a, b) + f" ({n} times)" * (n != 2) for a, b, n in timeline.repeats],
        "Endings": [f"{','.join(map(str, n))}. {span(a, b)}" for a, b, n in timeline.endings],
        "Other parts": [name or "unnamed" for name, _ in other_parts(melody)],
    }
    return [
        *[("Title", header.title)] * (header.title not in ("", melody.name)),
        *((role.capitalize(), text) for role, text in header.credits),
        *((label, _listed(items)) for label, items in lists.items() if items),
    ]


def by_phrase(melody: "Melody") -> Rows:
    bars, notes = melody.bar_numbers, _notes(melody)
    return [
        ("Notes", "Bar", "Phrase (pitch:quarter notes)"),
        *(
            (f"{p.start + 1}-{p.stop}", bars[p.start], " ".join(notes[p.start : p.stop]))
            for p in melody.phrases
        ),
    ]


def by_bar(melody: "Melody") -> Rows:
    """Each bar's chords, its notes, and the first verse's words."""
    bars, chords = melody.bars, melody.timeline.chords
    symbols: dict[int, list[str]] = defaultdict(list)
    onsets = [onset for onset, _ in chords]
    for (onset, chord), bar, offset in zip(chords, *bars.locate(onsets), strict=True):
        beat = 1 + offset / bars.meter_at(onset).beat
        symbols[bar].append(f"{chord}" + f" (beat {beat:.3g})" * bool(offset))
    held: dict[int, list[int]] = defaultdict(list)
    for note, bar in enumerate(bars.locate(melody.onsets)[0].tolist()):
        held[bar].append(note)
    notes, words = _notes(melody), melody.syllables
    numbers = bars.numbers(bars.lines(max([melody.end, *onsets]) + 1))
    heading = "Chords" * bool(chords) + " (inferred)" * melody.timeline.chords_inferred
    rows: Rows = [("Bar", heading, "Pitch:quarter notes", "Words" * (words is not None))]
    for bar in sorted({*symbols, *held}):
        pitches = " ".join(notes[note] for note in held[bar])
        sung = "" if words is None else _words(words[held[bar], 0])
        rows.append((numbers[bar], " ".join(symbols[bar]), pitches, sung))
    return rows


def later_verses(melody: "Melody") -> Rows:
    """The words that `by_bar` has no room for, and those that stand under no notes."""
    verses = () if melody.syllables is None else melody.syllables.T[1:].tolist()
    return [
        *((f"Verse {number}: {_words(verse)}",) for number, verse in enumerate(verses, 2)),
        *((line,) for line in melody.header.verses),
    ]


def _notes(melody: "Melody") -> list[str]:
    durations = melody.durations.tolist()
    lengths = {length: Fraction(length).limit_denominator(96) for length in set(durations)}
    return [
        f"{pitch}" + f":{lengths[length]}" * (lengths[length] != 1)
        for pitch, length in zip(melody.spellings, durations, strict=True)
    ]


def _words(syllables: Iterable[str]) -> str:
    sung = (each for each in syllables if each not in ("", "_"))
    return "".join(each + " " * (not each.endswith("-")) for each in sung).strip()


def _listed(items: list[str], most: int = 12) -> str:
    return "; ".join(items[:most]) + f"; and {len(items) - most:,} more" * (len(items) > most)
