"""`study ...`: moving a study and its ratings between laptops, and out to other programs."""

from dataclasses import asdict
from pathlib import Path

import click

from descant_tui.commands.options import PATH, force_option, one_of
from descant_tui.commands.shell import Shell
from descant_tui.commands.study import study, study_argument


@study.command()
@study_argument
@click.argument("file", type=PATH)
@force_option
@click.pass_obj
def share(shell: Shell, name: str, file: Path, force: bool) -> None:
    """Write a study file for judges on other laptops. It names no melody's origin."""
    shell.session.studies.share(name, file, force)
    shell.reply({"file": str(file)}, lambda: f"Wrote {file}. Judges open it with 'descant rate'.")


@study.command("hand-in")
@study_argument
@click.argument("file", type=PATH)
@force_option
@click.pass_obj
def hand_in(shell: Shell, name: str, file: Path, force: bool) -> None:
    """Write this laptop's ratings, to send to the study's maker."""
    shell.session.studies.hand_in(name, file, force)
    shell.reply({"file": str(file)}, lambda: f"Wrote {file}. Send it to whoever made the study.")


@study.command()
@click.argument("files", type=PATH, nargs=-1, required=True)
@click.pass_obj
def merge(shell: Shell, files: tuple[Path, ...]) -> None:
    """Add the ratings that judges have handed in. Merging a file again adds nothing twice."""
    merged = shell.session.studies.merge(files)
    shell.reply(asdict(merged), lambda: str(merged))


@study.command()
@study_argument
@click.argument("file", type=PATH, metavar="FILE.csv")
@force_option
@click.pass_obj
def export(shell: Shell, name: str, file: Path, force: bool) -> None:
    """Write a CSV file with one row for each rating."""
    shell.session.studies.export_ratings(name, file, force)
    shell.reply({"file": str(file)}, lambda: f"Wrote {file}.")


@study.command()
@study_argument
@click.argument("folder", type=PATH)
@click.option("--format", "form", type=one_of("midi", "wav"), default="midi", help="What to write.")
@force_option
@click.pass_obj
def stimuli(shell: Shell, name: str, folder: Path, form: str, force: bool) -> None:
    """Write the melodies as MIDI or WAV, under their blind names."""
    paths = shell.session.studies.export_stimuli(name, folder, form, force)
    shell.reply({"files": [*map(str, paths)]}, lambda: f"Wrote {len(paths)} files to {folder}.")
