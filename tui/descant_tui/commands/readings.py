"""How melodies, and the decisions made in reading them, are asked for and shown."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from descant_engine.errors import DescantError
from descant_engine.wording import counted
from descant_tui.commands.melody_text import about, in_bars, phrases
from descant_tui.commands.options import bundle

if TYPE_CHECKING:
    from descant_engine.inference import Choices, Reading

SOURCES = {"file": "from the file", "inferred": "inferred", "you": "as you asked"}
OPTIONS = {"phrases": "--phrase-ends", "chords": "the chords command"}

reading_options = bundle(
    click.option("--part", type=int, help="The part with the tune, counted from 1 at the top."),
    click.option("--key", help="The key, such as 'F# minor' or 'E dorian'."),
    click.option("--meter", help="The metre, such as 6/8."),
    click.option("--grid", help="Round times to note values: 1/16, or 1/8,1/12 to allow triplets."),
    click.option("--pickup", metavar="QUARTERS", help="The pickup's length; 0 for none."),
    click.option("--phrase-ends", metavar="NOTES", help="The notes that end phrases, as in 8,16."),
)


def choices_from(options: dict[str, Any]) -> "Choices":
    from descant_engine.inference import Choices

    return Choices.parse(**options)


def report_json(reading: "Reading") -> dict[str, Any]:
    return {
        "melody": reading.melody.name,
        **{subject: decision._asdict() for subject, decision in reading.decisions.items()},
        "parts": [{"name": name, "notes": notes} for name, notes in reading.parts],
        "remarks": list(reading.remarks),
    }


def in_full(reading: "Reading") -> str:
    """One melody: what its piece says, what was decided or dropped, and its notes."""
    melody = reading.melody
    facts = counted(len(melody), "note"), melody.key, melody.meter, f"♩ = {melody.tempo:g}"
    lines = [f"{melody.name}: {', '.join(map(str, facts))}"]
    decisions = [
        (
            subject,
            value,
            SOURCES[source]
            + f"; change with {OPTIONS.get(subject, f'--{subject}')}" * (source == "inferred"),
        )
        for subject, (value, source) in reading.decisions.items()
    ]
    parts = [("Part", "Name", "Notes"), *((n, *part) for n, part in enumerate(reading.parts, 1))]
    blocks = [
        lines + aligned(about(melody)),
        aligned(decisions) + list(reading.remarks),
        aligned(parts) if len(reading.parts) > 1 else [],
    ]
    try:
        blocks.append(in_bars(melody))
    except DescantError as error:
        blocks.append([str(error)])
    inferred = ["The chords are inferred."] * melody.timeline.chords_inferred
    blocks += [[phrases(melody), *inferred], aligned([(line,) for line in melody.header.verses])]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def in_brief(readings: Sequence["Reading"]) -> str:
    """Many melodies, a line each."""

    def cell(reading: "Reading", subject: str, value: object) -> str:
        decision = reading.decisions.get(subject)
        return f"{value}{'*' * bool(decision and decision.source == 'inferred')}"

    rows = [
        (
            r.melody.name,
            len(r.melody),
            cell(r, "key", r.melody.key),
            cell(r, "meter", r.melody.meter),
            cell(r, "phrases", len(r.melody.phrases)),
            cell(r, "part", r.decisions["part"].value.partition(" (")[0])
            if len(r.parts) > 1
            else "",
        )
        for r in readings
    ]
    headings = "Melody", "Notes", "Key", "Metre", "Phrases", "Part" * any(row[-1] for row in rows)
    lines = aligned([headings, *rows])
    if any(str(cell).endswith("*") for row in rows for cell in row[2:]):
        lines.append("* inferred")
    return "\n".join(lines + remarks_on(readings))


def remarks_on(readings: Sequence["Reading"]) -> list[str]:
    """Each kind of remark once, the commonest first. Counts that end them are summed."""
    names: dict[str, list[str]] = defaultdict(list)
    totals: Counter[str] = Counter()
    for reading in readings:
        for remark in chain.from_iterable(map(_itemised, reading.remarks)):
            kind, count = remark, 0
            if found := re.fullmatch(r"(.*): (\d[\d,]*)\.", remark):
                kind, count = found[1], int(found[2].replace(",", ""))
            names[kind].append(reading.melody.name)
            totals[kind] += count
    return [
        f"{first}{f' and {len(others):,} more' if others else ''}: {kind}"
        + f": {totals[kind]:,}." * bool(totals[kind])
        for kind, (first, *others) in sorted(names.items(), key=lambda item: -len(item[1]))
    ]


def _itemised(remark: str) -> list[str]:
    """Each file lists what it lost in one remark, and a corpus counts each of those things."""
    listed = re.fullmatch(r"Left out: (.*)\.", remark)
    items = re.split(r"(?<!\.), ", listed[1]) if listed else []
    return [f"Left out: {item}." for item in items] or [remark]


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """Columns of plain text. A styled table takes seconds over thousands of rows."""
    cells = [["".join(filter(str.isprintable, str(cell))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    kept = [[cell.ljust(w) for cell, w in zip(row, widths, strict=True) if w] for row in cells]
    return ["  ".join(row).rstrip() for row in kept]
