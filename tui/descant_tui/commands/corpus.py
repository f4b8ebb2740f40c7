"""`corpus`: the collections of melodies that models learn from."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from descant_engine.wording import counted
from descant_tui.commands.readings import (
    choices_from,
    in_brief,
    reading_options,
    remarks_on,
    report_json,
)
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell, table

if TYPE_CHECKING:
    from descant_sessions.corpora import Addition

MOST_LISTED = 20


@descant.group()
def corpus() -> None:
    """Gather melodies for models to learn from. 'show CORPUS' lists one's melodies."""


@corpus.command()
@click.argument("name")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
@reading_options
@click.pass_obj
def add(shell: Shell, /, name: str, paths: tuple[str, ...], **options: Any) -> None:
    """Read files, folders and globs into a new or an existing corpus.

    A file that cannot be read is named, and the rest are added. To correct a reading, add that
    file again with options.
    """
    added = shell.session.corpora.add(name, paths, choices_from(options))
    readings = [(str(one.path), reading) for one in added.read for reading in one.readings]
    data = {
        "corpus": name,
        "melodies": len(readings),
        "notes": sum(len(reading.melody) for _, reading in readings),
        "replaced": added.replaced,
        "failed": [{"file": str(one.path), "reason": one.failure} for one in added.failed],
        "ignored": [str(path) for path in added.ignored],
        "report": [{"file": file, **report_json(reading)} for file, reading in readings],
    }
    shell.reply(data, lambda: _summary(added))
    for one in added.failed:
        shell.complain(f"Skipped {one.path}: {one.failure}")


@corpus.command("list")
@click.option("--essen", is_flag=True, help="List Essen's collections, each usable as a corpus.")
@click.pass_obj
def list_corpora(shell: Shell, essen: bool) -> None:
    """List the built-in corpora and your own."""
    found = shell.session.corpora.collections() if essen else shell.session.corpora.list()
    rows = [
        (one.name, f"{one.melodies:,}", "" if one.notes is None else f"{one.notes:,}", one.about)
        for one in found
    ]
    data = {"corpora": [asdict(one) for one in found]}
    headings = ["Corpus", "Melodies", "Notes", "About"]
    if essen:  # They all have one description, and their notes are not counted until they are read.
        shell.reply(data, lambda: table(headings[:2], (row[:2] for row in rows)))
    else:
        shell.reply(data, lambda: table(headings, rows))


@corpus.command()
@click.argument("corpus")
@click.argument("name")
@click.pass_obj
def rename(shell: Shell, corpus: str, name: str) -> None:
    """Give a corpus a new name."""
    shell.session.corpora.rename(corpus, name)
    shell.reply({"name": name}, lambda: f"Renamed {corpus} to {name}.")


@corpus.command()
@click.argument("corpus")
@click.argument("name")
@click.pass_obj
def remove(shell: Shell, corpus: str, name: str) -> None:
    """Take one melody out of a corpus."""
    shell.session.corpora.remove(corpus, name)
    shell.reply({"removed": name}, lambda: f"Removed {name} from {corpus}.")


@corpus.command()
@click.argument("corpus")
@click.pass_obj
def delete(shell: Shell, corpus: str) -> None:
    """Delete a corpus. Your files, and the models trained on it, are kept."""
    shell.session.corpora.delete(corpus)
    shell.reply({"deleted": corpus}, lambda: f"Deleted {corpus}.")


def _summary(added: "Addition") -> str:
    readings = [reading for one in added.read for reading in one.readings]
    melodies, files = counted(len(readings), "melody", "melodies"), counted(len(added.read), "file")
    lines = [f"Added {melodies} from {files} to {added.corpus}."]
    if added.replaced:
        lines.append(f"{added.replaced:,} took the place of an earlier reading of the same file.")
    if len(readings) <= MOST_LISTED:
        lines += ["", in_brief(readings)]
    else:
        if inferred := ", ".join(f"{what} for {count:,}" for what, count in added.inferred.items()):
            lines.append(f"Inferred: {inferred}.")
        remarks = remarks_on(readings)
        lines += remarks[:MOST_LISTED]
        if further := len(remarks[MOST_LISTED:]):
            lines.append(f"And {counted(further, 'rarer remark')}.")
        lines.append("--json lists every decision and remark; 'show FILE' explains one file.")
    if added.ignored:
        names = ", ".join(path.name for path in added.ignored[:MOST_LISTED])
        more = ", ..." * (len(added.ignored) > MOST_LISTED)
        lines.append(
            f"Left out {counted(len(added.ignored), 'file')} of other kinds: {names}{more}"
        )
    return "\n".join(lines)
