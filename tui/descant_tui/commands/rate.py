"""`rate`: one melody at a keystroke, or a whole study as a judge."""

import shlex

import click

from descant_engine.errors import DescantError
from descant_tui.commands.options import one_of
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell


@descant.command()
@click.argument("what", metavar="STUDY|FILE|MELODY")
@click.argument("rating", type=int, required=False)
@click.option("--comment", default="", help="With a rating: why.")
@click.option("--judge", help="With a study: sign this judge in.")
@click.option(
    "--group",
    type=one_of("forward", "reverse"),
    help="With a counterbalanced study: the order for new judges.  [default: the less used]",
)
@click.option("--room", is_flag=True, help="Play a study to a room, and type everyone's ratings.")
@click.pass_obj
def rate(
    shell: Shell,
    what: str,
    rating: int | None,
    comment: str,
    judge: str | None,
    group: str | None,
    room: bool,
) -> None:
    """Judge a study or a study file, blind; or give one melody a RATING from 1 to 7."""
    studies = shell.session.studies
    if rating is not None:
        if judge or group or room:
            raise click.UsageError(
                "--judge, --group and --room are for a study, not for one melody."
            )
        studies.rate(what, rating, comment)
        shell.reply({"melody": what, "rating": rating}, lambda: f"Rated {what}: {rating} of 7.")
        return
    if room and (judge or group):
        raise click.UsageError("A room has one order and many judges: drop --judge and --group.")
    if shell.nested:
        raise DescantError(
            "Give a melody and a rating from 1 to 7. A study is judged on the Rate screen,"
            " or with 'descant rate' in the shell."
        )
    from descant_tui.launch import launch
    from descant_tui.screens.rate.kiosk import Kiosk

    study = studies.open(what)
    if judge:
        shell.session.studies.sit(
            study.name, judge, group
        )  # Any refusal is best read in the shell.
    if status := launch(shell, lambda session: Kiosk(session, study, judge, group, room)):
        raise click.exceptions.Exit(status)
    if study.kind == "copy":
        command = f"descant study hand-in {shlex.quote(study.name)} ratings.json"
        shell.reply({"study": study.name}, lambda: f"To save your ratings in a file: {command}")
