"""How melodies, and the decisions made in reading them, are asked for and shown."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import click

from descant_engine.wording import counted
from descant_tui.commands.options import bundle

if TYPE_CHECKING:
    from descant_engine.inference import Choices, Reading
    from descant_engine.music import Melody

SOURCES = {"file": "from the file", "inferred": "inferred", "you": "as you asked"}
OPTIONS = {"phrases": "phrase-ends"}

reading_options = bundle(
    click.option("--part", type=int, help="The part with the tune, counted from 1 at the top."),
    click.option("--key", help="The key, such as 'F# minor'."),
    click.option("--meter", help="The metre, such as 6/8."),
    click.option("--grid", help="Round times to note values: 1/16, or 1/8,1/12 to allow triplets."),
    click.option("--pickup", metavar="QUARTERS", help="The pickup's length; 0 for none."),
    click.option("--phrase-ends", metavar="NOTES", help="The notes that end phrases, as in 8,16."),
)


def choices_from(options: dict[str, Any]) -> "Choices":
    from descant_engine.inference import Choices

    return Choices.parse(**options)


def melody_json(melody: "Melody") -> dict[str, Any]:
    columns = melody.onsets, melody.durations, melody.pitches, melody.phrase_ends
    return {
        "name": melody.name,
        "key": str(melody.key),
        "meter": str(melody.meter),
        "tempo": melody.tempo,
        "notes": [
            {"onset": onset, "duration": duration, "pitch": pitch, "phrase_end": ends}
            for onset, duration, pitch, ends in zip(*(c.tolist() for c in columns), strict=True)
        ],
    }


def report_json(reading: "Reading") -> dict[str, Any]:
    return {
        "melody": reading.melody.name,
        **{subject: decision._asdict() for subject, decision in reading.decisions.items()},
        "parts": [{"name": name, "notes": notes} for name, notes in reading.parts],
        "remarks": list(reading.remarks),
    }


def in_full(reading: "Reading") -> str:
    """One melody: what was decided, and its notes by phrase."""
    melody = reading.melody
    facts = counted(len(melody), "note"), melody.key, melody.meter, f"♩ = {melody.tempo:g}"
    lines = [f"{melody.name}: {', '.join(map(str, facts))}"]
    decisions = [
        (
            subject,
            value,
            SOURCES[source]
            + f"; change with --{OPTIONS.get(subject, subject)}" * (source == "inferred"),
        )
        for subject, (value, source) in reading.decisions.items()
    ]
    lines += ["", *aligned(decisions), *reading.remarks] if decisions else []
    if len(reading.parts) > 1:
        parts = [(number, *part) for number, part in enumerate(reading.parts, 1)]
        lines += ["", *aligned([("Part", "Name", "Notes"), *parts])]
    bars = melody.bar_numbers
    phrases = [
        (f"{p.start + 1}-{p.stop}", bars[p.start], " ".join(_note(melody, note) for note in p))
        for p in melody.phrases
    ]
    return "\n".join(
        [*lines, "", *aligned([("Notes", "Bar", "Phrase (pitch:quarter notes)"), *phrases])]
    )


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
    """Each different remark once, with the first melody that it was made of."""
    named: dict[str, list[str]] = {}
    for reading in readings:
        for remark in reading.remarks:
            named.setdefault(remark, []).append(reading.melody.name)
    return [
        f"{first}{f' and {len(others):,} more' if others else ''}: {remark}"
        for remark, (first, *others) in named.items()
    ]


def aligned(rows: Sequence[Sequence[object]]) -> list[str]:
    """Columns of plain text. A styled table takes seconds over thousands of rows."""
    cells = [["".join(filter(str.isprintable, str(cell))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, [*widths[:-1], 0])).rstrip() for row in cells]


def _note(melody: "Melody", note: int) -> str:
    length = Fraction(float(melody.durations[note])).limit_denominator(96)
    return str(melody.key.spell(int(melody.pitches[note]))) + f":{length}" * (length != 1)
