"""`surprise` and `suggest`: what a model makes of a melody."""

from typing import TYPE_CHECKING, Any

import click

from descant_tui.commands import surprise_table
from descant_tui.commands.options import model_option, one_of
from descant_tui.commands.readings import aligned, choices_from, reading_options
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell

if TYPE_CHECKING:
    from descant_engine.model.explanation import Suggestion
    from descant_engine.music import Melody


@descant.command()
@click.argument("melodies", metavar="[MELODY]...", nargs=-1)
@click.option(
    "--model", metavar="MODEL", help="Who listens.  [default: the model you have set, or listener]"
)
@click.option(
    "--rhythm",
    type=one_of("known", "unknown"),
    default="unknown",
    help="With 'known', pitches are predicted with all the rhythm and phrasing in view.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print one table of all the notes, as CSV.")
@click.option("--distributions", is_flag=True, help="Add every pitch's and IOI's probability.")
@reading_options
@click.pass_obj
def surprise(
    shell: Shell,
    /,
    melodies: tuple[str, ...],
    model: str | None,
    rhythm: str,
    as_csv: bool,
    distributions: bool,
    **options: Any,
) -> None:
    """Give the surprise of each note's pitch and timing, from only the notes before it.

    A MELODY may also be a folder, a corpus or a table of many. Each melody and its near copies
    are left out of the model's corpus first.
    """
    session = shell.session
    sketch = session.studio.book.current()
    chosen = model or (sketch.model if sketch else None)
    heard = session.models.surprises(
        melodies or [shell.melody], chosen, rhythm, choices_from(options)
    )
    heard = surprise_table.named_apart(heard)
    shell.end_progress()
    if shell.json:
        for each in heard:
            shell.reply(surprise_table.as_json(each, rhythm, distributions), str)
    elif as_csv or distributions:
        shell.write(surprise_table.as_csv(heard, distributions).rstrip("\n"))
    else:
        shell.write("\n\n".join(surprise_table.as_text(each, rhythm) for each in heard))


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
