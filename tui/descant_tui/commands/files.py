"""`show`, `export` and `saved`: looking at melodies, writing them out, and keeping them."""

import json
from pathlib import Path
from typing import Any

import click

from descant_engine.wording import counted
from descant_tui.commands.melody_json import melody_json
from descant_tui.commands.options import PATH, force_option, one_of
from descant_tui.commands.readings import (
    aligned,
    choices_from,
    in_brief,
    in_full,
    reading_options,
    report_json,
)
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell
from descant_tui.commands.sound import pattern_option
from descant_tui.variant_text import when

FORMATS = {
    "midi": ".mid",
    "musicxml": ".musicxml",
    "abc": ".abc",
    "kern": ".krn",
    "csv": ".csv",
    "svg": ".svg",
}


@descant.command()
@click.argument("melody", required=False)
@reading_options
@click.option("--save", metavar="NAME", help="Keep the melody, as it was read, under this name.")
@click.pass_obj
def show(shell: Shell, /, melody: str | None, save: str | None, **options: Any) -> None:
    """Show a melody with its chords and words, and what was decided or dropped in reading it.

    MELODY is a file, FILE#2 for one of its tunes, corpus/name, a whole corpus, a saved name, or a
    tune typed in ABC ('K:G GABc|d4') or tinyNotation ('3/4 c4 d8 e f#4'). With none, it shows the
    current melody.
    """
    from descant_engine.inference import Reading

    melodies, choices = shell.session.melodies, choices_from(options)
    if melody or save or any(options.values()):
        name = melody or shell.session.studio.variants.keep()
        readings = [melodies.keep(name, save, choices)] if save else melodies.read(name, choices)
    else:
        readings = [Reading(shell.melody)]
    data = {}
    if shell.json:
        data["melodies"] = [melody_json(reading.melody) for reading in readings]
        data["report"] = [report_json(reading) for reading in readings]
    shell.reply(data, lambda: in_full(readings[0]) if len(readings) == 1 else in_brief(readings))


@descant.command()
@click.argument("melody", nargs=-1)
@click.argument("file", type=PATH)
@click.option(
    "--format",
    "kind",
    type=one_of(*FORMATS),
    help="Make FILE a folder, with a file for each melody.",
)
@click.option(
    "--accompany",
    type=one_of("original", "chords", "choir", "none"),
    help="Add the parts that the melody came with, a part that plays its chords, or alto, tenor and"
    " bass. 'none' leaves out a descant's tune.",
)
@pattern_option
@force_option
@reading_options
@click.pass_obj
def export(
    shell: Shell,
    /,
    melody: tuple[str, ...],
    file: Path,
    kind: str | None,
    accompany: str | None,
    pattern: str | None,
    force: bool,
    **options: Any,
) -> None:
    """Write melodies, or whole corpora, for other programs.

    FILE ends in .mid, .musicxml, .abc, .krn, .csv or .svg. Only ABC and CSV hold many melodies.
    With no MELODY, it writes the current one. Chords are found for
    an accompaniment that needs them.
    """
    if pattern and accompany != "chords":
        raise click.UsageError("--pattern goes with --accompany chords.")
    remarks: list[str] = []
    written = shell.session.melodies.export(
        melody or shell.melody,
        file,
        force,
        choices_from(options),
        kind and FORMATS[kind],
        accompany,
        pattern,
        remarks.append,
    )
    where = str(written[0]) if len(written) == 1 else f"{counted(len(written), 'file')} in {file}"
    shell.reply(
        {"files": [str(path) for path in written], "remarks": remarks},
        lambda: "\n".join([f"Wrote {where}", *remarks]),
    )


@descant.group()
def saved() -> None:
    """List, search, rename, star or delete the melodies kept in this session."""


@saved.command("list")
@click.option("--starred", is_flag=True, help="Only those with a star.")
@click.option(
    "--find",
    "words",
    metavar="WORDS",
    help="Only those with these words in their name, title, key, metre, model or date.",
)
@click.pass_obj
def list_saved(shell: Shell, starred: bool, words: str | None) -> None:
    """List the saved melodies by piece, newest first. In JSON, they are one list, oldest first."""
    melodies = shell.session.melodies
    pieces = [piece.narrowed(words or "", starred) for piece in melodies.pieces()]
    piece_of = {one.name: piece.name for piece in pieces for one in piece.versions}
    found = [
        {"name": one.name, "starred": one.starred, "parent": one.parent}
        | {fact: origin.get(fact) for fact in ("base", "model", "seed")}
        | {
            "piece": piece_of[one.name],
            "created": one.created and one.created.astimezone().isoformat(timespec="seconds"),
        }
        for one in (melodies.list() if shell.json else ())
        if one.name in piece_of
        for origin in [one.origin]
    ]
    rows = [
        (
            piece.name * (not place),
            one.name,
            "★" * one.starred,
            when(one.created),
            one.key,
            one.meter,
            one.model,
        )
        for piece in pieces
        for place, one in enumerate(piece.versions)
    ]
    lines = aligned([("Piece", "Melody", "Star", "Saved", "Key", "Metre", "Model"), *rows])
    none = "Nothing fits." if pieces else "There are none yet."
    shell.reply({"melodies": found}, lambda: "\n".join(lines) if rows else none)


@saved.command()
@click.argument("melody")
@click.pass_obj
def origin(shell: Shell, melody: str) -> None:
    """Show the model, base, settings and seed that made a melody."""
    facts = shell.session.melodies.origin(melody)
    rows = [(name, json.dumps(fact, ensure_ascii=False).strip('"')) for name, fact in facts.items()]
    shell.reply({"origin": facts}, lambda: "\n".join(aligned(rows)) or "Nothing is recorded.")


@saved.command()
@click.argument("melody")
@click.argument("name")
@click.pass_obj
def rename(shell: Shell, melody: str, name: str) -> None:
    """Give a saved melody a new name."""
    shell.session.melodies.rename(melody, name)
    shell.reply({"name": name}, lambda: f"Renamed {melody} to {name}.")


@saved.command()
@click.argument("melody")
@click.option("--off", is_flag=True, help="Take the star away.")
@click.pass_obj
def star(shell: Shell, melody: str, off: bool) -> None:
    """Mark a saved melody as a favourite."""
    shell.session.melodies.star(melody, not off)
    news = f"{'Unstarred' if off else 'Starred'} {melody}."
    shell.reply({"name": melody, "starred": not off}, lambda: news)


@saved.command()
@click.argument("melody")
@click.pass_obj
def delete(shell: Shell, melody: str) -> None:
    """Delete a saved melody. Its variants are kept."""
    shell.session.melodies.delete(melody)
    shell.reply({"deleted": melody}, lambda: f"Deleted {melody}.")
