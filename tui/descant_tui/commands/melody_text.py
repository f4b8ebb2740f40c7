"""A melody as the shell prints it: what its piece says around the notes, and then the notes."""

import re
import shutil
from dataclasses import replace
from typing import TYPE_CHECKING

from descant_tui.commands.melody_json import other_parts

if TYPE_CHECKING:
    from descant_engine.music import Changes, Melody

Rows = list[tuple[object, ...]]
NOT_NOTES = re.compile(r'"[^"]*"|![^!]*!|\[[A-Z]:[^]]*]')
NOTE = re.compile(r"[A-Ga-g][,\d/]*(-?)")
WORD = re.compile(rf"(?:{NOT_NOTES.pattern}|\S)+")


def about(melody: "Melody") -> Rows:
    """A labelled row for each thing that the piece has beyond its notes, chords and words."""
    timeline, header, bars = melody.timeline, melody.header, melody.bars

    def span(start: float, end: float) -> str:
        # The closing sign stands on the next bar's line.
        return _span("bar", *bars.numbers([start, max(start, end - 0.001)]).tolist())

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


def in_bars(melody: "Melody") -> list[str]:
    """ABC that reads back as the melody. It has no `'`, so that a shell's quotes can hold it.

    A comment before each line of music has the numbers that options use.
    """
    from descant_engine import formats

    # An apostrophe is how ABC writes C6 and up, but its `octave` can say the same.
    octaves = max(0, max(pitch.octave for pitch in melody.spellings) - 5)
    plain = replace(melody, header=type(melody.header)(), accompaniment=None)
    plain = plain.with_pitches(melody.pitches - 12 * octaves).with_timeline(chords_inferred=False)
    lines, note, tied = [], 0, False
    width = min(shutil.get_terminal_size().columns, 100)
    for line in str(formats.render([plain], ".abc")).replace("'", "’").splitlines():
        if line.startswith("K:") and octaves:
            lines.append(f"{line} octave={octaves}")
        elif line.startswith("% phrase ends:"):
            label, _, times = line.partition(": ")
            lines += _wrapped(times, width, f"{label}: ", f"{label}: ")
        elif line.startswith("w:"):
            lines += _wrapped(line, width, "", "+:")
        elif re.match("[A-Z]:", line):
            lines += [line] * (line[0] not in "XT")
        elif line and not line.startswith("%"):
            first = note
            for tie in NOTE.findall(NOT_NOTES.sub("", line)):
                note, tied = note + (not tied), bool(tie)
            if note > first:
                bars = melody.bars.numbers(melody.onsets[[first, note - 1]]).tolist()
                lines.append(f"% {_span('bar', *bars)}, {_span('note', first + 1, note)}")
            lines += " \\\n".join(_wrapped(line, width - 2)).splitlines()
    return lines


def phrases(melody: "Melody") -> str:
    return "Phrases: notes " + ", ".join(f"{p.start + 1}-{p.stop}" for p in melody.phrases)


def _wrapped(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    """A terminal's own wrapping would break a field or a comment in two."""
    from rich.cells import cell_len

    lines = [first]
    for bar in re.split(r"(?<= \|) ", text):
        for word in [bar] if cell_len(first + bar) <= width else WORD.findall(bar):
            if lines[-1] not in (first, later) and cell_len(lines[-1] + word) > width:
                lines.append(later)
            lines[-1] += f"{word} "
    return [line.rstrip() for line in lines]


def _span(kind: str, first: int, last: int) -> str:
    return f"{kind} {first}" if first == last else f"{kind}s {first}-{last}"


def _listed(items: list[str], most: int = 12) -> str:
    return "; ".join(items[:most]) + f"; and {len(items) - most:,} more" * (len(items) > most)
