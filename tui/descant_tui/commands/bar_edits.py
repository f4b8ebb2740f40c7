"""Commands that work on whole bars of the current melody, and `review`."""

from typing import TYPE_CHECKING

import click

from descant_tui.commands.options import one_of
from descant_tui.commands.root import descant
from descant_tui.commands.shell import Shell
from descant_tui.commands.studio import answer, quarters_of

if TYPE_CHECKING:
    from descant_engine.music.excerpt import Excerpt

bars_argument = click.argument("which", metavar="BARS")
bar_argument = click.argument("bar", type=click.IntRange(0, 10**9))


def _wrote(shell: Shell, excerpt: "Excerpt") -> None:
    answer(shell, f"Wrote {excerpt}.")


@descant.group()
def bars() -> None:
    """Copy, paste, insert, delete and repeat bars of the current melody.

    BARS is 5, 5-8 or 9-last, and a pickup is bar 0. Chords, words, keys, repeat signs, locks and
    other parts go with their bars.
    """


@bars.command()
@bars_argument
@click.pass_obj
def copy(shell: Shell, which: str) -> None:
    """Copy some bars, to paste in this melody or another."""
    answer(shell, f"Copied {shell.session.studio.bars.copy(which)}.")


@bars.command()
@bar_argument
@click.option("--insert", is_flag=True, help="Put them before BAR, and replace nothing.")
@click.pass_obj
def paste(shell: Shell, bar: int, insert: bool) -> None:
    """Write the copied bars over those from BAR on, which keep their words."""
    _wrote(shell, shell.session.studio.bars.paste(bar, insert))


@bars.command()
@bar_argument
@click.option("--count", default=1, help="How many.")
@click.pass_obj
def insert(shell: Shell, bar: int, count: int) -> None:
    """Put new bars before BAR, each with one held note."""
    _wrote(shell, shell.session.studio.bars.insert(bar, count))


@bars.command()
@bars_argument
@click.pass_obj
def delete(shell: Shell, which: str) -> None:
    """Take some bars out, and close the gap."""
    shell.session.studio.bars.delete(which)
    answer(shell, "Deleted.")


@bars.command()
@bars_argument
@click.option("--steps", default=0, help="Of the scale: 1 is a step higher, and -1 a step lower.")
@click.pass_obj
def repeat(shell: Shell, which: str, steps: int) -> None:
    """Repeat some bars straight after themselves, exactly or in sequence."""
    _wrote(shell, shell.session.studio.bars.repeat(which, steps))


@bars.command()
@bars_argument
@click.argument("melody")
@click.pass_obj
def take(shell: Shell, which: str, melody: str) -> None:
    """Replace some bars with the same bars of another melody, such as a variant."""
    _wrote(shell, shell.session.studio.bars.take(which, melody))


@bars.command()
@click.option("--shift", metavar="QUARTERS", help="Put the barlines later, or earlier if negative.")
@click.option("--values", type=one_of("half", "double"), help="Write every note so long.")
@click.pass_obj
def redraw(shell: Shell, shift: str | None, values: str | None) -> None:
    """Correct misread barlines or note values. The music sounds as it did."""
    if not (shift or values):
        raise click.UsageError("Give --shift or --values.")
    factor = {None: 1, "half": 0.5, "double": 2}[values]
    shell.session.studio.bars.rebar(quarters_of(shift or "0"), factor)
    answer(shell)


@descant.command()
@click.pass_obj
def review(shell: Shell) -> None:
    """Say what might be mended in the current melody, bar by bar."""
    from descant_tui.narration import title

    studio = shell.session.studio
    sketch = studio.sketch
    remarks = studio.advice.review(sketch)
    rows = [
        {"place": each.place, "notes": [note + 1 for note in each.notes], "text": each.text}
        for each in remarks
    ]
    said = [f"{each.place}: {each.text}" for each in remarks] or ["Nothing stands out."]
    shell.reply({"remarks": rows}, lambda: "\n".join([title(sketch), *said]))
