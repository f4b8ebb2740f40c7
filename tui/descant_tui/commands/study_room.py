"""`study ...`: one loudspeaker, a roomful of judges, and one person typing."""

from pathlib import Path

import click

from descant_tui.commands.options import PATH, force_option
from descant_tui.commands.shell import Shell
from descant_tui.commands.study import study, study_argument


@study.command()
@study_argument
@click.argument("file", type=PATH, metavar="FILE.html")
@force_option
@click.pass_obj
def sheet(shell: Shell, name: str, file: Path, force: bool) -> None:
    """Write an answer sheet, to print from a browser for each judge in a room."""
    shell.session.studies.write_answer_sheet(name, file, force)
    shell.reply({"file": str(file)}, lambda: f"Wrote {file}. Print a copy for each judge.")


@study.command("play")
@study_argument
@click.argument("melodies", metavar="[NUMBER]...", type=int, nargs=-1)
@click.option("--gap", type=click.FloatRange(0, 600), default=8, help="Seconds between melodies.")
@click.pass_obj
def play_(shell: Shell, name: str, melodies: tuple[int, ...], gap: float) -> None:
    """Play the practice and then every melody once to a room, or only those numbered."""
    session = shell.session
    room = session.studies.room(name)
    session.sound.require_audible()
    room.play_through(session.progress, melodies, gap)
    shell.reply(
        {"played": [*(melodies or room.melodies)]},
        lambda: f"{room.playing} was the last. 'study enter' takes the ratings.",
    )


@study.command()
@study_argument
@click.argument("ratings", nargs=-1, required=True)
@click.option("--judge", help="The ratings are this judge's sheet, from top to bottom.")
@click.option("--melody", type=int, metavar="NUMBER", help="They are everyone's for this melody.")
@click.option("--force", is_flag=True, help="Replace ratings that were entered before.")
@click.pass_obj
def enter(
    shell: Shell,
    name: str,
    ratings: tuple[str, ...],
    judge: str | None,
    melody: int | None,
    force: bool,
) -> None:
    """Type in a room's ratings: one judge's sheet, or everyone's for one melody.

    RATINGS are digits, with a full stop for a missing one and spaces where you like: 54623 71.45.
    Leave out the practice. With --melody, go round the room in the same order each time.
    """
    if (judge is None) == (melody is None):
        raise click.UsageError("Give either --judge or --melody.")
    room, text = shell.session.studies.room(name), " ".join(ratings)
    if melody is None:
        judge = room.enter_sheet(judge or "", text, force)
        slots, what = room.sheet(judge), f"{judge}'s sheet"
    else:
        room.enter_poll(melody, text, force)
        slots, what = room.poll(melody), f"melody {melody}"
    entered = sum(slot in room.ratings for slot in slots)
    shell.reply(
        {"ratings": entered, "missing": len(slots) - entered, "judges": room.judges},
        lambda: f"Entered {what}: {entered} of {len(slots)}. Judges so far: {len(room.judges)}.",
    )
