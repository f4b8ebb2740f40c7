"""`analyse` and `appraise`: what ratings say, and what they predict."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from descant_tui.commands.options import PATH, one_of
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell, table

if TYPE_CHECKING:
    from rich.console import RenderableType

    from descant_sessions.studies import Appraisal


@descant.command()
@click.argument("source", metavar="STUDY|RATINGS.csv")
@click.option("--descriptors", type=PATH, metavar="CSV", help="A row for each rated stimulus.")
@click.option("--scale", help="The scale to analyse.  [default: success, or a file's first]")
@click.option(
    "--wilcoxon",
    type=one_of("signed-rank", "rank-sum"),
    default="signed-rank",
    help="The test between pairs. The paper's rank-sum test ignores that ratings are paired.",
)
@click.option("--synthetic", is_flag=True, help="Label a file's ratings as synthetic.")
@click.option("--all", "everything", is_flag=True, help="Print the long tables too.")
@click.option("--html", type=PATH, metavar="FILE", help="Also write a report with figures.")
@click.option("--force", is_flag=True, help="Overwrite the report.")
@click.pass_obj
def analyse(
    shell: Shell, /, source: str, everything: bool, html: Path | None, force: bool, **options: Any
) -> None:
    """Analyse a study's ratings, or a CSV file of ratings from elsewhere.

    The opening sentences claim only what holds for new judges and new melodies. The paper's own
    tests follow.

    A file needs the columns judge, stimulus and rating (1 to 7, empty if missing). It may have
    system, base, order_group, position, recognised, comment and scale.
    """
    from descant_engine.study.summary import summary

    studies = shell.session.studies
    analysis = studies.analyse(source, **options)
    if html:
        studies.write_report(analysis, html, force)

    def plain() -> "RenderableType":
        from rich.console import Group

        from descant_engine.study.tables import tables
        from descant_tui.analysis_view import laid_out, lead, notes

        shown = [each for each in tables(analysis) if everything or not each.detail]
        written = ["", f"Wrote {html}."] if html else []
        return Group(lead(analysis), *laid_out(shown), *notes(analysis), *written)

    shell.reply(summary(analysis) if shell.json else {}, plain)


@descant.command()
@click.argument("melodies", metavar="[MELODY]...", nargs=-1)
@click.option("--corpus", metavar="CORPUS", default="chorales", help="What to compare with.")
@click.option(
    "--by",
    type=one_of("paper", "ratings"),
    default="paper",
    help="Rank by the paper's weights, or by a regression on your own ratings.",
)
@click.pass_obj
def appraise(shell: Shell, melodies: tuple[str, ...], corpus: str, by: str) -> None:
    """Show a melody's descriptors, points lost and predicted rating, or rank several.

    With no MELODY, it appraises the current one.
    """
    ranked = shell.session.studies.rank(melodies or [shell.melody], corpus, by)
    predictor = ranked[0].predictor
    data = {
        "melodies": [
            {
                "name": each.melody.name,
                "found_key": str(each.found_key),
                "points_lost": each.points_lost,
                "predicted": each.predicted,
                "descriptors": [descriptor._asdict() for descriptor in each.descriptors],
            }
            for each in ranked
        ],
        "corpus_points_lost": ranked[0].corpus_points_lost,
        "predictor": predictor
        and {key: getattr(predictor, key) for key in ("melodies", "error", "baseline_error")},
    }

    def plain() -> "RenderableType":
        from rich.console import Group

        shown = _ranking(ranked) if len(ranked) > 1 else _descriptors(ranked[0])
        return Group(
            shown, "", *(ranked[0].remarks if len(ranked) == 1 else ranked[0].remarks[-1:])
        )

    shell.reply(data, plain)


def _descriptors(appraisal: "Appraisal") -> "RenderableType":
    rows = [
        [name.replace("_", " "), f"{value:.2f}", f"{usual:.2f}", f"{lost:.2f}" if lost else ""]
        for name, value, usual, lost in appraisal.descriptors
    ]
    return table(["Descriptor", "This melody", "Corpus mean", "Points lost"], rows)


def _ranking(ranked: list["Appraisal"]) -> "RenderableType":
    headings = ["Melody", "Key", "Points lost"] + ["Predicted"] * bool(ranked[0].predictor)
    rows = [
        [each.melody.name, each.found_key, f"{each.points_lost:.2f}", f"{each.predicted or 0:.1f}"]
        for each in ranked
    ]
    return table(headings, (row[: len(headings)] for row in rows))
