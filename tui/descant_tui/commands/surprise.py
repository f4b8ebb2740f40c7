"""`surprise` and `suggest`: what a model makes of a melody."""

from typing import TYPE_CHECKING, Any

import click

from descant_tui.commands.options import model_option
from descant_tui.commands.readings import aligned, choices_from, reading_options
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_engine.model.explanation import Suggestion
    from descant_engine.model.prediction import Prediction
    from descant_engine.music import Melody

COLUMNS = "note", "bar", "beat", "onset", "pitch", "probability", "information_content", "entropy"


@descant.command()
@click.argument("melody", required=False)
@model_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@reading_options
@click.pass_obj
def surprise(
    shell: Shell, /, melody: str | None, model: str | None, as_csv: bool, **options: Any
) -> None:
    """Give each note's probability, information content and entropy.

    A melody that is in the model's corpus is left out of it first.
    """
    from descant_engine.formats.spreadsheet import format_sheet

    session = shell.session
    tune = session.melodies.find(melody or shell.melody, choices_from(options))
    heard = session.models.surprise(tune, model)
    columns = tune.onsets, tune.pitches, heard.probabilities, heard.bits, heard.entropies
    notes = zip(*(column.tolist() for column in columns), strict=True)
    rows = [(index + 1, *tune.place(index), *note) for index, note in enumerate(notes)]
    if as_csv and not shell.json:
        shell.end_progress()
        shell.write(format_sheet(COLUMNS, rows).rstrip())
        return
    shell.reply(
        {"melody": tune.name, "bits_per_note": heard.bits_per_note}
        | {"notes": [dict(zip(COLUMNS, row, strict=True)) for row in rows]},
        lambda: _table(heard, rows),
    )


def _table(heard: "Prediction", rows: list[tuple[Any, ...]]) -> str:
    spellings = heard.melody.spellings
    cells = [
        (
            note,
            bar,
            f"{beat:.3g}",
            spellings[note - 1],
            f"{p:.3f}",
            f"{entropy:.2f}",
            f"{bits:.2f} " + "▇" * min(round(2 * bits), 24),
        )
        for note, bar, beat, _, pitch, p, bits, entropy in rows
    ]
    headings = "Note", "Bar", "Beat", "Pitch", "Probability", "Entropy", "Information (bits)"
    summary = f"{heard.melody.name}: {heard.bits_per_note:.3f} bits a note."
    return "\n".join([*aligned([headings, *cells]), "", summary])


@descant.command()
@click.argument("melody", required=False)
@model_option
@click.option(
    "--note", "notes", metavar="NOTES", help="As in 14, or 'bar 3'.  [default: the three oddest]"
)
@click.option("--top", type=click.IntRange(1), default=3, help="How many alternatives to give.")
@reading_options
@click.pass_obj
def suggest(
    shell: Shell,
    /,
    melody: str | None,
    model: str | None,
    notes: str | None,
    top: int,
    **options: Any,
) -> None:
    """Show a melody's oddest notes, why they are odd, and what the style would do there."""
    from descant_engine.music.selection import parse_notes

    tune = shell.session.melodies.find(melody or shell.melody, choices_from(options))
    found = shell.session.models.suggest(tune, parse_notes(notes, tune) if notes else None, model)
    described = [
        dict(zip(("bar", "beat"), tune.place(each.note), strict=True))
        | {"note": each.note + 1, "context": each.context, **vars(each.written)}
        | {"alternatives": [vars(other) for other in each.alternatives[:top]]}
        for each in found
    ]
    shell.reply(
        {"melody": tune.name, "notes": described},
        lambda: "\n\n".join(_advice(tune, each, top) for each in found),
    )


def _advice(melody: "Melody", suggestion: "Suggestion", top: int) -> str:
    bar, beat = melody.place(suggestion.note)
    others = [each for each in suggestion.alternatives[:top] if each != suggestion.written]
    rows = [
        (
            f"  {label}",
            melody.spell(suggestion.note, each.pitch),
            f"{each.probability:6.1%}",
            each.why,
        )
        for label, each in [("written", suggestion.written), *(("or", each) for each in others)]
    ]
    heading = f"Note {suggestion.note + 1}, bar {bar}, beat {beat:.3g}"
    return "\n".join([heading, *aligned(rows), f"  {suggestion.context}"])
