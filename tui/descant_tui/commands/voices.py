"""Finding the line that a listener follows, and working with it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from descant_engine.voices import parameters
from descant_tui.commands.options import PATH, bundle, one_of
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell, table

if TYPE_CHECKING:
    from rich.console import RenderableType

    from descant_engine.voices.analysis import VoiceAnalysis
    from descant_engine.voices.labels import Accuracy, Labels
    from descant_sessions.voices import Piece

complexity_options = bundle(
    click.option(
        "--measure",
        metavar="|".join(parameters.MEASURES),
        help="What makes a voice complex: the entropy of pitch class (C), interval (I), duration"
        f" (D) or several, compressed size, or surprise.  [default: {parameters.MEASURE}]",
    ),
    click.option(
        "--window",
        type=float,
        metavar="SECONDS",
        help=f"How much music is measured at a time.  [default: {parameters.WINDOW:g}]",
    ),
)
analysis_options = bundle(
    click.option(
        "--method",
        type=one_of(*parameters.METHODS),
        help="How to find the melody.  [default: learned; entropy with --measure or --window]",
    ),
    complexity_options,
)
source_argument = click.argument("source", metavar="FILE")
notes_option = click.option(
    "--notes", metavar="NOTES", help="Only these, as in 1-4,12,last or 'bars 1-8'."
)


@descant.command()
@click.argument("sources", metavar="FILE...", nargs=-1, required=True)
@analysis_options
@click.pass_obj
def voices(shell: Shell, /, sources: tuple[str, ...], **options: Any) -> None:
    """Find the line that a listener follows in a score.

    A FILE is a score, a labelled table, or a four-part chorale such as chorales/bwv359. If it has
    labels or marks, the foreground is scored against them. A part
    with several voices, such as a piano's, has a row for each. See also: foreground.
    """
    for done, source in enumerate(sources):
        shell.session.progress("Analysing", done, len(sources))
        _describe(shell, source, *_analyse(shell, source, **options))


@descant.group()
def foreground() -> None:
    """Mark, score, export or keep a score's melody line."""


@foreground.command("table")
@source_argument
@click.option("--all", "every", is_flag=True, help="Add the compression and surprise measures.")
@click.pass_obj
def paper_table(shell: Shell, source: str, every: bool) -> None:
    """Print the paper's Table 2 for a labelled or marked piece."""
    measures = list(parameters.MEASURES if every else parameters.PAPER_MEASURES)
    cells = shell.session.voices.table(source, measures)
    rows = [{"window": w, "measure": m, **cell._asdict()} for (w, m), cell in cells.items()]
    shell.reply({"file": source, "table": rows}, lambda: accuracy_table(cells))


@foreground.command()
@source_argument
@click.option("--part", type=int, help="The part that has the melody.")
@click.option(
    "--voice", type=int, help="Its voice, from the top.  [default: each chord's top note]"
)
@notes_option
@click.option("--clear", is_flag=True, help="Take marks away; in every part, without --part.")
@click.pass_obj
def mark(
    shell: Shell, source: str, part: int | None, voice: int | None, notes: str | None, clear: bool
) -> None:
    """Mark notes as melody. The session keeps the marks."""
    if part is None and not clear:
        raise click.UsageError("Say which part has the melody, as in --part 1.")
    actions = shell.session.voices
    piece = actions.open(source)
    chosen = actions.choose(piece, part, notes, voice, whole_chords=clear)
    count = int(actions.mark(piece, chosen, not clear).melody.sum())
    shell.reply({"file": source, "marked": count}, lambda: f"Notes marked as melody: {count:,}.")


@foreground.command()
@source_argument
@click.argument("output", type=PATH)
@analysis_options
@click.option("--marks", is_flag=True, help="Write the marks instead, as a labelled table.")
@click.option("--force", is_flag=True, help="Overwrite OUTPUT.")
@click.pass_obj
def export(
    shell: Shell, /, source: str, output: Path, marks: bool, force: bool, **options: Any
) -> None:
    """Write the curves, a plot or the foreground to a file.

    OUTPUT's ending says which: .csv for the curves, .png, .svg or .pdf for a plot, and .mid for
    the foreground.
    """
    if marks:
        shell.session.voices.export_marks(source, output, force)
    else:
        shell.session.voices.export(_analyse(shell, source, **options)[1], output, force)
    shell.reply({"written": str(output)}, lambda: f"Wrote {output}.")


@foreground.command()
@source_argument
@analysis_options
@notes_option
@click.pass_obj
def keep(shell: Shell, /, source: str, notes: str | None, **options: Any) -> None:
    """Save the foreground as a melody to compose from."""
    melody = shell.session.voices.keep(*_analyse(shell, source, **options), notes)
    shell.reply(
        {"name": melody.name, "notes": len(melody)},
        lambda: f"Saved {melody.name}: {len(melody):,} notes.",
    )


@foreground.command()
@click.argument("melody")
@click.option("--base", help="Whose place it takes. A saved variant knows its own base.")
@complexity_options
@click.pass_obj
def check(shell: Shell, /, melody: str, base: str | None, **options: Any) -> None:
    """See whether a variant still leads among its base's other voices."""
    arrangement = shell.session.voices.among_voices(melody, base, **_given(options))
    standings = [one._asdict() | {"leads": one.leads} for one in arrangement.standings]
    shell.reply(
        {"score": arrangement.score.name, "standings": standings}, lambda: arrangement.verdict
    )


def accuracy_table(cells: Mapping[tuple[float, str], "Accuracy"]) -> "RenderableType":
    """Laid out as in the paper, with a star at each window's best F."""
    measures = list(dict.fromkeys(measure for _, measure in cells))
    rows = []
    for window in parameters.PAPER_WINDOWS:
        row = [cells[window, measure] for measure in measures]
        best = max(cell.f for cell in row)
        rows += [
            [f"{window:g} s R", *(f"{cell.recall:.2f}" for cell in row)],
            ["    P", *(f"{cell.precision:.2f}" for cell in row)],
            ["    F", *(f"{cell.f:.2f}" + "*" * (0 < cell.f == best) for cell in row)],
        ]
    return table(["", *measures], rows)


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _analyse(shell: Shell, source: str, **options: Any) -> tuple["Piece", "VoiceAnalysis"]:
    # A measure or a window would change nothing in the learned method's foreground.
    if given := _given(options):
        given.setdefault("method", "entropy")
    piece = shell.session.voices.open(source)
    return piece, shell.session.voices.analyse(piece, **given)


def _describe(shell: Shell, source: str, piece: "Piece", analysis: "VoiceAnalysis") -> None:
    notes, labels = analysis.notes, shell.session.voices.marks(piece)
    order, voices = notes.in_order(analysis.foreground), notes.separation
    parts, ranks, shares, bits = voices.parts, voices.ranks, analysis.shares, analysis.mean_bits
    data = {
        "file": source,
        "method": analysis.method,
        "measure": analysis.measure,
        "window": analysis.window,
        "parts": [
            {"name": name, "share": shares[parts == n].sum(), "bits": bits[parts == n].max()}
            for n, name in enumerate(voices.part_names)
        ],
        "voices": _records(part=parts + 1, voice=ranks + 1, share=shares, bits=bits),
        "foreground": _records(
            part=parts[notes.parts[order]] + 1,
            **({"voice": ranks[notes.parts[order]] + 1} if ranks.any() else {}),
            onset=notes.onsets[order],
            duration=notes.durations[order],
            pitch=notes.pitches[order],
        ),
        **{kind: one._asdict() for kind, one in _accuracies(labels, analysis).items()},
    }
    shell.reply(data, lambda: _summary(analysis, labels))


def _records(**columns: Any) -> list[dict[str, float]]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _accuracies(labels: "Labels", analysis: "VoiceAnalysis") -> dict[str, "Accuracy"]:
    kinds = ("strict", labels.melody, labels.strict), ("tolerant", labels.doubles, labels.tolerant)
    return {kind: judge(analysis.foreground) for kind, marks, judge in kinds if marks.any()}


def _summary(analysis: "VoiceAnalysis", labels: "Labels") -> "RenderableType":
    from rich.console import Group

    notes = analysis.notes
    columns = notes.separation.numbers, notes.names, analysis.shares, analysis.mean_bits
    rows = [
        (number, name, f"{bits:.2f}", f"{share:4.0%} {'█' * round(20 * share)}")
        if line
        else (number, name, "silent", "")
        for line, number, name, share, bits in zip(notes.score.parts, *columns, strict=True)
    ]
    bits = f"bits ({analysis.measure}, {analysis.window:g} s)"
    return Group(
        f"{notes.score.name}: {analysis.foreground.sum():,} of {len(notes):,} notes are"
        f" foreground (method: {analysis.method}).",
        table(["", "part", bits, "foreground"], rows),
        *(
            f"Against {labels.extent}, {kind}: {accuracy}"
            for kind, accuracy in _accuracies(labels, analysis).items()
        ),
    )
