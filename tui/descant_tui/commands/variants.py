"""Commands for the current melody's tree of variants."""

from typing import TYPE_CHECKING

import click

from descant_tui.commands.chain import only_option
from descant_tui.commands.options import one_of
from descant_tui.commands.readings import aligned
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell
from descant_tui.commands.studio import notes_of

if TYPE_CHECKING:
    from descant_sessions.compositions import Composition

BATCH = 10


@descant.command()
@click.argument("count", type=click.IntRange(1), required=False)
@only_option
@click.option(
    "--rank",
    type=one_of("paper", "ratings"),
    help="Put the best first: by the points lost in the paper's terms, or by your own ratings.",
)
@click.pass_obj
def variants(shell: Shell, count: int | None, only: str | None, rank: str | None) -> None:
    """List the current melody's variants, or first compose COUNT more and open one.

    Each has its contour, the bars in which it differs from the one that it came from, and its bits
    a note by the current model.
    """
    from descant_tui import variant_text as text

    studio = shell.session.studio

    def tell(made: "list[Composition]") -> None:
        if count and count > 1 and not shell.json:
            shell.tell("\n".join(text.announcement(each, base) for each in made))

    if count or only:
        base = studio.melody
        studio.variants.make(count or 1, notes_of(shell, only or ""), tell)
    sketch = studio.sketch
    tree = studio.variants.ranked(sketch, rank) if rank else studio.variants.tree(sketch)
    for start in range(0, len(tree), BATCH):
        shell.session.progress("Measuring the variants", start, len(tree))
        outlined = [*map(studio.variants.outlined, tree[start : start + BATCH])]
        tree[start : start + BATCH] = studio.variants.measured(sketch, outlined)
    model = studio.advice.model(sketch).name
    figures = text.FIGURES[rank] + f" ({model})" * (rank is None)
    headings = " Variant", "Marks", "Contour", "Changed", figures, "Made by"
    rows = (
        (
            " ▸"[one.id == sketch.variant] + text.branch(one) + one.name,
            text.marks(one),
            text.sparkline(one.contour, 12),
            text.bar_list(one.changed_bars, 12),
            text.figure(one),
            text.maker(one),
        )
        for one in tree
    )
    shell.reply(
        {
            "current": sketch.melody.name,
            "bits_model": model,
            "variants": [one._asdict() for one in tree],
        },
        lambda: "\n".join(aligned([headings, *rows])),
    )


@descant.command()
@click.pass_obj
def keep(shell: Shell) -> None:
    """Save the current melody, as it now is, among its variants."""
    name = shell.session.studio.variants.keep()
    shell.reply({"name": name}, lambda: f"Kept as {name}.")


@descant.command()
@click.argument("melody", required=False)
@click.option("--off", is_flag=True, help="Take the star away.")
@click.pass_obj
def star(shell: Shell, melody: str | None, off: bool) -> None:
    """Star a saved melody, or keep and star the current one."""
    name, starred = shell.session.studio.variants.star(melody, not off)
    done = "Starred" if starred else "Unstarred"
    shell.reply({"name": name, "starred": starred}, lambda: f"{done} {name}.")
